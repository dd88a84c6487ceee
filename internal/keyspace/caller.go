package keyspace

// Caller is a client whose replies leave in batches. Its writes return before they are
// durable, and it calls [Caller.Sync] before it acknowledges any. It is for one goroutine at a time.
type Caller struct {
	// Gone, if set, is asked just before a blocking command is served, under locks and on any goroutine.
	// If it reports true the command fails with context.Canceled, and takes nothing.
	Gone func() bool

	owed receipt
}

// For returns a handle whose ops are those of a caller.
func (h Handle) For(caller *Caller) Handle {
	h.caller = caller
	return h
}

// Sync waits until the caller's writes so far may be acknowledged.
func (c *Caller) Sync() error {
	r := c.owed
	c.owed = receipt{}
	return r.wait()
}

// await waits for a write, or leaves that to Sync if there is a caller.
func (c *Caller) await(r receipt) (err error) {
	if c == nil || r.journal == nil {
		return r.wait()
	}
	if c.owed.journal != r.journal {
		err = c.Sync() // a ticket covers only the earlier ones of its own journal
	}
	c.owed = r
	return err
}

func (c *Caller) isGone() bool { return c != nil && c.Gone != nil && c.Gone() }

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
