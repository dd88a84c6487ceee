package keyspace

import (
	"context"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/goroutine"
)

// txn is the state of whoever holds the wide mutex.
type txn struct {
	store  *Store
	now    int64
	held   uint64 // a bit for each stripe that is the transaction's
	locked uint64 // for each whose mutex it has, which in a halt is fewer
	gated  uint64 // and for each whose gate is shut
	writes bool   // a command that may write has been let in
	wrote  bool
	replay bool
	noting bool // the listener wanted changes at the start
	rng    *rand.Rand

	script    bool
	overdraws bool // see [Op.Overdraw]

	delta            tally
	claimed          tally // the part of delta that Store.fixed has been told of
	gained           int64 // the bytes of the ops that have added some, whatever others have freed
	expired, evicted int64
	effects          Effects
	written          []keyID    // what eviction spares afterwards
	ready            []location // keys that may now serve waiters

	undoing     bool
	rollingBack bool
	undo        []undo
	unscheduled []unscheduled

	oldLibraries *[]Library // what a rollback restores, if they have changed
	anchor       Anchor     // the slot that a callback has used
	aborted      error      // see [Op.Abort]
}

// unscheduled is a key whose index learns, at the commit or after the rollback, of the deadline that it then has.
type unscheduled struct {
	shard *shard
	hash  uint64
	key   string
}

func (s *Store) begin(ctx context.Context, write, replay bool) (*txn, error) {
	if s.reentered() {
		return nil, ErrInTransaction
	}
	if err := s.wide.LockContext(ctx); err != nil {
		return nil, err
	}
	if err := s.refusal(write, replay); err != nil {
		s.wide.Unlock()
		return nil, err
	}
	t := &s.txn
	t.store, t.writes, t.replay, t.noting = s, write, replay, s.noting.Load()
	t.script, t.overdraws, t.gained = false, false, 0
	// Whoever finds a key dead from here on first asks whether it is dead at the
	// frozen time too. Those who did not ask saw no later time than the second reading.
	earliest := s.clock.Now()
	s.frozen.Store(max(earliest, 1)) // 0 would mean none, and no key is dead at 1 either
	t.now = max(earliest, s.clock.Now())
	return t, nil
}

func (t *txn) hold(stripe int) {
	if t.held&(1<<stripe) == 0 {
		t.store.stripes[stripe].mu.Lock()
		t.held |= 1 << stripe
		t.locked |= 1 << stripe
	}
}

// shut makes the gate of a stripe that is held odd.
func (t *txn) shut(stripe int) {
	if t.gated&(1<<stripe) == 0 {
		t.store.gates[stripe].Add(1)
		t.gated |= 1 << stripe
	}
}

func (t *txn) noteWrite(op *Op) {
	t.wrote = true
	if op.entry == nil {
		return
	}
	if op.Capped() {
		t.written = append(t.written, idOf(op.db, op.hash))
	}
	if at := (location{op.db, op.entry.key()}); op.stripe().waiters.Load() > 0 && t.store.waiting.has(at) {
		t.ready = append(t.ready, at)
	}
}

// newOp returns an op for the transaction's own work. Pass it to absorb afterwards.
func (t *txn) newOp(db *Database) Op {
	return Op{store: t.store, db: db, txn: t, now: t.now, write: true, replay: t.replay}
}

// absorb takes over what an op has changed. Fixed memory that the transaction
// has added stays reserved; what it has freed is not offered to others until it commits.
func (t *txn) absorb(op *Op) {
	op.countEdits()
	t.expired += op.expired
	t.evicted += op.evicted
	if op.delta.isZero() && op.reserved.isZero() {
		return
	}
	t.delta.add(op.delta)
	t.gained += max(0, op.delta.bytes)
	t.claimed.add(op.reserved)
	t.claim(max(0, t.delta.fixedBytes), max(0, t.delta.fixedKeys))
}

func (t *txn) claim(bytes, keys int64) {
	t.store.fixed.add(bytes-t.claimed.fixedBytes, keys-t.claimed.fixedKeys)
	t.claimed = tally{fixedBytes: bytes, fixedKeys: keys}
}

// schedule tells the indexes of the deadlines that were kept from them.
func (t *txn) schedule() {
	if len(t.unscheduled) == 0 {
		return
	}
	op := t.newOp(nil)
	for _, u := range t.unscheduled {
		if slot := u.shard.find(u.key, u.hash); slot != nil {
			op.addDeadline(u.shard, u.hash, (*slot).nextDeadline(0))
		}
	}
	t.unscheduled = emptied(t.unscheduled)
	t.absorb(&op)
}

// followExchange keeps unscheduled keys pointing at their shards as a and b
// exchange contents, and forgets those that leave the store.
func (t *txn) followExchange(a, b *Database, outside bool) {
	kept := t.unscheduled[:0]
	for _, u := range t.unscheduled {
		switch x, y := &a.shards[stripeOf(u.hash)], &b.shards[stripeOf(u.hash)]; {
		case u.shard == x && outside:
			continue
		case u.shard == x:
			u.shard = y
		case u.shard == y:
			u.shard = x
		}
		kept = append(kept, u)
	}
	clear(t.unscheduled[len(kept):])
	t.unscheduled = kept
}

// commit publishes the transaction, serves waiters, releases every lock and evicts.
func (t *txn) commit() receipt {
	s := t.store
	if t.undoing {
		t.keep()
	}
	t.count() // first, as a subscriber may look at Stats, which takes no lock
	var r receipt
	if !t.effects.isEmpty() {
		r = s.publish(&t.effects)
	}
	if r.journal == nil && t.writes {
		r = s.latest()
	}
	if len(t.ready) > 0 {
		t.serveWaiters()
		t.count()
	}
	c := s.settings
	var spare []keyID
	crowded := t.wrote && c.capped && !t.replay && s.over(c)
	if crowded {
		spare = slices.Clone(t.written)
	}
	t.release()
	if crowded {
		slices.Sort(spare)
		r = r.later(s.makeRoom(c, rand.IntN(stripes), spared{many: spare}))
		// What the transaction wrote goes last, and only if it alone is over the cap.
		r = r.later(s.makeRoom(c, rand.IntN(stripes), spared{}))
	}
	return r
}

// count adds what the transaction has changed so far to the store's counts.
func (t *txn) count() {
	if t.delta.isZero() && t.expired|t.evicted == 0 {
		return
	}
	s := t.store
	s.count(&s.stripes[bits.TrailingZeros64(t.held)], &t.delta, t.expired, t.evicted)
	t.claim(t.delta.fixedBytes, t.delta.fixedKeys)
	t.delta, t.claimed, t.expired, t.evicted = tally{}, tally{}, 0, 0
}

func (t *txn) release() {
	s := t.store
	for ; t.gated != 0; t.gated &= t.gated - 1 {
		s.gates[bits.TrailingZeros64(t.gated)].Add(1)
	}
	for t.held = 0; t.locked != 0; t.locked &= t.locked - 1 {
		s.stripes[bits.TrailingZeros64(t.locked)].mu.Unlock()
	}
	s.resume()
	s.frozen.Store(expire.None)
	t.wrote = false
	if len(t.written)+len(t.ready) > 0 {
		t.written, t.ready = emptied(t.written), emptied(t.ready)
	}
	s.wide.Unlock()
}

// beginWide makes the op a transaction of its own.
func (op *Op) beginWide(ctx context.Context) error {
	t, err := op.store.begin(ctx, op.write, op.replay)
	if err == nil {
		op.txn, op.now, op.owns = t, t.now, true
	}
	return err
}

// join makes the op part of a callback's transaction.
func (op *Op) join(tx *Tx) error {
	tx.mu.Lock()
	var err error
	if tx.txn == nil {
		err = ErrTxDone
	} else if op.store.mayRefuse(op.write) {
		err = op.store.refusal(op.write, op.replay || tx.txn.writes)
	}
	if err != nil {
		tx.mu.Unlock()
		return err
	}
	op.tx, op.txn, op.now = tx, tx.txn, tx.txn.now
	op.txn.overdraws = op.txn.overdraws || op.txn.script && op.txn.writes
	op.txn.writes = op.txn.writes || op.write
	return nil
}

func (op *Op) closeWide() error {
	op.txn.absorb(op)
	if !op.owns {
		op.tx.mu.Unlock()
		return nil
	}
	r := op.txn.commit()
	if !op.write {
		return nil
	}
	return op.caller.await(r)
}

// Tx is a callback's permit to use a transaction. The zero value is ready for [Handle.Transact].
type Tx struct {
	mu  sync.Mutex // held for each op, as a callback may share the Tx with other goroutines
	txn *txn       // nil once the transaction has ended
}

// Mode says what kind of transaction to run.
type Mode uint8

// The kinds of transaction.
const (
	ReadOnly   Mode = iota
	Rollback        // an error or a panic undoes everything
	NoRollback      // whatever was done stays, as in MULTI
	Abortable       // Rollback for scripts, which may only read, and so begin even while writes are refused
)

// In returns the handle that joins tx.
func (h Handle) In(tx *Tx) Handle {
	h.tx = tx
	return h
}

// Joins reports whether the handle is part of a transaction, ended or not.
func (h *Handle) Joins() bool { return h.tx != nil }

// Usable returns why a call that needs no lock must fail like any other: the
// store is closed, the handle's transaction has ended, or it has none and the caller is inside one.
func (h *Handle) Usable(name string) (err error) {
	s := h.db.store
	if h.Joins() {
		var op Op
		if err = h.ReadWide(&op, name); err == nil {
			op.Close(&err)
		}
		return err
	}
	if s.reentered() {
		return &Error{Command: name, Err: ErrInTransaction}
	}
	select {
	case <-s.done:
		return &Error{Command: name, Err: ErrClosed}
	default:
		return nil
	}
}

// Transact runs fn as one transaction, which ops join through h.In(tx). With a
// watch, it returns ErrConflict instead if a watched key has changed. An error
// from fn is returned as it is.
func (h *Handle) Transact(ctx context.Context, name string, mode Mode, tx *Tx, watch *Watch, fn func() error) (err error) {
	s := h.db.store
	t, err := s.begin(ctx, mode == Rollback, h.replay)
	if err != nil {
		return &Error{Command: name, Err: err}
	}
	if !h.replay { // which calls no user's code, and would take this cache line from every reader each time
		s.owner.Store(goroutine.ID())
	}
	t.undoing, t.aborted, tx.txn = mode == Rollback || mode == Abortable, nil, t
	t.script = mode == Abortable

	if s.clusterRules {
		t.anchor = watch.Anchor()
	}

	failed := true // stays so on a panic or a Goexit
	defer func() {
		tx.mu.Lock()
		tx.txn = nil
		tx.mu.Unlock()
		if !h.replay {
			s.owner.Store(0)
		}
		if failed && t.undoing {
			t.rollBack()
		}
		if journalErr := h.caller.await(t.commit()); journalErr != nil && err == nil && mode != ReadOnly {
			err = &Error{Command: name, Err: journalErr}
		}
	}()
	if watch != nil && !watch.intact(t) {
		return &Error{Command: name, Err: ErrConflict}
	}
	if err = fn(); err == nil {
		err = t.aborted
	}
	failed = err != nil
	return err
}
