package evict

import "sync/atomic"

const (
	// forgetTicks is the time in which a key's count of uses fades by a factor of e.
	forgetTicks = 16 * ticksPerTurnover
	// keysPerQueued bounds a queue. The hand finds the cold keys that do not fit, as they are then common.
	keysPerQueued = 6
	// keysPerReserved sets the least window, which lets a new key be read soon after it is written.
	keysPerReserved = 128
	// loneBit marks a published cold key as the only one in its queue, and so perhaps just written.
	loneBit = 1 << UsageBits
)

// A history is what AllKeysAdaptive adds to a partition, under the same lock.
type history[K comparable] struct {
	oldest atomic.Int64 // the mark of the first queued key, if the queue can spare it
	ghosts ghostTable   // has no buckets until the partition evicts
	queue  queue[K]
	_      [cacheLine / 2]byte
}

// reuse returns the standing of a key, resident or a ghost, that is used again at stamp.
//
// A key becomes hot if, had it been hot already, it would have survived until this use.
// That keeps out the keys of a loop that is too large, as each is older than every resident.
func (e *Evictor[K]) reuse(u, stamp Usage, hash uint64, resident bool) standing {
	s, age := standingOf(u), e.age(u, stamp)
	if age == 0 && resident {
		return s
	}
	if e.watches(hash) {
		e.observe(s, age, hash, resident)
	}
	// Counts are too small to fade by fractions, so the loss is rounded at random.
	count := s.count()
	count -= min((count*age+below(mix(hash+uint64(stamp&e.tickMask)), forgetTicks))/forgetTicks, count)
	switch {
	case resident && s.hot():
		return hot(count + 1)
	case resident && age == 1: // uses in one burst say nothing of the next
		return s
	case e.wouldSurvive(s, age):
		return hot(count + 1)
	}
	return cold(count + 1)
}

// wouldSurvive reports whether a hot key like this one lies within the edge, or could replace a dead one.
func (e *Evictor[K]) wouldSurvive(s standing, age int) bool {
	if staleness(s, age, noDeadAge) < e.edge.Load() {
		return true
	}
	// The margin is for loops, whose keys look dead between laps and are then nearly as old as those that return.
	deadAge := int(e.deadAge.Load())
	return deadAge != noDeadAge && age+age/2 < deadAge
}

// admitAdaptive returns the first Usage of a key that arrives at stamp.
func (e *Evictor[K]) admitAdaptive(part int, key K, hash uint64, stamp Usage) Usage {
	h := &e.histories[part]
	s := cold(1)
	if u, ok := h.ghosts.take(hash); ok {
		s = e.reuse(u, stamp, hash, false)
	}
	if !s.hot() && e.watches(hash) {
		e.tuner.arrivals.Add(1)
	}
	if s.hot() || h.ghosts.buckets == 0 || e.vacant.Load() {
		return stamp | hot(s.count()).usage()
	}
	// A cold key starts one tick old. It is then not fresh, so its first hit is seen.
	u := (stamp-1<<e.tickShift)&(1<<UsageBits-1) | s.usage()
	q := &h.queue
	if q.full() {
		if limit := max(e.parts[part].evictable()/keysPerQueued, poolSize); len(q.keys) < limit-limit/8 {
			e.grew(q.resize(min(max(2*len(q.keys), poolSize/2), limit)))
		}
	}
	if !q.full() {
		q.push(key, u)
		e.publishOldest(h)
		if e.sparse() {
			e.lately.Store(e.lately.Load()*MaxPartitions + uint64(part))
		}
	}
	return u
}

// sparse reports whether the store is so small that most partitions may hold no cold key at all.
func (e *Evictor[K]) sparse() bool { return e.total.Load() < 2*smallStore }

// queuedLately reports whether one of the last few cold keys went to a partition. A sparse
// store has too few to reserve one in each, and without this each would evict the one before.
func (e *Evictor[K]) queuedLately(part int) bool {
	const remembered = 6 // as many as fit in the word
	lately := e.lately.Load()
	for range min(2*e.total.Load()/keysPerReserved, remembered) {
		if lately%MaxPartitions == uint64(part) {
			return true
		}
		lately /= MaxPartitions
	}
	return false
}

func (e *Evictor[K]) publishOldest(h *history[K]) {
	mark := int64(noMark)
	if q := &h.queue; q.len > e.reserved.Load() {
		if mark = int64(q.first()); q.len == 1 {
			mark |= loneBit
		}
	}
	publish(&h.oldest, mark)
}

// chooseCold returns a partition that has a cold key past the window, for a write in part.
// It looks at other partitions only in a sparse store.
func (e *Evictor[K]) chooseCold(part int, r *ranker) (int, bool) {
	if own := e.histories[part].oldest.Load(); r.due(own) && own&loneBit == 0 {
		return part, true
	}
	if e.sparse() {
		for other := e.after(part); other != part; other = e.after(other) {
			if r.due(e.histories[other].oldest.Load()) && !e.queuedLately(other) {
				return other, true
			}
		}
	}
	return part, false
}

// coldVictim takes the first queued key that is past the window and has had no hit.
func (e *Evictor[K]) coldVictim(h *history[K], keys Keys[K], r *ranker) (c Candidate[K], ok bool) {
	for q := &h.queue; !ok && q.len > e.reserved.Load() && r.due(int64(q.first())); {
		key, queued := q.pop()
		c, ok = keys.Find(key)
		ok = ok && !standingOf(c.Usage).hot()
		if ok && r.age(queued, c.Usage) != 0 {
			q.push(key, c.Usage)
			ok = false
		}
	}
	e.publishOldest(h)
	return c, ok
}

// bury leaves a ghost of a victim, in a table with room for three ghosts to two keys.
func (e *Evictor[K]) bury(h *history[K], victim *Candidate[K], keys int, r *ranker) {
	if want, have := keys*3/2/ghostsPerBucket+1, int(h.ghosts.buckets); have == 0 || want > have+have/2+2 {
		e.grew(h.ghosts.resize(want))
	}
	e.grew(h.ghosts.add(victim.Hash, victim.Usage, r))
}

// forget frees a partition's history. The next eviction there starts a new one.
func (e *Evictor[K]) forget(h *history[K]) {
	e.grew(h.ghosts.resize(0) + h.queue.resize(0))
	h.oldest.Store(noMark)
}

func (e *Evictor[K]) grew(bytes int) {
	if bytes != 0 {
		e.heapSize.Add(int64(bytes))
	}
}
