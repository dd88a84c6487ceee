package command

import (
	"cmp"
	"math"
	"slices"

	"github.com/redkit/redkit/internal/geohash"
	"github.com/redkit/redkit/zset"
)

// repeat is [geoFinder.find] for a search that Redis has logged. It finds the members that Redis has
// stored, in no order, or returns false if they depend on how that server rounds.
func (f *geoFinder) repeat(z *zset.Set, area *geohash.Area, q *GeoQuery) (certain bool) {
	order, count := q.cut()
	ranges, certain := area.RedisRanges()
	inner, outer := area.Margins()
	var metres float64
	isInside := func(score float64) (inside bool) {
		if metres, inside = inner.Measure(uint64(score)); !inside {
			_, onBorder := outer.Measure(uint64(score))
			certain = certain && !onBorder
		}
		return inside
	}
	for first, last := range ranges {
		lo, hi := z.RanksByScore(geoScores(first, last))
		for member, score := range z.Where(lo, hi, isInside) {
			if f.found = append(f.found, geoCandidate{Z{Member: member, Score: score}, metres}); q.anyFew && len(f.found) == count {
				return certain
			}
		}
	}
	if len(f.found) <= count {
		return certain
	}
	met := slices.Clone(f.found)
	if f.sort(order, count+1); f.found[count-1].nearlyTies(f.found[count]) {
		s := geoSelector{order: order}
		s.choose(met, count)
		copy(f.found, met)
		certain = certain && !s.doubtful
	}
	f.keep(count)
	return certain
}

func (c geoCandidate) nearlyTies(other geoCandidate) bool {
	return math.Abs(c.metres-other.metres) <= geohash.Slack(c.metres)+geohash.Slack(other.metres)
}

// geoSelector settles a tie at the cut as Redis does. Its sort is Bentley and McIlroy's quicksort, which is not
// stable but has no randomness: the same comparisons, with the same outcomes, leave the same members in front.
type geoSelector struct {
	order    float64
	doubtful bool // a comparison may have had another outcome there
}

// compare is sure of a tie only between members in one place.
func (s *geoSelector) compare(a, b geoCandidate) int {
	s.doubtful = s.doubtful || uint64(a.Score) != uint64(b.Score) && a.nearlyTies(b)
	return cmp.Compare(s.order*a.metres, s.order*b.metres)
}

// choose moves the first count candidates to the front. Only the part that the cut runs through needs further work.
func (s *geoSelector) choose(part []geoCandidate, count int) {
	const fewestToSplit, maxSplits = 7, 100 // more take input that is built to make it quadratic
	for range maxSplits {
		if len(part) < fewestToSplit {
			slices.SortStableFunc(part, s.compare)
			return
		}
		switch before, after := s.split(part); {
		case count < before:
			part = part[:before]
		case count > after:
			part, count = part[after:], count-after
		default:
			return
		}
	}
	s.doubtful = true
}

// pivot returns the index of the middle candidate, of a median of three, or of a median of three medians.
func (s *geoSelector) pivot(part []geoCandidate) int {
	median := func(i, j, k int) int {
		rises, next := s.compare(part[i], part[j]) < 0, s.compare(part[j], part[k])
		switch {
		case rises && next < 0, !rises && next > 0:
			return j
		case rises == (s.compare(part[i], part[k]) < 0):
			return k
		}
		return i
	}
	middle, last, gap := len(part)/2, len(part)-1, len(part)/8
	switch {
	case len(part) > 40:
		return median(median(0, gap, 2*gap), median(middle-gap, middle, middle+gap), median(last-2*gap, last-gap, last))
	case len(part) > 7:
		return median(0, middle, last)
	}
	return middle
}

// split leaves the candidates that tie with a pivot in part[before:after], between the others. Meanwhile they gather at both ends:
//
//	[ tied | earlier | unseen | later | tied ]
//	       ^ head    ^ left   ^ right ^ tail
func (s *geoSelector) split(part []geoCandidate) (before, after int) {
	swap := func(i, j int) { part[i], part[j] = part[j], part[i] }
	swap(0, s.pivot(part))
	head, left, right, tail := 1, 1, len(part), len(part)
	for left < right {
		switch l := s.compare(part[left], part[0]); {
		case l < 0:
			left++
		case l == 0:
			swap(head, left)
			head, left = head+1, left+1
		default: // it waits for one from the other end to change places with
			right--
			if r := s.compare(part[right], part[0]); r < 0 {
				swap(left, right)
				left++
			} else if r == 0 {
				tail--
				swap(right, tail)
			}
		}
	}
	for i, n := 0, min(head, left-head); i < n; i++ {
		swap(i, left-n+i)
	}
	for i, n := 0, min(len(part)-tail, tail-right); i < n; i++ {
		swap(right+i, len(part)-n+i)
	}
	return left - head, len(part) - (tail - right)
}
