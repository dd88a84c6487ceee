package dispatch

import (
	"context"
	"slices"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/prefetch"
)

func init() {
	const read, write = ReadOnly | Fast, Write | Fast
	nan := []ErrorText{{command.ErrNaN, "ERR resulting score is not a number (NaN)"}}
	beforeTimeout := KeyRange{1, -2, 1}
	register(
		Spec{Name: "zadd", Arity: -4, Flags: write | DenyOOM, Keys: FirstKey, Run: zadd, Errors: nan},
		Spec{Name: "zincrby", Arity: 4, Flags: write | DenyOOM, Keys: FirstKey, Run: zincrby, Errors: nan},
		Spec{Name: "zrem", Arity: -3, Flags: write, Keys: FirstKey, Run: zrem},
		Spec{Name: "zcard", Arity: 2, Flags: read, Keys: FirstKey, Run: zcard},
		Spec{Name: "zscore", Arity: 3, Flags: read, Keys: FirstKey, Run: zscore},
		Spec{Name: "zmscore", Arity: -3, Flags: read, Keys: FirstKey, Run: zmscore},
		Spec{Name: "zrank", Arity: -3, Flags: read, Keys: FirstKey, Run: zrank((*command.Reads).ZRankWithScore)},
		Spec{Name: "zrevrank", Arity: -3, Flags: read, Keys: FirstKey, Run: zrank((*command.Reads).ZRevRankWithScore)},
		Spec{Name: "zscan", Arity: -3, Flags: ReadOnly, Keys: FirstKey, Run: zscan},
		Spec{
			Name: "zrandmember", Arity: -2, Flags: ReadOnly, Keys: FirstKey, Run: zrandmember,
			Errors: []ErrorText{{command.ErrOutOfRange, ErrOutOfRange}},
		},
		Spec{Name: "zpopmin", Arity: -2, Flags: write, Keys: FirstKey, Run: zpop((*command.Commands).ZPopMinN)},
		Spec{Name: "zpopmax", Arity: -2, Flags: write, Keys: FirstKey, Run: zpop((*command.Commands).ZPopMaxN)},
		Spec{Name: "zmpop", Arity: -4, Flags: Write, FindKeys: CountedKeys(1), Run: zmpop},
		Spec{Name: "bzpopmin", Arity: -3, Flags: write | Blocking, Keys: beforeTimeout, Run: bzpop(command.ZMin)},
		Spec{Name: "bzpopmax", Arity: -3, Flags: write | Blocking, Keys: beforeTimeout, Run: bzpop(command.ZMax)},
		Spec{Name: "bzmpop", Arity: -5, Flags: Write | Blocking, FindKeys: CountedKeys(2), Run: bzmpop},
	)
}

// zaddFlags is the keywords of ZADD.
type zaddFlags struct {
	command.ZAddOptions
	changed, increment bool
}

// read sets the flags that start at argument 2, and returns the index after them.
func (f *zaddFlags) read(c *Call) int {
	for i := 2; ; i++ {
		switch {
		case c.Is(i, "NX"):
			f.NX = true
		case c.Is(i, "XX"):
			f.XX = true
		case c.Is(i, "GT"):
			f.GT = true
		case c.Is(i, "LT"):
			f.LT = true
		case c.Is(i, "CH"):
			f.changed = true
		case c.Is(i, "INCR"):
			f.increment = true
		default:
			return i
		}
	}
}

func zadd(c *Call) error { return zaddFlags{}.run(c) }

// zincrby reads flags as Redis's does, though its arity leaves no room for a valid one.
func zincrby(c *Call) error { return zaddFlags{increment: true}.run(c) }

func (f zaddFlags) run(c *Call) error {
	first := f.read(c)
	rest := len(c.Args) - first
	switch {
	case rest == 0 || rest%2 != 0:
		return ErrSyntax
	case f.NX && f.XX:
		return ReplyError("ERR XX and NX options at the same time are not compatible")
	case f.NX && (f.GT || f.LT) || f.GT && f.LT:
		return ReplyError("ERR GT, LT, and/or NX options at the same time are not compatible")
	case f.increment && rest > 2:
		return ReplyError("ERR INCR option supports a single increment-element pair")
	}
	var few [4]command.Z // the usual call allocates nothing
	members := slices.Grow(few[:0], rest/2)[:rest/2]
	for i := range members {
		score, err := c.Float(first + 2*i)
		if err != nil {
			return err
		}
		members[i] = command.Z{Member: c.Args[first+2*i+1], Score: score}
	}
	if f.increment {
		return c.replyScore(c.DB.ZIncrByWith(c.Args[1], members[0].Member, members[0].Score, f.ZAddOptions))
	}
	result, err := c.DB.ZAddWith(c.Args[1], f.ZAddOptions, members...)
	if f.changed {
		return c.ReplyInt(result.Added+result.Updated, err)
	}
	return c.ReplyInt(result.Added, err)
}

func zrem(c *Call) error { return c.ReplyInt(c.DB.ZRem(c.Args[1], c.Args[2:]...)) }

func zcard(c *Call) error { return c.ReplyInt(c.DB.ZCard(c.Args[1])) }

func zscore(c *Call) error { return c.replyScore(c.DB.ZScore(c.Args[1], c.Args[2])) }

func zmscore(c *Call) error {
	scores, err := c.DB.ZMScore(c.Args[1], c.Args[2:]...)
	c.Out.Array(len(scores))
	for _, s := range scores {
		_ = c.replyScore(s.Score, s.OK, nil)
	}
	return err
}

func zrank(find func(db *command.Reads, key, member string) (int, float64, bool, error)) func(*Call) error {
	return func(c *Call) error {
		withScore := len(c.Args) == 4
		switch {
		case len(c.Args) > 4:
			return c.WrongArity()
		case withScore && !c.Is(3, "WITHSCORE"):
			return ErrSyntax
		}
		rank, score, ok, err := find(&c.DB.Reads, c.Args[1], c.Args[2])
		switch {
		case ok && withScore:
			c.Out.Array(2)
			c.Out.Int(int64(rank))
			c.Out.Double(score)
		case ok:
			c.Out.Int(int64(rank))
		case withScore:
			c.Out.NullArray()
		default:
			c.Out.Null()
		}
		return err
	}
}

func zscan(c *Call) error {
	cursor, err := c.Cursor(2)
	if err != nil {
		return err
	}
	options, invalid := c.ScanOptions(3, func(i int) (int, error) {
		if c.Is(i, "NOVALUES") {
			return 0, ReplyError("ERR NOVALUES option can only be used in HSCAN")
		}
		return 0, nil
	})
	if invalid != nil {
		// Redis reads the options only once it has found a sorted set.
		if n, err := c.DB.ZCard(c.Args[1]); n == 0 {
			c.StartScanReply(0)
			return c.ReplyBulks(nil, err)
		}
		return invalid
	}
	members, next, err := c.DB.ZScanPage(c.Args[1], cursor, options)
	c.StartScanReply(next)
	c.Out.Array(2 * len(members))
	var text [number.MaxFloatLen]byte
	for _, m := range members {
		c.Out.Bulk(m.Member)
		c.Out.BulkBytes(number.AppendFloat(text[:0], m.Score)) // a string in RESP3 too
	}
	return err
}

func zrandmember(c *Call) error {
	if len(c.Args) == 2 {
		m, ok, err := c.DB.ZRandMember(c.Args[1])
		return c.ReplyBulk(m.Member, ok, err)
	}
	count, withScores, err := c.RandomCount("WITHSCORES")
	if err != nil {
		return err
	}
	members, err := c.DB.ZRandMemberN(c.Args[1], count)
	c.writeMembers(members, withScores)
	return err
}

func zpop(pop func(db *command.Commands, key string, count int) ([]command.Z, error)) func(*Call) error {
	return func(c *Call) (err error) {
		count, counted := 1, len(c.Args) == 3
		if len(c.Args) > 3 {
			return ErrSyntax
		}
		if counted {
			if count, err = c.AtLeast(2, 0, ErrNotPositive); err != nil {
				return err
			}
		}
		members, err := pop(&c.DB.Commands, c.Args[1], count)
		if counted || len(members) == 0 {
			c.writeMembers(members, true)
		} else {
			c.Out.Array(2)
			c.writeMember(members[0])
		}
		return err
	}
}

func bzpop(end command.ZEnd) func(*Call) error {
	return func(c *Call) error {
		last := len(c.Args) - 1
		return c.Block(last, func(ctx context.Context) (bool, error) {
			key, members, err := c.DB.BZMPop(ctx, end, 1, c.Args[1:last]...)
			if len(members) > 0 {
				c.Out.Array(3)
				c.Out.Bulk(key)
				c.writeMember(members[0])
			}
			return len(members) > 0, err
		})
	}
}

func zmpop(c *Call) error {
	pop, err := c.MultiPop(1, "MIN", "MAX")
	if err != nil {
		return err
	}
	_, err = c.replyPoppedMembers(c.DB.ZMPop(command.ZEnd(pop.Second), pop.Count, pop.Keys...))
	return err
}

func bzmpop(c *Call) error {
	pop, err := c.MultiPop(2, "MIN", "MAX")
	if err != nil {
		return err
	}
	return c.Block(1, func(ctx context.Context) (bool, error) {
		return c.replyPoppedMembers(c.DB.BZMPop(ctx, command.ZEnd(pop.Second), pop.Count, pop.Keys...))
	})
}

// replyPoppedMembers nests each member with its score, in RESP2 too.
func (c *Call) replyPoppedMembers(key string, members []command.Z, err error) (served bool, _ error) {
	if len(members) == 0 {
		c.Out.NullArray()
		return false, err
	}
	c.Out.Array(2)
	c.Out.Bulk(key)
	c.Out.Array(len(members))
	for _, m := range members {
		c.Out.Array(2)
		c.writeMember(m)
	}
	return true, err
}

func (c *Call) replyScore(score float64, ok bool, err error) error {
	if ok {
		c.Out.Double(score)
	} else {
		c.Out.Null()
	}
	return err
}

func (c *Call) writeMember(m command.Z) {
	c.Out.Bulk(m.Member)
	c.Out.Double(m.Score)
}

func (c *Call) writeMembers(members []command.Z, withScores bool) {
	if withScores {
		c.Out.Pairs(len(members))
	} else {
		c.Out.Array(len(members))
	}
	for i, m := range members {
		prefetch.Texts(members, i, func(m command.Z) string { return m.Member })
		if withScores {
			c.Out.Pair()
			c.writeMember(m)
		} else {
			c.Out.Bulk(m.Member)
		}
	}
}
