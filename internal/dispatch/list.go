package dispatch

import (
	"context"
	"math"

	"github.com/redkit/redkit/command"
)

func init() {
	const push = Write | DenyOOM | Fast
	allButTimeout := KeyRange{1, -2, 1}
	register(
		Spec{Name: "lpush", Arity: -3, Flags: push, Keys: FirstKey, Run: lpush},
		Spec{Name: "rpush", Arity: -3, Flags: push, Keys: FirstKey, Run: rpush},
		Spec{Name: "lpushx", Arity: -3, Flags: push, Keys: FirstKey, Run: lpushx},
		Spec{Name: "rpushx", Arity: -3, Flags: push, Keys: FirstKey, Run: rpushx},
		Spec{Name: "lpop", Arity: -2, Flags: Write | Fast, Keys: FirstKey, Run: lpop},
		Spec{Name: "rpop", Arity: -2, Flags: Write | Fast, Keys: FirstKey, Run: rpop},
		Spec{Name: "lmpop", Arity: -4, Flags: Write, FindKeys: CountedKeys(1), Run: lmpop},
		Spec{Name: "lmove", Arity: 5, Flags: Write | DenyOOM, Keys: TwoKeys, Run: lmove},
		Spec{Name: "rpoplpush", Arity: 3, Flags: Write | DenyOOM, Keys: TwoKeys, Run: rpoplpush},
		Spec{Name: "llen", Arity: 2, Flags: ReadOnly | Fast, Keys: FirstKey, Run: llen},
		Spec{Name: "lindex", Arity: 3, Flags: ReadOnly, Keys: FirstKey, Run: lindex},
		Spec{Name: "lrange", Arity: 4, Flags: ReadOnly, Keys: FirstKey, Run: lrange},
		Spec{Name: "lpos", Arity: -3, Flags: ReadOnly, Keys: FirstKey, Run: lpos},
		Spec{Name: "lset", Arity: 4, Flags: Write | DenyOOM, Keys: FirstKey, Run: lset},
		Spec{Name: "linsert", Arity: 5, Flags: Write | DenyOOM, Keys: FirstKey, Run: linsert},
		Spec{Name: "lrem", Arity: 4, Flags: Write, Keys: FirstKey, Run: lrem},
		Spec{Name: "ltrim", Arity: 4, Flags: Write, Keys: FirstKey, Run: ltrim},
		Spec{Name: "blpop", Arity: -3, Flags: Write | Blocking, Keys: allButTimeout, Run: blpop},
		Spec{Name: "brpop", Arity: -3, Flags: Write | Blocking, Keys: allButTimeout, Run: brpop},
		Spec{Name: "blmpop", Arity: -5, Flags: Write | Blocking, FindKeys: CountedKeys(2), Run: blmpop},
		Spec{Name: "blmove", Arity: 6, Flags: Write | DenyOOM | Blocking, Keys: TwoKeys, Run: blmove},
		Spec{Name: "brpoplpush", Arity: 4, Flags: Write | DenyOOM | Blocking, Keys: TwoKeys, Run: brpoplpush},
	)
}

func lpush(c *Call) error  { return c.ReplyInt(c.DB.LPush(c.Args[1], c.Args[2:]...)) }
func rpush(c *Call) error  { return c.ReplyInt(c.DB.RPush(c.Args[1], c.Args[2:]...)) }
func lpushx(c *Call) error { return c.ReplyInt(c.DB.LPushX(c.Args[1], c.Args[2:]...)) }
func rpushx(c *Call) error { return c.ReplyInt(c.DB.RPushX(c.Args[1], c.Args[2:]...)) }
func llen(c *Call) error   { return c.ReplyInt(c.DB.LLen(c.Args[1])) }
func lpop(c *Call) error   { return listPop(c, c.DB.LPop, c.DB.LPopN) }
func rpop(c *Call) error   { return listPop(c, c.DB.RPop, c.DB.RPopN) }

func listPop(c *Call, one func(string) (string, bool, error), many func(string, int) ([]string, error)) error {
	switch {
	case len(c.Args) == 2:
		return c.ReplyBulk(one(c.Args[1]))
	case len(c.Args) > 3:
		return c.WrongArity()
	}
	count, err := c.AtLeast(2, 0, ErrNotPositive)
	if err != nil {
		return err
	}
	values, err := many(c.Args[1], count)
	if values == nil {
		c.Out.NullArray()
		return err
	}
	return c.ReplyBulks(values, err)
}

func lmpop(c *Call) error {
	pop, err := c.MultiPop(1, "LEFT", "RIGHT")
	if err != nil {
		return err
	}
	return c.listReplyPopped(c.DB.LMPop(listEnd(pop.Second), pop.Count, pop.Keys...))
}

func (c *Call) listReplyPopped(key string, values []string, err error) error {
	if values == nil {
		c.Out.NullArray()
		return err
	}
	c.Out.Array(2)
	c.Out.Bulk(key)
	return c.ReplyBulks(values, err)
}

func listEnd(right bool) command.End {
	if right {
		return command.Right
	}
	return command.Left
}

// listMoveEnds reads the LEFT or RIGHT at arguments 3 and 4.
func listMoveEnds(c *Call) (from, to command.End, err error) {
	for _, i := range [...]int{3, 4} {
		if !c.Is(i, "LEFT") && !c.Is(i, "RIGHT") {
			err = ErrSyntax
		}
	}
	return listEnd(c.Is(3, "RIGHT")), listEnd(c.Is(4, "RIGHT")), err
}

func lmove(c *Call) error {
	from, to, err := listMoveEnds(c)
	if err != nil {
		return err
	}
	return c.ReplyBulk(c.DB.LMove(c.Args[1], c.Args[2], from, to))
}

func rpoplpush(c *Call) error {
	return c.ReplyBulk(c.DB.LMove(c.Args[1], c.Args[2], command.Right, command.Left))
}

// listLateIndex reads argument 2 for the commands that look at their key first:
// a bad index is an error only if there is a list.
func listLateIndex(c *Call) (index int, missing bool, err error) {
	if index, err = c.Index(2); err == nil {
		return index, false, nil
	}
	if length, keyErr := c.DB.LLen(c.Args[1]); length == 0 {
		return 0, keyErr == nil, keyErr
	}
	return 0, false, err
}

func lindex(c *Call) error {
	index, missing, err := listLateIndex(c)
	if missing || err != nil {
		return c.ReplyBulk("", false, err)
	}
	return c.ReplyBulk(c.DB.LIndex(c.Args[1], index))
}

func lset(c *Call) error {
	index, missing, err := listLateIndex(c)
	switch {
	case missing:
		return command.ErrNoSuchKey
	case err != nil:
		return err
	}
	return c.ReplyOK(c.DB.LSet(c.Args[1], index, c.Args[3]))
}

func lrange(c *Call) error {
	start, stop, err := c.Indexes(2)
	if err != nil {
		return err
	}
	return c.ReplyBulks(c.DB.LRange(c.Args[1], start, stop))
}

func ltrim(c *Call) error {
	start, stop, err := c.Indexes(2)
	if err != nil {
		return err
	}
	return c.ReplyOK(c.DB.LTrim(c.Args[1], start, stop))
}

func lrem(c *Call) error {
	count, err := c.Between(2, -math.MaxInt64, math.MaxInt64)
	if err != nil {
		return err
	}
	return c.ReplyInt(c.DB.LRem(c.Args[1], count, c.Args[3]))
}

func linsert(c *Call) error {
	insert := c.DB.LInsertBefore
	if c.Is(2, "AFTER") {
		insert = c.DB.LInsertAfter
	} else if !c.Is(2, "BEFORE") {
		return ErrSyntax
	}
	length, ok, err := insert(c.Args[1], c.Args[3], c.Args[4])
	if !ok && length > 0 {
		length = -1
	}
	return c.ReplyInt(length, err)
}

const errListRankZero ReplyError = "ERR RANK can't be zero: use 1 to start from the first match, " +
	"2 from the second ... or use negative to start from the end of the list"

func lposOptions(c *Call) (o command.LPosOptions, counted bool, err error) {
	o.Count = 1
	for i := 3; i < len(c.Args) && err == nil; i += 2 {
		switch hasValue := i+1 < len(c.Args); {
		case hasValue && c.Is(i, "RANK"):
			if o.Rank, err = c.Between(i+1, -math.MaxInt64, math.MaxInt64); err == nil && o.Rank == 0 {
				err = errListRankZero
			}
		case hasValue && c.Is(i, "COUNT"):
			o.Count, err = c.AtLeast(i+1, 0, "ERR COUNT can't be negative")
			counted = true
		case hasValue && c.Is(i, "MAXLEN"):
			o.MaxLen, err = c.AtLeast(i+1, 0, "ERR MAXLEN can't be negative")
		default:
			err = ErrSyntax
		}
	}
	return o, counted, err
}

func lpos(c *Call) error {
	options, counted, err := lposOptions(c)
	if err != nil {
		return err
	}
	indexes, err := c.DB.LPosWith(c.Args[1], c.Args[2], options)
	if counted {
		c.Out.Array(len(indexes))
	} else if len(indexes) == 0 {
		c.Out.Null()
	}
	for _, index := range indexes {
		c.Out.Int(int64(index))
	}
	return err
}

func blpop(c *Call) error { return listWaitPop(c, c.DB.LPop, c.DB.BLPop) }
func brpop(c *Call) error { return listWaitPop(c, c.DB.RPop, c.DB.BRPop) }

// listWaitPop uses the plain pop in a transaction, where nothing waits, as only that reports a miss.
func listWaitPop(c *Call, pop func(string) (string, bool, error), wait func(context.Context, ...string) (string, string, error)) error {
	last := len(c.Args) - 1
	return c.Block(last, func(ctx context.Context) (served bool, err error) {
		var key, value string
		if c.InTransaction() {
			for i := 1; i < last && !served && err == nil; i++ {
				key = c.Args[i]
				value, served, err = pop(key)
			}
		} else {
			key, value, err = wait(ctx, c.Args[1:last]...)
			served = err == nil
		}
		return served, c.ReplyBulks([]string{key, value}, err)
	})
}

func blmpop(c *Call) error {
	pop, err := c.MultiPop(2, "LEFT", "RIGHT")
	if err != nil {
		return err
	}
	return c.Block(1, func(ctx context.Context) (bool, error) {
		key, values, err := c.DB.BLMPop(ctx, listEnd(pop.Second), pop.Count, pop.Keys...)
		return values != nil, c.listReplyPopped(key, values, err)
	})
}

func blmove(c *Call) error {
	from, to, err := listMoveEnds(c)
	if err != nil {
		return err
	}
	return listWaitMove(c, from, to)
}

func brpoplpush(c *Call) error { return listWaitMove(c, command.Right, command.Left) }

func listWaitMove(c *Call, from, to command.End) error {
	return c.Block(len(c.Args)-1, func(ctx context.Context) (bool, error) {
		if c.InTransaction() { // a miss is then a nil string, where a timeout is a nil array
			return true, c.ReplyBulk(c.DB.LMove(c.Args[1], c.Args[2], from, to))
		}
		value, err := c.DB.BLMove(ctx, c.Args[1], c.Args[2], from, to)
		return err == nil, c.ReplyBulk(value, true, err)
	})
}
