package command

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/redkit/redkit/internal/geohash"
	"github.com/redkit/redkit/zset"
)

// geoCandidate is a member in the area.
type geoCandidate struct {
	Z
	metres float64
}

// geoFinder is the working space of one search.
type geoFinder struct {
	found, spare []geoCandidate
	keys         []uint64
}

var geoFinders = sync.Pool{New: func() any { return new(geoFinder) }}

func (f *geoFinder) release() {
	if maxPooled := 1 << 14; max(cap(f.found), cap(f.spare)) <= maxPooled {
		f.keep(0)
		geoFinders.Put(f)
	}
}

func (f *geoFinder) keep(n int) { f.found = slices.Delete(f.found, min(n, len(f.found)), len(f.found)) }

// swap makes the spare candidates the found ones.
func (f *geoFinder) swap() {
	f.keep(0)
	f.found, f.spare = f.spare, f.found
}

func geoScores(first, last uint64) zset.ScoreRange {
	return zset.ScoreRange{Min: float64(first), Max: float64(last + 1), ExcludeMax: true}
}

// find leaves the query's results in f.found. Members are met in the order of the area's ranges, which also breaks ties.
func (f *geoFinder) find(z *zset.Set, area *geohash.Area, q *GeoQuery) {
	order, count := q.cut()
	if _, packed := z.Ziplist(); packed {
		f.scanOnce(z, area)
	} else {
		f.scanRanges(z, area, order, count, q.anyFew)
	}
	if q.anyFew {
		f.keep(count)
	}
	if order != 0 {
		f.sort(order, count)
	}
}

// scanOnce is for a ziplist, where finding each range would be a walk of its own.
func (f *geoFinder) scanOnce(z *zset.Set, area *geohash.Area) {
	var metres float64
	for member, score := range z.Where(0, z.Len(), func(score float64) (inside bool) {
		metres, inside = area.Measure(geohash.FromScore(score))
		return inside
	}) {
		f.found = append(f.found, geoCandidate{Z{Member: member, Score: score}, metres})
	}
	from := func(score float64) int {
		i, _ := slices.BinarySearchFunc(f.found, score, func(c geoCandidate, score float64) int { return cmp.Compare(c.Score, score) })
		return i
	}
	for first, last := range area.Ranges() {
		r := geoScores(first, last)
		if f.spare = append(f.spare, f.found[from(r.Min):from(r.Max)]...); len(f.spare) == len(f.found) {
			break
		}
	}
	f.swap()
}

// scanRanges stops at count members for anyFew. Otherwise it drops those that cannot be among the first count in order.
func (f *geoFinder) scanRanges(z *zset.Set, area *geohash.Area, order float64, count int, anyFew bool) {
	metres, worst := 0.0, math.Inf(1)
	worthKeeping := func(score float64) (inside bool) {
		metres, inside = area.Measure(uint64(score))
		return inside && order*metres < worst
	}
	for first, last := range area.Ranges() {
		lo, hi := z.RanksByScore(geoScores(first, last))
		for member, score := range z.Where(lo, hi, worthKeeping) {
			f.found = append(f.found, geoCandidate{Z{Member: member, Score: score}, metres})
			switch {
			case anyFew && len(f.found) == count:
				return
			case len(f.found)/2 > count:
				f.sort(order, count)
				worst = order * f.found[count-1].metres
			}
		}
	}
}

// sort keeps the first count candidates by order * metres. It is stable.
//
// Plain integers sort several times faster than structs. Each is the high bits of a
// distance and then an index, and only those whose high bits tie need a closer look.
func (f *geoFinder) sort(order float64, count int) {
	const indexes = 1<<32 - 1
	f.keys = f.keys[:0]
	for i := range f.found {
		bits := math.Float64bits(f.found[i].metres) // which rise with it, as it is not negative
		if order < 0 {
			bits = ^bits
		}
		f.keys = append(f.keys, bits&^indexes|uint64(i))
	}
	slices.Sort(f.keys)
	tied := 0
	for i, key := range f.keys {
		f.spare = append(f.spare, f.found[key&indexes])
		if i+1 < len(f.keys) && f.keys[i+1]^key <= indexes {
			continue
		}
		if tied < i {
			slices.SortStableFunc(f.spare[tied:], func(a, b geoCandidate) int { return cmp.Compare(order*a.metres, order*b.metres) })
		}
		if tied = i + 1; tied >= count {
			break
		}
	}
	f.swap()
	f.keep(count)
}
