package keyed

import (
	"math"

	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/ziplist"
)

// Batch sums up elements that are about to be put, for [Store.Growth].
type Batch struct {
	n, longest    int
	text, entries int64 // their bytes, and their heap in a table
	ints          int   // how many are members that a table holds without an entry
}

// Add counts an element.
func (b *Batch) Add(key, value string) {
	b.n++
	b.longest = max(b.longest, len(key), len(value))
	b.text += int64(len(key)) + int64(len(value))
	b.entries += int64(alloc.Size(len(key) + len(value) + maxEntryOverhead))
}

// AddMember counts an element of a set.
func (b *Batch) AddMember(member string) {
	entries := b.entries
	b.Add(member, "")
	if _, ok := number.ParseInt(member); ok {
		b.ints, b.entries = b.ints+1, entries
	}
}

// Len returns the number of elements counted.
func (b *Batch) Len() int { return b.n }

// Upper bounds that hold on every platform. A test compares them with real growth.
const (
	maxEntryOverhead = 16 // the lengths in an entry, or the smallest block

	cascadeRatio = 250 / 4 // a ziplist entry of 250 bytes can widen the next by 4
)

// Growth returns an upper bound on what HeapSize gains when the batch is put,
// taking every key to be new. With convert, the store may become a table sized
// for n even if it is within the limits. O(1), or a pass over a ziplist that may convert.
func (s *Store[S]) Growth(b Batch, n int, limits Limits, convert bool) int {
	if s.table != nil {
		return saturate(b.entries + int64(s.table.entries.Growth(b.n-b.ints)) + int64(s.table.ints.Growth(b.ints)))
	}
	if b.n == 0 && !convert {
		return 0
	}
	size := int64(s.list.Size()) + b.text + int64(b.n)*maxPairOverhead
	size += size / cascadeRatio
	after := int64(alloc.Size(saturate(size)))
	if convert || s.Len()+b.n > limits.Entries || b.longest > limits.Value || size > ziplist.MaxSize {
		for key, value := range s.All() {
			if s.width() == 1 {
				b.AddMember(key)
			} else {
				b.Add(key, value)
			}
		}
		// Whichever kind of key is there may be the one that gets room for all.
		var empty table
		n = max(b.n+1, n)
		converted := int64(emptyTableSize()) + b.entries
		if b.ints > 0 {
			converted += int64(empty.ints.Growth(n))
		}
		if b.ints < max(b.n, 1) {
			converted += int64(empty.entries.Growth(n))
		}
		after = max(after, converted)
	}
	return saturate(max(after-int64(s.HeapSize()), 0))
}

// saturate leaves room to add to a bound where int has 32 bits.
func saturate(n int64) int { return int(min(n, math.MaxInt/2)) }

// Absorbs reports whether key is present with a value at least as large as this
// one, so that putting it needs no memory and it can be left out of a [Batch].
func (s *Store[S]) Absorbs(key, value string, limits Limits) bool {
	old, ok := s.Get(key)
	switch {
	case !ok:
		return false
	case s.table != nil:
		return newEntry(key, value).heapSize() <= newEntry(key, old).heapSize()
	case max(len(key), len(value)) > limits.Value:
		return false
	}
	return packedSize(value) <= packedSize(old)
}

// packedSize is not the text's length: a ziplist stores an integer as one.
func packedSize(text string) int {
	var list ziplist.List
	list.PushBack(text)
	return list.Size()
}

// Shrink is [dict.Table.Shrink] for a store that has a table.
func (s *Store[S]) Shrink() {
	if s.table != nil {
		s.table.entries.Shrink()
		s.table.ints.Shrink()
	}
}
