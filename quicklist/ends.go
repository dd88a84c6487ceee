package quicklist

import (
	"strings"

	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/ziplist"
)

// An End is one end of a list.
type End bool

// The ends, which Redis calls left and right.
const (
	Front End = false
	Back  End = true
)

// cheapMove is the size up to which moving a ziplist costs too little to be worth spare room.
const cheapMove = 512

// index returns the index at this end of n things.
func (e End) index(n int) int {
	if e == Front {
		return 0
	}
	return n - 1
}

// step returns what to add to an index to move away from this end.
func (e End) step() int {
	if e == Front {
		return 1
	}
	return -1
}

// pos returns the position at this end of zl.
func (e End) pos(zl *ziplist.List) ziplist.Pos {
	if e == Front {
		return zl.First()
	}
	return zl.Last()
}

// endNode returns the node at an end, which is never compressed, or nil if the list is empty.
func (l *List) endNode(end End) *node {
	if c := l.chain; c != nil && len(c.nodes) > 0 {
		return &c.nodes[end.index(len(c.nodes))]
	}
	if l.only[0] == (node{}) {
		return nil
	}
	return &l.only[0]
}

// Push adds value at an end. O(len(value)) amortized.
func (l *List) Push(end End, value string) {
	n, lim := l.endNode(end), l.limits()
	if n == nil || n.blob != nil || !lim.hasRoom(n.zl.Size(), n.zl.Len(), value) {
		l.addEndNode(end, l.newEndNode(end, value))
		return
	}
	zl := &n.zl
	heap := zl.HeapSize()
	spare, opposite := zl.Spare()
	if end == Back {
		spare, opposite = opposite, spare
	}
	if need := len(value) + entryOverhead; spare < need && l.HeapSize() > cheapMove {
		value = strings.Clone(value) // it may point into the bytes that are about to move
		l.reserve(zl, end, need, opposite)
	}
	if end == Back {
		zl.PushBack(value)
	} else {
		zl.PushFront(value)
	}
	l.record(1, zl.HeapSize()-heap)
}

// reserve makes room for need bytes at one end of zl, and for enough later
// pushes to pay for the move.
func (l *List) reserve(zl *ziplist.List, end End, need, opposite int) {
	margin := zl.Size() / 16
	spare := need + margin
	if opposite == 0 || l.NodeCount() > 1 {
		// The node grows at this end only. A long list can afford it a full block at once.
		opposite = 0
		lim := l.limits()
		slots := min(int(lim.count)-zl.Len(), int(lim.size)/need+1)
		spare = min(need+max(margin, l.HeapSize()/8), int(lim.size)-zl.Size(), need*slots)
		if l.NodeCount() == 1 {
			spare = need // size classes lie far enough apart to pay for the moves
		}
	}
	if end == Back {
		zl.Reserve(min(opposite, margin), spare)
	} else {
		zl.Reserve(spare, min(opposite, margin))
	}
}

// newEndNode is newNode that uses the drained block, if there is one that suits.
func (l *List) newEndNode(end End, value string) node {
	c := l.chain
	if c == nil {
		return newNode(value, l.limits())
	}
	c.refills = true
	if len(value) >= c.drained.HeapSize()/2 || c.limits.oversized(value) {
		return newNode(value, c.limits)
	}
	n := node{zl: c.drained}
	c.drained = ziplist.List{}
	if room := n.zl.HeapSize() - ziplist.EmptySize; end == Back {
		n.zl.Reserve(0, room)
	} else {
		n.zl.Reserve(room, 0)
	}
	n.zl.PushBack(value)
	return n
}

// addEndNode adds n at an end. The node that it covers has no more use for spare room.
func (l *List) addEndNode(end End, n node) {
	if old := l.endNode(end); old != nil && old.blob == nil {
		l.trim(&old.zl)
	}
	l.insertNode(end.index(l.NodeCount()+1), n)
}

// trim frees the spare room of one of the list's ziplists.
func (l *List) trim(zl *ziplist.List) {
	if heap := zl.HeapSize(); alloc.Size(zl.Size()) < heap {
		zl.Reserve(0, 0)
		l.record(0, zl.HeapSize()-heap)
	}
}

// Peek returns the element at an end without copying it. The entry is valid
// until the list changes. O(1).
func (l *List) Peek(end End) (e ziplist.Entry, ok bool) {
	n := l.endNode(end)
	switch {
	case n == nil:
		return ziplist.Entry{}, false
	case n.blob != nil:
		return ziplist.TextEntry(n.blob.data), true
	}
	return n.zl.Get(end.pos(&n.zl)), true
}

// Pop removes the element at an end and returns it as a string that the caller
// owns. Peek and Drop do the same without allocating. O(len(value)) amortized.
func (l *List) Pop(end End) (value string, ok bool) {
	n := l.endNode(end)
	switch {
	case n == nil:
		return "", false
	case n.blob != nil:
		value = view.String(n.blob.data)
	default:
		value = n.zl.Get(end.pos(&n.zl)).String()
	}
	l.drop(n, end)
	return value, true
}

// Drop removes the element at an end, and reports whether there was one. O(1) amortized.
func (l *List) Drop(end End) bool {
	n := l.endNode(end)
	if n != nil {
		l.drop(n, end)
	}
	return n != nil
}

func (l *List) drop(n *node, end End) {
	if n.len() == 1 {
		k := end.index(l.NodeCount())
		if last := l.take(k); l.chain != nil {
			l.chain.recycle(last.zl)
		}
		l.removeSlots(k, k+1)
		l.trimEnds()
		return
	}
	zl := &n.zl
	before := zl.HeapSize()
	if end == Front {
		zl.DropFront()
	} else {
		zl.DropBack()
	}
	l.record(-1, zl.HeapSize()-before)
	if l.wasteful(zl) {
		l.trimEnds()
	}
}

// wasteful reports whether one of the list's ziplists has too much spare room.
// That is weighed against the whole list, so that a long queue never copies a
// node that it is draining, and a short one still gives memory back.
func (l *List) wasteful(zl *ziplist.List) bool {
	heap := zl.HeapSize()
	if l.chain != nil {
		heap = l.chain.heap
	}
	front, back := zl.Spare()
	return front+back > heap/4+64
}

// trimEnds frees the spare room that the list has become too short to afford.
func (l *List) trimEnds() {
	for _, end := range [...]End{Front, Back} {
		if n := l.endNode(end); n != nil && l.wasteful(&n.zl) {
			l.trim(&n.zl)
		}
	}
}
