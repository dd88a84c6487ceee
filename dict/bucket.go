package dict

import (
	"math/bits"
	"sync/atomic"
)

const (
	bucketSlots = 6

	lowBits  = 0x0000_0101_0101_0101 // the low bit of each slot's tag
	highBits = 0x0000_8080_8080_8080
)

type bucket[E any] struct {
	_     [0]atomic.Uint64 // aligns tags on 32-bit machines
	tags  uint64           // one byte a slot; zero when the slot is free
	next  *bucket[E]
	slots [bucketSlots]E
}

// tagOf sets the high bit, so that no tag looks like a free slot.
func tagOf(hash uint64) uint64 { return hash&0x7f | 0x80 }

// matches has a bit set in the byte of each slot whose tag is that of hash. It
// may name other occupied slots too, which the comparison then turns down.
func matches(tags, hash uint64) uint64 {
	x := tags ^ tagOf(hash)*lowBits
	return (x - lowBits) &^ x & highBits
}

// firstSlot returns the lowest slot of a result of matches.
func firstSlot(m uint64) int { return bits.TrailingZeros64(m) >> 3 }

// withTag returns tags with one slot's tag replaced.
func withTag(tags uint64, slot int, tag uint64) uint64 {
	shift := uint(slot) * 8 & 63
	return tags&^(0xff<<shift) | tag<<shift
}

func (b *bucket[E]) len() int { return bits.Len64(b.tags) >> 3 }

func (b *bucket[E]) tag(slot int) uint64 { return b.tags >> (uint(slot) * 8) & 0xff }

// array is one generation of the table.
type array[E any] struct {
	chains []bucket[E]
	shift  uint8 // a position's chain is position >> 1 >> shift

	// moved counts the chains, from the left, whose elements are in next.
	moved atomic.Uint64
	next  *array[E]

	longest int // no chain has held more elements
}

func newArray[E any](chains int) *array[E] {
	return &array[E]{chains: make([]bucket[E], chains), shift: uint8(63 - bits.TrailingZeros(uint(chains)))}
}

// index shifts twice so that an array of one chain needs no shift by 64.
func (a *array[E]) index(position uint64) uint64 { return position >> 1 >> (a.shift & 63) }

// span has a bit set for each bit in which the positions of one chain differ.
func (a *array[E]) span() uint64 { return 2<<a.shift - 1 }

// owner returns the array that holds the elements at a position.
func (a *array[E]) owner(position uint64) *array[E] {
	for a.index(position) < a.moved.Load() {
		a = a.next
	}
	return a
}

func (a *array[E]) chain(position uint64) *bucket[E] { return &a.chains[a.index(position)] }
