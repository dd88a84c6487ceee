package evict

import (
	"math"
	"sync/atomic"
)

// A mark is the one word of a key that its policy ranks it by: its Usage or its deadline.
// Two values are reserved for a partition's next victim.
const (
	noMark      = math.MinInt64     // the partition has no evictable key
	unknownMark = math.MinInt64 + 1 // it has not been sampled since it was empty
)

// A partition is the state kept for one lock's keys. That lock guards it,
// but anyone may load the atomic fields.
type partition[K comparable] struct {
	next atomic.Int64 // the mark of its next victim, when it last looked
	keys atomic.Int64 // about how many keys it has

	rng    uint64
	credit int32 // keys that the hand may sample before the next eviction; negative when in debt
	pool   pool[K]
	_      [cacheLine / 2]byte
}

func (p *partition[K]) reset(seed uint64) {
	p.next.Store(noMark)
	p.keys.Store(0)
	p.rng, p.credit, p.pool = seed, 0, pool[K]{}
}

func (p *partition[K]) count() int { return int(p.keys.Load()) }

func (p *partition[K]) setCount(n int) { p.keys.Store(int64(n)) }

func (p *partition[K]) random() uint64 {
	p.rng++
	return mix(p.rng)
}

// mix spreads every bit of x over the result.
func mix(x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	x *= odd
	x = (x ^ x>>32) * odd
	return x ^ x>>29
}
