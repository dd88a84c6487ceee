package dispatch

import (
	"errors"
	"slices"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/prefetch"
)

func init() {
	const write, read = Write | DenyOOM | Fast, ReadOnly | Fast
	register(
		Spec{Name: "hset", Arity: -4, Flags: write, Keys: FirstKey, Run: hashSet},
		Spec{Name: "hmset", Arity: -4, Flags: write, Keys: FirstKey, Run: hashMSet},
		Spec{Name: "hsetnx", Arity: 4, Flags: write, Keys: FirstKey, Run: hashSetNX},
		Spec{Name: "hdel", Arity: -3, Flags: Write | Fast, Keys: FirstKey, Run: hashDel},
		Spec{
			Name: "hincrby", Arity: 4, Flags: write, Keys: FirstKey, Run: hashIncrBy,
			Errors: []ErrorText{{command.ErrNotInteger, "ERR hash value is not an integer"}},
		},
		Spec{
			Name: "hincrbyfloat", Arity: 4, Flags: write, Keys: FirstKey, Run: hashIncrByFloat,
			Errors: []ErrorText{{command.ErrNotFloat, "ERR hash value is not a float"}},
		},
		Spec{Name: "hget", Arity: 3, Flags: read, Keys: FirstKey, Run: hashGet},
		Spec{Name: "hmget", Arity: -3, Flags: read, Keys: FirstKey, Run: hashMGet},
		Spec{Name: "hexists", Arity: 3, Flags: read, Keys: FirstKey, Run: hashExists},
		Spec{Name: "hlen", Arity: 2, Flags: read, Keys: FirstKey, Run: hashLen},
		Spec{Name: "hstrlen", Arity: 3, Flags: read, Keys: FirstKey, Run: hashStrLen},
		Spec{Name: "hkeys", Arity: 2, Flags: ReadOnly, Keys: FirstKey, Run: hashKeys},
		Spec{Name: "hvals", Arity: 2, Flags: ReadOnly, Keys: FirstKey, Run: hashVals},
		Spec{Name: "hgetall", Arity: 2, Flags: ReadOnly, Keys: FirstKey, Run: hashGetAll},
		Spec{
			Name: "hrandfield", Arity: -2, Flags: ReadOnly, Keys: FirstKey, Run: hashRandField,
			Errors: []ErrorText{{command.ErrOutOfRange, ErrOutOfRange}},
		},
		Spec{Name: "hscan", Arity: -3, Flags: ReadOnly, Keys: FirstKey, Run: hashScan},
	)
}

func hashSet(c *Call) error { return c.ReplyInt(hashSetFields(c)) }

func hashMSet(c *Call) error {
	_, err := hashSetFields(c)
	return c.ReplyOK(err)
}

func hashSetFields(c *Call) (added int, err error) {
	if len(c.Args)%2 != 0 {
		return 0, c.WrongArity()
	}
	return c.DB.HMSet(c.Args[1], hashFields(make([]command.Field, 0, 8), c.Args[2:])...) // a few stay on the stack
}

// hashFields appends names and values that alternate.
func hashFields(fields []command.Field, pairs []string) []command.Field {
	fields = slices.Grow(fields, len(pairs)/2)
	for i := 0; i < len(pairs); i += 2 {
		fields = append(fields, command.Field{Name: pairs[i], Value: pairs[i+1]})
	}
	return fields
}

func hashSetNX(c *Call) error  { return c.ReplyBool(c.DB.HSetNX(c.Args[1], c.Args[2], c.Args[3])) }
func hashDel(c *Call) error    { return c.ReplyInt(c.DB.HDel(c.Args[1], c.Args[2:]...)) }
func hashGet(c *Call) error    { return c.ReplyBulk(c.DB.HGet(c.Args[1], c.Args[2])) }
func hashMGet(c *Call) error   { return c.replyOptionals(c.DB.HMGet(c.Args[1], c.Args[2:]...)) }
func hashExists(c *Call) error { return c.ReplyBool(c.DB.HExists(c.Args[1], c.Args[2])) }
func hashLen(c *Call) error    { return c.ReplyInt(c.DB.HLen(c.Args[1])) }
func hashStrLen(c *Call) error { return c.ReplyInt(c.DB.HStrLen(c.Args[1], c.Args[2])) }
func hashKeys(c *Call) error   { return c.ReplyBulks(c.DB.HKeys(c.Args[1])) }
func hashVals(c *Call) error   { return c.ReplyBulks(c.DB.HVals(c.Args[1])) }

func hashIncrBy(c *Call) error {
	n, err := c.Int(3)
	if err != nil {
		return err
	}
	return c.ReplyInt64(c.DB.HIncrBy(c.Args[1], c.Args[2], n))
}

func hashIncrByFloat(c *Call) error {
	sum, err := c.DB.HIncrByDecimal(c.Args[1], c.Args[2], c.Args[3])
	if err == nil {
		return c.ReplyBulk(sum, true, nil)
	}
	// A fault in the increment comes before any other, and has its own words.
	switch _, invalid := number.AddDecimal("0", c.Args[3]); {
	case errors.Is(invalid, number.ErrNotFinite):
		return ReplyError("ERR value is NaN or Infinity")
	case invalid != nil:
		return ErrNotFloat
	}
	return err
}

func hashGetAll(c *Call) error {
	fields, err := c.DB.HFields(c.Args[1])
	c.Out.Map(len(fields))
	hashWriteFields(c, fields)
	return err
}

func hashWriteFields(c *Call, fields []command.Field) {
	for i, f := range fields {
		prefetch.Texts(fields, i, func(f command.Field) string { return f.Name })
		c.Out.Bulk(f.Name)
		c.Out.Bulk(f.Value)
	}
}

func hashReplyNames(c *Call, fields []command.Field, err error) error {
	c.Out.Array(len(fields))
	for _, f := range fields {
		c.Out.Bulk(f.Name)
	}
	return err
}

func hashRandField(c *Call) error {
	if len(c.Args) == 2 {
		field, ok, err := c.DB.HRandField(c.Args[1])
		return c.ReplyBulk(field.Name, ok, err)
	}
	count, withValues, err := c.RandomCount("WITHVALUES")
	if err != nil {
		return err
	}
	fields, err := c.DB.HRandFieldN(c.Args[1], count)
	if !withValues {
		return hashReplyNames(c, fields, err)
	}
	c.Out.Pairs(len(fields))
	for i := range fields {
		c.Out.Pair()
		hashWriteFields(c, fields[i:i+1])
	}
	return err
}

func hashScan(c *Call) error {
	return c.scanCollection(c.DB.HLen, func(cursor uint64, options command.ScanOptions, noValues bool) error {
		fields, next, err := c.DB.HScanPage(c.Args[1], cursor, options)
		c.StartScanReply(next)
		if noValues {
			return hashReplyNames(c, fields, err)
		}
		c.Out.Array(2 * len(fields))
		hashWriteFields(c, fields)
		return err
	})
}
