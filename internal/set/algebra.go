package set

import (
	"cmp"
	"iter"
	"slices"
	"strconv"

	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/prefetch"
	"github.com/redkit/redkit/internal/view"
)

// The functions here take at least one set, may reorder their argument, and
// yield each member of the result once. No set may change meanwhile.

// Intersection yields the members that all sets have. It tests those of the
// smallest against the others, smaller first, as these turn down the most.
// O(smallest * sets).
func Intersection(sets []*Set) iter.Seq[Member] {
	return func(yield func(Member) bool) {
		slices.SortFunc(sets, byLen)
		sets[0].filter(sets[1:], true, yield)
	}
}

// Union yields the members that any set has. The largest set needs no test, and
// only what it lacks must be remembered. O(all members).
func Union(sets []*Set) iter.Seq[Member] {
	return func(yield func(Member) bool) {
		slices.SortFunc(sets, byLen)
		rest, largest := sets[:len(sets)-1], sets[len(sets)-1:]
		if !largest[0].filter(nil, false, yield) {
			return
		}
		if len(rest) > 1 {
			yield = skipping(make(map[Member]struct{}, rest[len(rest)-1].Len()), yield)
		}
		for _, s := range rest {
			if !s.filter(largest, false, yield) {
				return
			}
		}
	}
}

// Difference yields the members of the first set that no other has. O(all members).
func Difference(sets []*Set) iter.Seq[Member] {
	return func(yield func(Member) bool) {
		first, others := sets[0], sets[1:]
		if slices.Contains(others, first) {
			return
		}
		// Searching a set costs a lookup for each member of the first. Sets that
		// are much smaller than that are cheaper merged, and searched as one.
		slices.SortFunc(others, byLen)
		small := 0
		for small < len(others) && others[small].Len() < first.Len()/4 {
			small++
		}
		if small > 2 {
			merged := make(map[Member]struct{})
			for _, s := range others[:small] {
				s.filter(nil, false, skipping(merged, func(Member) bool { return true }))
			}
			others, yield = others[small:], excluding(merged, yield)
		}
		slices.Reverse(others) // the largest turns down the most
		first.filter(others, false, yield)
	}
}

func byLen(a, b *Set) int { return cmp.Compare(a.Len(), b.Len()) }

// excluding returns a yield that passes on the members that are not in unwanted.
func excluding(unwanted map[Member]struct{}, yield func(Member) bool) func(Member) bool {
	return func(member Member) bool {
		_, found := unwanted[member.canonical()]
		return found || yield(member)
	}
}

// skipping returns a yield that passes each member on once.
func skipping(seen map[Member]struct{}, yield func(Member) bool) func(Member) bool {
	return func(member Member) bool {
		before := len(seen)
		seen[member.canonical()] = struct{}{}
		return len(seen) == before || yield(member)
	}
}

// filter yields the members that are in all of others or, unless present, in
// none. It reports whether it came to the end.
func (s *Set) filter(others []*Set, present bool, yield func(Member) bool) bool {
	if s.isIntset() {
		return s.filterInts(others, present, yield)
	}
	more := true
	test := func(member, _ string) bool {
		fails := func(other *Set) bool { return (other == s || other.Contains(member)) != present }
		more = slices.ContainsFunc(others, fails) || yield(Member{text: member})
		return more
	}
	if len(others) > 0 && others[0].Len() >= prefetch.Worthwhile {
		prefetch.Ahead(s.store.All(), others[0].Prefetch)(test)
	} else {
		s.store.All()(test)
	}
	return more
}

// filterInts is filter for an intset.
func (s *Set) filterInts(others []*Set, present bool, yield func(Member) bool) bool {
	for n := range s.ints.All() {
		fails := func(other *Set) bool { return other.containsInt(n) != present }
		if !slices.ContainsFunc(others, fails) && !yield(Member{n: n, isInt: true}) {
			return false
		}
	}
	return true
}

func (s *Set) containsInt(n int64) bool {
	if s.isIntset() {
		return s.ints.Contains(n)
	}
	var digits [number.MaxIntLen]byte
	return s.store.Contains(view.String(strconv.AppendInt(digits[:0], n, 10)))
}
