package keyspace

import (
	"math"
	"math/bits"
)

// keysPerCapture is about how many entries a writer captures along with its own.
const keysPerCapture = 4

// capture is a snapshot's progress through one shard. It cuts the hashes into
// equal parts. A part is captured once, by the snapshot or by the first writer
// to get there, so it is still as it was at the snapshot's instant.
type capture struct {
	shift uint8    // a hash's part is hash >> 1 >> shift
	done  []uint64 // a bit for each part
	next  uint64   // the snapshot has passed the parts before this one
}

// captured is an entry as it was at a snapshot's instant.
type captured struct {
	entry    *entry
	deadline int64
	database int
}

func newCapture(keys int) *capture {
	partBits := bits.Len(uint(keys / (2 * keysPerCapture)))
	return &capture{shift: uint8(63 - partBits), done: make([]uint64, 1<<partBits/64+1)}
}

func (c *capture) parts() uint64 { return 1 << (63 - c.shift) }

// take appends the entries of a part, unless that has been done. The caller pins them.
func (c *capture) take(dst []captured, db *Database, stripe int, part uint64) []captured {
	if c.done[part/64]&(1<<(part%64)) != 0 {
		return dst
	}
	c.done[part/64] |= 1 << (part % 64)
	lo := part << c.shift << 1
	var buffer [32]*entry
	for _, e := range db.shards[stripe].table.AppendRange(buffer[:0], lo, lo|math.MaxUint64>>(63-c.shift)) {
		dst = append(dst, captured{entry: e, database: db.number})
	}
	return dst
}

// pin keeps entries as they are. It reads them all first, as the cache misses of
// loads overlap, and those of atomic writes do not.
func pin(entries []captured) {
	for i := range entries {
		entries[i].deadline = entries[i].entry.deadline.Load()
	}
	for _, c := range entries {
		c.entry.set(pinned)
	}
}

// advance captures parts in order until dst holds this many, and ends the capture after the last.
func (c *capture) advance(dst []captured, db *Database, stripe, limit int) []captured {
	had := len(dst)
	for ; c.next < c.parts() && len(dst) < limit; c.next++ {
		dst = c.take(dst, db, stripe, c.next)
	}
	pin(dst[had:])
	if c.next == c.parts() {
		db.shards[stripe].capture = nil
	}
	return dst
}

// captureAt is a writer's share of a snapshot: it keeps what lies around a hash that it is about to change.
func (s *Store) captureAt(db *Database, hash uint64) {
	stripe := stripeOf(hash)
	c, st := db.shards[stripe].capture, &s.stripes[stripe]
	had := len(st.backlog)
	st.backlog = c.take(st.backlog, db, stripe, hash>>1>>c.shift)
	pin(st.backlog[had:])
}

// captureAll is captureAt for a shard that is about to be replaced whole.
func (s *Store) captureAll(db *Database, stripe int) {
	if c := db.shards[stripe].capture; c != nil {
		st := &s.stripes[stripe]
		st.backlog = c.advance(st.backlog, db, stripe, math.MaxInt)
	}
}

// orphan counts an entry that leaves its table as retained, if a snapshot still needs it.
func (s *Store) orphan(e *entry) {
	for st := e.state(); st&(pinned|orphaned) == pinned; st = e.state() {
		if e.swap(st, st|orphaned) {
			s.retained.Add(int64(e.size()))
		}
	}
}

func (s *Store) orphanAll(sh *shard) {
	if s.snapshotting.Load() {
		for e := range sh.table.All() {
			s.orphan(e)
		}
	}
}

// unpin lets entries change in place again.
func (s *Store) unpin(entries []captured) {
	for _, c := range entries {
		// The size is read while the pin still keeps the value from changing.
		for st := c.entry.state(); st.is(pinned); st = c.entry.state() {
			size := 0
			if st.is(orphaned) {
				size = c.entry.size()
			}
			if c.entry.swap(st, st&^(pinned|orphaned)) {
				addIfAny(&s.retained, -int64(size))
			}
		}
	}
}
