// Package geohash turns places into the scores of a sorted set, and areas into ranges of scores.
//
// The map is a grid of 2^26 by 2^26 squares, each under a metre wide. A hash is a
// square's column and row with their bits interleaved, so every two further bits pick
// a quarter of what the bits before them name, and any such cell is one range of hashes:
//
//	north  01 11      0101 0111 1101 1111
//	south  00 10      0100 0110 1100 1110
//	                  0001 0011 1001 1011
//	                  0000 0010 1000 1010
//
// A place on the very east or north edge is in column or row 2^26, as in Redis, and has a longer hash.
//
// Every result is the same on every processor. To that end float64() around a product
// forbids a fused multiply-add, and the package has its own trigonometry.
package geohash

import "math"

// The limits of the map, which are those of the Web Mercator projection.
const (
	MaxLongitude = 180
	MaxLatitude  = 85.05112878
)

const (
	axisBits = 26
	side     = 1 << axisBits
	rowBits  = 0x55555555_55555555 // of a hash

	earthRadius = 6372797.560856 // metres
	degree      = math.Pi / 180
)

// Point is a place, in degrees.
type Point struct{ Longitude, Latitude float64 }

// Valid reports whether p is on the map.
func (p Point) Valid() bool {
	return math.Abs(p.Longitude) <= MaxLongitude && math.Abs(p.Latitude) <= MaxLatitude
}

// Encode returns the hash of a valid point.
func Encode(p Point) uint64 {
	return interleave(index(p.Longitude, MaxLongitude), index(p.Latitude, MaxLatitude))
}

// Decode returns the middle of a hash's square.
func Decode(hash uint64) Point { return middleOf(split(hash)) }

func middleOf(column, row int64) Point {
	return Point{middle(column, MaxLongitude), middle(row, MaxLatitude)}
}

// FromScore returns the hash that any score stands for. Go leaves the conversion
// of some to the processor, so this spells out what Redis does on amd64.
func FromScore(score float64) uint64 {
	switch {
	case score < 0:
		return uint64(int64(max(score, math.MinInt64)))
	case score >= math.MaxUint64:
		return 0
	}
	return uint64(score)
}

// Text returns a point's standard geohash, whose map reaches the poles. As in Redis, ten
// characters carry 50 bits and the eleventh is always 0.
func Text(p Point) string {
	const alphabet = "0123456789bcdefghjkmnpqrstuvwxyz"
	hash, text := interleave(index(p.Longitude, MaxLongitude), index(p.Latitude, 90)), []byte("00000000000")
	for i := range len(text) - 1 {
		text[i] = alphabet[hash>>(2*axisBits-5-5*i)%32]
	}
	return string(text)
}

// index returns the column or row of an angle, on an axis from -limit to limit.
func index(angle, limit float64) int64 {
	return int64(math.Floor((angle + limit) / (2 * limit) * side))
}

// border returns the angle at which a column or row starts.
func border(i int64, limit float64) float64 { return float64(float64(i)/side*(2*limit)) - limit }

func middle(i int64, limit float64) float64 {
	if i >= side {
		return limit
	}
	return float64((border(i, limit) + border(i+1, limit)) / 2)
}

func interleave(column, row int64) uint64 { return spread(uint64(column))<<1 | spread(uint64(row)) }

func split(hash uint64) (column, row int64) { return int64(gather(hash >> 1)), int64(gather(hash)) }

// spread moves each of 32 bits to twice its position.
func spread(x uint64) uint64 {
	x = (x | x<<16) & 0x0000ffff_0000ffff
	x = (x | x<<8) & 0x00ff00ff_00ff00ff
	x = (x | x<<4) & 0x0f0f0f0f_0f0f0f0f
	x = (x | x<<2) & 0x33333333_33333333
	return (x | x<<1) & rowBits
}

// gather undoes spread, and ignores the odd bits.
func gather(x uint64) uint64 {
	x &= rowBits
	x = (x | x>>1) & 0x33333333_33333333
	x = (x | x>>2) & 0x0f0f0f0f_0f0f0f0f
	x = (x | x>>4) & 0x00ff00ff_00ff00ff
	x = (x | x>>8) & 0x0000ffff_0000ffff
	return (x | x>>16) & 0x00000000_ffffffff
}

func radians(degrees float64) float64 { return float64(degrees * degree) }

// Distance returns the metres between two valid points, over a sphere. The Earth
// is none, which makes an error of up to 0.5%.
func Distance(a, b Point) float64 {
	return haversine(a, b, cos(radians(a.Latitude)), cos(radians(b.Latitude)))
}

// haversine takes the cosines of both latitudes.
func haversine(a, b Point, cosA, cosB float64) float64 {
	across := sin((radians(b.Longitude) - radians(a.Longitude)) / 2)
	if across == 0 {
		return northward(a, b)
	}
	up := sin((radians(b.Latitude) - radians(a.Latitude)) / 2)
	return 2 * earthRadius * asin(math.Sqrt(min(float64(up*up)+float64(cosA*cosB*across*across), 1)))
}

// northward returns the metres between the latitudes of two points.
func northward(a, b Point) float64 {
	return earthRadius * math.Abs(radians(b.Latitude)-radians(a.Latitude))
}
