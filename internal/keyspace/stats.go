package keyspace

import "time"

// Stats has the fields of redkit.Stats, which documents them.
type Stats struct {
	Keys, Expiring                                int
	Memory                                        int64
	Hits, Misses, Expired, Evicted, ExpiredFields int64
	Lag                                           time.Duration
}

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
