package keyspace

import "iter"

// EntryLayout describes a key's entry. Its parts lie in this order.
type EntryLayout struct {
	Box      int // the bytes of a boxed value's struct; 0 for an inline string
	Deadline int64
	State    uint64
	KeyRef   int // the bytes of the reference to a long key; 0 for one that is inline
	Size     int // of the allocation, with the key, any inline text, and what the allocator adds
}

// EntryLayout describes the entry of a key that is there. It does not count as an access.
func (op *Op) EntryLayout(key string) EntryLayout {
	e := op.seek(key)
	s := e.state()
	l := EntryLayout{Deadline: e.deadline.Load(), State: uint64(s), Size: e.size()}
	if s.is(boxed) {
		t := &forms[s.form()]
		l.Box, l.Size = t.offset, t.boxSize(s.keyLen())
	}
	if s.keyLen() == longKey {
		l.KeyRef = keyRoom(longKey)
	}
	return l
}

// Stored yields every key that the op's database holds, with its heap bytes.
// Unlike [Op.All] it includes usage, and dead keys that nothing has removed yet.
// The op is wide, and the loop body must not use it.
func (op *Op) Stored() iter.Seq2[Record, int] {
	op.txn.holdAll()
	db, now, evictor := op.db, op.now, op.store.evictor.Load()
	return func(yield func(Record, int) bool) {
		for i := range db.shards {
			for e := range db.shards[i].table.All() {
				r := e.record()
				r.Usage = describeUsage(evictor, e.state().usage(), now)
				if !yield(r, e.size()) {
					return
				}
			}
		}
	}
}
