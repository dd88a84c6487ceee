package vm

import (
	"errors"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/redkit/redkit/internal/number"
)

const spaces = " \t\n\v\f\r"

// AppendNumber appends a number as C's %.*g does. Lua itself uses 14 digits.
func AppendNumber(b []byte, n float64, digits int) []byte {
	switch {
	case math.IsNaN(n) || math.IsInf(n, 0):
		return append(b, notFinite(n)...)
	case digits >= 14 && n != 0 && math.Abs(n) < 1e14 && n == math.Trunc(n):
		return strconv.AppendInt(b, int64(n), 10)
	}
	return strconv.AppendFloat(b, n, 'g', digits, 64)
}

func notFinite(n float64) string {
	text := "inf"
	if math.IsNaN(n) {
		text = "nan"
	}
	if math.Signbit(n) {
		return "-" + text
	}
	return text
}

// ToString returns a string, or the text of a number.
func ToString(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber:
		var room [24]byte
		return string(AppendNumber(room[:0], float64(v), 14)), true
	}
	return "", false
}

// ToNumber returns a number, or the value of a string that spells one.
func ToNumber(v lua.LValue) (float64, bool) {
	switch v := v.(type) {
	case lua.LNumber:
		return float64(v), true
	case lua.LString:
		return ParseNumber(string(v))
	}
	return 0, false
}

// ParseNumber reads what C's strtod does, with spaces around it. So "010" is ten, and "0x10" sixteen.
func ParseNumber(s string) (float64, bool) {
	if n, ok := number.ParseInt(s); ok {
		return float64(n), true
	}
	s = strings.Trim(s, spaces)
	if strings.Contains(s, "_") {
		return 0, false
	}
	if strings.ContainsAny(s, "xX") && !strings.ContainsAny(s, "pP") {
		s += "p0"
	}
	if strings.EqualFold(s, "-nan") {
		return math.Copysign(math.NaN(), -1), true
	}
	n, err := strconv.ParseFloat(s, 64)
	return n, err == nil || errors.Is(err, strconv.ErrRange)
}

// Truncate converts as C does on amd64, where whatever does not fit becomes the least integer.
func Truncate(n float64) int64 {
	if n >= math.MinInt64 && n < math.MaxInt64 {
		return int64(n)
	}
	return math.MinInt64
}

// Unsigned is [Truncate] for a conversion to an unsigned integer.
func Unsigned(n float64) uint64 {
	if n >= math.MaxInt64 && n < math.MaxUint64 {
		return uint64(n)
	}
	return uint64(Truncate(n))
}
