package dict

import (
	"sync/atomic"
	"unsafe"

	"github.com/redkit/redkit/internal/prefetch"
)

// Shared is a [Table] of pointers with one more way to read it: [Shared.Load]
// needs no lock, and may run while another goroutine writes. Every other method
// still needs writers to be excluded. Call [Shared.Init] first.
type Shared[T any] struct {
	Table[*T]
}

// Init sets the function that gives an element's hash.
func (s *Shared[T]) Init(hash func(**T) uint64) {
	s.hash, s.shared = hash, true
}

// Replace puts e in the place of old, which is present and has the same hash. O(1).
func (s *Shared[T]) Replace(hash uint64, old, e *T) {
	for b := s.array.Load().owner(hash).chain(hash); ; b = b.next {
		for slot := range b.slots {
			if b.slots[slot] == old {
				store(&b.slots[slot], e, true)
				return
			}
		}
	}
}

// Guess returns the first element whose tag is that of hash, or nil. It is
// nearly always the element that [Shared.Load] finds, and costs no callback, so
// a hot path checks it first. It needs no lock. O(1).
func (s *Shared[T]) Guess(hash uint64) *T {
	a := s.array.Load()
	if a == nil {
		return nil
	}
	for b := a.owner(hash).chain(hash); b != nil; b = load(&b.next) {
		if m := matches(atomic.LoadUint64(&b.tags), hash); m != 0 {
			return load(&b.slots[firstSlot(m)])
		}
	}
	return nil
}

// Prefetch loads the first bucket of a hash's chain into the processor's cache.
// Nothing depends on the result, so the misses of calls in a row overlap. It needs no lock. O(1).
func (s *Shared[T]) Prefetch(hash uint64) {
	if a := s.array.Load(); a != nil {
		atomic.LoadUint64(&a.owner(hash).chain(hash).tags)
	}
}

// PrefetchForWrite is like [Shared.Prefetch], for a chain that is about to change. O(1).
func (s *Shared[T]) PrefetchForWrite(hash uint64) {
	if b := s.head(hash); b != nil {
		prefetch.ForWrite(b)
	}
}

// Load returns the element with this hash that match accepts, or nil. Either
// answer was true at some moment during the call. It needs no lock. O(1).
func (s *Shared[T]) Load(hash uint64, match func(*T) bool) *T {
	for {
		// An element can move to a slot that the search has already passed,
		// so a miss counts only if nothing moved meanwhile.
		moves := s.moves.Load()
		a := s.array.Load()
		if a == nil {
			return nil
		}
		for b := a.owner(hash).chain(hash); b != nil; b = load(&b.next) {
			for m := matches(atomic.LoadUint64(&b.tags), hash); m != 0; m &= m - 1 {
				if e := load(&b.slots[firstSlot(m)]); e != nil && match(e) {
					return e
				}
			}
		}
		if s.moves.Load() == moves {
			return nil
		}
	}
}

func (t *Table[E]) noteMove() {
	if t.shared {
		t.moves.Add(1)
	}
}

func load[T any](p **T) *T {
	return (*T)(atomic.LoadPointer((*unsafe.Pointer)(unsafe.Pointer(p))))
}

// store writes a slot or a link, atomically when lock-free readers can see it.
// The casts are sound because only Shared makes anything visible, and its
// elements are pointers.
func store[E any](p *E, e E, visible bool) {
	if visible {
		atomic.StorePointer((*unsafe.Pointer)(unsafe.Pointer(p)), *(*unsafe.Pointer)(unsafe.Pointer(&e)))
	} else {
		*p = e
	}
}

func (b *bucket[E]) setTags(tags uint64, visible bool) {
	if visible {
		atomic.StoreUint64(&b.tags, tags)
	} else {
		b.tags = tags
	}
}

func (b *bucket[E]) set(slot int, tag uint64, e E, visible bool) {
	store(&b.slots[slot], e, visible)
	b.setTags(withTag(b.tags, slot, tag), visible)
}
