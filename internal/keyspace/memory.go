package keyspace

import (
	"sync/atomic"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/str"
)

const (
	// newKeySlack covers what a new key can add to a table and an index that do
	// not grow: an overflow bucket, or the smallest of each.
	newKeySlack = 448

	// An expiry index takes about this much, and this fraction of its table.
	smallestIndex = 256
	tablePerIndex = 6
)

// tally is an amount of keys, or a change in it.
type tally struct {
	bytes, keys           int64
	fixedBytes, fixedKeys int64
	expiring              int64
}

func (t *tally) add(o tally) {
	t.bytes += o.bytes
	t.keys += o.keys
	t.fixedBytes += o.fixedBytes
	t.fixedKeys += o.fixedKeys
	t.expiring += o.expiring
}

func (t tally) minus(o tally) tally {
	return tally{t.bytes - o.bytes, t.keys - o.keys, t.fixedBytes - o.fixedBytes, t.fixedKeys - o.fixedKeys, t.expiring - o.expiring}
}

func (t *tally) isZero() bool { return t.bytes|t.keys|t.fixedBytes|t.fixedKeys|t.expiring == 0 }

// meter is a count that several goroutines share.
type meter struct{ bytes, keys atomic.Int64 }

func (m *meter) add(bytes, keys int64) {
	addIfAny(&m.bytes, bytes)
	addIfAny(&m.keys, keys)
}

// addIfAny leaves the cache line alone when nothing changes.
func addIfAny(counter *atomic.Int64, n int64) {
	if n != 0 {
		counter.Add(n)
	}
}

func (c *settings) isFixed(s state, deadline int64) bool {
	return s.is(immune) || c.volatile && deadline == expire.None
}

// addValue counts bytes of a value.
func (t *tally) addValue(bytes int64, fixed bool) {
	t.bytes += bytes
	if fixed {
		t.fixedBytes += bytes
	}
}

// addKey counts n keys of one size and class, where n is 1 or -1. It works in
// place, as a tally is too wide for the compiler to keep in registers.
func (t *tally) addKey(size int, fixed bool, deadline, n int64) {
	t.addValue(n*int64(size), fixed)
	t.keys += n
	if fixed {
		t.fixedKeys += n
	}
	if deadline != expire.None {
		t.expiring += n
	}
}

func (c *settings) weighKey(size int, s state, deadline int64) (t tally) {
	t.addKey(size, c.isFixed(s, deadline), deadline, 1)
	return t
}

func (c *settings) weigh(e *entry) tally {
	if e == nil {
		return tally{}
	}
	return c.weighKey(e.size(), e.state(), e.deadline.Load())
}

// overhead is the bytes of a shard's table and expiry index.
type overhead struct {
	table, index int
	fixed        bool // the shard has a fixed key, so evicting the others would free neither
}

func (sh *shard) measure() overhead {
	return overhead{sh.table.HeapSize(), sh.index.HeapSize(), sh.tally.fixedKeys > 0}
}

// weigh keeps room among the fixed bytes for an index that is yet to come,
// because a full store must not refuse to give a key a deadline.
func (o overhead) weigh() tally {
	t := tally{bytes: int64(o.table + o.index)}
	if o.fixed {
		t.fixedBytes = int64(o.table + max(o.index, smallestIndex+o.table/tablePerIndex))
	}
	return t
}

// count adds to the counts that Stats and eviction read. The caller holds st.
func (s *Store) count(st *stripe, delta *tally, expired, evicted int64) {
	if s.settings.capped {
		s.total.add(delta.bytes, delta.keys)
	} else {
		st.meter.add(delta.bytes, delta.keys)
	}
	addIfAny(&st.expiring, delta.expiring)
	addIfAny(&st.expired, expired)
	addIfAny(&st.evicted, evicted)
}

// evictorBytes returns what the evictor counts for. Its records start at some
// KiB, which would fill a tiny cap, so they count for at most a quarter of one.
func (s *Store) evictorBytes() int64 {
	return min(int64(s.evictor.Load().HeapSize()), s.evictorShare.Load())
}

// room returns the bytes left under the cap.
func (s *Store) room(c *settings) int64 {
	return c.maxBytes - s.total.bytes.Load() - s.evictorBytes()
}

// fits reports whether the store is within its caps with this much more.
func (s *Store) fits(c *settings, bytes, keys int64) bool {
	return bytes <= s.room(c) && s.total.keys.Load()+keys <= c.maxKeys
}

func (s *Store) over(c *settings) bool { return !s.fits(c, 0, 0) }

// pending returns the change that the op and its transaction have not yet counted.
func (op *Op) pending() tally {
	pending := op.delta
	if op.txn != nil {
		pending.add(op.txn.delta)
	}
	return pending
}

// passesCap reports whether this many more bytes would take the store past its memory cap. A
// table that starts to shrink has two arrays, which no removal has reserved for: then it finishes at once.
func (op *Op) passesCap(bytes int64) bool {
	return op.Capped() && op.pending().bytes+bytes > op.store.room(op.store.settings)
}

// chargeKey counts a key that comes to the op's shard or, with n of -1, leaves it.
func (op *Op) chargeKey(size int, s state, deadline, n int64) {
	fixed := op.store.settings.isFixed(s, deadline)
	op.shard.tally.addKey(size, fixed, deadline, n)
	op.delta.addKey(size, fixed, deadline, n)
}

func (op *Op) chargeEntry(e *entry, n int64) {
	if e != nil {
		op.chargeKey(e.size(), e.state(), e.deadline.Load(), n)
		if e.timedHash() != nil {
			op.shard.timed += int(n)
		}
	}
}

// Capped reports whether [Op.Reserve] looks at its growth, so a costly estimate can be skipped.
func (op *Op) Capped() bool { return op.store.settings.capped && !op.replay }

// Reserve checks that a key's value may grow by at most this many bytes, or come
// into being with that many. A command calls it for every key that it makes
// larger, before it changes any. It evicts nothing: that happens in [Op.Close].
func (op *Op) Reserve(key string, growth int) error {
	if len(key) > str.MaxLen {
		return ErrTooLong
	}
	op.admitted = true
	if !op.Capped() {
		return nil
	}
	e := op.seek(key)
	if e == nil {
		return op.admit(maxKeySize(len(key))+growth, expire.None)
	}
	return op.admit(e.size()+growth, e.deadline.Load())
}

// admit checks that the op's key may take this size and deadline, and reserves the difference.
func (op *Op) admit(size int, deadline int64) error {
	s, c := op.store, op.store.settings
	maxBytes := c.maxBytes - s.evictorBytes()
	if op.txn == nil && !s.anyFixed(op.key) && int64(size)+newKeySlack <= maxBytes {
		return nil // every other key can make way for this one
	}
	if op.txn != nil && op.txn.overdraws && isReserved(op.key) {
		return nil
	}
	var st state
	if op.entry != nil {
		st = op.entry.state()
	} else {
		st = c.immunity(s.evictor.Load(), op.key)
	}
	after := c.weighKey(size, st, deadline)
	growth := after.minus(c.weigh(op.entry))
	if growth.bytes <= 0 && growth.keys == 0 {
		return nil
	}
	if after.bytes+newKeySlack > maxBytes {
		return ErrTooLarge
	}

	// Whatever is fixed stays, and so does all that this op and its transaction
	// write. If that fits, eviction can make the room.
	kept := op.reserved
	kept.add(growth)
	if op.txn != nil {
		kept.add(op.txn.delta)
	}
	bytes := max(0, kept.bytes-kept.fixedBytes, after.bytes-after.fixedBytes) + growth.keys*newKeySlack
	keys := max(0, kept.keys-kept.fixedKeys)
	growth.fixedBytes, growth.fixedKeys = max(0, growth.fixedBytes), max(0, growth.fixedKeys)
	s.fixed.add(growth.fixedBytes, growth.fixedKeys)
	if s.fixed.bytes.Load()+bytes > maxBytes || growth.keys > 0 && s.fixed.keys.Load()+keys > c.maxKeys {
		s.fixed.add(-growth.fixedBytes, -growth.fixedKeys)
		return ErrOutOfMemory
	}
	op.reserved.add(growth)
	return nil
}

// edit is a value that the command may be changing, with its size before.
type edit struct {
	shard *shard
	value Value
	size  int
	fixed bool
	timed bool // it was a hash with field deadlines
}

// track makes Close count the change in the value at the op's key.
func (op *Op) track(v Value) {
	for _, e := range op.edits[:op.edited] {
		if e.value == v {
			return
		}
	}
	fixed := op.store.settings.isFixed(op.entry.state(), op.entry.deadline.Load())
	op.edits[op.edited] = edit{op.shard, v, v.HeapSize(), fixed, isTimed(v)}
	op.edited++
}

func (op *Op) countEdits() {
	for _, e := range op.edits[:op.edited] {
		switch timed := isTimed(e.value); {
		case timed && !e.timed:
			e.shard.timed++
		case e.timed && !timed:
			e.shard.timed--
		}
		growth := int64(e.value.HeapSize() - e.size)
		if growth > 0 && op.passesCap(growth) {
			if v, ok := e.value.(interface{ Shrink() }); ok {
				v.Shrink()
				growth = int64(e.value.HeapSize() - e.size)
			}
		}
		if growth != 0 {
			e.shard.tally.addValue(growth, e.fixed)
			op.delta.addValue(growth, e.fixed)
		}
	}
	op.edited = 0
}
