package dispatch

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/hyperloglog"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/view"
)

func init() {
	register(
		Spec{Name: "pfadd", Arity: -2, Flags: Write | DenyOOM | Fast, Keys: FirstKey, Run: pfAdd},
		Spec{Name: "pfcount", Arity: -2, Flags: ReadOnly, Keys: AllKeys, Run: pfCount},
		Spec{Name: "pfmerge", Arity: -2, Flags: Write | DenyOOM, Keys: AllKeys, Run: pfMerge},
		Spec{
			Name: "pfdebug", Arity: 3, Flags: Write | DenyOOM | Admin, Keys: KeyRange{2, 2, 1}, Run: pfDebug,
			Errors: []ErrorText{{command.ErrNoSuchKey, "ERR The specified key does not exist"}},
		},
	)
	registerErrors(
		ErrorText{command.ErrNotHyperLogLog, "WRONGTYPE Key is not a valid HyperLogLog string value."},
		ErrorText{command.ErrCorruptHyperLogLog, "INVALIDOBJ Corrupted HLL object detected"},
	)
}

func pfAdd(c *Call) error   { return c.ReplyBool(c.DB.PFAdd(c.Args[1], c.Args[2:]...)) }
func pfCount(c *Call) error { return c.ReplyInt64(c.DB.PFCount(c.Args[1:]...)) }
func pfMerge(c *Call) error { return c.ReplyOK(c.DB.PFMerge(c.Args[1], c.Args[2:]...)) }

func pfDebug(c *Call) error {
	if c.isAny(1, "TODENSE", "GETREG") { // both convert, and Redis logs both
		if converted, err := pfToDense(c.Handle(), c.Args[2]); err != nil || c.Is(1, "TODENSE") {
			return c.ReplyBool(converted, err)
		}
	}
	text, found, err := c.DB.Get(c.Args[2])
	if !found {
		return cmp.Or(err, command.ErrNoSuchKey)
	}
	s, err := hyperloglog.Wrap(view.Bytes(text))
	if err != nil {
		return err
	}
	switch l := s.Layout(); {
	case c.Is(1, "GETREG"):
		c.Out.Array(len(l.Ranks))
		for _, rank := range l.Ranks {
			c.Out.Int(int64(rank))
		}
	case c.Is(1, "ENCODING") && l.Dense:
		c.Out.Simple("dense")
	case c.Is(1, "ENCODING"):
		c.Out.Simple("sparse")
	case c.Is(1, "DECODE") && l.Dense:
		return ReplyError("ERR HLL encoding is not sparse")
	case c.Is(1, "DECODE"):
		return c.ReplyBulk(pfDecode(l.Runs), true, s.Check())
	default:
		return Errorf("Unknown PFDEBUG subcommand '%s'", quoted(c.Args[1], maxQuoted))
	}
	return nil
}

// pfToDense reports whether the key's HyperLogLog was sparse. It is for Redis's own tests, so it has no typed method.
func pfToDense(h keyspace.Handle, key string) (converted bool, err error) {
	var op keyspace.Op
	if err = h.Write(&op, "PFDEBUG", key); err != nil {
		return false, err
	}
	defer op.Close(&err)
	text, found, err := op.PeekText(key)
	if !found {
		return false, cmp.Or(err, command.ErrNoSuchKey)
	}
	s, err := hyperloglog.Wrap([]byte(text))
	if err != nil || s.Dense() {
		return false, err
	}
	if err = s.ToDense(); err == nil {
		deadline, _ := op.Deadline(key)
		err = op.SetText(key, view.String(s.Bytes()), deadline)
	}
	if err != nil {
		return false, err
	}
	op.Log("PFDEBUG", "TODENSE", key)
	op.Amended(key)
	return true, nil
}

func pfDecode(runs []hyperloglog.Run) string {
	words := make([]string, len(runs))
	for i, r := range runs {
		switch {
		case r.Rank > 0:
			words[i] = fmt.Sprintf("v:%d,%d", r.Rank, r.Registers)
		case r.Bytes == 1:
			words[i] = fmt.Sprintf("z:%d", r.Registers)
		default:
			words[i] = fmt.Sprintf("Z:%d", r.Registers)
		}
	}
	return strings.Join(words, " ")
}
