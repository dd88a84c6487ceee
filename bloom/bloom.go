package bloom

import (
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/redkit/redkit/internal/alloc"
)

const (
	blockWords = 8
	blockBytes = 8 * blockWords
	// maxBlocks keeps a filter's size in bytes within a 32-bit int.
	maxBlocks = 1 << 24
)

// The causes of errors, for errors.Is.
var (
	ErrSize    = errors.New("bloom: bad size")
	ErrCorrupt = errors.New("bloom: not a whole filter")
)

// A block's words are read and written atomically once the filter is shared.
// They are aligned for that on 32-bit machines too, as a slice of blocks starts an allocation.
type block [blockWords]uint64

func (b *block) word(i int) uint64 { return atomic.LoadUint64(&b[i]) }

// Filter is a Bloom filter, which [New], [Collect] or [FromBytes] makes. It is safe for concurrent use.
type Filter struct {
	blocks []block
}

// New returns the smallest empty filter whose rate of false positives is at most
// rate while it has up to capacity keys. One of over 1 GiB is ErrSize.
func New(capacity int, rate float64) (*Filter, error) {
	n, err := blocksFor(capacity, rate)
	if err != nil {
		return nil, err
	}
	return &Filter{make([]block, n)}, nil
}

// Collect is [New] and an Add of each key. It is quicker, as a filter that nobody shares yet needs no atomic writes.
func Collect(capacity int, rate float64, keys iter.Seq[string]) (*Filter, error) {
	f, err := New(capacity, rate)
	if err != nil {
		return nil, err
	}
	for key := range keys {
		b, probes := f.locate(xxhash.Sum64String(key))
		b[0] |= 1 << probe(probes, 0)
		b[1] |= 1 << probe(probes, 1)
		b[2] |= 1 << probe(probes, 2)
		b[3] |= 1 << probe(probes, 3)
		b[4] |= 1 << probe(probes, 4)
		b[5] |= 1 << probe(probes, 5)
		b[6] |= 1 << probe(probes, 6)
		b[7] |= 1 << probe(probes, 7)
	}
	return f, nil
}

// locate returns a hash's block, and a word whose top 48 bits name its probes.
// Keys in one block have the same top bits, so the probes come from a product of all the bits.
func (f *Filter) locate(hash uint64) (b *block, probes uint64) {
	return &f.blocks[f.index(hash)], hash * 0x9e3779b97f4a7c15
}

// index scales a hash down to a block's number, which is cheaper than a remainder.
func (f *Filter) index(hash uint64) int {
	i, _ := bits.Mul64(hash, uint64(len(f.blocks)))
	return int(i)
}

// holds tests all the probes with no branch, so that the processor can go on
// to the next key while this block is still on its way from memory.
func (b *block) holds(probes uint64) bool {
	return (b.word(0)>>(probes>>58))&
		(b.word(1)>>(probes>>52&63))&
		(b.word(2)>>(probes>>46&63))&
		(b.word(3)>>(probes>>40&63))&
		(b.word(4)>>(probes>>34&63))&
		(b.word(5)>>(probes>>28&63))&
		(b.word(6)>>(probes>>22&63))&
		(b.word(7)>>(probes>>16&63))&1 != 0
}

func probe(probes uint64, word int) uint64 { return probes >> (58 - 6*word) & 63 }

// Add adds a key, and reports whether that changed the filter. O(length).
func (f *Filter) Add(key string) (changed bool) {
	b, probes := f.locate(xxhash.Sum64String(key))
	if b.holds(probes) {
		return false
	}
	for i := range b {
		atomic.OrUint64(&b[i], 1<<probe(probes, i))
	}
	return true
}

// Contains is false if the key was never added, and true if it probably was. O(length).
func (f *Filter) Contains(key string) bool {
	b, probes := f.locate(xxhash.Sum64String(key))
	return b.holds(probes)
}

// Merge adds every key of another filter. If their sizes differ it returns ErrSize. O(size).
func (f *Filter) Merge(other *Filter) error {
	if len(f.blocks) != len(other.blocks) {
		return fmt.Errorf("%w: cannot merge %d blocks into %d", ErrSize, len(other.blocks), len(f.blocks))
	}
	for i := range f.blocks {
		for w := range blockWords {
			atomic.OrUint64(&f.blocks[i][w], other.blocks[i].word(w))
		}
	}
	return nil
}

// Clone returns an independent copy. O(size).
func (f *Filter) Clone() *Filter {
	clone := &Filter{make([]block, len(f.blocks))}
	for i := range f.blocks {
		for w := range blockWords {
			clone.blocks[i][w] = f.blocks[i].word(w)
		}
	}
	return clone
}

// HeapSize returns the bytes of heap that the bits take. O(1).
func (f *Filter) HeapSize() int { return alloc.Size(len(f.blocks) * blockBytes) }
