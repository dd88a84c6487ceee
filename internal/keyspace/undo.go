package keyspace

import "slices"

// undo is one step back. It is one of four kinds:
//
//   - other is set: db exchanged its contents with it.
//   - before and after differ: one entry replaced another. Either may be nil.
//   - restore is set: it changes the entry's value back.
//   - otherwise the entry had this deadline.
type undo struct {
	db            *Database
	before, after *entry
	restore       func()
	deadline      int64
	other         *Database
	outside       bool
}

// addStep appends a step. It fills it in place, as copying one costs more than the rest of the append.
func (t *txn) addStep(db *Database, before, after *entry) *undo {
	t.undo = append(t.undo, undo{})
	u := &t.undo[len(t.undo)-1]
	u.db, u.before, u.after = db, before, after
	return u
}

// subject returns an entry with the key that the step is about.
func (u *undo) subject() *entry {
	if u.after != nil {
		return u.after
	}
	return u.before
}

// ForgoRollback makes final what the op's transaction has done and will do. It
// saves the undo records, for a caller that knows that nothing more can fail.
func (op *Op) ForgoRollback() {
	if op.undoing() {
		op.txn.keep()
	}
}

// keep makes the transaction's changes final, and does the upkeep that it put off.
func (t *txn) keep() {
	t.undoing, t.oldLibraries = false, nil
	t.schedule()
	op := t.newOp(nil)
	for i := range t.undo {
		u := &t.undo[i]
		if u.before == u.after {
			continue
		}
		if u.after != nil && u.after.state().is(draft) {
			u.after.clear(draft)
		}
		if u.before == nil || u.after == nil {
			op.moveToEntry(u.db, u.subject())
			op.shard.table.Hold(op.growthOverflows())
			op.shard.table.Rehash()
			op.resized()
		}
	}
	t.absorb(&op)
	t.undo = emptied(t.undo)
}

// rollBack undoes the transaction, newest step first, and leaves nothing to publish.
func (t *txn) rollBack() {
	t.undoing, t.rollingBack = false, true
	t.unscheduled = emptied(t.unscheduled)
	op := t.newOp(nil)
	untidy := t.undo
	for i, u := range slices.Backward(t.undo) {
		if u.other != nil {
			op.tidy(untidy[i+1:]) // while their shards are where the steps say
			untidy = untidy[:i]
			op.exchange(u.db, u.other, u.outside)
			continue
		}
		op.moveToEntry(u.db, u.subject())
		switch {
		case u.before != u.after:
			op.entry = u.after
			op.install(u.before)
		case u.restore != nil:
			op.track(op.entry.value())
			u.restore()
			op.countEdits()
		default:
			op.setDeadline(u.deadline)
		}
	}
	if t.oldLibraries != nil {
		op.SetLibraries(*t.oldLibraries)
		t.oldLibraries = nil
	}
	t.rollingBack = false
	t.schedule()
	op.tidy(untidy)
	t.absorb(&op)
	t.effects.reset()
	t.undo, t.written, t.ready = emptied(t.undo), emptied(t.written), emptied(t.ready)
	t.expired = 0
}

// tidy follows steps that have been undone, none of them an exchange. It frees the tables that they leave empty.
func (op *Op) tidy(steps []undo) {
	for _, u := range steps {
		if u.before == nil || u.after == nil {
			op.moveToEntry(u.db, u.subject())
			op.store.recountPartition(stripeOf(op.hash))
			if op.shard.table.Len() == 0 {
				op.shard.table.Clear()
				op.resized()
			}
		}
	}
}
