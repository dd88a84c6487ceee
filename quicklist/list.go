package quicklist

import (
	"fmt"
	"iter"

	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/ziplist"
)

// A List is a sequence of strings. The zero value is an empty list with default
// options. Assigning a List moves it; use Clone for a second one.
//
// A List copies what it is given. Any number of goroutines may read it while none writes.
type List struct {
	only  [1]node // the node of a list that has no chain
	chain *chain
}

// New returns an empty list with the given options.
func New(o Options) List {
	if o.limits() == (Options{}).limits() {
		return List{}
	}
	return List{chain: &chain{limits: o.limits()}}
}

// Len returns the number of elements. O(1).
func (l *List) Len() int {
	if l.chain != nil {
		return l.chain.count
	}
	return l.only[0].len()
}

// HeapSize returns the heap bytes that the list keeps alive beyond its own struct. O(1).
func (l *List) HeapSize() int {
	if l.chain != nil {
		return l.chain.heapSize()
	}
	return l.only[0].heapSize()
}

// Clone returns an independent copy. Compressed and plain nodes never change, so
// the two lists share them, and both count them in HeapSize. O(size of the other nodes).
func (l *List) Clone() List {
	var c List
	if l.chain != nil {
		slots := make([]node, len(l.chain.nodes))
		c.chain = &chain{nodes: slots, slots: slots, limits: l.chain.limits}
	}
	for k, n := range l.nodes() {
		c.store(k, node{zl: n.zl.Clone(), blob: n.blob})
	}
	return c
}

// A Node is a run of elements in the form that the list keeps it, ready to be
// written to a file.
type Node struct {
	// Data is a ziplist or, if Plain, one element. It belongs to the list: do not
	// change it, or keep it after the list changes.
	Data       []byte
	Plain      bool
	Compressed bool // Data is LZF, and decompresses to Size bytes
	Size       int
	Len        int // elements
}

// NodeCount returns the number of nodes. O(1).
func (l *List) NodeCount() int { return len(l.nodes()) }

// Nodes iterates over the nodes from front to back, copying and decompressing
// nothing. The list must not change meanwhile.
func (l *List) Nodes() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for _, n := range l.nodes() {
			if !yield(Node{Data: n.stored(), Plain: n.plain(), Compressed: n.compressed(), Size: n.size(), Len: n.len()}) {
				return
			}
		}
	}
}

// AppendZiplist appends the elements of an encoded ziplist, as one node if the
// list's Fill allows. It copies b and is safe on any input: bad bytes give an
// error that wraps ziplist.ErrCorrupt, and change nothing. O(len(b)).
func (l *List) AppendZiplist(b []byte) error {
	zl, err := ziplist.FromBytes(b)
	if err != nil {
		return fmt.Errorf("quicklist: append node: %w", err)
	}
	if zl.Len() > 0 && l.limits().allow(zl.Size(), zl.Len()) {
		l.addEndNode(Back, node{zl: zl})
		return nil
	}
	var text []byte
	for e := range zl.All() {
		text = e.AppendTo(text[:0])
		l.Push(Back, view.String(text))
	}
	return nil
}
