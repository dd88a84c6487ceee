package keyspace

import "github.com/redkit/redkit/expire"

// prepare comes before any change at the op's key. It turns lock-free readers
// away from a transaction's work, and lets a snapshot keep what is there now.
func (op *Op) prepare() {
	if op.txn != nil {
		op.txn.shut(stripeOf(op.hash))
	}
	if op.shard.capture != nil {
		op.store.captureAt(op.db, op.hash)
	}
}

func (op *Op) undoing() bool { return op.txn != nil && op.txn.undoing }

// install puts e at the op's key. With nil it removes the key.
func (op *Op) install(e *entry) {
	op.prepare()
	sh, old := op.shard, op.entry
	if op.undoing() {
		op.txn.addStep(op.db, old, e)
	}
	if !weighAlike(old, e) {
		op.chargeEntry(old, -1)
		op.chargeEntry(e, +1)
	}
	op.entry = e
	if old != nil {
		op.store.orphan(old)
	}
	switch {
	case old == nil:
		sh.table.Hold(op.holdsTables() || op.growthOverflows())
		sh.table.Insert(op.hash, e)
		op.resized()
		if op.store.notingNew.Load() {
			op.noteNew(e.key())
		}
	case e == nil:
		sh.table.Hold(op.holdsTables())
		sh.table.Remove(op.hash, func(other **entry) bool { return *other == old })
		op.resized()
		return
	default:
		sh.table.Replace(op.hash, old, e)
		if op.store.settings.volatile { // the key may have become fixed, or ceased to be
			op.recount(sh, stripeOf(op.hash))
		}
	}
	if e.timedHash() == nil {
		op.schedule(e.deadline.Load())
	} else {
		op.schedule(e.nextDeadline(0))
	}
}

// weighAlike spots the commonest replacement that changes no count: one inline text for another of its length.
func weighAlike(a, b *entry) bool {
	return a != nil && b != nil && !a.state().is(boxed) && !(a.state() ^ b.state()).is(boxed|immune|textMask) &&
		(a.deadline.Load() == expire.None) == (b.deadline.Load() == expire.None)
}

// holdsTables reports whether tables keep their size for now, so that a rollback leaves the memory count as it was.
func (op *Op) holdsTables() bool { return op.txn != nil && (op.txn.undoing || op.txn.rollingBack) }

// growthOverflows reports whether doubling the table would evict keys just to hold empty buckets.
func (op *Op) growthOverflows() bool {
	growth := op.shard.table.ResizeGrowth()
	if growth == 0 || !op.Capped() {
		return false
	}
	s, pending := op.store, op.pending()
	pending.add(op.reserved)
	need := overhead{table: growth, fixed: op.shard.overhead.fixed}.weigh()
	return need.bytes > s.room(s.settings)-pending.bytes || s.fixed.bytes.Load()+need.fixedBytes > s.settings.maxBytes
}

// resized follows an insertion or a removal.
func (op *Op) resized() {
	sh := op.shard
	if !op.holdsTables() {
		sh.index.Fit(sh.table.Len())
	}
	op.recount(sh, stripeOf(op.hash))
}

// recount counts a shard's table and index again, and leaves the rest of a rehash to the sweeper.
func (op *Op) recount(sh *shard, stripe int) {
	if sh.overhead != sh.measure() {
		if growth := sh.table.HeapSize() - sh.overhead.table; growth > 0 && !op.holdsTables() && op.passesCap(int64(growth)) {
			sh.table.Shrink()
		}
		op.delta.add(sh.recount())
		op.store.scheduleSweep(stripe, sh.index.Next())
		if sh.table.Rehashing() {
			op.store.scheduleRehash(stripe)
		}
	}
}

// schedule tells the expiry index of a deadline at the op's key. It does not first compare
// that with the deadline before: the branch would be a coin toss, and cost more than asking the index.
func (op *Op) schedule(deadline int64) {
	if deadline == expire.None || op.shard.index.Covers(op.hash, deadline) {
		return
	}
	if op.holdsTables() {
		op.txn.unscheduled = append(op.txn.unscheduled, unscheduled{op.shard, op.hash, op.entry.key()})
		return
	}
	op.addDeadline(op.shard, op.hash, deadline)
}

func (op *Op) addDeadline(sh *shard, hash uint64, deadline int64) {
	if sh.index.Add(hash, deadline, op.now) {
		sh.index.Fit(sh.table.Len())
		op.store.scheduleSweep(stripeOf(hash), sh.index.Next())
		op.recount(sh, stripeOf(hash))
	}
}

// setDeadline changes the deadline of the live entry at the op's key.
func (op *Op) setDeadline(deadline int64) {
	e := op.entry
	previous := e.deadline.Load()
	if previous == deadline {
		return
	}
	op.prepare()
	if op.undoing() {
		op.txn.addStep(op.db, e, e).deadline = previous
	}
	e.deadline.Store(deadline)
	if previous == expire.None || deadline == expire.None {
		size := e.size()
		op.chargeKey(size, e.state(), previous, -1)
		op.chargeKey(size, e.state(), deadline, +1)
		op.recount(op.shard, stripeOf(op.hash))
	}
	op.schedule(deadline)
}

// remove deletes the entry at the op's key, other than by eviction.
func (op *Op) remove() {
	op.install(nil)
	op.store.recountPartition(stripeOf(op.hash))
}

// expire removes the dead entry at the op's key or, in a store that follows, loses sight of it.
func (op *Op) expire() {
	if op.Hides() {
		op.entry = nil
		return
	}
	e := op.entry
	op.remove()
	op.expired++
	op.Log("DEL", op.key)
	if h := e.timedHash(); h != nil && e.end() != e.deadline.Load() {
		op.noteExpiredFields(h.Len())
		op.note(ClassGeneric, "del")
		return
	}
	op.note(ClassExpired, "expired")
}

// nextState returns the usage and class for an entry that is about to be written at the op's key.
func (op *Op) nextState() state {
	evictor := op.store.evictor.Load()
	if op.entry != nil {
		return op.written(op.entry.state()).inherited()
	}
	op.prefetchEviction(evictor)
	usage := evictor.Admit(stripeOf(op.hash), idOf(op.db, op.hash), usageHash(op.hash), op.now)
	return op.store.settings.immunity(evictor, op.key).withUsage(usage)
}

// touched returns st after an access.
func (s *Store) touched(st state, hash uint64, now int64) state {
	evictor := s.evictor.Load()
	if evictor.Fresh(st.usage(), now) {
		return st
	}
	return st.withUsage(evictor.Touch(st.usage(), usageHash(hash), now))
}
