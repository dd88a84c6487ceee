package evict

import (
	"math"
	"sync/atomic"
)

// A mark is the one word of a key that its policy ranks it by: its Usage or its deadline.
// Two values are reserved for a partition's next victim.
const (
	noMark      = math.MinInt64     // the partition has no evictable key
	unknownMark = math.MinInt64 + 1 // it may have one, but has none pooled
)

// A partition is the state kept for one lock's keys. That lock guards it,
// but anyone may load the atomic fields.
type partition[K comparable] struct {
	next atomic.Int64 // the mark of its next victim, when it last looked
	size atomic.Int64 // about how many evictable keys it has

	rng    uint64
	keys   int // all its keys
	exempt int // those that were not evictable, when it last looked
	peak   int // the most evictable keys since it last shrank
	credit int // keys that the hand may sample before the next eviction; negative when in debt
	pool   pool[K]
}

func (p *partition[K]) reset(seed uint64) {
	p.next.Store(noMark)
	p.size.Store(0)
	p.rng, p.keys, p.exempt, p.peak, p.credit, p.pool = seed, 0, 0, 0, 0, pool[K]{}
}

func (p *partition[K]) evictable() int { return p.keys - p.exempt }

func (p *partition[K]) mayHaveVictim() {
	if p.next.Load() == noMark {
		p.next.Store(unknownMark)
	}
}

// setKeys records a partition's size. When a quarter of its keys have gone, it frees
// the history that was sized for them, and has the clock keep pace with the smaller store.
func (e *Evictor[K]) setKeys(part, keys int) {
	p := &e.parts[part]
	p.keys = keys
	n := p.evictable()
	if off := n - int(p.size.Load()); max(off, -off) > n/32 {
		p.size.Store(int64(n))
	}
	p.peak = max(p.peak, n)
	if n >= p.peak-p.peak/4-2*poolSize && keys > 0 || p.peak <= poolSize {
		return
	}
	p.peak = n
	if e.order == byWorth {
		e.forget(&e.histories[part])
	}
	e.recount()
}

func (p *partition[K]) random() uint64 {
	p.rng++
	return mix(p.rng)
}

// publish stores a mark unless it is there already, which spares the caches of other cores.
func publish(to *atomic.Int64, mark int64) {
	if to.Load() != mark {
		to.Store(mark)
	}
}

// mix spreads every bit of x over the result.
func mix(x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	x *= odd
	x = (x ^ x>>32) * odd
	return x ^ x>>29
}

// below maps a random word to a number less than n, or to zero if n is.
func below(random uint64, n int) int { return int(random >> 32 * uint64(n) >> 32) }
