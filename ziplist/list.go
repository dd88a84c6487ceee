package ziplist

import (
	"iter"
)

const (
	// EmptySize is the encoded size of a list with no entries.
	EmptySize = len(emptyList)

	// MaxSize is the largest encoded size, the one that Redis considers safe.
	// Growing a list past it panics: callers change to another structure long before.
	MaxSize = 1 << 30

	tooLarge = "ziplist: list would exceed MaxSize"
)

// A List is a sequence of strings packed into one allocation. The zero value is
// an empty list. Assigning a List moves it; use Clone for a second one.
//
// A List copies what it is given. Any number of goroutines may read it while none writes.
type List struct {
	start       *byte  // the header, or nil if there is no block
	count       uint32 // exact, unlike zllen
	front, back uint16 // spare bytes in the block around the list
}

// A Pos is the byte offset of an entry in Bytes. An edit invalidates the
// positions after the entry that it touches, and keeps those up to it.
type Pos int

// None is the position of no entry: what lies before the first and after the last.
const None Pos = 0

// posAt returns p as a Pos, or None if the list ends there.
func posAt(b []byte, p int) Pos {
	if p == len(b)-1 {
		return None
	}
	return Pos(p)
}

// Len returns the number of entries. O(1), even past 65,535.
func (l *List) Len() int { return int(l.count) }

// Size returns the encoded size in bytes. O(1).
func (l *List) Size() int {
	if l.start == nil {
		return EmptySize
	}
	return l.zlbytes()
}

// Bytes returns the list as Redis encodes it. The bytes belong to the list: do
// not change them, or keep them after the list changes. O(1).
func (l *List) Bytes() []byte {
	if l.start == nil {
		return []byte(emptyList)
	}
	return l.bytes()
}

// First returns the position of the first entry, or None. O(1).
func (l *List) First() Pos {
	if l.count == 0 {
		return None
	}
	return headerSize
}

// Last returns the position of the last entry, or None. O(1).
func (l *List) Last() Pos {
	if l.count == 0 {
		return None
	}
	return Pos(tailOf(l.bytes()))
}

// Next returns the position after the entry at p, or None. O(1).
func (l *List) Next(p Pos) Pos {
	b := l.bytes()
	return posAt(b, skipEntry(b, p.offset()))
}

// Prev returns the position before the entry at p, or None. O(1).
func (l *List) Prev(p Pos) Pos {
	if p == headerSize {
		return None
	}
	return p - Pos(prevlen(l.bytes(), p.offset()))
}

// offset returns p for use as an index, and stops None from reading the header as an entry.
func (p Pos) offset() int {
	if p < headerSize {
		panic("ziplist: no entry at this position")
	}
	return int(p)
}

// Get returns the entry at p. O(1).
func (l *List) Get(p Pos) Entry {
	e, _ := decode(l.bytes(), p.offset())
	return e
}

// Read returns the entry at p and the position after it: Get and Next in one step. O(1).
func (l *List) Read(p Pos) (e Entry, next Pos) {
	b := l.bytes()
	e, end := decode(b, p.offset())
	return e, posAt(b, end)
}

// Index returns the position of entry i, or None if i is negative or too large.
// It walks from the nearer end. O(min(i, Len-i)).
func (l *List) Index(i int) Pos {
	n := l.Len()
	if i < 0 || i >= n {
		return None
	}
	b := l.bytes()
	if i < n/2 {
		p, _ := skipEntries(b, headerSize, i)
		return Pos(p)
	}
	p := tailOf(b)
	for range n - 1 - i {
		p -= prevlen(b, p)
	}
	return Pos(p)
}

// skipEntries steps over n entries from p, or as many as there are.
func skipEntries(b []byte, p, n int) (end, skipped int) {
	for ; skipped < n && b[p] != endMarker; skipped++ {
		_, p = payload(b, skipPrevlen(b, p))
	}
	return p, skipped
}

// All iterates over the entries from first to last. The list must not change meanwhile.
func (l *List) All() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		b := l.encoded()
		for p := headerSize; p < len(b)-1; {
			var e Entry
			if e, p = decode(b, p); !yield(e) {
				return
			}
		}
	}
}

// Backward iterates over the entries from last to first. The list must not change meanwhile.
func (l *List) Backward() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for p := l.Last(); p != None; p = l.Prev(p) {
			if !yield(l.Get(p)) {
				return
			}
		}
	}
}

// Pairs iterates over the entries two at a time, such as the fields and values
// of a hash. An odd last entry is left out. The list must not change meanwhile.
func (l *List) Pairs() iter.Seq2[Entry, Entry] {
	return func(yield func(Entry, Entry) bool) {
		b, p := l.encoded(), headerSize
		for range l.count / 2 {
			var first, second Entry
			first, p = decode(b, p)
			second, p = decode(b, p)
			if !yield(first, second) {
				return
			}
		}
	}
}
