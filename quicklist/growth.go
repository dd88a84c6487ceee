package quicklist

import (
	"math"
	"unsafe"

	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/ziplist"
)

const (
	// maxEntryOverhead is five bytes each of prevlen and length, and four for the next prevlen to widen.
	maxEntryOverhead = 14

	// nodeOverhead covers a node's blob, its ziplist's header and the rounding of a small block.
	nodeOverhead = 96

	// cascadeSize is the smallest entry that can start a cascade or pass one on.
	cascadeSize = 250
)

// PushGrowth returns an upper bound on what pushing values at an end adds to
// HeapSize, for callers that keep to a memory budget. O(len(values)).
func (l *List) PushGrowth(end End, values ...string) int {
	need, lim := entriesSize(values...), l.limits()
	var zl ziplist.List
	n := l.endNode(end)
	if n != nil {
		zl = n.zl
	}
	cascades := end == Front && need >= cascadeSize
	if cascades {
		need += cascadeGrowth(int64(zl.Size()) + need)
	}
	size := int64(zl.Size()) + need
	spare := min((int64(l.HeapSize())+need)/6, int64(lim.size)) + size/16
	if n != nil && n.blob != nil || size > int64(lim.size) || len(values) > int(lim.count)-zl.Len() {
		nodes := min(int64(len(values)), 2*need/int64(lim.size)+int64(len(values)/int(lim.count))+2)
		return saturate(rounded(need+spare) + int64(zl.Size()/4) + l.nodesGrowth(int(nodes)))
	}
	room, opposite := zl.Spare()
	if end == Back {
		room = opposite
	}
	// A cascade can move the spare room to the other end, out of reach of the next value.
	if need <= int64(room) && (!cascades || len(values) == 1) {
		return 0
	}
	growth := max(0, alloc.Size(int(min(size+spare, int64(lim.size+lim.size/8))))-zl.HeapSize())
	if n == nil && l.chain != nil {
		growth += int(l.nodesGrowth(1))
	}
	return growth
}

// InsertGrowth is PushGrowth for an Insert at any index. O(1).
func (l *List) InsertGrowth(value string) int {
	need, lim := entriesSize(value), l.limits()
	if l.chain == nil && lim.admit(&l.only[0], value) {
		size := int64(l.only[0].size()) + need
		return max(alloc.Size(int(size+cascadeGrowth(size)))-l.HeapSize(), l.PushGrowth(Front, value), l.PushGrowth(Back, value))
	}
	// A split rounds up two blocks, and a push at an end may reserve a whole one.
	node := min(int64(lim.size), int64(l.HeapSize())+need)
	growth := rounded(need+node) + l.nodesGrowth(2)
	if lim.depth > 0 {
		// Merged nodes may not compress, and their merging brings others to the surface.
		growth += 4 * int64(lim.size)
		nodes := l.nodes()
		for k := int(lim.depth); k < min(int(lim.depth)+2, len(nodes)); k++ {
			growth += rounded(int64(nodes[k].size()) + int64(nodes[len(nodes)-1-k].size()))
		}
	}
	return saturate(growth)
}

// SetGrowth is PushGrowth for a Set. It is 0 if value takes no more bytes than the
// element that it replaces, although nodes may then merge or compress differently.
// O(nodes + node size).
func (l *List) SetGrowth(i int, value string) int {
	for _, old := range l.Walk(Front, i) {
		if outgrows(value, old) {
			return l.InsertGrowth(value)
		}
		break
	}
	return 0
}

func outgrows(value string, old ziplist.Entry) bool {
	if text, ok := old.Text(); ok {
		return len(value) > len(text)
	}
	if len(value) > number.MaxIntLen {
		return true
	}
	var with, without ziplist.List
	with.PushBack(value)
	without.PushBack(old.String())
	return with.Size() > without.Size()
}

// nodesGrowth bounds what n more nodes take besides their elements.
func (l *List) nodesGrowth(n int) int64 {
	total := l.NodeCount() + n
	growth := int64(n) * nodeOverhead
	slots := rounded(int64(total+total/2+1) * int64(unsafe.Sizeof(node{})))
	c := l.chain
	if c == nil {
		return growth + int64(alloc.Of[chain]()) + slots
	}
	if before, after := len(c.slots)-cap(c.nodes), cap(c.nodes)-len(c.nodes); min(before, after) < n {
		growth += max(0, slots-int64(len(c.slots))*int64(unsafe.Sizeof(node{})))
	}
	return growth
}

func entriesSize(values ...string) (size int64) {
	for _, value := range values {
		size += int64(len(value)) + maxEntryOverhead
	}
	return size
}

func cascadeGrowth(size int64) int64 { return size / cascadeSize * 4 }

// rounded bounds the heap taken by blocks of this total size.
func rounded(size int64) int64 { return size + size/4 + 16 }

// saturate leaves the caller room to add to a bound where int has 32 bits.
func saturate(n int64) int { return int(min(n, math.MaxInt/2)) }
