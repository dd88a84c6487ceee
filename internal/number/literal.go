package number

import "strings"

// literal is a number in the syntax of C's strtod, cut into its parts.
type literal struct {
	negative bool
	infinite bool
	hex      bool
	whole    string // digits before the point
	fraction string // digits after the point
	exponent string // with its sign; a power of ten, or of two when hex
}

// scan cuts up s, and reports whether all of it is a number. NaN is not.
func (l *literal) scan(s string) bool {
	s, l.negative = cutSign(s)
	if s != "" && lower(s[0]) == 'i' {
		l.infinite = true
		return strings.EqualFold(s, "inf") || strings.EqualFold(s, "infinity")
	}
	marker := byte('e')
	if len(s) > 2 && s[0] == '0' && lower(s[1]) == 'x' {
		s, l.hex, marker = s[2:], true, 'p'
	}
	l.whole, s = cutDigits(s, l.hex)
	if s != "" && s[0] == '.' {
		l.fraction, s = cutDigits(s[1:], l.hex)
	}
	if l.whole == "" && l.fraction == "" {
		return false
	}
	if s == "" {
		return true
	}
	l.exponent = s[1:]
	unsigned, _ := cutSign(l.exponent)
	digits, rest := cutDigits(unsigned, false)
	return lower(s[0]) == marker && digits != "" && rest == ""
}

// isZero reports whether every digit of a finite literal is zero.
func (l *literal) isZero() bool {
	return strings.TrimLeft(l.whole, "0") == "" && strings.TrimLeft(l.fraction, "0") == ""
}

func cutSign(s string) (rest string, negative bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[1:], s[0] == '-'
	}
	return s, false
}

func cutDigits(s string, hex bool) (digits, rest string) {
	i := 0
	for i < len(s) && (s[i]-'0' <= 9 || hex && lower(s[i])-'a' <= 'f'-'a') {
		i++
	}
	return s[:i], s[i:]
}

// lower returns the lower case of a letter. It turns no other byte into a letter.
func lower(c byte) byte { return c | 0x20 }
