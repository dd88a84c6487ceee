package evict

import "github.com/redkit/redkit/internal/prefetch"

// Prefetch asks the processor for the memory that admitting a key to a full partition takes,
// and returns the key that is likely to make way for it, if that is known. The host can then
// prefetch its own record of that key, and pass its hash to [Evictor.PrefetchVictim].
// Neither changes anything: they overlap cache misses that would come one by one. O(1).
func (e *Evictor[K]) Prefetch(part int, hash uint64) (victim K, ok bool) {
	if e.order == unordered {
		return victim, false
	}
	if e.order != byWorth {
		prefetch.ForWrite(&e.parts[part])
		return victim, false
	}
	h := &e.histories[part]
	prefetch.ForWrite(&e.parts[part].keys) // the pool is seldom needed
	prefetch.ForWrite(h)
	h.ghosts.prefetch(hash)
	q := &h.queue
	if q.len == 0 {
		return victim, false
	}
	prefetch.ForWrite(&q.keys[q.head])
	prefetch.ForWrite(&q.ticks[q.head])
	return q.keys[q.head], true
}

// PrefetchVictim asks for the memory that evicting a key takes. O(1).
func (e *Evictor[K]) PrefetchVictim(part int, hash uint64) {
	if e.order == byWorth {
		e.histories[part].ghosts.prefetch(hash)
	}
}

func (t *ghostTable) prefetch(hash uint64) {
	if page, bucket, _ := t.locate(hash); t.buckets > 0 && t.pages[page] != nil {
		prefetch.ForWrite(&t.pages[page][bucket])
	}
}
