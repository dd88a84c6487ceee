package quicklist

import (
	"unsafe"

	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/ziplist"
)

// A chain holds the nodes of a list that has several, or has options.
type chain struct {
	nodes  []node // a window on slots, so that both ends grow in O(1) amortized
	slots  []node
	count  int // elements in all nodes
	heap   int // heapSize of all nodes
	limits limits

	// drained is the empty block of a node that pops have used up. The next new
	// end node takes it, so a queue goes round without allocating.
	drained ziplist.List
	refills bool // a push has made a node since one was last drained
}

func (c *chain) heapSize() int {
	return alloc.Of[chain]() + alloc.Scanned(len(c.slots)*int(unsafe.Sizeof(node{}))) + c.heap + c.drained.HeapSize()
}

// resize replaces the slots [from, to) with n empty ones, moving the shorter side.
func (c *chain) resize(from, to, n int) {
	old, size := c.nodes, len(c.nodes)+n-(to-from)
	oldStart := len(c.slots) - cap(old)
	start := oldStart
	if from < len(old)-to {
		start -= size - len(old)
	}
	if start < 0 || start+size > len(c.slots) || size < len(c.slots)/4 {
		c.slots, start = make([]node, size+size/2), size/4
		c.nodes = c.slots[start : start+size]
		copy(c.nodes, old[:from])
		copy(c.nodes[from+n:], old[to:])
		return
	}
	c.nodes = c.slots[start : start+size]
	if start != oldStart {
		copy(c.nodes, old[:from])
		clear(c.slots[oldStart:max(start, oldStart)])
	} else if size != len(old) {
		copy(c.nodes[from+n:], old[to:])
		clear(old[min(size, len(old)):])
	}
	clear(c.nodes[from : from+n])
}

// recycle keeps the block of a ziplist whose last entry is going, unless the list is only being emptied.
func (c *chain) recycle(zl ziplist.List) {
	c.drained = ziplist.List{}
	if c.refills {
		zl.DropBack()
		c.drained, c.refills = zl, false
	}
}

// interior reports whether node k is deep enough to be compressed.
func (c *chain) interior(k int) bool {
	depth := int(c.limits.depth)
	return depth > 0 && k >= depth && k < len(c.nodes)-depth
}

// settle compresses or decompresses node k to suit its depth.
func (c *chain) settle(k int) {
	n := &c.nodes[k]
	c.heap -= n.heapSize()
	if c.interior(k) {
		n.compress()
	} else {
		n.decompress()
	}
	c.heap += n.heapSize()
}

// settleEdges settles the nodes that can have crossed the compress depth when
// the number of nodes changed by shift.
func (c *chain) settleEdges(shift int) {
	depth := int(c.limits.depth)
	if depth == 0 {
		return
	}
	for _, edge := range [...]int{depth, len(c.nodes) - depth} {
		for k := max(edge-shift, 0); k < min(edge+shift, len(c.nodes)); k++ {
			c.settle(k)
		}
	}
}

// The methods below hide whether a list has a chain. An edit takes a node out of
// its slot, changes it and puts it back, which keeps the totals right.

func (l *List) limits() limits {
	if l.chain != nil {
		return l.chain.limits
	}
	return Options{}.limits()
}

func (l *List) nodes() []node {
	switch {
	case l.chain != nil:
		return l.chain.nodes
	case l.only[0].len() == 0:
		return nil
	}
	return l.only[:]
}

func (l *List) slot(k int) *node {
	if l.chain != nil {
		return &l.chain.nodes[k]
	}
	return &l.only[k]
}

// record adds to the totals. A list without a chain reads them from its node.
func (l *List) record(count, heap int) {
	if c := l.chain; c != nil {
		c.count += count
		c.heap += heap
	}
}

// take empties slot k and returns its node.
func (l *List) take(k int) node {
	slot := l.slot(k)
	n := *slot
	*slot = node{}
	l.record(-n.len(), -n.heapSize())
	return n
}

// takeZiplist is take for a node whose ziplist is about to be edited.
func (l *List) takeZiplist(k int) node {
	n := l.take(k)
	n.decompress()
	return n
}

// store fills the empty slot k and leaves the node's compression alone.
func (l *List) store(k int, n node) {
	*l.slot(k) = n
	l.record(n.len(), n.heapSize())
}

// put fills the empty slot k.
func (l *List) put(k int, n node) {
	l.store(k, n)
	if l.chain != nil {
		l.chain.settle(k)
	}
}

// insertNode makes n node number k.
func (l *List) insertNode(k int, n node) {
	if l.chain == nil {
		if l.only[0].len() == 0 {
			l.only[0] = n
			return
		}
		first, slots := l.take(0), make([]node, 1, 2)
		l.chain = &chain{nodes: slots, slots: slots[:2], limits: l.limits()}
		l.store(0, first)
	}
	l.chain.resize(k, k, 1)
	l.chain.settleEdges(1)
	l.put(k, n)
}

// removeSlots removes the empty slots [from, to), and the chain if it is no longer needed.
func (l *List) removeSlots(from, to int) {
	c := l.chain
	if c == nil || from == to {
		return
	}
	c.resize(from, to, 0)
	c.settleEdges(to - from)
	if len(c.nodes) < 3 || c.drained.HeapSize() > c.heap/2 {
		c.drained = ziplist.List{}
	}
	if len(c.nodes) <= 1 && c.limits == (Options{}).limits() {
		copy(l.only[:], c.nodes)
		l.chain = nil
	}
}

// compact follows edits to the nodes [from, to). In one pass it drops those that
// are empty and merges neighbours that fit in one node.
func (l *List) compact(from, to int) {
	c := l.chain
	if c == nil {
		return
	}
	from, to = max(from-1, 0), min(to+1, len(c.nodes))
	kept := from
	for k := from; k < to; {
		n, merged := l.take(k), false
		for k++; k < to; k++ {
			if next := &c.nodes[k]; n.len() == 0 {
				n = l.take(k)
			} else if next.len() > 0 {
				if !c.limits.canMerge(&n, next) {
					break
				}
				n.decompress()
				tail := l.takeZiplist(k)
				n.zl.Merge(&tail.zl)
				merged = true
			}
		}
		if n.len() > 0 {
			l.store(kept, n)
			if merged {
				c.settle(kept)
			}
			kept++
		}
	}
	l.removeSlots(kept, to)
}

// seek returns the node that holds element i, which must exist, and the
// element's index in it. It walks from the nearer end.
func (l *List) seek(i int) (k, offset int) {
	nodes, total := l.nodes(), l.Len()
	if i < total/2 {
		for ; i >= nodes[k].len(); k++ {
			i -= nodes[k].len()
		}
		return k, i
	}
	for k, offset = len(nodes), i-total; offset < 0; offset += nodes[k].len() {
		k--
	}
	return k, offset
}
