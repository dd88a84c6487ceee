package dispatch

import (
	"math"
	"strconv"
	"strings"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/number"
)

// WrongArity is the error for a number of arguments that [Spec.Arity] cannot rule out.
func (c *Call) WrongArity() error { return c.Spec.wrongArity() }

// Is reports whether there is an argument i, and it is this keyword in any letter case.
func (c *Call) Is(i int, keyword string) bool {
	return i < len(c.Args) && equalFold(c.Args[i], keyword)
}

// Int reads argument i as a 64-bit integer.
func (c *Call) Int(i int) (int64, error) {
	n, ok := number.ParseInt(c.Args[i])
	if !ok {
		return 0, ErrNotInteger
	}
	return n, nil
}

// Index is [Call.Int] for an index or a count. Where int has 32 bits, a larger
// number becomes the nearest int, which is as far outside any collection.
func (c *Call) Index(i int) (int, error) {
	n, err := c.Int(i)
	return clamp(n), err
}

func clamp(n int64) int { return int(min(max(n, math.MinInt), math.MaxInt)) }

// Indexes reads arguments i and i+1, such as a start and a stop.
func (c *Call) Indexes(i int) (first, second int, err error) {
	if first, err = c.Index(i); err == nil {
		second, err = c.Index(i + 1)
	}
	return first, second, err
}

// Between is [Call.Index] for a number from lo to hi, with the error that names those bounds.
func (c *Call) Between(i int, lo, hi int64) (int, error) {
	n, err := c.Int(i)
	if err == nil && (n < lo || n > hi) {
		return 0, Errorf("value is out of range, value must between %d and %d", lo, hi)
	}
	return clamp(n), err
}

// AtLeast is [Call.Index] for a number from lo up, with one error for anything
// else. A count is AtLeast(i, 0, ErrNotPositive).
func (c *Call) AtLeast(i int, lo int64, invalid ReplyError) (int, error) {
	n, err := c.Int(i)
	if err != nil || n < lo {
		return 0, invalid
	}
	return clamp(n), nil
}

// Float reads argument i as a score. It may be infinite, but not NaN.
func (c *Call) Float(i int) (float64, error) {
	f, ok := number.ParseFloat(c.Args[i])
	if !ok {
		return 0, ErrNotFloat
	}
	return f, nil
}

// Database reads argument i as the number of a database, which may not exist.
func (c *Call) Database(i int) (int, error) { return c.Between(i, math.MinInt32, math.MaxInt32) }

// Cursor reads argument i as the cursor of a scan. As in C, spaces and a plus sign may lead.
func (c *Call) Cursor(i int) (uint64, error) {
	cursor, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimLeft(c.Args[i], " \t\n\v\f\r"), "+"), 10, 64)
	if err != nil {
		return 0, ReplyError("ERR invalid cursor")
	}
	return cursor, nil
}

// ScanOptions reads MATCH and COUNT from argument i on. Any other option goes to
// other, if that is not nil, which returns how many arguments it has taken: none is a syntax error.
func (c *Call) ScanOptions(i int, other func(i int) (taken int, err error)) (o command.ScanOptions, err error) {
	for i < len(c.Args) && err == nil {
		taken, hasValue := 2, i+1 < len(c.Args)
		switch {
		case hasValue && c.Is(i, "MATCH"):
			o.Match, o.MatchEmpty = c.Args[i+1], true
		case hasValue && c.Is(i, "COUNT"):
			if o.Count, err = c.Index(i + 1); err == nil && o.Count < 1 {
				err = ErrSyntax
			}
		case other != nil:
			if taken, err = other(i); err == nil && taken == 0 {
				err = ErrSyntax
			}
		default:
			err = ErrSyntax
		}
		i += taken
	}
	return o, err
}

// MultiPop is the arguments of LMPOP, ZMPOP and their blocking forms.
type MultiPop struct {
	Keys   []string
	Second bool // the end is the second of the two keywords
	Count  int
}

// MultiPop reads "numkeys key... first|second [COUNT count]" from argument i on.
func (c *Call) MultiPop(i int, first, second string) (MultiPop, error) {
	keys, err := c.AtLeast(i, 1, ErrNumKeys)
	if err != nil {
		return MultiPop{}, err
	}
	end := i + 1 + min(keys, len(c.Args))
	if !c.Is(end, first) && !c.Is(end, second) {
		return MultiPop{}, ErrSyntax
	}
	pop := MultiPop{Keys: c.Args[i+1 : end], Second: c.Is(end, second), Count: 1}
	rest := end + 1
	if c.Is(rest, "COUNT") && rest+1 < len(c.Args) {
		pop.Count, err = c.AtLeast(rest+1, 1, "ERR count should be greater than 0")
		rest += 2
	}
	if err == nil && rest < len(c.Args) {
		err = ErrSyntax
	}
	return pop, err
}

// RandomCount reads "count [keyword]" from argument 2 on, for HRANDFIELD and ZRANDMEMBER.
func (c *Call) RandomCount(keyword string) (count int, with bool, err error) {
	if count, err = c.Between(2, -math.MaxInt64, math.MaxInt64); err != nil || len(c.Args) == 3 {
		return count, false, err
	}
	if len(c.Args) > 4 || !c.Is(3, keyword) {
		return 0, false, ErrSyntax
	}
	if _, err = c.Between(2, -math.MaxInt64/2, math.MaxInt64/2); err != nil {
		return 0, false, ErrOutOfRange
	}
	return count, true, nil
}
