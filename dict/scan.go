package dict

import (
	"iter"
	"math"
	"math/bits"
	"math/rand/v2"
)

// All yields every element. The loop body must not write to the table. O(n).
func (t *Table[E]) All() iter.Seq[E] {
	return func(yield func(E) bool) {
		for a := t.array.Load(); a != nil; a = a.next {
			for i := range a.chains {
				for b := &a.chains[i]; b != nil; b = b.next {
					for slot := range b.len() {
						if !yield(b.slots[slot]) {
							return
						}
					}
				}
			}
		}
	}
}

// AppendRange appends the elements whose hashes lie from lo to hi, both
// included. It takes time in proportion to that part of the table.
func (t *Table[E]) AppendRange(dst []E, lo, hi uint64) []E {
	top := t.array.Load()
	if top == nil {
		return dst
	}
	for {
		a := top.owner(lo)
		end := lo | a.span()
		whole := lo&a.span() == 0 && end <= hi
		for b := a.chain(lo); b != nil; b = b.next {
			if whole {
				dst = append(dst, b.slots[:b.len()]...)
				continue
			}
			for slot := range b.len() {
				if h := t.hash(&b.slots[slot]); lo <= h && h <= hi {
					dst = append(dst, b.slots[slot])
				}
			}
		}
		if end >= hi {
			return dst
		}
		lo = end + 1
	}
}

// Scan appends the elements of the next chain to dst, and returns the cursor to
// go on from. A scan starts with cursor 0 and is over when 0 comes back. The
// table may change between calls: an element that is present throughout comes
// exactly once, and any other at most once. O(1).
func (t *Table[E]) Scan(dst []E, cursor uint64) (elements []E, next uint64) {
	a := t.array.Load()
	if a == nil {
		return dst, 0
	}
	lo := bits.Reverse64(cursor)
	hi := lo | a.owner(lo).span()
	dst = t.AppendRange(dst, lo, hi)
	if hi == math.MaxUint64 {
		return dst, 0
	}
	return dst, bits.Reverse64(hi + 1)
}

// Random returns an element, each with the same probability, or false when the
// table is empty. Expected O(1).
func (t *Table[E]) Random(rng *rand.Rand) (e E, ok bool) {
	if t.len == 0 {
		return e, false
	}
	old := t.array.Load()
	chains, longest := len(old.chains), old.longest
	if old.next != nil {
		chains, longest = chains+len(old.next.chains), max(longest, old.next.longest)
	}
	// Picking a chain and then one of its elements would favour short chains.
	// So pick a place in a grid as wide as the longest, until one is occupied.
	for {
		i, rest := bits.Mul64(rng.Uint64(), uint64(chains))
		place, _ := bits.Mul64(rest, uint64(longest))
		a := old
		if i >= uint64(len(old.chains)) {
			a, i = old.next, i-uint64(len(old.chains))
		}
		b, slot := &a.chains[i], int(place)
		for slot >= bucketSlots && b.next != nil {
			b, slot = b.next, slot-bucketSlots
		}
		if slot < b.len() {
			return b.slots[slot], true
		}
	}
}
