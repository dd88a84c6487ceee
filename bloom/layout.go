package bloom

import (
	"fmt"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// Layout describes a filter as it is now.
type Layout struct {
	Blocks  int
	Bits    int64
	BitsSet int64
	// FalsePositives is the chance that a key that was never added is found.
	// Once it is too high, build a larger filter.
	FalsePositives float64
}

// Layout counts the bits. O(size).
func (f *Filter) Layout() Layout {
	l := Layout{Blocks: len(f.blocks), Bits: int64(len(f.blocks)) * blockBytes * 8}
	for i := range f.blocks {
		chance := 1.0
		for w := range blockWords {
			set := bits.OnesCount64(f.blocks[i].word(w))
			l.BitsSet += int64(set)
			chance *= float64(set) / 64
		}
		l.FalsePositives += chance / float64(l.Blocks)
	}
	return l
}

// Place is where a key belongs, for drawing it.
type Place struct {
	Block  int
	Words  [blockWords]uint64 // a copy of that block
	Probes [blockWords]int    // the key's bit in each word
}

// Place returns where a key belongs, whether or not it was added. O(length).
func (f *Filter) Place(key string) Place {
	hash := xxhash.Sum64String(key)
	b, probes := f.locate(hash)
	p := Place{Block: f.index(hash)}
	for w := range b {
		p.Words[w], p.Probes[w] = b.word(w), int(probe(probes, w))
	}
	return p
}

// Check verifies that no block is empty in only some of its words, as a key sets
// a bit in each. Call it while nothing is being added. O(size).
func (f *Filter) Check() error {
	for i := range f.blocks {
		b := &f.blocks[i]
		for w := range b {
			if (b.word(w) == 0) != (b.word(0) == 0) {
				return fmt.Errorf("%w: block %d has part of a key", ErrCorrupt, i)
			}
		}
	}
	return nil
}
