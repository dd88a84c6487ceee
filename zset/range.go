package zset

import (
	"iter"
	"math"
	"slices"

	"github.com/redkit/redkit/skiplist"
	"github.com/redkit/redkit/ziplist"
)

type (
	// A ScoreRange is the scores from Min to Max, as ZRANGE BYSCORE takes them.
	ScoreRange = skiplist.ScoreRange
	// A LexRange is the members from Min to Max, as ZRANGE BYLEX takes them.
	LexRange = skiplist.MemberRange[string]
	// A LexBound is one end of a [LexRange].
	LexBound = skiplist.Bound[string]
)

// The kinds of [LexBound], with the way that Redis spells each.
const (
	Inclusive = skiplist.Inclusive // [member
	Exclusive = skiplist.Exclusive // (member
	Lowest    = skiplist.Lowest    // -
	Highest   = skiplist.Highest   // +
)

// RanksByScore returns the ranks [lo, hi) of the members with a score in r.
// There are hi-lo of them. O(log n).
func (s *Set) RanksByScore(r ScoreRange) (lo, hi int) {
	if s.large != nil {
		return s.large.order.RanksByScore(r)
	}
	return r.Ranks(s.Len(), func(limit float64) int {
		rank, _ := s.small.search(func(p ziplist.Pos) bool { return s.small.score(p) > limit })
		return rank
	})
}

// RanksByLex returns the ranks [lo, hi) of the members in r, compared as bytes.
// As in Redis, the answer is meaningful only if all scores are equal. O(log n).
func (s *Set) RanksByLex(r LexRange) (lo, hi int) {
	return r.Ranks(s.Len(), func(limit string, orEqual bool) int {
		if s.large != nil {
			return s.large.order.Search(func(_ float64, r *record) bool {
				return r.member() > limit || !orEqual && r.member() == limit
			})
		}
		rank, _ := s.small.search(func(p ziplist.Pos) bool {
			order := s.small.list.Get(p).Compare(limit)
			return order > 0 || !orEqual && order == 0
		})
		return rank
	})
}

// All yields every member and its score, lowest first. The set must not change
// during the loop. O(n).
func (s *Set) All() iter.Seq2[string, float64] {
	return s.Ascend(0, math.MaxInt)
}

// Ascend yields the k members with ranks in [lo, hi), lowest first. Ranks that
// do not exist are left out. The set must not change during the loop. O(log n + k).
func (s *Set) Ascend(lo, hi int) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) { s.walk(lo, hi, false, true, yield) }
}

// Descend yields the same members as [Set.Ascend], highest first.
func (s *Set) Descend(lo, hi int) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) { s.walk(lo, hi, true, true, yield) }
}

// AppendPairs appends the k members with ranks in [lo, hi) to dst, highest first
// if backward is set. O(log n + k).
func (s *Set) AppendPairs(dst []Pair, lo, hi int, backward bool) []Pair {
	lo, hi = s.clamp(lo, hi)
	dst = slices.Grow(dst, hi-lo)
	s.walk(lo, hi, backward, true, func(member string, score float64) bool {
		dst = append(dst, Pair{member, score})
		return true
	})
	return dst
}

// AppendMembers is [Set.AppendPairs] without the scores, which a packed set would have to parse.
func (s *Set) AppendMembers(dst []string, lo, hi int, backward bool) []string {
	lo, hi = s.clamp(lo, hi)
	dst = slices.Grow(dst, hi-lo)
	if s.large != nil {
		return s.large.appendMembers(dst, lo, hi, backward)
	}
	s.walk(lo, hi, backward, false, func(member string, _ float64) bool {
		dst = append(dst, member)
		return true
	})
	return dst
}

func (s *Set) walk(lo, hi int, backward, scored bool, yield func(string, float64) bool) {
	switch lo, hi = s.clamp(lo, hi); {
	case lo == hi:
	case s.large != nil:
		s.large.walk(lo, hi, backward, yield)
	default:
		s.small.walk(lo, hi, backward, scored, yield)
	}
}

// clamp narrows a range to 0 <= lo <= hi <= Len.
func (s *Set) clamp(lo, hi int) (from, to int) {
	to = min(max(hi, 0), s.Len())
	return min(max(lo, 0), to), to
}
