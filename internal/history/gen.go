package history

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// Gen draws the parts of commands. Its numbers are now and then extreme or malformed.
type Gen struct {
	*rand.Rand
	options Options
	family  string
	profile int

	streamSteps int // the XADDs so far, which their IDs follow
}

// A history keeps to one profile of elements, or the first long one would end every compact encoding.
const (
	profileMixed    = iota
	profileShort    // nothing past the default limits of length
	profileIntegers // nearly all integers
	profiles
)

// OneIn is true once in n times.
func (g *Gen) OneIn(n int) bool { return g.IntN(n) == 0 }

// Pick returns one of the choices.
func (g *Gen) Pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// Maybe returns its arguments half of the time, and otherwise none.
func (g *Gen) Maybe(args ...string) []string {
	if g.OneIn(2) {
		return args
	}
	return nil
}

// Several returns from 1 to most results of draw.
func (g *Gen) Several(most int, draw func() string) []string {
	args := make([]string, 1+g.IntN(most))
	for i := range args {
		args[i] = draw()
	}
	return args
}

// Keyword returns one of the choices: sometimes in lower case, and rarely a word that is none of them.
func (g *Gen) Keyword(choices ...string) string {
	switch word := g.Pick(choices...); {
	case g.OneIn(50):
		return "BOGUS"
	case g.OneIn(5):
		return strings.ToLower(word)
	default:
		return word
	}
}

// Key returns a key. For a family that is named after a type, it is mostly one
// that holds that type. For any other it is [Gen.AnyKey].
func (g *Gen) Key() string {
	switch g.family {
	case "string", "list", "hash", "set", "zset", "stream":
		return g.KeyOf(g.family)
	}
	return g.AnyKey()
}

// KeyOf returns a key that mostly holds this type, if it exists.
func (g *Gen) KeyOf(kind string) string {
	if g.OneIn(25) {
		return g.AnyKey()
	}
	return kind + ":" + strconv.Itoa(g.IntN(4))
}

// AnyKey returns a key of any family, or an odd one.
func (g *Gen) AnyKey() string {
	if g.OneIn(8) {
		return g.Pick("", "7", "a\r\n\x00\xff", strings.Repeat("key", 100))
	}
	return g.Pick("string", "list", "hash", "set", "zset", "stream") + ":" + strconv.Itoa(g.IntN(4))
}

// Keys returns from one to three keys, which may repeat.
func (g *Gen) Keys() []string { return g.Several(3, g.Key) }

// Between returns an integer from lo to hi, and never anything else.
func (g *Gen) Between(lo, hi int) string { return strconv.Itoa(lo + g.IntN(hi-lo+1)) }

// NotInt returns a text that a careless parser takes for an integer.
func (g *Gen) NotInt() string {
	return g.Pick("", "x", "+1", "01", "-0", " 1", "1 ", "1.0", "1e2", "0x10", "-", "9223372036854775808", "-9223372036854775809")
}

// EdgeInt returns an integer at the edge of a width that some encoding has.
func (g *Gen) EdgeInt() string {
	edge := int64(1) << [...]int{7, 8, 12, 15, 16, 23, 31, 32, 62, 63}[g.IntN(10)]
	if g.OneIn(2) {
		edge = -edge
	}
	return strconv.FormatInt(edge+g.Int64N(3)-1, 10)
}

// Int returns an index or an increment: mostly from -most to most, else an edge or no integer.
func (g *Gen) Int(most int) string {
	switch {
	case g.OneIn(40):
		return g.NotInt()
	case g.OneIn(15):
		return g.EdgeInt()
	}
	return g.Between(-most, most)
}

// Count returns a count: mostly from 0 to most, else -1, huge or no integer. It
// is never hugely negative, which would ask SRANDMEMBER for that many elements.
func (g *Gen) Count(most int) string {
	switch {
	case g.OneIn(40):
		return g.NotInt()
	case g.OneIn(20):
		return g.Pick("-1", "2147483648", "9223372036854775807")
	}
	return g.Between(0, most)
}

// Float returns a score or an increment. Ties are common.
func (g *Gen) Float() string {
	switch {
	case g.OneIn(40):
		return g.Pick("", "x", "nan", "1e", "1 ", "--1", "1_0", "1,5")
	case g.OneIn(8):
		return g.Pick("inf", "+inf", "-inf", "0.1", "-.5", "3.", "1e3", "1.5e-7", "1e17", "5e18", "9007199254740993", "1.7e308")
	}
	return strconv.FormatFloat(float64(g.IntN(41)-20)/4, 'f', -1, 64)
}

// Member returns a field, a member or a list's element, from a pool so small that it is often there already.
func (g *Gen) Member() string {
	switch {
	case g.OneIn(12):
		return g.EdgeInt()
	case g.OneIn(3) || g.profile == profileIntegers && !g.OneIn(100):
		return g.Between(-3, 14)
	case g.OneIn(12):
		return g.NotInt()
	case g.OneIn(20):
		return g.Pick("\x00", "\xff\xfe", "a\r\nb", "*", "[a]", "é")
	case g.OneIn(15) && g.profile == profileMixed:
		return g.long(63, 64, 65, 250, 251, 253, 254, 255)
	}
	return g.Pick("a", "b", "c", "d", "e", "f", "aa", "ab", "abc", "member-of-21-letters-")
}

func (g *Gen) long(lengths ...int) string {
	return strings.Repeat(g.Pick("x", "y"), lengths[g.IntN(len(lengths))])
}

// Members returns a few members, and now and then enough to pass the default limits of count.
func (g *Gen) Members() []string {
	if !g.OneIn(60) {
		return g.Several(5, g.Member)
	}
	prefix := g.Pick("", "m")
	return g.Several(700, func() string { return prefix + g.Between(0, 2000) })
}

// Pairs returns each of [Gen.Members] with the two arguments that pair makes of it.
func (g *Gen) Pairs(pair func(member string) (first, second string)) []string {
	var args []string
	for _, member := range g.Members() {
		first, second := pair(member)
		args = append(args, first, second)
	}
	return args
}

// Value returns a string's or a field's value: a member, a float, or a long text.
func (g *Gen) Value() string {
	switch {
	case g.OneIn(10):
		return g.Float()
	case g.OneIn(15) && g.profile == profileMixed:
		return g.long(44, 45, 1000, 4095, 4096, 8200, 16383, 16384)
	}
	return g.Member()
}

// Pattern returns a glob pattern for keys or members.
func (g *Gen) Pattern() string {
	return g.Pick("*", "", "?", "a*", "*1", "*:[0-2]", "[^a-l]*", "*s*t*", "\\*", "m1??", "-*", "list:0")
}

// ScanOptions returns MATCH and COUNT, or either, or neither.
func (g *Gen) ScanOptions() []string {
	return append(g.Maybe(g.Keyword("MATCH"), g.Pattern()), g.Maybe(g.Keyword("COUNT"), g.Count(50))...)
}

// Timeout returns a blocking command's timeout: a millisecond, or an invalid one.
func (g *Gen) Timeout() string {
	if g.OneIn(20) {
		return g.Pick("-1", "x", "", "1e100", "nan")
	}
	return "0.001"
}

// TTL returns a time to live in units of a second or a millisecond. Long ones
// are spread so thinly that no two are within [Slack], so GT and LT have one answer.
func (g *Gen) TTL(unit time.Duration) string { return g.time(0, unit) }

// Deadline is [Gen.TTL] for a Unix time. It often repeats, which tests ties.
func (g *Gen) Deadline(unit time.Duration) string {
	if g.OneIn(4) {
		const year = 365 * 24 * time.Hour
		return strconv.FormatInt((g.options.Now/1000*1000+g.Int64N(2)*1000+year.Milliseconds())/unit.Milliseconds(), 10)
	}
	return g.time(g.options.Now, unit)
}

func (g *Gen) time(from int64, unit time.Duration) string {
	const day, century = 24 * time.Hour, 36500 * 24 * time.Hour
	ttl := 2*day + time.Duration(g.Int64N(int64(century)))
	switch {
	case g.OneIn(40):
		return g.NotInt()
	case g.OneIn(12):
		return g.Pick("0", "-1", "-9223372036854775808", "9223372036854775807")
	case g.options.ShortTTLs && !g.OneIn(4):
		ttl = unit + time.Duration(g.Int64N(int64(3*time.Second)))
	}
	return strconv.FormatInt((from+ttl.Milliseconds())/unit.Milliseconds(), 10)
}

// Databases is how many databases a history uses, from 0 on.
const Databases = 3

// Database returns the number of a database: mostly the first, and rarely an invalid one.
func (g *Gen) Database() string {
	switch {
	case g.OneIn(15):
		return g.Pick("-1", "16", "x", "4294967296")
	case g.OneIn(2):
		return "0"
	}
	return g.Between(0, Databases-1)
}
