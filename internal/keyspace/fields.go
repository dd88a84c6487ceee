package keyspace

// A hash's fields can have deadlines of their own. The expiry index covers the
// soonest, as if it were the key's. Reads never remove a dead field: they get a view
// that hides it. The sweeper does, a few at a time, and so does a write to that
// field. A hash with no live field is a dead key.

import (
	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/hash"
)

const (
	// fieldsPerRange is how many dead fields the sweeper removes for each range that it looks at.
	fieldsPerRange = 32
	// pinnedRetry is the milliseconds after which it comes back to a large hash that a snapshot has yet to read.
	pinnedRetry = 50
)

func sooner(a, b int64) int64 {
	if expire.Sooner(b, a) {
		return b
	}
	return a
}

// nextDeadline returns the key's deadline or, if that is sooner, the first of a
// field that is alive at a time. At 0 every field is.
func (e *entry) nextDeadline(at int64) int64 {
	if h := e.timedHash(); h != nil {
		return sooner(e.deadline.Load(), h.At(at).Soonest())
	}
	return e.deadline.Load()
}

// end returns the deadline after which the key is dead, for either reason.
func (e *entry) end() int64 {
	if h := e.timedHash(); h != nil {
		return sooner(e.deadline.Load(), h.End())
	}
	return e.deadline.Load()
}

// dueBy returns the latest bound that the expiry index may have for e.
func (e *entry) dueBy(now int64) int64 {
	if due := e.nextDeadline(0); !expire.Passed(due, now) {
		return due
	}
	return sooner(now+pinnedRetry, e.end())
}

// outlivesFields reports whether e is a hash whose fields are all dead.
func (e *entry) outlivesFields(now int64) bool {
	h := e.timedHash()
	return h != nil && expire.Passed(h.Soonest(), now) && expire.Passed(h.End(), now)
}

// mayBeDead spares any live key but a hash the call of Op.isDead.
func (e *entry) mayBeDead(now int64) bool {
	return expire.Passed(e.deadline.Load(), now) || e.state().isHash()
}

func (e *entry) deadAt(now int64) bool {
	return expire.Passed(e.deadline.Load(), now) || e.outlivesFields(now)
}

// diesBetween reports whether the key, or a field, is alive at one time and dead at a later one.
func (e *entry) diesBetween(earlier, later int64) bool {
	return earlier < later && !e.deadAt(earlier) && expire.Passed(e.nextDeadline(earlier), later)
}

// recordAt is entry.record with the fields that are dead at a time hidden.
func (e *entry) recordAt(now int64) Record {
	r := e.record()
	if h := e.timedHash(); h != nil {
		r.Value = h.At(now)
	}
	return r
}

// fieldTime is the time at which the op sees fields.
func (op *Op) fieldTime() int64 {
	if op.replay {
		return 0
	}
	return op.now
}

func isTimed(v Value) bool {
	h, ok := v.(*hash.Hash)
	return ok && h.Timed()
}

// TimedHashes counts the hashes, in all databases, in which a field has a deadline,
// passed or not. It does not depend on the number of keys. The op is wide.
func (op *Op) TimedHashes() (n int) {
	op.txn.holdAll()
	for _, db := range *op.store.databases.Load() {
		for i := range db.shards {
			n += db.shards[i].timed
		}
	}
	return n
}

// ExpiredFields follows the removal of dead fields from a key's hash, which has others.
func (op *Op) ExpiredFields(key string, fields []string) {
	op.Log("HDEL", key)
	op.LogMore(fields...)
	op.noteExpiredFields(len(fields))
}

func (op *Op) noteExpiredFields(n int) {
	op.effectsBuffer().expiredFields += int64(n)
	op.note(forms[hashForm].class, "hexpired")
}

// FieldsChanged is [Op.Changed] for a hash, whose deadlines may have changed too.
// It removes one that is left with dead fields only.
func (op *Op) FieldsChanged(key, event string) {
	op.Changed(key, event)
	switch e := op.entry; {
	case e == nil || e.timedHash() == nil:
	case op.isDead(e):
		op.expire()
	default:
		op.schedule(e.nextDeadline(0))
	}
}

// sweepFields removes at most limit dead fields from the live hash at the op's key, and returns how many.
func (op *Op) sweepFields(limit int) (removed int) {
	e := op.entry
	op.prepare()
	if e.state().is(pinned) && !isCompact(e.value()) {
		// Copying it would be unbounded work, and would free nothing.
		op.schedule(e.dueBy(op.now))
		return 0
	}
	if limit > 0 {
		var buffer [fieldsPerRange]string
		fields := Edit[*hash.Hash](op, op.key).RemoveDead(buffer[:0], op.now, limit)
		op.countEdits()
		op.ExpiredFields(op.key, fields)
		removed = len(fields)
	}
	op.schedule(op.entry.nextDeadline(0))
	return removed
}
