package quicklist

import (
	"iter"

	"github.com/redkit/redkit/ziplist"
)

// At returns element i as a string that the caller owns, or false if i is
// negative or too large. O(nodes + node size).
func (l *List) At(i int) (value string, ok bool) {
	for _, e := range l.Walk(Front, i) {
		return e.String(), true
	}
	return "", false
}

// All iterates over the indexes and elements from front to back. See Walk.
func (l *List) All() iter.Seq2[int, ziplist.Entry] {
	return l.Walk(Front, 0)
}

// Walk iterates over indexes and elements, starting at index start and moving
// away from the given end: Walk(Back, l.Len()-1) is the whole list in reverse. It
// yields nothing if there is no such index.
//
// An entry is valid only until the loop continues, and the list must not change
// meanwhile. O(nodes + node size) to start, then O(1) an element.
func (l *List) Walk(from End, start int) iter.Seq2[int, ziplist.Entry] {
	return func(yield func(int, ziplist.Entry) bool) { l.walk(from, start, yield) }
}

func (l *List) walk(from End, i int, yield func(int, ziplist.Entry) bool) {
	if i < 0 || i >= l.Len() {
		return
	}
	var scratch []byte
	nodes, step := l.nodes(), from.step()
	first, offset := l.seek(i)
	for k := first; k >= 0 && k < len(nodes); k += step {
		n := &nodes[k]
		if n.plain() {
			if !yield(i, ziplist.TextEntry(n.blob.expand(&scratch))) {
				return
			}
			i += step
			continue
		}
		zl := n.read(&scratch)
		p := from.pos(&zl)
		if k == first {
			p = zl.Index(offset)
		}
		for ; p != ziplist.None; i += step {
			var e ziplist.Entry
			if e, p = from.read(&zl, p); !yield(i, e) {
				return
			}
		}
	}
}

// read returns the entry at p and the next position away from this end.
func (e End) read(zl *ziplist.List, p ziplist.Pos) (ziplist.Entry, ziplist.Pos) {
	entry, next := zl.Read(p)
	if e == Back {
		next = zl.Prev(p)
	}
	return entry, next
}

// Find iterates over the indexes of the elements that equal value, nearest to the
// given end first. It looks at no more than within elements; pass Len for all.
// The list must not change meanwhile. O(within + node size).
func (l *List) Find(value string, from End, within int) iter.Seq[int] {
	return func(yield func(int) bool) {
		var scratch []byte
		nodes, origin, step := l.nodes(), from.index(l.Len()), from.step()
		seen, within := 0, min(within, l.Len())
		for k := from.index(len(nodes)); seen < within; k += step {
			zl, found := nodes[k].search(value, &scratch)
			if found && nodes[k].plain() && !yield(origin+step*seen) {
				return
			}
			for at, p := seen, from.pos(&zl); found && p != ziplist.None && at < within; at++ {
				var e ziplist.Entry
				if e, p = from.read(&zl, p); e.Equal(value) && !yield(origin+step*at) {
					return
				}
			}
			seen += nodes[k].len()
		}
	}
}

// search reports whether the node holds value. Most nodes do not, and the
// ziplist's own search says so much faster than a walk. It also returns what read
// does, or an empty ziplist for a plain node.
func (n *node) search(value string, scratch *[]byte) (zl ziplist.List, found bool) {
	if n.plain() {
		return zl, n.size() == len(value) && string(n.blob.expand(scratch)) == value
	}
	zl = n.read(scratch)
	return zl, zl.Find(zl.First(), value, 0) != ziplist.None
}
