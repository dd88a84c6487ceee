package dispatch

import (
	"cmp"
	"strings"
	"time"

	"github.com/redkit/redkit/command"
)

func init() {
	subjectKey := KeyRange{2, 2, 1}
	const switching = " Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust."
	register(
		Spec{Name: "unlink", Arity: -2, Flags: Write | Fast, Keys: AllKeys, Run: del},
		Spec{Name: "exists", Arity: -2, Flags: ReadOnly | Fast, Keys: AllKeys, Run: keyExists},
		Spec{Name: "touch", Arity: -2, Flags: ReadOnly | Fast, Keys: AllKeys, Run: keyTouch},
		Spec{Name: "type", Arity: 2, Flags: ReadOnly | Fast, Keys: FirstKey, Run: keyType},
		Spec{Name: "keys", Arity: 2, Flags: ReadOnly, Run: keyKeys},
		Spec{Name: "scan", Arity: -2, Flags: ReadOnly, Run: keyScan},
		Spec{Name: "randomkey", Arity: 1, Flags: ReadOnly, Run: keyRandom},
		Spec{Name: "rename", Arity: 3, Flags: Write, Keys: TwoKeys, Run: keyRename},
		Spec{Name: "renamenx", Arity: 3, Flags: Write | Fast, Keys: TwoKeys, Run: keyRenameNX},
		Spec{Name: "copy", Arity: -3, Flags: Write | DenyOOM, Keys: TwoKeys, Run: keyCopy},
		Spec{Name: "move", Arity: 3, Flags: Write | Fast, Keys: FirstKey, Run: keyMove},
		Spec{Name: "dbsize", Arity: 1, Flags: ReadOnly | Fast, Run: keyDBSize},
		Spec{Name: "flushdb", Arity: -1, Flags: Write, Run: keyFlush((*command.Blocking).FlushDB)},
		Spec{Name: "flushall", Arity: -1, Flags: Write, Run: keyFlush((*command.Blocking).FlushAll)},
		Spec{Name: "swapdb", Arity: 3, Flags: Write | Fast, Run: keySwapDB},
		Spec{Name: "object", Arity: -2, Subcommands: []Spec{
			{Name: "encoding", Arity: 3, Flags: ReadOnly, Keys: subjectKey, Run: objectEncoding},
			{Name: "refcount", Arity: 3, Flags: ReadOnly, Keys: subjectKey, Run: objectRefCount},
			{Name: "idletime", Arity: 3, Flags: ReadOnly, Keys: subjectKey, Run: objectIdleTime, Errors: []ErrorText{
				{command.ErrNotTracked, "ERR An LFU maxmemory policy is selected, idle time not tracked." + switching},
			}},
			{Name: "freq", Arity: 3, Flags: ReadOnly, Keys: subjectKey, Run: objectFreq, Errors: []ErrorText{
				{command.ErrNotTracked, "ERR An LFU maxmemory policy is not selected, access frequency not tracked." + switching},
			}},
			{Name: "help", Arity: 2, Flags: Loading | Stale, Run: objectHelp},
		}},
		Spec{Name: "memory", Arity: -2, Subcommands: []Spec{
			{Name: "usage", Arity: -3, Flags: ReadOnly, Keys: subjectKey, Run: memoryUsage},
		}},
	)
	registerErrors(ErrorText{command.ErrSameKey, "ERR source and destination objects are the same"})
}

func keyExists(c *Call) error   { return c.ReplyInt(c.DB.Exists(c.Args[1:]...)) }
func keyTouch(c *Call) error    { return c.ReplyInt(c.DB.Touch(c.Args[1:]...)) }
func keyKeys(c *Call) error     { return c.ReplyBulks(c.DB.Keys(c.Args[1])) }
func keyRandom(c *Call) error   { return c.ReplyBulk(c.DB.RandomKey()) }
func keyRename(c *Call) error   { return c.ReplyOK(c.DB.Rename(c.Args[1], c.Args[2])) }
func keyRenameNX(c *Call) error { return c.ReplyBool(c.DB.RenameNX(c.Args[1], c.Args[2])) }
func keyDBSize(c *Call) error   { return c.ReplyInt(c.DB.DBSize()) }

func keyType(c *Call) error {
	kind, err := c.DB.Type(c.Args[1])
	c.Out.Simple(string(kind))
	return err
}

func keyScan(c *Call) error {
	cursor, err := c.Cursor(1)
	if err != nil {
		return err
	}
	var kind command.Type
	options, err := c.ScanOptions(2, func(i int) (int, error) {
		if !c.Is(i, "TYPE") || i+1 == len(c.Args) {
			return 0, nil
		}
		// No key is of TypeNone, whereas an empty type would mean any.
		kind = cmp.Or(command.Type(strings.ToLower(c.Args[i+1])), command.TypeNone)
		return 2, nil
	})
	if err != nil {
		return err
	}
	options.Type = kind
	keys, next, err := c.DB.ScanPage(cursor, options)
	c.StartScanReply(next)
	return c.ReplyBulks(keys, err)
}

func keyCopy(c *Call) error {
	var options command.CopyOptions
	for i := 3; i < len(c.Args); i++ {
		switch {
		case c.Is(i, "REPLACE"):
			options.Replace = true
		case c.Is(i, "DB") && i+1 < len(c.Args):
			i++
			number, err := c.Database(i)
			if err == nil {
				_, err = c.Handle().Select(number) // a bad number comes before a later bad option
			}
			if err != nil {
				return err
			}
			options.Database = &number
		default:
			return ErrSyntax
		}
	}
	return c.ReplyBool(c.DB.CopyWith(c.Args[1], c.Args[2], options))
}

func keyMove(c *Call) error {
	number, err := c.Database(2)
	if err != nil {
		return err
	}
	return c.ReplyBool(c.DB.Move(c.Args[1], number))
}

// keyFlush treats SYNC and ASYNC alike: the keys go at once, and the garbage collector frees them.
func keyFlush(flush func(*command.Blocking) error) func(*Call) error {
	return func(c *Call) error {
		if len(c.Args) > 2 || len(c.Args) == 2 && !c.Is(1, "SYNC") && !c.Is(1, "ASYNC") {
			return ErrSyntax
		}
		return c.ReplyOK(flush(&c.DB))
	}
}

func keySwapDB(c *Call) error {
	first, err := c.Database(1)
	if err != nil {
		return ReplyError("ERR invalid first DB index")
	}
	second, err := c.Database(2)
	if err != nil {
		return ReplyError("ERR invalid second DB index")
	}
	return c.ReplyOK(c.DB.SwapDB(first, second))
}

// replyIntIf replies with an integer, or with nil if there is none.
func (c *Call) replyIntIf(n int, ok bool, err error) error {
	if !ok {
		return c.ReplyBulk("", false, err)
	}
	return c.ReplyInt(n, err)
}

func objectEncoding(c *Call) error { return c.ReplyBulk(c.DB.ObjectEncoding(c.Args[2])) }
func objectFreq(c *Call) error     { return c.replyIntIf(c.DB.ObjectFreq(c.Args[2])) }

// objectRefCount is 1 for any key, as no two share a value.
func objectRefCount(c *Call) error {
	n, err := c.DB.Exists(c.Args[2])
	return c.replyIntIf(n, n > 0, err)
}

func objectIdleTime(c *Call) error {
	idle, ok, err := c.DB.ObjectIdleTime(c.Args[2])
	return c.replyIntIf(int(idle/time.Second), ok, err)
}

func objectHelp(c *Call) error {
	return c.ReplyHelp(
		"OBJECT <subcommand> [<key>] describes a key without counting as an access to it.",
		"ENCODING <key>", "    How the value is stored.",
		"FREQ <key>", "    The logarithmic access counter, under an LFU policy.",
		"IDLETIME <key>", "    The seconds since the last access, under any other policy.",
		"REFCOUNT <key>", "    How many keys share the value, which is always 1.",
		"HELP", "    This text.",
	)
}

// memoryUsage checks SAMPLES but has no use for it, as every value knows its exact size.
func memoryUsage(c *Call) error {
	for i := 3; i < len(c.Args); i += 2 {
		if !c.Is(i, "SAMPLES") || i+1 == len(c.Args) {
			return ErrSyntax
		}
		if samples, err := c.Int(i + 1); err != nil || samples < 0 {
			return cmp.Or[error](err, ErrSyntax)
		}
	}
	return c.replyIntIf(c.DB.MemoryUsage(c.Args[2]))
}
