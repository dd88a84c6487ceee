package number

import (
	"math/bits"
	"strconv"
)

// fixed is a magnitude counted in units of 2^-80. Every long double from 2^-17
// up to 2^47 is a whole number of such units, so for everyday amounts two words
// do exactly what math/big does.
type fixed struct{ hi, lo uint64 }

const (
	hiFractionBits = 16 // hi holds the whole part, then this many bits of the fraction
	maxFixedWhole  = 13 // digits: the sum of two such numbers is below 2^47
	maxFixedPlaces = 19 // digits: 10^19 < 2^64
)

// addFixed is the fast path of [AddDecimal]. It fails on numbers outside its range.
func addFixed(a, b *literal) (string, bool) {
	x, okX := a.fixed()
	y, okY := b.fixed()
	if !okX || !okY {
		return "", false
	}
	negative := a.negative
	if x.hi < y.hi || x.hi == y.hi && x.lo < y.lo {
		x, y, negative = y, x, b.negative
	}
	var carry uint64
	if a.negative == b.negative {
		x.lo, carry = bits.Add64(x.lo, y.lo, 0)
		x.hi += y.hi + carry
	} else {
		x.lo, carry = bits.Sub64(x.lo, y.lo, 0)
		x.hi -= y.hi + carry
	}
	return x.rounded(false).text(negative), true
}

// fixed rounds the magnitude of l to a long double.
func (l *literal) fixed() (fixed, bool) {
	if l.infinite || l.hex || l.exponent != "" || len(l.whole) > maxFixedWhole || len(l.fraction) > maxFixedPlaces {
		return fixed{}, false
	}
	whole, _ := ratio(l.whole)
	numerator, denominator := ratio(l.fraction)
	top, remainder := bits.Div64(numerator>>(64-hiFractionBits), numerator<<hiFractionBits, denominator)
	lo, remainder := bits.Div64(remainder, 0, denominator)
	x := fixed{whole<<hiFractionBits | top, lo}
	if x.hi == 0 && remainder != 0 {
		return fixed{}, false // so small that the bits which decide the rounding are lost
	}
	return x.rounded(remainder != 0), true
}

// ratio returns 0.digits as a fraction.
func ratio(digits string) (numerator, denominator uint64) {
	denominator = 1
	for i := range len(digits) {
		numerator = numerator*10 + uint64(digits[i]-'0')
		denominator *= 10
	}
	return numerator, denominator
}

// rounded keeps the top 64 significant bits, with ties going to the even
// neighbour. inexact says that the true value is a little above x.
func (x fixed) rounded(inexact bool) fixed {
	if x.hi == 0 {
		return x
	}
	unit := uint64(1) << bits.Len64(x.hi)
	dropped, half := x.lo&(unit-1), unit/2
	x.lo -= dropped
	if dropped > half || dropped == half && (inexact || x.lo&unit != 0) {
		var carry uint64
		x.lo, carry = bits.Add64(x.lo, unit, 0)
		x.hi += carry
	}
	return x
}

// text prints x to 17 places, with ties going to the even digit.
func (x fixed) text(negative bool) string {
	const fractionMask, half = 1<<hiFractionBits - 1, 1 << (hiFractionBits - 1)
	whole := x.hi >> hiFractionBits

	// The fraction times 10^17, in three words.
	carried, low := bits.Mul64(x.lo, placesScale)
	high, middle := bits.Mul64(x.hi&fractionMask, placesScale)
	middle, carry := bits.Add64(middle, carried, 0)
	decimals := (high+carry)<<(64-hiFractionBits) | middle>>hiFractionBits
	if dropped := middle & fractionMask; dropped > half || dropped == half && (low != 0 || decimals&1 != 0) {
		decimals++
	}
	if decimals == placesScale {
		whole, decimals = whole+1, 0
	}

	text := make([]byte, 0, 40)
	if negative {
		text = append(text, '-')
	}
	text = strconv.AppendUint(text, whole, 10)
	point := len(text)
	text = strconv.AppendUint(text, placesScale+decimals, 10) // the leading 1 pads with zeros
	text[point] = '.'
	return string(trimPlaces(text))
}
