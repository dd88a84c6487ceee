package dispatch

import (
	"cmp"
	"math"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/str"
)

func init() {
	const grows = Write | DenyOOM
	everyOther := KeyRange{1, -1, 2}
	register(
		Spec{Name: "set", Arity: -3, Flags: grows, Keys: FirstKey, Run: stringSet},
		Spec{Name: "setnx", Arity: 3, Flags: grows | Fast, Keys: FirstKey, Run: stringSetNX},
		Spec{Name: "setex", Arity: 4, Flags: grows, Keys: FirstKey, Run: inSeconds.setEx},
		Spec{Name: "psetex", Arity: 4, Flags: grows, Keys: FirstKey, Run: inMillis.setEx},
		Spec{Name: "getset", Arity: 3, Flags: grows | Fast, Keys: FirstKey, Run: stringGetSet},
		Spec{Name: "getdel", Arity: 2, Flags: Write | Fast, Keys: FirstKey, Run: stringGetDel},
		Spec{Name: "getex", Arity: -2, Flags: Write | Fast, Keys: FirstKey, Run: stringGetEx},
		Spec{Name: "mget", Arity: -2, Flags: ReadOnly | Fast, Keys: AllKeys, Run: stringMGet},
		Spec{Name: "mset", Arity: -3, Flags: grows, Keys: everyOther, Run: stringMSet},
		Spec{Name: "msetnx", Arity: -3, Flags: grows, Keys: everyOther, Run: stringMSetNX},
		Spec{Name: "incr", Arity: 2, Flags: grows | Fast, Keys: FirstKey, Run: stringIncr},
		Spec{Name: "decr", Arity: 2, Flags: grows | Fast, Keys: FirstKey, Run: stringDecr},
		Spec{Name: "incrby", Arity: 3, Flags: grows | Fast, Keys: FirstKey, Run: stringIncrBy},
		Spec{Name: "decrby", Arity: 3, Flags: grows | Fast, Keys: FirstKey, Run: stringDecrBy},
		Spec{Name: "incrbyfloat", Arity: 3, Flags: grows | Fast, Keys: FirstKey, Run: stringIncrByFloat},
		Spec{Name: "append", Arity: 3, Flags: grows | Fast, Keys: FirstKey, Run: stringAppend},
		Spec{Name: "strlen", Arity: 2, Flags: ReadOnly | Fast, Keys: FirstKey, Run: stringLen},
		Spec{Name: "getrange", Arity: 4, Flags: ReadOnly, Keys: FirstKey, Run: stringGetRange},
		Spec{Name: "substr", Arity: 4, Flags: ReadOnly, Keys: FirstKey, Run: stringGetRange},
		Spec{
			Name: "setrange", Arity: 4, Flags: grows, Keys: FirstKey, Run: stringSetRange,
			Errors: []ErrorText{{command.ErrOutOfRange, "ERR offset is out of range"}},
		},
		Spec{Name: "lcs", Arity: -3, Flags: ReadOnly, Keys: TwoKeys, Run: stringLCS, Errors: []ErrorText{
			{command.ErrWrongType, "ERR The specified keys must contain string values"},
			{command.ErrLCSTooLarge, "ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len"},
		}},
	)
}

// stringExpiry gathers the one option of SET or GETEX that concerns the TTL. The option may be repeated.
type stringExpiry struct {
	keyword string
	form    timeForm
	at      int // the argument that holds the time, or 0
}

// take reads an option at argument i, if there is one that is allowed. Bare is the one that needs no time.
func (e *stringExpiry) take(c *Call, i int, bare string) bool {
	option, ok := c.expiryKeyword(i, bare)
	if ok = ok && option.at < len(c.Args) && (e.keyword == "" || e.keyword == option.keyword); ok {
		*e = option
	}
	return ok
}

// expiryKeyword returns the option that argument i names. Its time may be missing.
func (c *Call) expiryKeyword(i int, bare string) (stringExpiry, bool) {
	for _, option := range [...]stringExpiry{
		{"EX", inSeconds, i + 1}, {"PX", inMillis, i + 1}, {"EXAT", atSeconds, i + 1}, {"PXAT", atMillis, i + 1}, {keyword: bare},
	} {
		if c.Is(i, option.keyword) {
			return option, true
		}
	}
	return stringExpiry{}, false
}

func stringSet(c *Call) (err error) {
	if len(c.Args) == 3 {
		return c.ReplyOK(c.DB.Set(c.Args[1], c.Args[2]))
	}
	var options command.SetOptions
	var expiry stringExpiry
	for i := 3; i < len(c.Args); i++ {
		switch {
		case c.Is(i, "NX") && !options.XX:
			options.NX = true
		case c.Is(i, "XX") && !options.NX:
			options.XX = true
		case c.Is(i, "GET"):
			options.Get = true
		case expiry.take(c, i, "KEEPTTL"):
			i = max(i, expiry.at)
		default:
			return ErrSyntax
		}
	}
	if expiry.at != 0 {
		if options.Expiry, err = expiry.form.read(c, expiry.at); err != nil {
			return err
		}
	} else if expiry.keyword != "" {
		options.Expiry = command.KeepTTL()
	}
	result, err := c.DB.SetWith(c.Args[1], c.Args[2], options)
	if options.Get || !result.Applied {
		return c.ReplyBulk(result.Old, options.Get && result.Existed, err)
	}
	return c.ReplyOK(err)
}

func (f timeForm) setEx(c *Call) error {
	expiry, err := f.read(c, 2)
	if err == nil {
		_, err = c.DB.SetWith(c.Args[1], c.Args[3], command.SetOptions{Expiry: expiry})
	}
	return c.ReplyOK(err)
}

func stringGetEx(c *Call) error {
	var option stringExpiry
	for i := 2; i < len(c.Args); i = max(i, option.at) + 1 {
		if !option.take(c, i, "PERSIST") {
			return ErrSyntax
		}
	}
	switch {
	case option.keyword == "":
		return get(c)
	case option.at == 0:
		return c.ReplyBulk(c.DB.GetEx(c.Args[1], command.Expiry{}))
	}
	expiry, invalid := option.form.read(c, option.at)
	if invalid == nil {
		return c.ReplyBulk(c.DB.GetEx(c.Args[1], expiry))
	}
	// A missing key or a wrong type comes before a bad time.
	if _, ok, err := c.DB.Get(c.Args[1]); !ok {
		return c.ReplyBulk("", false, err)
	}
	return invalid
}

func stringSetNX(c *Call) error  { return c.ReplyBool(c.DB.SetNX(c.Args[1], c.Args[2])) }
func stringGetSet(c *Call) error { return c.ReplyBulk(c.DB.GetSet(c.Args[1], c.Args[2])) }
func stringGetDel(c *Call) error { return c.ReplyBulk(c.DB.GetDel(c.Args[1])) }
func stringIncr(c *Call) error   { return c.ReplyInt64(c.DB.Incr(c.Args[1])) }
func stringDecr(c *Call) error   { return c.ReplyInt64(c.DB.Decr(c.Args[1])) }
func stringAppend(c *Call) error { return c.ReplyInt(c.DB.Append(c.Args[1], c.Args[2])) }
func stringLen(c *Call) error    { return c.ReplyInt(c.DB.StrLen(c.Args[1])) }
func stringMGet(c *Call) error   { return c.replyOptionals(c.DB.MGet(c.Args[1:]...)) }

// replyOptionals replies with an array of strings, with nil for each that is missing.
func (c *Call) replyOptionals(values []command.Optional, err error) error {
	c.Out.Array(len(values))
	for _, v := range values {
		err = c.ReplyBulk(v.Value, v.OK, err)
	}
	return err
}

// stringPairs appends the arguments of MSET to pairs.
func stringPairs(c *Call, pairs []command.KeyValue) []command.KeyValue {
	for i := 1; i < len(c.Args); i += 2 {
		pairs = append(pairs, command.KeyValue{Key: c.Args[i], Value: c.Args[i+1]})
	}
	return pairs
}

func stringMSet(c *Call) error {
	if len(c.Args)%2 == 0 {
		return c.WrongArity()
	}
	return c.ReplyOK(c.DB.MSet(stringPairs(c, make([]command.KeyValue, 0, 16))...))
}

func stringMSetNX(c *Call) error {
	if len(c.Args)%2 == 0 {
		return c.WrongArity()
	}
	return c.ReplyBool(c.DB.MSetNX(stringPairs(c, make([]command.KeyValue, 0, 16))...))
}

func stringIncrBy(c *Call) error {
	n, err := c.Int(2)
	if err != nil {
		return err
	}
	return c.ReplyInt64(c.DB.IncrBy(c.Args[1], n))
}

func stringDecrBy(c *Call) error {
	n, err := c.Int(2)
	if err != nil {
		return err
	}
	if n == math.MinInt64 {
		return ReplyError("ERR decrement would overflow")
	}
	return c.ReplyInt64(c.DB.DecrBy(c.Args[1], n))
}

func stringIncrByFloat(c *Call) error {
	sum, err := c.DB.IncrByDecimal(c.Args[1], c.Args[2])
	return c.ReplyBulk(sum, true, err)
}

func stringGetRange(c *Call) error {
	start, end, err := c.Indexes(2)
	if err != nil {
		return err
	}
	return c.handle.ViewText("GETRANGE", c.Args[1], func(text string, _ bool) { c.Out.Bulk(str.Range(text, start, end)) })
}

func stringSetRange(c *Call) error {
	offset, err := c.Index(2)
	if err != nil {
		return err
	}
	return c.ReplyInt(c.DB.SetRange(c.Args[1], offset, c.Args[3]))
}

type lcsRequest struct {
	command.LCSOptions
	length, indexes, withMatchLen bool
}

func parseLCS(c *Call) (r lcsRequest, err error) {
	for i := 3; i < len(c.Args) && err == nil; i++ {
		switch {
		case c.Is(i, "LEN"):
			r.length = true
		case c.Is(i, "IDX"):
			r.indexes = true
		case c.Is(i, "WITHMATCHLEN"):
			r.withMatchLen = true
		case c.Is(i, "MINMATCHLEN") && i+1 < len(c.Args):
			i++
			r.MinMatchLen, err = c.Index(i)
		default:
			err = ErrSyntax
		}
	}
	if err == nil && r.length && r.indexes {
		err = ReplyError("ERR If you want both the length and indexes, please just use IDX.")
	}
	return r, err
}

func stringLCS(c *Call) error {
	first, second := c.Args[1], c.Args[2]
	r, invalid := parseLCS(c)
	if invalid != nil {
		// A wrong type comes before a bad option.
		_, firstErr := c.DB.StrLen(first)
		_, secondErr := c.DB.StrLen(second)
		return cmp.Or(firstErr, secondErr, invalid)
	}
	if r.length {
		return c.ReplyInt(c.DB.LCSLen(first, second))
	}
	result, err := c.DB.LCSWith(first, second, r.LCSOptions)
	if !r.indexes {
		return c.ReplyBulk(result.Text, true, err)
	}
	c.Out.Map(2)
	c.Out.Bulk("matches")
	c.Out.Array(len(result.Matches))
	for _, match := range result.Matches {
		parts := 2
		if r.withMatchLen {
			parts++
		}
		c.Out.Array(parts)
		for _, start := range [...]int{match.First, match.Second} {
			c.Out.Array(2)
			c.Out.Int(int64(start))
			c.Out.Int(int64(start + match.Len - 1))
		}
		if r.withMatchLen {
			c.Out.Int(int64(match.Len))
		}
	}
	c.Out.Bulk("len")
	return c.ReplyInt(len(result.Text), err)
}
