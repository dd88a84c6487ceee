package dispatch

import (
	"errors"
	"strconv"
	"strings"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/number"
)

func init() {
	query := func(name string, q zquery) Spec {
		return Spec{Name: name, Arity: -4, Flags: ReadOnly, Keys: FirstKey, Run: q.reply}
	}
	register(
		query("zrange", zquery{open: true}),
		query("zrevrange", zquery{reverse: true}),
		query("zrangebyscore", zquery{by: zbyScore}),
		query("zrevrangebyscore", zquery{by: zbyScore, reverse: true}),
		query("zrangebylex", zquery{by: zbyLex}),
		query("zrevrangebylex", zquery{by: zbyLex, reverse: true}),
		Spec{Name: "zrangestore", Arity: -5, Flags: Write | DenyOOM, Keys: TwoKeys, Run: zrangestore},
		Spec{Name: "zcount", Arity: 4, Flags: ReadOnly | Fast, Keys: FirstKey, Run: zbyScore.count},
		Spec{Name: "zlexcount", Arity: 4, Flags: ReadOnly | Fast, Keys: FirstKey, Run: zbyLex.count},
		Spec{Name: "zremrangebyrank", Arity: 4, Flags: Write, Keys: FirstKey, Run: zbyRank.remove},
		Spec{Name: "zremrangebyscore", Arity: 4, Flags: Write, Keys: FirstKey, Run: zbyScore.remove},
		Spec{Name: "zremrangebylex", Arity: 4, Flags: Write, Keys: FirstKey, Run: zbyLex.remove},
	)
}

// zorder is the kind of bounds that a range has.
type zorder uint8

const (
	zbyRank zorder = iota
	zbyScore
	zbyLex
)

func (by zorder) count(c *Call) error {
	span, err := by.span(c, 2, false)
	if err != nil {
		return err
	}
	return c.ReplyInt(c.DB.ZCountWith(c.Args[1], span))
}

func (by zorder) remove(c *Call) error {
	span, err := by.span(c, 2, false)
	if err != nil {
		return err
	}
	return c.ReplyInt(c.DB.ZRemRangeWith(c.Args[1], span))
}

// span reads the bounds at arguments i and i+1. In reverse, the higher score or member comes first.
func (by zorder) span(c *Call, i int, reverse bool) (span command.ZSpan, err error) {
	low, high := c.Args[i], c.Args[i+1]
	if reverse {
		low, high = high, low
	}
	switch by {
	case zbyRank:
		start, stop, err := c.Indexes(i)
		return command.ByRank(start, stop), err
	case zbyScore:
		span, err = zscoreSpan(strings.TrimPrefix(low, "("), strings.TrimPrefix(high, "("))
	case zbyLex:
		span, err = zlexSpan(low, high)
	}
	if strings.HasPrefix(low, "(") {
		span = span.ExcludeMin()
	}
	if strings.HasPrefix(high, "(") {
		span = span.ExcludeMax()
	}
	return span, err
}

func zscoreSpan(low, high string) (command.ZSpan, error) {
	from, fromOK := zparseBound(low)
	to, toOK := zparseBound(high)
	if !fromOK || !toOK {
		return command.ZSpan{}, ReplyError("ERR min or max is not a float")
	}
	return command.ByScore(from, to), nil
}

// zparseBound is laxer than a score, as in Redis. No text is 0, spaces may come
// first, and a number out of range is an infinity or 0.
func zparseBound(text string) (bound float64, ok bool) {
	if bound, ok = number.ParseFloat(text); ok || text == "" {
		return bound, true
	}
	text = strings.TrimLeft(text, " \t\n\v\f\r")
	if bound, ok = number.ParseFloat(text); ok || strings.Contains(text, "_") {
		return bound, ok
	}
	bound, err := strconv.ParseFloat(text, 64)
	return bound, errors.Is(err, strconv.ErrRange) || err == nil && bound == 0
}

func zlexSpan(low, high string) (command.ZSpan, error) {
	valid := func(b string) bool { return b == "-" || b == "+" || b != "" && (b[0] == '[' || b[0] == '(') }
	switch {
	case !valid(low) || !valid(high):
		return command.ZSpan{}, ReplyError("ERR min or max not valid string range item")
	case low == "+" || high == "-":
		return command.ByLex("", "").ExcludeMax(), nil // nothing
	case high == "+":
		return command.ByLexFrom(low[1:]), nil
	}
	return command.ByLex(low[1:], high[1:]), nil // "-" leaves "", the lowest member
}

// zquery is ZRANGE or one of its relatives.
type zquery struct {
	open       bool // keywords choose the order and the direction
	store      bool
	by         zorder
	reverse    bool
	withScores bool
}

// read reads the two bounds from argument at on, and the options after them.
func (q *zquery) read(c *Call, at int) (span command.ZSpan, err error) {
	offset, count := 0, -1
	for i := at + 2; i < len(c.Args) && err == nil; i++ {
		switch {
		case !q.store && c.Is(i, "WITHSCORES"):
			q.withScores = true
		case c.Is(i, "LIMIT") && i+2 < len(c.Args):
			offset, count, err = c.Indexes(i + 1)
			i += 2
		case q.open && !q.reverse && c.Is(i, "REV"):
			q.reverse = true
		case q.open && q.by == zbyRank && c.Is(i, "BYSCORE"):
			q.by = zbyScore
		case q.open && q.by == zbyRank && c.Is(i, "BYLEX"):
			q.by = zbyLex
		default:
			err = ErrSyntax
		}
	}
	switch {
	case err != nil:
		return span, err
	case q.by == zbyRank && count != -1:
		return span, ErrSyntax + ", LIMIT is only supported in combination with either BYSCORE or BYLEX"
	case q.by == zbyLex && q.withScores:
		return span, ErrSyntax + ", WITHSCORES not supported in combination with BYLEX"
	}
	if span, err = q.by.span(c, at, q.reverse); q.by != zbyRank {
		span = span.Limit(offset, count)
	}
	if q.reverse {
		span = span.Rev()
	}
	return span, err
}

func (q zquery) reply(c *Call) error {
	span, err := q.read(c, 2)
	if err != nil {
		return err
	}
	if !q.withScores {
		return c.ReplyBulks(c.DB.ZRangeWith(c.Args[1], span))
	}
	members, err := c.DB.ZRangeWithScores(c.Args[1], span)
	c.writeMembers(members, true)
	return err
}

func zrangestore(c *Call) error {
	q := zquery{open: true, store: true}
	span, err := q.read(c, 3)
	if err != nil {
		return err
	}
	return c.ReplyInt(c.DB.ZRangeStore(c.Args[1], c.Args[2], span))
}
