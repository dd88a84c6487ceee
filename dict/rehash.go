package dict

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/redkit/redkit/internal/alloc"
)

const (
	sparse       = 8 // the array shrinks at load 1/sparse
	shrinkFactor = 4
	heldFactor   = 5 // how much further the load may go while resizing is held back

	// The chains that one step moves. A shrinking step is a multiple of
	// shrinkFactor, so a step fills whole chains that no reader can see yet.
	growStep   = 4
	shrinkStep = 32

	// A table that is left halfway through growing keeps both arrays, as reads
	// move nothing. So a large one hurries, unless lock-free readers share it:
	// then a write's latency matters more.
	largeChains   = 1024
	largeGrowStep = 16

	pageSize = 4096
)

// Hold holds resizing back, or allows it again. A held table still finishes the
// rehash that it is in, and resizes anyway at five times the usual load.
func (t *Table[E]) Hold(held bool) { t.held = held }

// ResizeGrowth returns the bytes that the next insertion allocates for a larger array
// unless resizing is held back, or 0 when none is due.
func (t *Table[E]) ResizeGrowth() int {
	a := t.array.Load()
	if a == nil || a.next != nil || t.len < len(a.chains)*bucketSlots {
		return 0
	}
	return arraySize[E](2 * len(a.chains))
}

// Growth returns an upper bound on what [Table.HeapSize] gains from n
// insertions, with or without a [Table.Reserve] for them first. It stops at half
// the largest int, which leaves room to add to it. O(1).
func (t *Table[E]) Growth(n int) int {
	after, bucketSize := t.len+n, alloc.Of[bucket[E]]()
	if after > math.MaxInt/4/bucketSize {
		return math.MaxInt / 2
	}
	chains, overflows := 0, n
	if a := t.array.Load(); a != nil {
		if chains = len(a.chains); a.next != nil {
			chains, overflows = len(a.next.chains), n*(1+shrinkStep-shrinkStep/shrinkFactor)
		}
	}
	growth := min(overflows, after/bucketSlots) * bucketSize
	if needed := chainsFor(after); n > 0 && needed > chains {
		growth += arraySize[E](needed)
		if needed/2 > chains { // the array before that is new too, and may still be there
			growth += arraySize[E](needed / 2)
		}
	}
	return growth
}

// chainsFor returns the chains of the smallest array that holds n elements.
func chainsFor(n int) int { return 1 << bits.Len(uint(max(n-1, 0)/bucketSlots)) }

// Reserve sizes an empty table for n elements. It does nothing to any other.
func (t *Table[E]) Reserve(n int) {
	if t.len > 0 || n <= 0 {
		return
	}
	chains := chainsFor(n)
	a := newArray[E](chains)
	// A fresh page that is read before it is written faults twice.
	for i := 0; i < chains; i += max(1, pageSize/int(unsafe.Sizeof(a.chains[0]))) {
		a.chains[i].tags = 0
	}
	t.array.Store(a)
	t.heap = arraySize[E](chains)
}

// Rehashing reports whether the table has two arrays.
func (t *Table[E]) Rehashing() bool {
	a := t.array.Load()
	return a != nil && a.next != nil
}

// Rehash does one bounded step of resizing, as every write does, and reports
// whether there was anything to do. An owner with idle time calls it until it
// returns false, which frees the old array sooner.
func (t *Table[E]) Rehash() bool {
	a := t.array.Load()
	if a == nil {
		return false
	}
	if a.next == nil {
		if t.len == 0 && !t.held {
			t.Clear()
			return true
		}
		chains := t.wantedChains(len(a.chains))
		if chains == len(a.chains) {
			return false
		}
		a.next = newArray[E](chains)
		t.heap += arraySize[E](chains)
	}
	t.moveChains(a)
	return true
}

// Shrink does at once all the shrinking that is due or under way. It is for an
// owner that has no room for two arrays, or reserved for more than came. O(1)
// if there is none, and otherwise in proportion to the array.
func (t *Table[E]) Shrink() {
	for a := t.array.Load(); a != nil; a = t.array.Load() {
		chains := t.wantedChains(len(a.chains))
		if a.next != nil {
			chains = len(a.next.chains)
		}
		if chains >= len(a.chains) {
			return
		}
		t.Rehash()
	}
}

func (t *Table[E]) wantedChains(chains int) int {
	factor := int64(1)
	if t.held {
		factor = heldFactor
	}
	n, slots := int64(t.len), int64(chains)*bucketSlots
	switch {
	case n >= slots*factor:
		return 2 * chains
	case n*sparse*factor <= slots:
		return max(1, chains/shrinkFactor)
	}
	return chains
}

func (t *Table[E]) moveChains(a *array[E]) {
	step := growStep
	if len(a.next.chains) < len(a.chains) {
		step = shrinkStep
	} else if len(a.chains) >= largeChains && !t.shared {
		step = largeGrowStep
	}
	from := int(a.moved.Load())
	to := min(from+step, len(a.chains))
	// The last chain that this step fills is empty still. Writing to it first spares a fresh page its second fault.
	a.next.chains[(uint64(to)*uint64(len(a.next.chains))-1)/uint64(len(a.chains))].tags = 0
	for i := from; i < to; i++ {
		for b := &a.chains[i]; b != nil; b = b.next {
			// Hashing first lets the cache misses of a bucket's elements overlap.
			var hashes [bucketSlots]uint64
			n := b.len()
			for slot := range n {
				hashes[slot] = t.hash(&b.slots[slot])
			}
			for slot := range n {
				t.place(a.next, hashes[slot], b.slots[slot], false)
			}
		}
	}
	a.moved.Store(uint64(to))
	t.noteMove()
	for i := from; i < to; i++ {
		t.erase(&a.chains[i])
	}
	if to == len(a.chains) {
		t.array.Store(a.next)
		t.heap -= arraySize[E](len(a.chains))
	}
}

// erase empties a chain that has moved, so that it keeps nothing alive.
func (t *Table[E]) erase(head *bucket[E]) {
	if head.next != nil {
		for b := head.next; b != nil; b = b.next {
			t.heap -= alloc.Of[bucket[E]]()
		}
		store(&head.next, nil, t.shared)
	}
	var zero E
	for slot := range head.len() {
		store(&head.slots[slot], zero, t.shared)
	}
	head.setTags(0, t.shared)
}
