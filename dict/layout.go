package dict

import (
	"errors"
	"fmt"
	"slices"

	"github.com/redkit/redkit/internal/alloc"
)

// Layout is a copy of a table's shape, for drawing it.
type Layout[E any] struct {
	Old   []Chain[E] // the only array, unless a rehash is under way
	Next  []Chain[E] // the array that the rehash fills
	Moved int        // how many chains of Old it has emptied
}

// Chain lists the elements of a bucket, and then those of each overflow bucket.
type Chain[E any] [][]E

// Layout describes the arrays as they are now. O(n).
func (t *Table[E]) Layout() Layout[E] {
	a := t.array.Load()
	if a == nil {
		return Layout[E]{}
	}
	return Layout[E]{Old: a.layout(), Next: a.next.layout(), Moved: int(a.moved.Load())}
}

func (a *array[E]) layout() []Chain[E] {
	if a == nil {
		return nil
	}
	chains := make([]Chain[E], len(a.chains))
	for i := range chains {
		for b := &a.chains[i]; b != nil; b = b.next {
			chains[i] = append(chains[i], slices.Clone(b.slots[:b.len()]))
		}
	}
	return chains
}

// MapLayout returns a layout of the same shape, with f applied to each element. O(n).
func MapLayout[A, B any](l Layout[A], f func(A) B) Layout[B] {
	convert := func(chains []Chain[A]) (out []Chain[B]) {
		for _, chain := range chains {
			buckets := make(Chain[B], len(chain))
			for i, bucket := range chain {
				for _, e := range bucket {
					buckets[i] = append(buckets[i], f(e))
				}
			}
			out = append(out, buckets)
		}
		return out
	}
	return Layout[B]{Old: convert(l.Old), Next: convert(l.Next), Moved: l.Moved}
}

// Check verifies the invariants. O(n).
func (t *Table[E]) Check() error {
	elements, heap := 0, 0
	for a := t.array.Load(); a != nil; a = a.next {
		heap += arraySize[E](len(a.chains))
		for i := range a.chains {
			n, err := t.checkChain(a, &a.chains[i])
			if err != nil {
				return fmt.Errorf("dict: chain %d of %d: %w", i, len(a.chains), err)
			}
			elements += n
			heap += max(0, n-1) / bucketSlots * alloc.Of[bucket[E]]()
		}
	}
	if elements != t.len || heap != t.heap {
		return fmt.Errorf("dict: counts %d elements in %d bytes, but holds %d in %d", t.len, t.heap, elements, heap)
	}
	return nil
}

func (t *Table[E]) checkChain(a *array[E], head *bucket[E]) (elements int, err error) {
	for b := head; b != nil; b = b.next {
		if b.next != nil && (b.len() < bucketSlots || b.next.len() == 0) {
			return 0, errors.New("it has a hole")
		}
		for slot := range b.len() {
			hash := t.hash(&b.slots[slot])
			if t.array.Load().owner(hash).chain(hash) != head || b.tag(slot) != tagOf(hash) {
				return 0, fmt.Errorf("the element with hash %#x is misplaced", hash)
			}
		}
		elements += b.len()
	}
	if elements > a.longest {
		return 0, errors.New("it is longer than the longest")
	}
	return elements, nil
}
