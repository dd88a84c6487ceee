package dict

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/redkit/redkit/internal/alloc"
)

// Table is a set of elements that the caller hashes and compares. Call
// [Table.Init] before the first insertion. Any number of goroutines may read a
// Table, as long as none writes.
//
// All 64 bits of a hash must be well mixed. A pointer to an element is valid
// until the next write.
type Table[E any] struct {
	array  atomic.Pointer[array[E]] // nil while empty
	hash   func(*E) uint64
	shared bool // E is a pointer that lock-free readers load

	// The padding keeps what every write changes off the cache line that
	// every lock-free reader needs.
	_ [40]byte

	len  int
	heap int
	held bool
	// moves changes between an element's arrival in a new slot and its removal
	// from the old one. Only shared tables count.
	moves atomic.Uint64
}

// Init sets the function that gives an element's hash, which rehashing needs.
// It must agree with the hashes passed to the other methods.
func (t *Table[E]) Init(hash func(*E) uint64) { t.hash = hash }

// Len returns the number of elements.
func (t *Table[E]) Len() int { return t.len }

// HeapSize returns the bytes of the table's arrays and overflow buckets, without
// whatever the elements point to. It counts buckets that hold pointers. O(1).
func (t *Table[E]) HeapSize() int { return t.heap }

func arraySize[E any](chains int) int {
	return alloc.Of[array[E]]() + alloc.Scanned(chains*int(unsafe.Sizeof(bucket[E]{})))
}

// head returns the first bucket of a hash's chain, or nil if there is no array.
func (t *Table[E]) head(hash uint64) *bucket[E] {
	for a := t.array.Load(); a != nil; a = a.next {
		if i := a.index(hash); i >= a.moved.Load() {
			return &a.chains[i]
		}
	}
	return nil
}

// Find returns the element with this hash that match accepts, or nil. O(1).
func (t *Table[E]) Find(hash uint64, match func(*E) bool) *E {
	for b := t.head(hash); b != nil; b = b.next {
		for m := matches(b.tags, hash); m != 0; m &= m - 1 {
			if e := &b.slots[firstSlot(m)]; match(e) {
				return e
			}
		}
	}
	return nil
}

// Insert adds an element, which must not be present yet. O(1).
func (t *Table[E]) Insert(hash uint64, e E) {
	a := t.array.Load()
	if a == nil || a.next != nil || t.len >= len(a.chains)*bucketSlots {
		t.Rehash()
		if t.array.Load() == nil {
			t.Reserve(1)
		}
		a = t.array.Load()
	}
	t.place(a.owner(hash), hash, e, t.shared)
	t.len++
}

// place appends e to its chain in a. The chain is visible when lock-free readers may be in it.
func (t *Table[E]) place(a *array[E], hash uint64, e E, visible bool) {
	b, before := a.chain(hash), 0
	for b.next != nil {
		b, before = b.next, before+bucketSlots
	}
	slot := b.len()
	a.longest = max(a.longest, before+slot+1)
	if slot == bucketSlots {
		overflow := &bucket[E]{tags: tagOf(hash)}
		overflow.slots[0] = e
		store(&b.next, overflow, visible)
		t.heap += alloc.Of[bucket[E]]()
		return
	}
	b.set(slot, tagOf(hash), e, visible)
}

// Remove takes out the element with this hash that match accepts, and returns it. O(1).
func (t *Table[E]) Remove(hash uint64, match func(*E) bool) (removed E, ok bool) {
	for b := t.head(hash); b != nil; b = b.next {
		for m := matches(b.tags, hash); m != 0; m &= m - 1 {
			if slot := firstSlot(m); match(&b.slots[slot]) {
				removed = b.slots[slot]
				t.removeAt(hash, b, slot)
				return removed, true
			}
		}
	}
	return removed, false
}

// removeAt takes out the element in a slot of a hash's chain.
func (t *Table[E]) removeAt(hash uint64, b *bucket[E], slot int) {
	t.closeHole(t.head(hash), b, slot)
	t.len--
	if a := t.array.Load(); a.next != nil || t.len <= len(a.chains)*bucketSlots/sparse {
		t.Rehash()
	}
}

// closeHole overwrites a slot with the last element of its chain.
func (t *Table[E]) closeHole(head, b *bucket[E], slot int) {
	var previous *bucket[E]
	last := head
	for last.next != nil {
		previous, last = last, last.next
	}
	end := last.len() - 1
	if b != last || slot != end {
		b.set(slot, last.tag(end), last.slots[end], t.shared)
		t.noteMove()
	}
	if end == 0 && previous != nil {
		store(&previous.next, nil, t.shared)
		t.heap -= alloc.Of[bucket[E]]()
		return
	}
	var zero E
	last.set(end, 0, zero, t.shared)
}

// Clear removes every element and frees the arrays. O(1).
func (t *Table[E]) Clear() {
	t.array.Store(nil)
	t.len, t.heap = 0, 0
}

// Swap exchanges the contents of two tables that hash alike. O(1).
func (t *Table[E]) Swap(other *Table[E]) {
	t.array.Store(other.array.Swap(t.array.Load()))
	t.len, other.len = other.len, t.len
	t.heap, other.heap = other.heap, t.heap
}

// CopyFrom replaces the contents and the hash function with those of src. It
// copies buckets whole and hashes nothing. O(n).
func (t *Table[E]) CopyFrom(src *Table[E]) {
	t.hash, t.len, t.heap = src.hash, src.len, src.heap
	t.array.Store(src.array.Load().clone())
}

func (a *array[E]) clone() *array[E] {
	if a == nil {
		return nil
	}
	c := &array[E]{chains: slices.Clone(a.chains), shift: a.shift, next: a.next.clone(), longest: a.longest}
	c.moved.Store(a.moved.Load())
	for i := range c.chains {
		for b := &c.chains[i]; b.next != nil; b = b.next {
			b.next = &bucket[E]{tags: b.next.tags, next: b.next.next, slots: b.next.slots}
		}
	}
	return c
}
