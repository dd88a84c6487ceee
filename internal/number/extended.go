package number

import (
	"bytes"
	"cmp"
	"errors"
	"math/big"
	"strconv"
)

// The errors of [AddDecimal].
var (
	ErrCurrent   = errors.New("value is not a valid float")
	ErrIncrement = errors.New("increment is not a valid float")
	ErrNotFinite = errors.New("increment would produce NaN or Infinity")
)

// The x86 long double, and the text that Redis reads and writes for one.
const (
	precision   = 64
	maxExponent = 16384  // finite numbers are below 2^maxExponent
	minExponent = -16445 // the smallest positive number is 2^minExponent
	maxTextLen  = 5*1024 - 1
	places      = 17
	placesScale = 1e17
)

// AddDecimal returns the text that INCRBYFLOAT stores for current + increment.
// Pass "0" for a missing value.
//
// Redis adds in long double, which on x86 has 64 bits of precision, and keeps 17
// decimal places. That is why 0.1 + 0.2 is "0.3". AddDecimal gives the x86
// result on every machine. Texts of 5 KiB or more are not valid.
func AddDecimal(current, increment string) (string, error) {
	var a, b literal
	if len(current) > maxTextLen || !a.scan(current) {
		return "", ErrCurrent
	}
	incrementOK := len(increment) <= maxTextLen && b.scan(increment)
	if incrementOK {
		if sum, ok := addFixed(&a, &b); ok {
			return sum, nil
		}
	}
	x, ok := a.extended()
	if !ok {
		return "", ErrCurrent
	}
	if !incrementOK {
		return "", ErrIncrement
	}
	y, ok := b.extended()
	if !ok {
		return "", ErrIncrement
	}
	return addExtended(x, y)
}

func addExtended(x, y *big.Float) (string, error) {
	if x.IsInf() || y.IsInf() {
		return "", ErrNotFinite
	}
	switch exponent := x.Add(x, y).MantExp(nil); {
	case exponent > maxExponent:
		return "", ErrNotFinite
	case exponent < -precision:
		return "0", nil // spares working out thousands of places that are then dropped
	}
	return string(trimPlaces(x.Append(nil, 'f', places))), nil
}

// trimPlaces drops the trailing zeros of a text that has a point, and the sign of zero.
func trimPlaces(text []byte) []byte {
	text = bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
	if string(text) == "-0" {
		return text[1:]
	}
	return text
}

// extended rounds l to a long double. It fails if that overflows, or underflows
// to zero. Subnormal numbers keep more bits than x86 gives them, which is far
// below the last place printed.
func (l *literal) extended() (*big.Float, bool) {
	f := new(big.Float).SetPrec(precision)
	if l.infinite {
		return f.SetInf(l.negative), true
	}
	if l.isZero() {
		return f, true
	}
	// Past this bound no run of digits brings the number back into range.
	const bound = 4*maxTextLen - minExponent
	exponent, err := strconv.Atoi(cmp.Or(l.exponent, "0"))
	if err != nil || exponent < -bound || exponent > bound {
		return nil, false
	}

	var digits big.Int
	if l.hex {
		digits.SetString(l.whole+l.fraction, 16)
		f.SetMantExp(f.SetInt(&digits), exponent-4*len(l.fraction))
	} else {
		digits.SetString(l.whole+l.fraction, 10)
		scaleByTen(f, &digits, exponent-len(l.fraction))
	}
	if l.negative {
		f.Neg(f)
	}
	binary := f.MantExp(nil)
	return f, binary <= maxExponent && (binary > minExponent || binary == minExponent && f.MinPrec() > 1)
}

// scaleByTen sets f to n * 10^power, rounding only once.
func scaleByTen(f *big.Float, n *big.Int, power int) {
	scale := big.NewInt(10)
	scale.Exp(scale, big.NewInt(int64(max(power, -power))), nil)
	if power >= 0 {
		f.SetInt(n.Mul(n, scale))
		return
	}
	f.Quo(new(big.Float).SetInt(n), new(big.Float).SetInt(scale))
}
