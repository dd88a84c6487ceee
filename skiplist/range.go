package skiplist

import (
	"iter"
	"math"
	"slices"
)

// A ScoreRange is the scores from Min to Max. Either may be infinite. A range
// whose ends are crossed, or that has a NaN end, is empty.
type ScoreRange struct {
	Min, Max               float64
	ExcludeMin, ExcludeMax bool
}

// Contains reports whether score is in r.
func (r ScoreRange) Contains(score float64) bool {
	return (score > r.Min || score == r.Min && !r.ExcludeMin) &&
		(score < r.Max || score == r.Max && !r.ExcludeMax)
}

// Ranks resolves r to ranks [lo, hi) in any sorted sequence of n scores.
// atMost must return how many of them are not above limit.
func (r ScoreRange) Ranks(n int, atMost func(limit float64) int) (lo, hi int) {
	if !(r.Min <= r.Max) {
		return 0, 0
	}
	count := func(limit float64, orEqual bool) int {
		switch {
		case orEqual && limit > math.MaxFloat64:
			return n
		case orEqual:
			return atMost(limit)
		case limit < -math.MaxFloat64:
			return 0
		}
		return atMost(math.Nextafter(limit, math.Inf(-1)))
	}
	lo = count(r.Min, r.ExcludeMin)
	return lo, max(lo, count(r.Max, !r.ExcludeMax))
}

// A BoundKind says how a [Bound] limits a range.
type BoundKind uint8

// The kinds of bound, with the way that Redis spells each.
const (
	Inclusive BoundKind = iota // [member
	Exclusive                  // (member
	Lowest                     // -, before every member
	Highest                    // +, after every member
)

// A Bound is one end of a [MemberRange]. Lowest and Highest ignore Member.
type Bound[M any] struct {
	Member M
	Kind   BoundKind
}

// A MemberRange is the members from Min to Max. It is empty if they are crossed.
type MemberRange[M any] struct {
	Min, Max Bound[M]
}

// Ranks resolves r to ranks [lo, hi) in any sorted sequence of n members.
// count must return how many of them are below limit, or also equal to it.
func (r MemberRange[M]) Ranks(n int, count func(limit M, orEqual bool) int) (lo, hi int) {
	rank := func(b Bound[M], passesEqual BoundKind) int {
		switch b.Kind {
		case Lowest:
			return 0
		case Highest:
			return n
		default:
			return count(b.Member, b.Kind == passesEqual)
		}
	}
	lo = rank(r.Min, Exclusive)
	return lo, max(lo, rank(r.Max, Inclusive))
}

// RanksByScore returns the ranks [lo, hi) of the entries with a score in r.
// There are hi-lo of them. It takes O(log n).
func (l *List[M]) RanksByScore(r ScoreRange) (lo, hi int) {
	return r.Ranks(l.length, func(limit float64) int {
		return l.count(func(x *node[M]) int { return x.scores.atMost(limit) })
	})
}

// RanksByMember returns the ranks [lo, hi) of the entries with a member in r,
// in O(log n). As in Redis, the answer is meaningful only if the members are
// in order, which they are when all scores are equal.
func (l *List[M]) RanksByMember(r MemberRange[M]) (lo, hi int) {
	return r.Ranks(l.length, func(limit M, orEqual bool) int {
		return l.Search(func(_ float64, member M) bool { return l.compare(member, limit) >= bit(orEqual) })
	})
}

// All yields every score and member in ascending order. The list must not
// change during the loop.
func (l *List[M]) All() iter.Seq2[float64, M] {
	return l.Ascend(0, math.MaxInt)
}

// Ascend yields the k entries with ranks in [lo, hi), lowest first, in
// O(log n + k). Ranks that do not exist are left out. The list must not change
// during the loop.
func (l *List[M]) Ascend(lo, hi int) iter.Seq2[float64, M] {
	return func(yield func(float64, M) bool) {
		for scores, members := range l.Runs(lo, hi, false) {
			for i, score := range scores {
				if !yield(score, members[i]) {
					return
				}
			}
		}
	}
}

// Descend yields the same entries as [List.Ascend], highest first.
func (l *List[M]) Descend(lo, hi int) iter.Seq2[float64, M] {
	return func(yield func(float64, M) bool) {
		for scores, members := range l.Runs(lo, hi, true) {
			for i, score := range slices.Backward(scores) {
				if !yield(score, members[i]) {
					return
				}
			}
		}
	}
}

// Runs yields the same entries as [List.Ascend] a node at a time, the last node
// first if backward is set. Each run is ascending. The slices belong to the
// list: do not change them, or keep them after the list changes.
func (l *List[M]) Runs(lo, hi int, backward bool) iter.Seq2[[]float64, []M] {
	return func(yield func([]float64, []M) bool) {
		lo, hi := max(lo, 0), min(hi, l.length)
		if lo >= hi {
			return
		}
		start := lo
		if backward {
			start = hi - 1
		}
		x, slot := l.locate(start)
		for first := start - slot; ; { // the rank of x's first entry
			from, to := max(lo-first, 0), min(hi-first, x.n)
			switch {
			case !yield(x.scores[from:to:to], x.members[from:to:to]):
				return
			case backward && lo < first:
				x, first = x.prev, first-x.prev.n
			case !backward && first+x.n < hi:
				x, first = x.next, first+x.n
			default:
				return
			}
		}
	}
}
