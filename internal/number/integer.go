// Package number reads and writes numbers as the text that Redis accepts and
// replies with. Go's strconv is close, but takes forms that Redis refuses and
// switches to exponents at other sizes.
package number

import "math"

// MaxIntLen is the length of the longest text that [ParseInt] accepts.
const MaxIntLen = len("-9223372036854775808")

// ParseInt reads a canonical decimal integer: exactly the texts that
// strconv.FormatInt writes. "+1", "01", "-0" and " 1" are refused, so a
// structure may store the integer in place of the text and lose nothing.
func ParseInt(s string) (int64, bool) {
	negative := len(s) > 1 && s[0] == '-'
	if negative {
		s = s[1:]
	}
	if len(s) == 0 || len(s) >= MaxIntLen {
		return 0, false
	}
	if s[0] == '0' {
		return 0, len(s) == 1 && !negative
	}
	var n uint64 // nineteen digits cannot overflow it
	for i := range len(s) {
		digit := s[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + uint64(digit)
	}
	switch {
	case negative && n <= -math.MinInt64:
		return -int64(n), true
	case n <= math.MaxInt64:
		return int64(n), true
	}
	return 0, false
}
