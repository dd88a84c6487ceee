package zset

import "github.com/redkit/redkit/internal/alloc"

// Growth returns an upper bound on what [Set.HeapSize] gains when the members of
// added are inserted and those of moved get new scores. A member that may be
// either belongs in added. It searches for none of them: O(len(added) + len(moved)).
func (s *Set) Growth(added, moved []Pair, limits Limits) int {
	longest, text, records := 0, 0, 0
	for _, pair := range added {
		longest, text = max(longest, len(pair.Member)), text+len(pair.Member)
		records += alloc.Size(recordSize(len(pair.Member)))
	}
	writes := len(added) + len(moved)
	if s.large != nil {
		return records + s.large.order.Growth(writes) + s.large.table.Growth(len(added))
	}
	if writes == 0 {
		return 0
	}

	n := s.Len() + len(added)
	size := s.small.list.Size() + text
	converts := len(added) > 0 && !limits.allow(n, longest, int64(size))
	for _, pair := range moved {
		size += len(pair.Member) // it may be inserted before it is deleted
	}
	size = alloc.Size(size + writes*packedOverhead)
	if converts {
		s.walk(0, s.Len(), false, false, func(member string, _ float64) bool {
			records += alloc.Size(recordSize(len(member)))
			return true
		})
		var empty indexed
		size = max(size, alloc.Of[indexed]()+hasherSize+records+empty.order.Growth(n)+empty.table.Growth(n))
	}
	return max(size-s.HeapSize(), 0)
}

// Shrink gives back at once the memory that removals would free a step at a
// time. O(1) if there is none, and otherwise O(n).
func (s *Set) Shrink() {
	if s.large != nil {
		s.large.table.Shrink()
	}
}
