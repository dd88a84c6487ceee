package evict

import "math"

const (
	// MaxOffers is how many times a host should try [Evictor.Offer] before it calls [Evictor.Victim].
	MaxOffers = 8

	// effort is how many keys the hand passes for each that it evicts.
	effort = 5
	// tolerance is the fraction of another victim's score that is as good as it.
	tolerance = 0.875
	// maxEmptySamples bounds the search of a partition in which few keys are evictable.
	maxEmptySamples = 256
	// smallStore is the number of keys below which chance makes partitions differ widely.
	smallStore = 1 << 14
)

// Choose returns the partition that should give up a key after a write in part: part
// itself, unless another has a clearly better victim. It takes no lock. O(1).
func (e *Evictor[K]) Choose(part int) int {
	if len(e.parts) <= 1 {
		return part
	}
	r := e.ranker(e.now.Load())
	mark := e.parts[part].next.Load()
	best, bestScore := part, r.promise(mark)/tolerance
	if bestScore >= e.bar.Load() && mark != noMark {
		return part
	}
	reach := min(2+smallStore/int(e.total.Load()+1), len(e.parts))
	start := mix(uint64(mark) + uint64(r.stamp) + uint64(e.beats.Load())<<40 + uint64(part)<<48)
	other := int(start >> 32 * uint64(len(e.parts)) >> 32)
	for range reach {
		if score := r.promise(e.parts[other].next.Load()); score > bestScore {
			best, bestScore = other, score
		}
		if other++; other == len(e.parts) {
			other = 0
		}
	}
	return best
}

// promise scores what a partition published as its next victim.
func (r *ranker) promise(mark int64) float64 {
	switch mark {
	case noMark:
		return -1
	case unknownMark:
		return math.Inf(1)
	}
	return r.score(mark)
}

// Victim returns the key that a partition should give up, which the host then removes.
// It returns false only if it finds no evictable key there. Amortized O(1).
func (e *Evictor[K]) Victim(part int, keys Keys[K], now int64) (K, bool) {
	return e.victim(part, keys, now, false)
}

// Offer is like [Evictor.Victim], but also returns false when the partition's best victim
// is worse than [Evictor.Choose] believed; Choose then knows better. This matters when
// partitions hold few keys, or even one hot key alone. A host with partitions calls Choose
// and Offer up to [MaxOffers] times, and only then Victim on each partition in turn.
func (e *Evictor[K]) Offer(part int, keys Keys[K], now int64) (K, bool) {
	return e.victim(part, keys, now, len(e.parts) > 1)
}

func (e *Evictor[K]) victim(part int, keys Keys[K], now int64, mayDecline bool) (key K, ok bool) {
	if e.order == unordered {
		return key, false
	}
	p, n := &e.parts[part], keys.Len()
	if e.order == byChance {
		return e.randomVictim(p, keys, n)
	}
	r := e.ranker(now)
	p.credit = min(p.credit+effort, effort)
	if !e.settle(p, keys, n, &r) {
		p.next.Store(noMark)
		return key, false
	}
	best := p.pool.best()
	if promised := p.next.Load(); mayDecline && promised != best.mark &&
		r.score(best.mark) < tolerance*min(r.promise(promised), e.bar.Load()) {
		p.next.Store(best.mark)
		return key, false
	}
	p.pool.dropBest()
	p.setCount(n - 1)
	switch {
	case p.pool.len > 0:
		p.next.Store(p.pool.best().mark)
	case n > 1:
		p.next.Store(unknownMark)
	default:
		p.next.Store(noMark)
	}
	return best.key, true
}

// settle moves the hand, and leaves a key that is still as it was sampled on top of the pool.
func (e *Evictor[K]) settle(p *partition[K], keys Keys[K], n int, r *ranker) bool {
	if n <= poolSize { // cheaper to look at them all again than to check the pool
		p.pool, p.credit = pool[K]{}, int32(n)
	}
	for n > 0 {
		if p.credit <= 0 || p.pool.len > 0 && p.credit < effort {
			if e.verify(p, keys) {
				return true
			}
			p.credit = effort
		}
		empty := p.pool.len == 0
		e.refill(p, keys, r)
		if empty {
			return p.pool.len > 0
		}
		p.credit = min(p.credit, 0)
	}
	return false
}

// verify drops pooled keys that were used or removed, until the best one is neither.
func (e *Evictor[K]) verify(p *partition[K], keys Keys[K]) bool {
	for ; p.pool.len > 0; p.pool.dropBest() {
		best := p.pool.best()
		if c, ok := keys.Find(best.key); ok && markOf(e.order, &c) == best.mark {
			return true
		}
	}
	return false
}

// refill spends the partition's credit on samples, and pools the best of them.
func (e *Evictor[K]) refill(p *partition[K], keys Keys[K], r *ranker) {
	var scores [poolSize]float64
	for i, entry := range p.pool.entries[:p.pool.len] {
		scores[i] = r.score(entry.mark)
	}
	buffer := e.sample(keys, int(p.credit))
	for i := range *buffer {
		c := &(*buffer)[i]
		mark := markOf(e.order, c)
		if score := r.score(mark); p.pool.len < poolSize || score > scores[0] {
			p.pool.insert(pooled[K]{c.Key, mark}, score, &scores)
		}
	}
	p.credit -= int32(min(len(*buffer), 4*effort))
	e.samples.Put(buffer)
}

// sample returns a buffer of at least want keys, if it finds as many. The caller puts it back.
func (e *Evictor[K]) sample(keys Keys[K], want int) *[]Candidate[K] {
	buffer, _ := e.samples.Get().(*[]Candidate[K])
	found := (*buffer)[:0]
	for tries := 0; len(found) < want && tries < maxEmptySamples; tries++ {
		found = keys.Sample(found)
	}
	*buffer = found
	return buffer
}

// randomVictim picks among the next keys under the hand. A partition's size serves as
// its mark, so that Choose takes keys from where most are.
func (e *Evictor[K]) randomVictim(p *partition[K], keys Keys[K], n int) (key K, ok bool) {
	buffer := e.sample(keys, min(n, 1))
	defer e.samples.Put(buffer)
	if len(*buffer) == 0 {
		p.next.Store(noMark)
		return key, false
	}
	p.setCount(n - 1)
	p.next.Store(int64(n - 1))
	return (*buffer)[p.random()%uint64(len(*buffer))].Key, true
}
