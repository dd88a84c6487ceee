package keyspace

import (
	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/prefetch"
	"github.com/redkit/redkit/internal/set"
	"github.com/redkit/redkit/zset"
)

// MaxPrefetch is the most keys that [Handle.Prefetch] looks at.
const MaxPrefetch = 32

// Prefetch brings the buckets and entries of keys into the processor's cache. One
// lookup is a chain of misses; taking many a step at a time overlaps them. It takes no lock.
func (h *Handle) Prefetch(keys []string) {
	var room [MaxPrefetch]uint64
	hashes := room[:min(len(keys), len(room))]
	for i := range hashes {
		hashes[i] = h.db.store.hash(keys[i])
	}
	for _, hash := range hashes {
		h.db.shards[stripeOf(hash)].table.Prefetch(hash)
	}
	var entries [MaxPrefetch]*entry
	for i, hash := range hashes {
		entries[i] = h.db.shards[stripeOf(hash)].table.Guess(hash)
	}
	for _, e := range entries[:len(hashes)] {
		if e != nil {
			e.state()
		}
	}
}

// PrefetchElements is [Handle.Prefetch] for fields or members of one large collection, as
// [zset.Set.Prefetch] describes. It is no access to the key. Do not call it in a transaction.
func (h *Handle) PrefetchElements(key string, elements []string, ordered bool, scores []float64) {
	s := h.db.store
	keyHash := s.hash(key)
	st := &s.stripes[stripeOf(keyHash)]
	s.lockStripe(&st.mu)
	defer st.mu.Unlock()
	e := h.db.shards[stripeOf(keyHash)].load(key, keyHash)
	if e == nil || e.value() == nil || e.value().Len() < prefetch.Worthwhile {
		return
	}
	switch v := e.value().(type) {
	case *hash.Hash:
		v.Prefetch(elements)
	case *set.Set:
		v.Prefetch(elements)
	case *zset.Set:
		v.Prefetch(elements, ordered, scores)
	}
}
