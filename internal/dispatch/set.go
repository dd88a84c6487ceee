package dispatch

import (
	"math"

	"github.com/redkit/redkit/command"
)

func init() {
	const read, store = ReadOnly | Fast, Write | DenyOOM
	register(
		Spec{Name: "sadd", Arity: -3, Flags: store | Fast, Keys: FirstKey, Run: setAdd},
		Spec{Name: "srem", Arity: -3, Flags: Write | Fast, Keys: FirstKey, Run: setRem},
		Spec{Name: "smove", Arity: 4, Flags: Write | Fast, Keys: TwoKeys, Run: setMove},
		Spec{Name: "spop", Arity: -2, Flags: Write | Fast, Keys: FirstKey, Run: setPop},
		Spec{Name: "scard", Arity: 2, Flags: read, Keys: FirstKey, Run: setCard},
		Spec{Name: "sismember", Arity: 3, Flags: read, Keys: FirstKey, Run: setIsMember},
		Spec{Name: "smismember", Arity: -3, Flags: read, Keys: FirstKey, Run: setMIsMember},
		Spec{Name: "smembers", Arity: 2, Flags: ReadOnly, Keys: FirstKey, Run: setMembers},
		Spec{
			Name: "srandmember", Arity: -2, Flags: ReadOnly, Keys: FirstKey, Run: setRandMember,
			Errors: []ErrorText{{command.ErrOutOfRange, ErrOutOfRange}},
		},
		Spec{Name: "sscan", Arity: -3, Flags: ReadOnly, Keys: FirstKey, Run: setScan},
		Spec{Name: "sinter", Arity: -2, Flags: ReadOnly, Keys: AllKeys, Run: setInter},
		Spec{Name: "sunion", Arity: -2, Flags: ReadOnly, Keys: AllKeys, Run: setUnion},
		Spec{Name: "sdiff", Arity: -2, Flags: ReadOnly, Keys: AllKeys, Run: setDiff},
		Spec{Name: "sintercard", Arity: -3, Flags: ReadOnly, FindKeys: CountedKeys(1), Run: setInterCard},
		Spec{Name: "sinterstore", Arity: -3, Flags: store, Keys: AllKeys, Run: setInterStore},
		Spec{Name: "sunionstore", Arity: -3, Flags: store, Keys: AllKeys, Run: setUnionStore},
		Spec{Name: "sdiffstore", Arity: -3, Flags: store, Keys: AllKeys, Run: setDiffStore},
	)
}

func setAdd(c *Call) error        { return c.ReplyInt(c.DB.SAdd(c.Args[1], c.Args[2:]...)) }
func setRem(c *Call) error        { return c.ReplyInt(c.DB.SRem(c.Args[1], c.Args[2:]...)) }
func setMove(c *Call) error       { return c.ReplyBool(c.DB.SMove(c.Args[1], c.Args[2], c.Args[3])) }
func setCard(c *Call) error       { return c.ReplyInt(c.DB.SCard(c.Args[1])) }
func setIsMember(c *Call) error   { return c.ReplyBool(c.DB.SIsMember(c.Args[1], c.Args[2])) }
func setMembers(c *Call) error    { return c.replySet(c.DB.SMembers(c.Args[1])) }
func setInter(c *Call) error      { return c.replySet(c.DB.SInter(c.Args[1:]...)) }
func setUnion(c *Call) error      { return c.replySet(c.DB.SUnion(c.Args[1:]...)) }
func setDiff(c *Call) error       { return c.replySet(c.DB.SDiff(c.Args[1:]...)) }
func setInterStore(c *Call) error { return c.ReplyInt(c.DB.SInterStore(c.Args[1], c.Args[2:]...)) }
func setUnionStore(c *Call) error { return c.ReplyInt(c.DB.SUnionStore(c.Args[1], c.Args[2:]...)) }
func setDiffStore(c *Call) error  { return c.ReplyInt(c.DB.SDiffStore(c.Args[1], c.Args[2:]...)) }

// replySet replies with a set, which is an array in RESP2.
func (c *Call) replySet(members []string, err error) error {
	c.Out.Set(len(members))
	c.writeTexts(members)
	return err
}

func setMIsMember(c *Call) error {
	found, err := c.DB.SMIsMember(c.Args[1], c.Args[2:]...)
	c.Out.Array(len(found))
	for _, yes := range found {
		err = c.ReplyBool(yes, err)
	}
	return err
}

func setPop(c *Call) error {
	switch {
	case len(c.Args) == 2:
		return c.ReplyBulk(c.DB.SPop(c.Args[1]))
	case len(c.Args) > 3:
		return ErrSyntax
	}
	count, err := c.AtLeast(2, 0, ErrNotPositive)
	if err != nil {
		return err
	}
	return c.replySet(c.DB.SPopN(c.Args[1], count))
}

func setRandMember(c *Call) error {
	switch {
	case len(c.Args) == 2:
		return c.ReplyBulk(c.DB.SRandMember(c.Args[1]))
	case len(c.Args) > 3:
		return ErrSyntax
	}
	count, err := c.Between(2, -math.MaxInt64, math.MaxInt64)
	if err != nil {
		return err
	}
	return c.ReplyBulks(c.DB.SRandMemberN(c.Args[1], count))
}

func setScan(c *Call) error {
	return c.scanCollection(c.DB.SCard, func(cursor uint64, options command.ScanOptions, _ bool) error {
		members, next, err := c.DB.SScanPage(c.Args[1], cursor, options)
		c.StartScanReply(next)
		return c.ReplyBulks(members, err)
	})
}

func setInterCard(c *Call) error {
	keys, err := c.AtLeast(1, 1, ErrNumKeys)
	if err != nil {
		return err
	}
	if keys > len(c.Args)-2 {
		return ReplyError("ERR Number of keys can't be greater than number of args")
	}
	limit := 0
	for i := 2 + keys; i < len(c.Args); i += 2 {
		if !c.Is(i, "LIMIT") || i+1 == len(c.Args) {
			return ErrSyntax
		}
		if limit, err = c.AtLeast(i+1, 0, "ERR LIMIT can't be negative"); err != nil {
			return err
		}
	}
	return c.ReplyInt(c.DB.SInterCard(limit, c.Args[2:2+keys]...))
}
