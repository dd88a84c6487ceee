package geohash

import (
	"math"
	"sort"
)

// Package math's sine and arcsine may be off in the last bit, and differently on amd64 and arm64.
// A distance can become a score, where that bit shows. These carry some 15 bits more
// and round once, so they nearly always give the nearest float64, as Redis's C library does.

// pair is the sum of two floats, which has twice the precision of one.
type pair struct{ hi, lo float64 }

func exactSum(a, b float64) pair {
	sum := a + b
	fromB := sum - a
	return pair{sum, (a - (sum - fromB)) + (b - fromB)}
}

func exactProduct(a, b float64) pair {
	product := float64(a * b)
	return pair{product, math.FMA(a, b, -product)}
}

func (a pair) neg() pair { return pair{-a.hi, -a.lo} }

func (a pair) plus(b pair) pair {
	sum := exactSum(a.hi, b.hi)
	return exactSum(sum.hi, sum.lo+(a.lo+b.lo))
}

func (a pair) times(b pair) pair {
	product := exactProduct(a.hi, b.hi)
	return pair{product.hi, product.lo + (float64(a.hi*b.lo) + float64(a.lo*b.hi))}
}

func (a pair) over(b float64) pair {
	quotient := a.hi / b
	return pair{quotient, (math.FMA(-quotient, b, a.hi) + a.lo) / b}
}

func (a pair) sqrt() pair {
	root := math.Sqrt(a.hi)
	if root == 0 {
		return pair{}
	}
	return pair{root, (math.FMA(-root, root, a.hi) + a.lo) / (2 * root)}
}

// notches is how many angles of the table there are to a radian.
const notches = 64

type direction struct{ sin, cos pair }

// table has the angles from 0 to π. It never changes.
var table = func() (t [202]direction) {
	// Taylor's series give the first notch, and each further one is a turn by that.
	var turn direction
	term := pair{1, 0}
	for n := 1.0; n < 16; n += 2 {
		turn.cos, term = turn.cos.plus(term), term.over(notches*n)
		turn.sin, term = turn.sin.plus(term), term.over(-notches*(n+1))
	}
	t[0].cos.hi = 1
	for i, d := range t[:len(t)-1] {
		t[i+1] = direction{
			sin: d.sin.times(turn.cos).plus(d.cos.times(turn.sin)),
			cos: d.cos.times(turn.cos).plus(d.sin.times(turn.sin).neg()),
		}
	}
	return t
}()

// nearest returns the table's nearest angle to |x|, and what is left over.
func nearest(x float64) (d *direction, rest float64) {
	x = math.Abs(x)
	i := int(float64(x*notches) + 0.5)
	return &table[i], x - float64(float64(i)/notches)
}

// sin takes an angle from -π to π.
func sin(x float64) float64 {
	if math.Abs(x) < 0.5/notches { // as for any two places in one city
		return x + sinTail(x)
	}
	d, rest := nearest(x)
	if x < 0 {
		return -advance(d.sin, d.cos, rest)
	}
	return advance(d.sin, d.cos, rest)
}

// cos takes an angle from -π to π.
func cos(x float64) float64 {
	d, rest := nearest(x)
	return advance(d.cos, d.sin.neg(), rest)
}

// advance returns value * cos(r) + slope * sin(r), for a small r.
func advance(value, slope pair, r float64) float64 {
	r2 := float64(r * r)
	cosTail := float64(r2 * (float64(r2*(float64(r2*(-1.0/720))+1.0/24)) - 1.0/2))
	rise := exactProduct(slope.hi, r)
	sum := exactSum(value.hi, rise.hi)
	return sum.hi + (sum.lo + rise.lo + value.lo + float64(slope.lo*r) + float64(slope.hi*sinTail(r)) + float64(value.hi*cosTail))
}

// sinTail returns sin(r) - r, for a small r.
func sinTail(r float64) float64 {
	r2 := float64(r * r)
	return float64(r * r2 * (float64(r2*(float64(r2*(-1.0/5040))+1.0/120)) - 1.0/6))
}

// asin takes a sine from 0 to 1.
func asin(x float64) float64 {
	i, rest := 0, pair{x, 0} // the answer is the table's angle i, plus an angle with this sine
	if x >= table[1].sin.hi {
		const belowRightAngle = 100
		i = sort.Search(belowRightAngle, func(i int) bool { return table[i+1].sin.hi > x })
		cosine := pair{1, 0}.plus(exactProduct(x, x).neg()).sqrt()
		rest = rest.times(table[i].cos).plus(cosine.times(table[i].sin).neg())
	}
	r2, series := float64(rest.hi*rest.hi), 0.0
	for _, coefficient := range [...]float64{63.0 / 2816, 35.0 / 1152, 5.0 / 112, 3.0 / 40, 1.0 / 6} {
		series = float64((series + coefficient) * r2)
	}
	sum := exactSum(float64(float64(i)/notches), rest.hi)
	return sum.hi + (sum.lo + rest.lo + float64(rest.hi*series))
}
