package keyspace

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/internal/prefetch"
)

// keyID stands for a key in the evictor: its hash, with the database's number in
// place of sixteen bits that choose neither stripe, tag nor position.
type keyID uint64

const (
	databaseShift = stripeShift + stripeBits
	databaseMask  = MaxDatabases - 1

	// MaxDatabases is the most databases that a store can have.
	MaxDatabases = 1 << 16
)

func idOf(db *Database, hash uint64) keyID {
	return keyID(usageHash(hash) | uint64(db.number)<<databaseShift)
}

// usageHash is the hash that the evictor knows a key by: the bits that its keyID keeps.
func usageHash(hash uint64) uint64 { return hash &^ (databaseMask << databaseShift) }

func (id keyID) database() int { return int(id >> databaseShift & databaseMask) }

// spared is the keys that a write does not evict to make room for itself.
type spared struct {
	one  keyID
	many []keyID // sorted
}

func (s *spared) has(id keyID) bool {
	if s.many == nil {
		return id == s.one
	}
	_, found := slices.BinarySearch(s.many, id)
	return found
}

// hand is the evictor's view of one stripe. It circles the stripe's shards.
type hand struct {
	store  *Store
	stripe int
	spare  spared

	database int // an index into Store.databases
	cursor   uint64
	entries  []*entry
	barren   bool // it has been all the way round for this victim, and found none

	found sighting // what Find saw last, which is nearly always the victim
}

// sighting is where a keyID led.
type sighting struct {
	db    *Database
	entry *entry
	hash  uint64
}

func (s *Store) handOf(stripe int, spare spared) *hand {
	st := &s.stripes[stripe]
	if st.hand == nil {
		st.hand = &hand{store: s, stripe: stripe}
	}
	st.hand.spare, st.hand.barren = spare, false
	return st.hand
}

func (s *Store) evictableKeys(stripe int) int {
	n := int64(0)
	for _, db := range *s.databases.Load() {
		t := &db.shards[stripe].tally
		n += t.keys - t.fixedKeys
	}
	return int(n)
}

// recountPartition tells the evictor how many keys a stripe has, after some came or went without its doing.
func (s *Store) recountPartition(stripe int) { s.evictor.Load().Deleted(stripe, s.keysIn(stripe)) }

func (s *Store) keysIn(stripe int) (n int) {
	for _, db := range *s.databases.Load() {
		n += db.shards[stripe].table.Len()
	}
	return n
}

func (s *Store) recountPartitions() {
	for i := range stripes {
		s.recountPartition(i)
	}
}

func (h *hand) Len() int { return h.store.evictableKeys(h.stripe) }

func (h *hand) candidate(db *Database, e *entry, hash uint64) (c evict.Candidate[keyID], ok bool) {
	s, deadline, id := e.state(), e.deadline.Load(), idOf(db, hash)
	ok = !h.store.settings.isFixed(s, deadline) && !h.spare.has(id)
	return evict.Candidate[keyID]{Key: id, Hash: usageHash(hash), Usage: s.usage(), Deadline: deadline}, ok
}

// Sample goes on until it has a candidate, or has been all the way round.
func (h *hand) Sample(into []evict.Candidate[keyID]) []evict.Candidate[keyID] {
	all, had := *h.store.databases.Load(), len(into)
	for ends := 0; len(into) == had && !h.barren; {
		db := all[h.database%len(all)]
		sh := &db.shards[h.stripe]
		if sh.tally.keys == sh.tally.fixedKeys {
			h.cursor = 0
		} else {
			h.entries, h.cursor = sh.table.Scan(h.entries[:0], h.cursor)
			fetch(h.entries)
			for _, e := range h.entries {
				if h.store.settings.isFixed(e.state(), e.deadline.Load()) {
					continue // before the hash, as nearly all may be
				}
				if c, ok := h.candidate(db, e, h.store.hash(e.key())); ok {
					into = append(into, c)
				}
			}
			clear(h.entries)
		}
		if h.cursor == 0 {
			h.database, ends = (h.database+1)%len(all), ends+1
			h.barren = ends > len(all) && len(into) == had
		}
	}
	return into
}

// fetch loads the entries in a loop so short that their cache misses overlap.
func fetch(entries []*entry) {
	for _, e := range entries {
		e.state()
	}
}

func (h *hand) Find(id keyID) (c evict.Candidate[keyID], ok bool) {
	if h.found.db == nil || h.found.db.number != id.database() {
		h.found.db, _ = h.store.database(id.database())
	}
	f := &h.found
	f.entry = f.db.shards[h.stripe].table.Load(uint64(id), func(e *entry) bool {
		f.hash = h.store.hash(e.key())
		return idOf(f.db, f.hash) == id
	})
	if f.entry == nil {
		return c, false
	}
	return h.candidate(f.db, f.entry, f.hash)
}

// prefetchEviction asks for what a new key and its victim will write, if the stripe has evicted
// before. The atomic stores on the way would otherwise wait for one cache miss after another.
func (op *Op) prefetchEviction(evictor *evict.Evictor[keyID]) {
	const cached = 2048 // a store with fewer keys to a shard stays in the processor's cache
	st, stripe, table := op.stripe(), stripeOf(op.hash), &op.shard.table
	if table.Len() < cached || st.hand == nil {
		return
	}
	table.PrefetchForWrite(op.hash)
	prefetch.ForWrite(&op.shard.tally)
	prefetch.ForWrite(&st.evicted)
	prefetch.ForWrite(st.hand)
	if id, ok := evictor.Prefetch(stripe, usageHash(op.hash)); ok {
		table.PrefetchForWrite(uint64(id))
		evictor.PrefetchVictim(stripe, usageHash(uint64(id)))
	}
}

// evictOne removes a key from a stripe that the op holds. Unless it must, it
// gives up when another stripe turns out to have a better victim.
func (op *Op) evictOne(stripe int, spare spared, must bool) bool {
	s := op.store
	evictor, h := s.evictor.Load(), s.handOf(stripe, spare)
	var id keyID
	var ok bool
	if must {
		id, ok = evictor.Victim(stripe, h, op.now)
	} else {
		id, ok = evictor.Offer(stripe, h, op.now)
	}
	if ok && (h.found.entry == nil || idOf(h.found.db, h.found.hash) != id) {
		_, ok = h.Find(id)
	}
	victim := h.found
	h.found.entry, h.spare.many = nil, nil
	if !ok {
		return false
	}
	op.moveToHashed(victim.db, victim.entry, victim.hash)
	if op.entry.mayBeDead(op.now) && op.isDead(op.entry) {
		op.expire()
		return true
	}
	op.install(nil)
	op.evicted++
	op.Log("DEL", op.key)
	op.note(ClassEvicted, "evicted")
	return true
}

// evictAtHome makes room under the lock that a narrow op holds anyway, for as
// long as the evictor agrees. When a key of the same size goes, the op's net
// change is nothing, and it need not write to any shared counter.
func (op *Op) evictAtHome(written keyID) {
	s, home, key := op.store, stripeOf(op.hash), op.key
	const most = 8 // a large value takes its room from every stripe
	for range most {
		if s.fits(s.settings, op.delta.bytes, op.delta.keys) || s.evictor.Load().Choose(home) != home || !op.evictOne(home, spared{one: written}, false) {
			break
		}
	}
	op.key = key
}

// makeRoom evicts until the store is within its caps, or nothing more can go. The
// caller holds no lock. It passes over stripes that are busy, and waits for one
// only when no other has a victim.
func (s *Store) makeRoom(c *settings, home int, spare spared) (r receipt) {
	var exhausted, busy uint64
	for offers := 0; s.over(c) && exhausted != math.MaxUint64; {
		stripe, must := s.evictor.Load().Choose(home), offers >= evict.MaxOffers
		idle := ^(exhausted | busy)
		if must || idle&(1<<stripe) == 0 {
			choice := idle
			if idle == 0 {
				choice = ^exhausted
			}
			stripe = (home + bits.TrailingZeros64(bits.RotateLeft64(choice, -home))) % stripes
		}
		st := &s.stripes[stripe]
		if idle == 0 {
			s.lockStripe(&st.mu)
		} else if !s.tryStripe(&st.mu) {
			busy |= 1 << stripe
			continue
		}
		if c = s.settings; s.closed || s.Following() {
			st.mu.Unlock()
			break
		}
		op := s.ownOp(stripe)
		switch {
		case !s.over(c):
		case op.evictOne(stripe, spare, must):
			offers, home = 0, (home+1)%stripes
		case must:
			exhausted |= 1 << stripe
		default:
			offers++
		}
		r = r.later(op.settle(st))
		st.mu.Unlock()
	}
	return r
}

// Fit evicts until the store is within its caps, as is needed after a replay. It
// fails, and evicts nothing, if what the policy may not evict is already too much.
func (s *Store) Fit(ctx context.Context) error {
	return s.Exclusively(ctx, "Open", func(op *Op) error {
		if !s.settings.holds(tally{fixedBytes: s.fixed.bytes.Load(), fixedKeys: s.fixed.keys.Load()}) {
			return ErrOutOfMemory
		}
		op.txn.wrote = true
		return nil
	})
}

// holds reports whether eviction could bring such contents within the caps.
func (c *settings) holds(t tally) bool { return t.fixedBytes <= c.maxBytes && t.fixedKeys <= c.maxKeys }
