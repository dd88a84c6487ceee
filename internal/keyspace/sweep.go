package keyspace

import (
	"math/bits"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/clock"
)

const (
	// The work that the sweeper does in one hold of a stripe: some tens of microseconds.
	rangesPerStep   = 8
	rehashesPerStep = 4

	minSleep = 20 * time.Millisecond
	// The wall clock can jump while the sweeper sleeps, and a caller's own clock can do so at any time.
	maxSleep            = time.Second
	maxSleepCustomClock = 25 * time.Millisecond
	// A synctest bubble's clock never jumps, and a test may sleep for years.
	maxSleepInBubble = 24 * time.Hour
	// rehashDelay gives writes the first chance to finish a rehash.
	rehashDelay = 50 * time.Millisecond
	busyKeys    = 32 // a stripe that gains or loses as many in that time is busy
)

// sweeper is the state of the store's one goroutine, which removes dead keys and fields, and
// finishes rehashes. It sleeps for as long as there is nothing to do.
type sweeper struct {
	enabled   atomic.Bool
	wakeAt    atomic.Int64  // when it next looks, or expire.None
	rehashing atomic.Uint64 // a bit for each stripe with a rehash under way
	wake      chan struct{}
	keys      [stripes]int // in each stripe, when its rehash was last looked at

	expiredFields atomic.Int64 // by anybody
}

// SetSweeping turns the removal of dead keys in the background on or off.
func (s *Store) SetSweeping(on bool) {
	s.sweeper.enabled.Store(on)
	s.sweeper.signal()
}

func (w *sweeper) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// scheduleSweep makes sure that a stripe, which the caller holds, is swept by the given time.
func (s *Store) scheduleSweep(stripe int, at int64) {
	if st := &s.stripes[stripe]; expire.Sooner(at, st.sweepAt.Load()) {
		st.sweepAt.Store(at)
		if expire.Sooner(at, s.sweeper.wakeAt.Load()) {
			s.sweeper.signal()
		}
	}
}

func (s *Store) scheduleRehash(stripe int) {
	if s.sweeper.rehashing.Load()&(1<<stripe) == 0 && s.sweeper.rehashing.Or(1<<stripe) == 0 {
		s.sweeper.signal()
	}
}

func (s *Store) sweep() {
	sweepTimer, rehashTimer := time.NewTimer(0), time.NewTimer(0)
	defer sweepTimer.Stop()
	defer rehashTimer.Stop()
	for rehashDue := true; ; {
		select {
		case <-s.done:
			return
		case <-s.sweeper.wake:
		case <-sweepTimer.C:
		case <-rehashTimer.C:
			rehashDue = false
			s.finishRehashes()
		}
		if sleep, ok := s.sweepDue(); ok {
			sweepTimer.Reset(sleep)
		}
		if !rehashDue && s.sweeper.rehashing.Load() != 0 {
			rehashDue = true
			rehashTimer.Reset(rehashDelay)
		}
	}
}

// ownOp returns an op for the store's own work in a stripe that the caller holds. It ends with Op.settle.
func (s *Store) ownOp(stripe int) Op {
	return Op{store: s, now: s.horizon(s.clock.Now()), hash: uint64(stripe) << stripeShift}
}

// step runs work in a stripe, and reports whether the store is still open.
func (s *Store) step(stripe int, work func(*Op)) bool {
	st := &s.stripes[stripe]
	s.lockStripe(&st.mu)
	defer st.mu.Unlock()
	if s.closed {
		return false
	}
	op := s.ownOp(stripe)
	work(&op)
	op.settle(st)
	return true
}

// sweepDue removes the keys that are due, and returns how long to sleep if any has a deadline.
func (s *Store) sweepDue() (sleep time.Duration, ok bool) {
	if !s.sweeper.enabled.Load() {
		return 0, false
	}
	s.sweeper.wakeAt.Store(expire.None)
	next := expire.None
	for again := true; again; runtime.Gosched() {
		again, next = false, expire.None
		for i := 0; i < stripes && !s.Following(); i++ {
			at := s.stripes[i].sweepAt.Load()
			if at != expire.None && at <= s.horizon(s.clock.Now()) && s.step(i, func(op *Op) { op.sweepStripe(i) }) {
				again = true
			} else if expire.Sooner(at, next) {
				next = at
			}
		}
	}
	if next == expire.None {
		return 0, false
	}
	s.sweeper.wakeAt.Store(next)
	longest := maxSleep
	if s.clock.Source != nil {
		longest = maxSleepCustomClock
	} else if clock.InBubble() {
		longest = maxSleepInBubble
	}
	return max(minSleep, time.Duration(min(next-s.clock.Now(), longest.Milliseconds()))*time.Millisecond), true
}

func (op *Op) sweepStripe(stripe int) {
	if op.Hides() {
		return
	}
	next := expire.None
	for _, db := range *op.store.databases.Load() {
		op.sweepShard(db, stripe, rangesPerStep)
		if at := db.shards[stripe].index.Next(); expire.Sooner(at, next) {
			next = at
		}
	}
	op.store.stripes[stripe].sweepAt.Store(next)
}

// sweepShard removes the dead keys, and some dead fields, of at most this many ranges.
func (op *Op) sweepShard(db *Database, stripe, ranges int) {
	sh := &db.shards[stripe]
	var buffer [64]*entry
	for ; ranges > 0 && sh.index.HasWork(op.now); ranges-- {
		due, ok := sh.index.Pop(op.now)
		if !ok {
			continue
		}
		entries := sh.table.AppendRange(buffer[:0], due.Lo, due.Hi)
		soonest := expire.None
		for _, e := range entries {
			if deadline := e.nextDeadline(0); !expire.Passed(deadline, op.now) && expire.Sooner(deadline, soonest) {
				soonest = deadline
			}
		}
		sh.index.Add(due.Lo, soonest, op.now) // before a removal can cut the ranges anew
		fields := fieldsPerRange
		for _, e := range entries {
			if !expire.Passed(e.nextDeadline(0), op.now) {
				continue
			}
			if op.moveToEntry(db, e); op.isDead(e) {
				op.expire()
			} else {
				fields -= op.sweepFields(fields)
			}
		}
	}
	op.recount(sh, stripe)
}

// finishRehashes frees the old arrays of tables that writes have left halfway.
func (s *Store) finishRehashes() {
	left := s.sweeper.rehashing.Swap(0)
	// Where keys come or go quickly, the writers will finish soon, and help would only make them wait.
	for round := left; round != 0; round &= round - 1 {
		stripe := bits.TrailingZeros64(round)
		s.step(stripe, func(*Op) {
			keys, before := s.keysIn(stripe), s.sweeper.keys[stripe]
			if s.sweeper.keys[stripe] = keys; max(keys-before, before-keys) >= busyKeys {
				left &^= 1 << stripe
				s.sweeper.rehashing.Or(1 << stripe)
			}
		})
	}
	for ; left != 0; runtime.Gosched() {
		for round := left; round != 0; round &= round - 1 {
			stripe, more := bits.TrailingZeros64(round), false
			s.step(stripe, func(op *Op) { more = op.rehashStripe(stripe) })
			if !more {
				left &^= 1 << stripe
			}
		}
	}
}

func (op *Op) rehashStripe(stripe int) (more bool) {
	for _, db := range *op.store.databases.Load() {
		op.shard = &db.shards[stripe]
		table := &op.shard.table
		for range rehashesPerStep {
			if table.Hold(op.growthOverflows()); !table.Rehash() {
				break
			}
		}
		op.recount(op.shard, stripe)
		more = more || table.Rehashing()
	}
	return more
}
