package keyspace

import (
	"github.com/redkit/redkit/dict"
	"github.com/redkit/redkit/expire"
)

// Database is one numbered set of keys.
type Database struct {
	shards [stripes]shard
	store  *Store
	number int
}

// shard is guarded by its stripe's mutex, but for lock-free reads of the table.
type shard struct {
	table    dict.Shared[entry]
	tally    tally    // of the entries and the overhead
	overhead overhead // as last counted
	timed    int      // hashes in which a field has a deadline
	index    expire.Index
	capture  *capture // set while a snapshot has keys to visit here
	_        [64]byte
}

func (s *Store) newDatabase(number int) *Database {
	db := &Database{store: s, number: number}
	hash := func(e **entry) uint64 { return s.hash((*e).key()) }
	for i := range db.shards {
		db.shards[i].table.Init(hash)
	}
	return db
}

func (sh *shard) find(key string, hash uint64) **entry {
	return sh.table.Find(hash, func(e **entry) bool { return (*e).key() == key })
}

// load needs no lock.
func (sh *shard) load(key string, hash uint64) *entry {
	return sh.table.Load(hash, func(e *entry) bool { return e.key() == key })
}

// exchange swaps the contents of two shards of one stripe.
func (sh *shard) exchange(other *shard) {
	sh.table.Swap(&other.table.Table)
	sh.tally, other.tally = other.tally, sh.tally
	sh.overhead, other.overhead = other.overhead, sh.overhead
	sh.timed, other.timed = other.timed, sh.timed
	sh.index, other.index = other.index, sh.index
}

// recount brings the count of a shard's table and index up to date, and returns the change.
func (sh *shard) recount() tally {
	change := sh.measure().weigh().minus(sh.overhead.weigh())
	sh.overhead = sh.measure()
	sh.tally.add(change)
	return change
}

// Flush removes every key of the op's database, in time that does not depend on their number.
func (op *Op) Flush() { op.replace(op.db, op.store.newDatabase(op.db.number)) }

// FlushAll removes every key of every database.
func (op *Op) FlushAll() {
	op.txn.holdAll() // first, so that no other database comes into use meanwhile
	for _, db := range *op.store.databases.Load() {
		op.replace(db, op.store.newDatabase(db.number))
	}
}

// Swap exchanges the contents of two databases.
func (op *Op) Swap(first, second int) error {
	a, err := op.store.database(first)
	if err != nil {
		return err
	}
	b, err := op.store.database(second)
	if err == nil && a != b {
		op.exchange(a, b, false)
		op.noteReplaced(a, b)
		op.noteReplaced(b, a)
	}
	return err
}

// replace gives db the contents of a database that is not part of the store.
func (op *Op) replace(db, outside *Database) {
	op.exchange(db, outside, true)
	op.noteReplaced(db, outside)
}

// exchange swaps the contents of a and b. When b is outside, its keys do not count.
func (op *Op) exchange(a, b *Database, outside bool) {
	s, t := op.store, op.txn
	t.holdAll()
	t.followExchange(a, b, outside)
	op.forget()
	for i := range stripes {
		t.shut(i)
		x, y := &a.shards[i], &b.shards[i]
		s.captureAll(a, i)
		if outside {
			s.orphanAll(x)
			op.delta.add(y.tally.minus(x.tally))
		} else {
			s.captureAll(b, i)
		}
		s.stripes[i].changes += uint64(max(x.table.Len(), y.table.Len()))
		x.exchange(y)
		s.scheduleSweep(i, x.index.Next())
	}
	if outside {
		s.recountPartitions()
	}
	t.wrote = true
	if t.undoing {
		t.undo = append(t.undo, undo{db: a, other: b, outside: outside})
	}
}
