package keyspace

import "time"

// Stats counts over all databases. Its fields are read one by one, not at one instant.
type Stats struct {
	Keys     int   // including dead keys that are yet to be swept
	Expiring int   // keys with a TTL
	Memory   int64 // the bytes that MaxMemory caps

	Hits    int64 // lookups by reading commands that found their key
	Misses  int64 // and those that did not
	Expired int64 // keys removed because their time was up
	Evicted int64 // keys removed to stay within a cap

	ExpiredFields int64 // fields of hashes removed because their time was up

	// Lag is how old a replica's data may be: the time since it had last applied all that its
	// primary had sent, or since it began to follow. It is zero in any other store.
	Lag time.Duration
}

// HitRatio returns the share of lookups that were hits, or 0 if there were none.
func (s Stats) HitRatio() float64 { return float64(s.Hits) / float64(max(1, s.Hits+s.Misses)) }

// The two counts of Store.lookups.
const (
	misses = iota
	hits
)

func (s *Store) countLookup(hit bool) {
	which := misses
	if hit {
		which = hits
	}
	s.lookups.Raise(which)
}

// Stats takes no lock, so it works anywhere. It shows a transaction once that has committed.
func (s *Store) Stats() Stats {
	stats := Stats{Keys: int(s.total.keys.Load()), Memory: s.total.bytes.Load() + s.evictorBytes()}
	for i := range s.stripes {
		st := &s.stripes[i]
		stats.Keys += int(st.meter.keys.Load())
		stats.Memory += st.meter.bytes.Load()
		stats.Expiring += int(st.expiring.Load())
		stats.Expired += st.expired.Load()
		stats.Evicted += st.evicted.Load()
	}
	stats.Hits, stats.Misses = s.lookups.Sum(hits), s.lookups.Sum(misses)
	if feed := s.feed.Load(); feed != nil {
		stats.Lag = (*feed).Lag()
	}
	stats.ExpiredFields = s.sweeper.expiredFields.Load()
	return stats
}

// Changes returns a count that grows with every change to a key. The op is wide.
func (op *Op) Changes() (n uint64) {
	op.txn.holdAll()
	for i := range op.store.stripes {
		n += op.store.stripes[i].changes
	}
	return n
}

// Census counts the keys of the op's database, and those with a deadline, dead or not. The op is wide.
func (op *Op) Census() (keys, expiring int64) {
	op.txn.holdAll()
	for i := range op.db.shards {
		keys += op.db.shards[i].tally.keys
		expiring += op.db.shards[i].tally.expiring
	}
	return keys, expiring
}

// DatabaseCount returns how many numbered databases the store has.
func (s *Store) DatabaseCount() int { return s.databaseCount }
