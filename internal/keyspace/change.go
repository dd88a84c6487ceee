package keyspace

import (
	"context"
	"strings"
)

// Class is a family of changes, named by its letter in Redis's notify-keyspace-events.
type Class byte

// The classes that do not follow from a value's type.
const (
	ClassGeneric Class = 'g'
	ClassExpired Class = 'x'
	ClassEvicted Class = 'e'
	ClassNew     Class = 'n' // a key has come into being; see [Store.ReportNewKeys]
	ClassFlushed Class = 'F' // all of a database at once; Redis has no such event
)

// The classes of what a transaction posts. They are not changes to keys.
const (
	ClassMessage      Class = 'P'
	ClassShardMessage Class = 'S'
)

// Change is one thing that happened to a key, or a message that [Op.Post] has put among those.
type Change struct {
	Database int
	Key      string // or a message's channel
	Event    string // Redis's name for it, such as "hset" or "del", or a message's payload
	Class    Class
	Removed  bool // the key was missing straight afterwards
}

// ListenToBatches sets the function that hears what transactions post and, with keys, of
// every change too. One call has all of an op or a transaction, in order. It runs
// under locks, after the commit, so it must not wait, call the store or keep the slice.
//
// A transaction that was already running reports no change: see [Store.Settle].
func (s *Store) ListenToBatches(listener func([]Change), keys bool) {
	s.listener.Store(&listener)
	s.noting.Store(keys)
}

// ReportNewKeys says whether a listener for keys hears of each new one, before the change that makes it.
func (s *Store) ReportNewKeys(on bool) { s.notingNew.Store(on) }

// Settle returns once every op and transaction that had begun has ended.
func (s *Store) Settle(ctx context.Context, name string) error {
	return s.Exclusively(ctx, name, func(*Op) error { return nil })
}

// Post has the listener hear a message if the op's transaction commits. It keeps both strings.
func (op *Op) Post(class Class, channel, payload string) {
	e := op.effectsBuffer()
	e.changes = append(e.changes, Change{Database: op.db.number, Key: channel, Event: payload, Class: class})
}

// Changed follows every change to a key's value, under Redis's name for the
// event. It removes a collection that has become empty.
func (op *Op) Changed(key, event string) {
	v := op.seek(key).value()
	op.note(traitsOf(v).class, event)
	if v != nil && isVacant(v) {
		op.remove()
		op.note(ClassGeneric, "del")
		op.stripe().changes-- // it is the same change
	}
}

// ChangedToo is [Op.Changed] for the other half of a change that has been counted, such as a move.
func (op *Op) ChangedToo(key, event string) {
	op.Changed(key, event)
	op.stripe().changes--
}

// Amended follows a change that Redis tells no watcher or subscriber of, such as to a stream's pending list.
func (op *Op) Amended(key string) {
	op.seek(key)
	op.stripe().changes++
	if t := op.txn; t != nil {
		ready := len(t.ready)
		t.noteWrite(op)
		t.ready = t.ready[:ready] // nor does it serve a waiter
	}
}

// EndEdits says that the command has finished with the values that it has edited, so that it can edit more.
func (op *Op) EndEdits() { op.countEdits() }

// Notify follows a change that is not particular to a type, such as "del" or "expire".
func (op *Op) Notify(key, event string) {
	op.seek(key)
	op.note(ClassGeneric, event)
}

// Unheard stands in for [Op.Log], [Op.Changed] and [Op.Notify] after a write
// that leaves a value at the op's key, if it returns true: nobody would hear of them.
func (op *Op) Unheard() bool {
	st := op.stripe()
	if op.txn != nil || op.Logging() || op.store.noting.Load() || st.watches.keys.Load() > 0 {
		return false
	}
	st.changes++
	return true
}

// note records a change at the op's key for whoever observes it.
func (op *Op) note(class Class, event string) {
	st := op.stripe()
	st.changes++
	if op.txn != nil {
		op.txn.noteWrite(op)
	}
	if op.entry == nil && st.waiters.Load() > 0 {
		op.noteLoss()
	}
	if st.watches.keys.Load() > 0 {
		e := op.effectsBuffer()
		e.broken = st.watches.appendAt(e.broken, location{op.db, op.key})
	}
	if op.listening() {
		e := op.effectsBuffer()
		e.changes = append(e.changes, Change{op.db.number, strings.Clone(op.key), event, class, op.entry == nil})
	}
}

func (op *Op) noteNew(key string) {
	if op.listening() && (op.txn == nil || !op.txn.rollingBack) {
		e := op.effectsBuffer()
		e.changes = append(e.changes, Change{Database: op.db.number, Key: strings.Clone(key), Event: "new", Class: ClassNew})
	}
}

// listening ignores a listener that came during a transaction, which would hear only part of it.
func (op *Op) listening() bool {
	if op.txn != nil {
		return op.txn.noting
	}
	return op.store.noting.Load()
}

// noteReplaced records that db has exchanged its contents with other.
func (op *Op) noteReplaced(db, other *Database) {
	s, e := op.store, op.effectsBuffer()
	for i := range s.stripes {
		e.broken = s.stripes[i].watches.appendWhere(e.broken, func(at location) bool {
			hash := s.hash(at.key)
			return at.db == db && (db.shards[i].find(at.key, hash) != nil || other.shards[i].find(at.key, hash) != nil)
		})
	}
	op.txn.ready = s.waiting.appendKeys(op.txn.ready, db)
	if op.listening() {
		e.changes = append(e.changes, Change{Database: db.number, Class: ClassFlushed, Event: "flush", Removed: true})
	}
}
