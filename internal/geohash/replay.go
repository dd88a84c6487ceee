package geohash

import (
	"iter"
	"math"
)

// Redis logs a search that stores as it was sent. This file has what it takes to find the same members.

// RedisRanges is [Area.Ranges] with only the cells that Redis reads, so near a pole it misses what Redis misses.
// It returns false for a center on the map's east or north edge, which is in no cell.
func (a *Area) RedisRanges() (ranges iter.Seq2[uint64, uint64], ok bool) {
	level, exact := a.level(), a.home(0)
	shift := axisBits - level
	wrap, home := int64(side>>shift-1), a.home(shift)
	wanted := func(step cell) bool {
		if level == 1 { // the map is two cells wide, so a step back leads where a step forward does
			return step.column >= 0 && step.row >= 0
		}
		within := func(step, i int64, center, reach, limit float64) bool {
			return step < 0 && border(i<<shift, limit) < center-reach || step > 0 && border((i+1)<<shift, limit) > center+reach
		}
		up, across := a.guessReach()
		return !within(step.row, home.row, a.center.Latitude, up, MaxLatitude) &&
			!within(step.column, home.column, a.center.Longitude, across, MaxLongitude)
	}
	return func(yield func(first, last uint64) bool) {
		for _, step := range neighbours {
			first, last, ok := a.clip(cell{(home.column + step.column) & wrap, (home.row + step.row) & wrap}, shift)
			if ok && wanted(step) && !yield(first, last) {
				return
			}
		}
	}, exact.column < side && exact.row < side
}

// Slack returns how far from a distance another C library or processor may put it. That
// is 45 nanometres nearby, and grows to 76 cm at the far side of the Earth, where the arcsine is steep.
func Slack(metres float64) float64 {
	const (
		rounding = 0x1p-48 // of the sine: 32 times a float64's
		flattest = 0x1p-24 // its square root
	)
	return 2 * earthRadius * rounding / max(cos(min(metres/earthRadius, math.Pi)/2), flattest)
}

// Margins returns the places that every server finds in the area, and those that any may.
func (a *Area) Margins() (inner, outer Area) {
	inner, outer = *a, *a
	inner.halfWidth, inner.halfHeight = max(0, a.halfWidth-Slack(a.halfWidth)), max(0, a.halfHeight-Slack(a.halfHeight))
	outer.halfWidth, outer.halfHeight = a.halfWidth+Slack(a.halfWidth), a.halfHeight+Slack(a.halfHeight)
	return inner, outer
}
