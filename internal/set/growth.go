package set

import (
	"slices"

	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/internal/keyed"
	"github.com/redkit/redkit/internal/number"
)

// widestInt is the size of an intset's largest members, and of its header.
const widestInt = 8

// Growth returns an upper bound on what [Set.HeapSize] gains from [Set.Reserve]
// for n members and adding them. Those that are known to be present may be left
// out of members. It searches for none: O(members), or a pass over a set that may convert.
func (s *Set) Growth(n int, members []string, limits Limits) int {
	var batch keyed.Batch
	for _, member := range members {
		batch.AddMember(member)
	}
	if !s.isIntset() {
		return s.store.Growth(batch, n, limits.ziplist(), n > limits.Entries)
	}
	total := s.Len() + len(members)
	asIntset := alloc.Size(widestInt * (1 + min(total, limits.IntsetEntries)))
	overflows := max(total, n) > limits.IntsetEntries
	switch {
	case len(members) == 0 && n <= limits.IntsetEntries:
		return 0
	case !overflows && allInts(members):
		return max(asIntset-s.HeapSize(), 0)
	}
	for member := range s.All() {
		batch.AddMember(member)
	}
	return max(max(asIntset, s.store.Growth(batch, n, limits.ziplist(), overflows))-s.HeapSize(), 0)
}

func allInts(members []string) bool {
	return !slices.ContainsFunc(members, func(member string) bool {
		_, ok := number.ParseInt(member)
		return !ok
	})
}
