package quicklist

import (
	"errors"
	"fmt"

	"github.com/redkit/redkit/lzf"
	"github.com/redkit/redkit/ziplist"
)

// A Layout describes how a list is stored.
type Layout struct {
	Nodes []NodeLayout
}

// A NodeLayout describes one node.
type NodeLayout struct {
	Len        int // elements
	Size       int // bytes before compression
	Stored     int // bytes as kept
	Heap       int // bytes allocated, spare room included
	Plain      bool
	Compressed bool
}

// Layout describes the list's nodes from front to back. O(nodes).
func (l *List) Layout() Layout {
	var layout Layout
	for _, n := range l.nodes() {
		layout.Nodes = append(layout.Nodes, NodeLayout{
			Len: n.len(), Size: n.size(), Stored: len(n.stored()), Heap: n.heapSize(),
			Plain: n.plain(), Compressed: n.compressed(),
		})
	}
	return layout
}

// Check verifies the list's invariants. O(n).
func (l *List) Check() error {
	count, heap := 0, 0
	for k, n := range l.nodes() {
		if err := n.check(l.limits(), l.chain != nil && l.chain.interior(k)); err != nil {
			return fmt.Errorf("quicklist: node %d: %w", k, err)
		}
		count += n.len()
		heap += n.heapSize()
	}
	if c := l.chain; c != nil && (c.count != count || c.heap != heap) {
		return fmt.Errorf("quicklist: nodes hold %d elements in %d bytes, but the totals are %d and %d", count, heap, c.count, c.heap)
	}
	return nil
}

func (n *node) check(lim limits, interior bool) error {
	settled := *n
	settled.compress()
	switch {
	case n.len() == 0:
		return errors.New("empty")
	case n.compressed() && !interior:
		return errors.New("compressed within the compress depth")
	case interior && settled.compressed() && !n.compressed():
		return errors.New("not compressed beyond the compress depth")
	}
	raw := n.stored()
	if n.compressed() {
		raw = make([]byte, n.size())
		if err := lzf.Decompress(raw, n.stored()); err != nil {
			return err
		}
	}
	if n.plain() {
		return nil
	}
	zl, err := ziplist.Borrow(raw)
	if err != nil {
		return err
	}
	if zl.Len() != n.len() {
		return fmt.Errorf("%d elements, but its count is %d", zl.Len(), n.len())
	}
	// Limits are checked before an edit, which can then widen every prevlen.
	if !lim.allow(n.size()-entryOverhead*n.len(), n.len()) {
		return fmt.Errorf("%d elements in %d bytes exceed the fill", n.len(), n.size())
	}
	return nil
}
