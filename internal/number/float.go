package number

import (
	"bytes"
	"math"
	"strconv"
	"strings"
)

// MaxFloatLen is the most bytes that [AppendFloat] appends.
const MaxFloatLen = 25

// ParseFloat reads a score: a decimal or hexadecimal number, "inf" or
// "infinity", with an optional sign. It refuses NaN, spaces, underscores, and
// numbers that overflow to infinity or underflow to zero. (Redis 8.8 refuses
// 1e309 but lets a few such through, like 6.77e308.)
func ParseFloat(s string) (float64, bool) {
	digits := s
	for len(digits) > 1 && digits[0] == '0' && digits[1]-'0' <= 9 {
		digits = digits[1:]
	}
	if n, ok := ParseInt(digits); ok {
		return float64(n), true
	}
	if f, ok := parseShort(s); ok {
		return f, true
	}
	var l literal
	if !l.scan(s) {
		return 0, false
	}
	if l.hex && l.exponent == "" {
		s += "p0" // optional in C, required in Go
	}
	f, err := strconv.ParseFloat(s, 64)
	if err != nil || f == 0 && !l.isZero() {
		return 0, false
	}
	return f, true
}

// exactDigits is how many decimal digits always survive a trip through a float64.
const exactDigits = 15

// parseShort reads the likes of "-12.75". Its digits and the power of ten are
// both exact as floats, so their quotient is correctly rounded.
func parseShort(s string) (f float64, ok bool) {
	digits := strings.TrimPrefix(s, "-")
	if len(digits) < 2 || len(digits) > exactDigits {
		return 0, false
	}
	n, point := int64(0), -1
	for i := range len(digits) {
		if digit := digits[i] - '0'; digit <= 9 {
			n = n*10 + int64(digit)
		} else if digits[i] == '.' && point < 0 {
			point = i
		} else {
			return 0, false
		}
	}
	if f = float64(n) / math.Pow10(len(digits)-1-point); len(digits) < len(s) {
		f = -f
	}
	return f, point >= 0
}

// AppendFloat appends the text of a score, which [ParseFloat] reads back as an
// equal number. Both zeros are "0".
//
// The digits are the fewest that identify f. Redis's are too, except for a few
// numbers in a thousand, where its faster search settles for other digits
// of the same value.
func AppendFloat(dst []byte, f float64) []byte {
	switch {
	case math.Abs(f) <= 1<<62 && f == math.Trunc(f):
		return strconv.AppendInt(dst, int64(f), 10)
	case math.IsInf(f, 1):
		return append(dst, "inf"...)
	case math.IsInf(f, -1):
		return append(dst, "-inf"...)
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case f < 0:
		dst, f = append(dst, '-'), -f
	}

	// Most scores have few decimals. No two texts of up to exactDigits give one float, so one that gives f is the shortest.
	const unit = 1e6
	if f < 1e9 {
		if n := int64(f*unit + 0.5); float64(n)/unit == f {
			dst = strconv.AppendInt(dst, n/unit, 10)
			point := len(dst)
			dst = strconv.AppendInt(dst, unit+n%unit, 10)
			dst[point] = '.' // in place of the 1 that keeps the leading zeros
			return bytes.TrimRight(dst, "0")
		}
	}

	var buf [MaxFloatLen]byte
	text := strconv.AppendFloat(buf[:0], f, 'e', -1, 64) // d.ddde+dd
	marker := bytes.LastIndexByte(text, 'e')
	exponent, _ := strconv.Atoi(string(text[marker+1:]))
	first, rest := text[0], text[min(2, marker):marker]
	decimals := len(rest) - exponent // negative when zeros follow the digits

	const zeros = "0000000"
	switch {
	case decimals < -len(zeros), decimals >= 7 && (exponent < -3 || exponent > 3):
		dst = append(dst, text[:marker+2]...)
		return append(dst, bytes.TrimPrefix(text[marker+2:], []byte("0"))...)
	case decimals <= 0:
		dst = append(append(dst, first), rest...)
		return append(dst, zeros[:-decimals]...)
	case exponent < 0:
		dst = append(append(dst, "0."...), zeros[:-exponent-1]...)
		return append(append(dst, first), rest...)
	}
	dst = append(append(dst, first), rest[:exponent]...)
	return append(append(dst, '.'), rest[exponent:]...)
}

// FormatFloat returns the text that [AppendFloat] appends.
func FormatFloat(f float64) string {
	var buf [MaxFloatLen]byte
	return string(AppendFloat(buf[:0], f))
}
