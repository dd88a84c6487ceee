package zset

import (
	"math/bits"

	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/skiplist"
)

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
		return records + s.large.order.Growth(writes) + s.large.tableGrowth(len(added))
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
		var order skiplist.List[*record]
		size = max(size, alloc.Of[indexed]()+hasherSize+records+order.Growth(n)+arraysSize(n)+n/bucketSlots*bucketSize)
	}
	return max(size-s.HeapSize(), 0)
}

// The shape of a dict of pointers, at its largest on any platform.
const (
	bucketSlots = 6
	bucketSize  = 64
	arrayHeader = 128
	// stepOverflows is the most overflow buckets that one step of a rehash adds.
	stepOverflows = 24
)

// chainsFor returns the chains of a table that has grown to n members.
func chainsFor(n int) int { return 1 << bits.Len(uint(max(n-1, 0)/bucketSlots)) }

// arraysSize returns the heap of the old and the new array of a table that has grown to n members.
func arraysSize(n int) int {
	size := chainsFor(n) * bucketSize
	return 2*arrayHeader + alloc.Scanned(size) + alloc.Scanned(size/2)
}

// tableGrowth returns an upper bound on what n insertions add to the table.
func (x *indexed) tableGrowth(n int) int {
	before, after := x.table.Len(), x.table.Len()+n
	overflows := n
	if x.table.Rehashing() {
		overflows += n * stepOverflows
	}
	growth := min(overflows, after/bucketSlots) * bucketSize
	switch doublings := chainsFor(after) / chainsFor(before); {
	case doublings == 2:
		growth += arrayHeader + alloc.Scanned(chainsFor(after)*bucketSize)
	case doublings > 2:
		growth += arraysSize(after)
	}
	return growth
}
