package geohash

import (
	"iter"
	"math"
	"slices"
)

// Area is a circle or a box around a valid point.
type Area struct {
	center     Point
	cosCenter  float64
	box        bool
	halfWidth  float64 // metres; both are a circle's radius
	halfHeight float64

	// The window is squares that cover the area. Its columns go round the Earth: west may be
	// negative and east past the side. It has room to spare, so its rounding decides nothing.
	west, east, south, north int64
	southBits, northBits     uint64 // those rows as a hash has them, to turn most hashes down unsplit
}

// Circle returns the places within a radius, in metres.
func Circle(center Point, radius float64) Area {
	a := Area{center: center, cosCenter: cos(radians(center.Latitude)), halfWidth: radius, halfHeight: radius}
	// The widest part is where a meridian touches the circle. None does if it holds a pole.
	a.frame(1, radius/earthRadius, a.cosCenter)
	return a
}

// Box returns the places within half a height to the north or south, that are
// within half a width of the center's meridian at their own latitude.
func Box(center Point, width, height float64) Area {
	a := Area{center: center, cosCenter: cos(radians(center.Latitude)), box: true, halfWidth: width / 2, halfHeight: height / 2}
	// The widest part is the edge that is nearer a pole.
	poleward := min(math.Abs(center.Latitude)+a.halfHeight/earthRadius/degree, MaxLatitude)
	a.frame(2, a.halfWidth/earthRadius/2, cos(radians(poleward)))
	return a
}

// frame sets the window, which reaches factor * asin(sin(angle) / cosine) to the east and west.
func (a *Area) frame(factor, angle, cosine float64) {
	const spare = 1e-5 // degrees, or two squares
	up := a.halfHeight/earthRadius/degree + spare
	a.south = index(max(a.center.Latitude-up, -MaxLatitude), MaxLatitude)
	a.north = index(min(a.center.Latitude+up, MaxLatitude), MaxLatitude)
	a.southBits, a.northBits = interleave(0, a.south), interleave(0, a.north)
	a.west, a.east = 0, side
	if sine := sin(min(angle, math.Pi/2)) / cosine; sine < 0.999 {
		across := factor*asin(sine)/degree + spare
		a.west, a.east = index(a.center.Longitude-across, MaxLongitude), index(a.center.Longitude+across, MaxLongitude)
	}
}

// Measure returns the metres from the center to a hash's place, if that is in the area.
func (a *Area) Measure(hash uint64) (distance float64, inside bool) {
	if hash&rowBits-a.southBits > a.northBits-a.southBits { // below the window, the difference wraps round
		return 0, false
	}
	return a.measure(split(hash))
}

func (a *Area) measure(column, row int64) (distance float64, inside bool) {
	if (column-a.west)&(side-1) > a.east-a.west {
		return 0, false
	}
	p := middleOf(column, row)
	cosine := cos(radians(p.Latitude))
	if a.box && (northward(p, a.center) > a.halfHeight || haversine(p, Point{a.center.Longitude, p.Latitude}, cosine, cosine) > a.halfWidth) {
		return 0, false
	}
	distance = haversine(a.center, p, a.cosCenter, cosine)
	return distance, a.box || distance <= a.halfWidth
}

// cell is a column and a row in a coarser grid.
type cell struct{ column, row int64 }

// neighbours are the steps from a cell to itself and to those around it, in Redis's order.
var neighbours = [...]cell{{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}}

// Ranges yields the first and last hashes of ranges that cover the area and do not overlap.
//
// They start with the center's cell and its eight neighbours, in Redis's order and of Redis's size, as
// that decides what a search for any few members finds. Redis stops there, which near a pole is too soon.
func (a *Area) Ranges() iter.Seq2[uint64, uint64] {
	return func(yield func(first, last uint64) bool) {
		shift := axisBits - a.level()
		wrap, home := int64(side>>shift-1), a.home(shift)
		visit := func(c cell) bool {
			first, last, ok := a.clip(c, shift)
			return !ok || yield(first, last)
		}
		near := make([]cell, 0, 9)
		for _, step := range neighbours {
			if c := (cell{(home.column + step.column) & wrap, (home.row + step.row) & wrap}); !slices.Contains(near, c) {
				if near = append(near, c); !visit(c) {
					return
				}
			}
		}
		for column := a.west >> shift; column <= min(a.east>>shift, a.west>>shift+wrap); column++ {
			for row := a.south >> shift; row <= min(a.north>>shift, wrap); row++ {
				if c := (cell{column & wrap, row}); !slices.Contains(near, c) && !visit(c) {
					return
				}
			}
		}
		if a.west <= 0 || a.east >= side || a.north == side {
			yield(side*side, interleave(side, side)) // the places on the map's edges
		}
	}
}

func (a *Area) home(shift int) cell {
	return cell{index(a.center.Longitude, MaxLongitude) >> shift, index(a.center.Latitude, MaxLatitude) >> shift}
}

// clip returns the hashes of the corners of what a cell has of the window. The rest of that lies between them.
func (a *Area) clip(c cell, shift int) (first, last uint64, ok bool) {
	south, north := max(c.row<<shift, a.south), min((c.row+1)<<shift-1, a.north)
	west, east := int64(side), int64(-1)
	for _, turn := range [...]int64{-side, 0, side} {
		if from, to := max(c.column<<shift, a.west+turn), min((c.column+1)<<shift-1, a.east+turn); from <= to {
			west, east = min(west, from), max(east, to)
		}
	}
	if south > north || west > east {
		return 0, 0, false
	}
	return interleave(west, south), interleave(east, north), true
}

// level returns how many times the map is quartered to make the cells: by Redis's rule, until one is about as large as the area.
func (a *Area) level() int {
	const halfEquator = 20037726.37
	reach, latitude := a.halfWidth, math.Abs(a.center.Latitude)
	if a.box {
		reach = math.Sqrt(float64(a.halfWidth*a.halfWidth) + float64(a.halfHeight*a.halfHeight))
	}
	level := -1
	for ; reach < halfEquator && level < 2*axisBits; reach *= 2 {
		level++
	}
	for _, narrow := range [...]float64{66, 80} { // cells narrow toward the poles
		if latitude > narrow {
			level--
		}
	}
	if level = min(max(level, 1), axisBits); level > 1 && a.overhangs(axisBits-level) {
		level--
	}
	return level
}

// guessReach is Redis's guess at how many degrees the area reaches from its center. Over a pole, across is negative.
func (a *Area) guessReach() (up, across float64) {
	up = a.halfHeight / earthRadius / degree
	return up, a.halfWidth / earthRadius / cos(radians(math.Abs(a.center.Latitude)+up)) / degree
}

// overhangs reports whether, by that guess, the area reaches past the neighbours of the center's cell.
func (a *Area) overhangs(shift int) bool {
	up, across := a.guessReach()
	home, wrap := a.home(shift), int64(side>>shift-1)
	beyond := func(i int64, center, reach, limit float64) bool {
		return border((i-1)&wrap<<shift, limit) > center-reach || border(((i+1)&wrap+1)<<shift, limit) < center+reach
	}
	return beyond(home.row, a.center.Latitude, up, MaxLatitude) || beyond(home.column, a.center.Longitude, across, MaxLongitude)
}
