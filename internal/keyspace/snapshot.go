package keyspace

import (
	"context"
	"errors"
	"io"
	"iter"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/lock"
)

const (
	batchSize = 256

	// A snapshot is abandoned when it keeps more old data alive than half the
	// store, or minRetainLimit, and its writer has been blocked for stallLimit in all.
	minRetainLimit = 16 << 20
	stallLimit     = 500 * time.Millisecond
	stallTick      = 50 * time.Millisecond
)

// Snapshot reads the store as it was at one instant, while writes go on. It
// copies nothing itself: a writer replaces a value that the snapshot has yet to read.
type Snapshot struct {
	// Time is the instant, in Unix milliseconds.
	Time int64
	// Sizes describes the databases that had keys, in order.
	Sizes []DatabaseSize
	// TimedHashes is [Op.TimedHashes] at the instant.
	TimedHashes int
	// KeepDead, if set before the first [Snapshot.Next], includes the keys and fields that were dead but not yet removed.
	KeepDead bool

	store   *Store
	evictor *evict.Evictor[keyID]
	usage   bool            // eviction is on, so records say how keys were used
	ctx     context.Context //nolint:containedctx // It is the snapshot's lifetime.
	stop    context.CancelCauseFunc
	ended   chan struct{}
	writing atomic.Int32

	mu        lock.Mutex  // held while waiting for a stripe
	databases []*Database // those with parts left, the current one first
	stripe    int
	quiet     int // stripes in a row that had nothing
	batches   map[*Batch]bool
}

// DatabaseSize counts a database's keys, dead ones included.
type DatabaseSize struct{ Number, Keys, Expiring int }

// Snapshot marks an instant. If atInstant is not nil it runs then, with every
// lock held. Only one snapshot runs at a time, so this waits for any other. The
// caller must call Close.
func (s *Store) Snapshot(ctx context.Context, atInstant func(*Op) error) (*Snapshot, error) {
	const name = "snapshot"
	if s.reentered() {
		return nil, &Error{Command: name, Err: ErrInTransaction}
	}
	if err := s.snapshots.LockContext(ctx); err != nil {
		return nil, &Error{Command: name, Err: err}
	}
	if err := s.applying.LockContext(ctx); err != nil {
		s.snapshots.Unlock()
		return nil, &Error{Command: name, Err: err}
	}
	defer s.applying.Unlock()
	snap := &Snapshot{store: s, ended: make(chan struct{}), batches: map[*Batch]bool{}}
	snap.mu.Init()
	err := s.Exclusively(ctx, name, func(op *Op) error {
		if atInstant != nil {
			if err := atInstant(op); err != nil {
				return err
			}
		}
		snap.mark(op)
		snap.ctx, snap.stop = context.WithCancelCause(ctx)
		limit := max(minRetainLimit, s.Stats().Memory/2)
		s.background.Go(func() { snap.supervise(limit) })
		return nil
	})
	if err != nil {
		s.snapshots.Unlock()
		return nil, err
	}
	return snap, nil
}

func (snap *Snapshot) mark(op *Op) {
	s := snap.store
	snap.Time, snap.evictor = s.clock.Now(), s.evictor.Load()
	snap.usage = op.store.settings.Eviction.Policy != evict.NoEviction
	snap.TimedHashes = op.TimedHashes()
	s.snapshotting.Store(true)
	for _, db := range *s.databases.Load() {
		size := DatabaseSize{Number: db.number}
		for i := range db.shards {
			if sh := &db.shards[i]; sh.table.Len() > 0 {
				sh.capture = newCapture(sh.table.Len())
				size.Keys += sh.table.Len()
				size.Expiring += int(sh.tally.expiring)
			}
		}
		if size.Keys > 0 {
			snap.Sizes, snap.databases = append(snap.Sizes, size), append(snap.databases, db)
		}
	}
}

// supervise ends the snapshot, whatever its reader is stuck in.
func (snap *Snapshot) supervise(retainLimit int64) {
	s := snap.store
	ticker := time.NewTicker(stallTick)
	defer ticker.Stop()
	for stalled := time.Duration(0); snap.ctx.Err() == nil; {
		select {
		case <-snap.ctx.Done():
		case <-s.done:
			snap.stop(ErrClosed)
		case <-ticker.C:
			if snap.writing.Load() > 0 {
				if stalled += stallTick; stalled >= stallLimit && s.retained.Load() > retainLimit {
					snap.stop(ErrSnapshotStalled)
				}
			}
		}
	}
	snap.end()
}

func (snap *Snapshot) end() {
	s := snap.store
	snap.mu.Lock()
	for b := range snap.batches {
		for _, c := range b.entries {
			c.entry.set(borrowed) // its reader may never come back
		}
		s.unpin(b.entries)
	}
	snap.batches = nil
	snap.mu.Unlock()
	// The reader need not wait for the rest, which can wait for a transaction.
	close(snap.ended)
	for i := range s.stripes {
		st := &s.stripes[i]
		s.lockStripe(&st.mu)
		for _, db := range *s.databases.Load() {
			db.shards[i].capture = nil
		}
		s.unpin(st.backlog)
		st.backlog = nil
		st.mu.Unlock()
	}
	s.snapshotting.Store(false)
	s.snapshots.Unlock()
}

// Done is closed when the snapshot is cancelled, abandoned or closed, or its store is closed.
func (snap *Snapshot) Done() <-chan struct{} { return snap.ctx.Done() }

// Err returns why Done is closed, or nil.
func (snap *Snapshot) Err() error { return context.Cause(snap.ctx) }

// Close ends the snapshot, finished or not.
func (snap *Snapshot) Close() {
	snap.stop(errors.New("the snapshot is closed"))
	<-snap.ended
}

// Guard wraps a writer that may stall. If it does while the snapshot keeps too
// much old data alive, that data is let go, and the snapshot fails with ErrSnapshotStalled.
func (snap *Snapshot) Guard(w io.Writer) io.Writer { return guarded{snap, w} }

type guarded struct {
	snap *Snapshot
	w    io.Writer
}

func (g guarded) Write(p []byte) (int, error) {
	if err := g.snap.Err(); err != nil {
		return 0, err
	}
	g.snap.writing.Add(1)
	defer g.snap.writing.Add(-1)
	return g.w.Write(p)
}

// Batch is some keys of a snapshot. The zero value is ready for [Snapshot.Next].
type Batch struct {
	snap    *Snapshot
	entries []captured
}

// All yields the number of each live key's database, and its record, which must
// not be changed and is valid until the next call of [Snapshot.Next] with b.
func (b *Batch) All() iter.Seq2[int, *Record] {
	return func(yield func(int, *Record) bool) {
		var r Record
		now := b.snap.store.clock.Now() // an entry's usage can be later than the instant
		at := b.snap.Time
		if b.snap.KeepDead {
			at = 0
		}
		for _, c := range b.entries {
			if expire.Passed(c.deadline, at) || c.entry.outlivesFields(at) {
				continue
			}
			r = c.entry.recordAt(at)
			r.Deadline = c.deadline
			if b.snap.usage {
				r.Usage = describeUsage(b.snap.evictor, c.entry.state().usage(), now)
			}
			if !yield(c.database, &r) {
				return
			}
		}
	}
}

// Next lets go of the keys in b and fills it with more. It returns false when
// there are none. Several goroutines may call it, each with a batch of its own.
// Keys come mostly in the order of their databases, and those that writers have changed come first.
func (snap *Snapshot) Next(b *Batch) (bool, error) {
	s := snap.store
	snap.mu.Lock()
	defer snap.mu.Unlock()
	if snap.batches[b] {
		s.unpin(b.entries)
		delete(snap.batches, b)
	}
	clear(b.entries)
	b.snap, b.entries = snap, b.entries[:0]
	for len(b.entries) == 0 && len(snap.databases) > 0 {
		st, db := &s.stripes[snap.stripe], snap.databases[0]
		if s.lockStripeContext(snap.ctx, &st.mu) != nil {
			return false, snap.Err()
		}
		if s.closed {
			st.mu.Unlock()
			return false, ErrClosed
		}
		rest := max(0, len(st.backlog)-batchSize)
		b.entries = append(b.entries, st.backlog[rest:]...)
		clear(st.backlog[rest:])
		st.backlog = st.backlog[:rest]
		if c := db.shards[snap.stripe].capture; c != nil {
			b.entries = c.advance(b.entries, db, snap.stripe, batchSize)
		}
		st.mu.Unlock()

		snap.stripe = (snap.stripe + 1) % stripes
		if snap.quiet++; len(b.entries) > 0 {
			snap.quiet = 0
			snap.batches[b] = true
		} else if snap.quiet == stripes {
			snap.databases, snap.quiet = snap.databases[1:], 0
		}
	}
	return len(b.entries) > 0, nil
}
