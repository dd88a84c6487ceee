package evict

const (
	// effort is how many keys the hand passes for each that it evicts.
	effort = 5
	// maxEmptySamples bounds the search of a partition in which few keys are evictable.
	maxEmptySamples = 256
)

// look moves the hand for one eviction, and returns the best pooled key, which stays in the pool.
func (e *Evictor[K]) look(p *partition[K], keys Keys[K], r *ranker) (Candidate[K], bool) {
	p.credit = min(p.credit+effort, effort)
	if n := p.evictable(); n <= poolSize { // looking at them all again is as cheap as checking the pool
		p.pool, p.credit = pool[K]{}, n
	}
	if p.pool.len > 0 && p.credit >= effort {
		e.refill(p, keys, r, p.credit)
	}
	// Keys that were used since they were pooled no longer deserve their places.
	for ; p.pool.len > 0; p.pool.dropBest() {
		best := p.pool.best()
		if c, ok := keys.Find(best.key); ok && markOf(e.order, &c) == best.mark {
			return c, true
		}
	}
	// These samples are new enough to trust, even if readers touch every one of them meanwhile.
	e.refill(p, keys, r, min(max(p.credit, effort), p.evictable()))
	if p.pool.len == 0 {
		return Candidate[K]{}, false
	}
	return keys.Find(p.pool.best().key)
}

// refill samples keys on the partition's credit, and pools the best of them.
func (e *Evictor[K]) refill(p *partition[K], keys Keys[K], r *ranker, want int) {
	var scores [poolSize]float64
	for i, entry := range p.pool.entries[:p.pool.len] {
		scores[i] = r.score(entry.mark)
	}
	buffer := e.sample(keys, want)
	for i := range *buffer {
		c := &(*buffer)[i]
		mark := markOf(e.order, c)
		if score := r.score(mark); p.pool.len < poolSize || score > scores[0] {
			p.pool.insert(pooled[K]{c.Key, mark}, score, &scores)
		}
	}
	p.credit = max(p.credit-len(*buffer), -2*effort)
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
