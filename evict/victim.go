package evict

import "math"

const (
	// MaxOffers is how many times a host should try [Evictor.Offer] before it calls [Evictor.Victim].
	// One or two are usual. The first eviction from a tiny store takes one for each partition that has keys.
	MaxOffers = 2 * tinyStore

	// tinyStore is the number of keys below which a partition's best victim says nothing about the others'.
	tinyStore = 128

	// smallStore is the number of keys below which chance makes partitions differ widely.
	// Such a store fits in the processor's cache, and can afford to be more exact.
	smallStore = 4096
	// maxColdSearches is how many more times the hand moves to find a cold key before a hot one goes.
	maxColdSearches = 3
)

// tolerance returns the fraction of another victim's score that is as good as it.
func (e *Evictor[K]) tolerance() float64 {
	switch total := e.total.Load(); {
	case total < tinyStore:
		return 1
	case total < smallStore:
		return 31.0 / 32
	}
	return 7.0 / 8
}

// Choose returns the partition that should give up a key after a write in part: part
// itself, unless another has a clearly better victim. It takes no lock.
// O(1) in a large store, and O(partitions) in one of a few thousand keys or fewer.
func (e *Evictor[K]) Choose(part int) int {
	if len(e.parts) <= 1 {
		return part
	}
	r := e.ranker(e.now.Load())
	mark := e.parts[part].next.Load()
	if e.order == byWorth {
		if chosen, ok := e.chooseCold(part, &r); ok {
			return chosen
		}
		if r.due(e.histories[part].oldest.Load()) {
			mark = noMark // its victim would be the key just written
		}
	}
	if mark == unknownMark && e.parts[part].size.Load() <= 1 {
		mark = noMark // likewise
	}
	best, bestScore := part, r.promise(mark)/e.tolerance()
	if bestScore >= e.bar.Load() {
		return part
	}
	// The start is as good as random, and changes whenever asking again could change the answer.
	other := below(mix(uint64(mark)+uint64(r.stamp)+uint64(e.beats.Load())<<40+uint64(part)<<48), len(e.parts))
	for range min(2+4*smallStore/int(e.total.Load()+1), len(e.parts)) {
		if score := r.promise(e.parts[other].next.Load()); score > bestScore && other != part {
			best, bestScore = other, score
		}
		other = e.after(other)
	}
	return best
}

func (e *Evictor[K]) after(part int) int {
	if part++; part < len(e.parts) {
		return part
	}
	return 0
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
	p, n, r := &e.parts[part], keys.Len(), e.ranker(now)
	p.keys = max(p.keys, n)
	p.exempt = p.keys - n

	var c Candidate[K]
	switch {
	case e.order == byChance:
		c, ok = e.randomVictim(p, keys)
	case e.order == byWorth && r.due(e.histories[part].oldest.Load()):
		if c, ok = e.coldVictim(&e.histories[part], keys, &r); ok || mayDecline {
			break
		}
		fallthrough
	default:
		c, ok = e.pooledVictim(part, keys, &r, mayDecline)
	}
	if !ok {
		e.setKeys(part, p.keys)
		return key, false
	}
	if e.order == byWorth {
		e.bury(&e.histories[part], &c, n, &r)
		e.probe(p, keys, c.Key, &r)
	}
	e.setKeys(part, p.keys-1)
	return c.Key, true
}

// pooledVictim takes the best key that the hand has seen, and publishes the next best.
func (e *Evictor[K]) pooledVictim(part int, keys Keys[K], r *ranker, mayDecline bool) (Candidate[K], bool) {
	p := &e.parts[part]
	c, ok := e.look(p, keys, r)
	if e.order == byWorth && p.evictable() > poolSize && e.histories[part].queue.full() {
		// Cold keys past the window may be missing from the queue. Evicting hot
		// keys whenever one sample lacks them would slowly empty the hot set.
		for i := 0; ok && i < maxColdSearches && standingOf(c.Usage).hot() && r.due(int64(c.Usage)); i++ {
			p.credit = 0
			c, ok = e.look(p, keys, r)
		}
	}
	left := p.evictable()
	if ok {
		mark, promised := p.pool.best().mark, p.next.Load()
		if mayDecline && mark != promised && r.score(mark) < e.tolerance()*min(r.promise(promised), e.bar.Load()) {
			ok = false
		} else {
			p.pool.dropBest()
			left--
		}
	}
	switch {
	case p.pool.len > 0:
		publish(&p.next, p.pool.best().mark)
	case left > 0:
		publish(&p.next, unknownMark)
	default:
		publish(&p.next, noMark)
	}
	return c, ok
}

// randomVictim picks among the next keys under the hand. A partition's size serves as
// its mark, so that Choose takes keys from where most are.
func (e *Evictor[K]) randomVictim(p *partition[K], keys Keys[K]) (Candidate[K], bool) {
	buffer := e.sample(keys, min(p.evictable(), 1))
	defer e.samples.Put(buffer)
	if len(*buffer) == 0 {
		publish(&p.next, noMark)
		return Candidate[K]{}, false
	}
	publish(&p.next, int64(p.evictable()-1))
	return (*buffer)[below(p.random(), len(*buffer))], true
}
