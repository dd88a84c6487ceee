package keyspace

import (
	"context"
	"math/rand/v2"
	"strings"

	"github.com/redkit/redkit/expire"
)

// Handle is where ops start: a database, and perhaps a transaction to join.
type Handle struct {
	db     *Database
	tx     *Tx
	caller *Caller
	replay bool
}

// Handle returns a handle on the database with this number.
func (s *Store) Handle(number int) (Handle, error) {
	db, err := s.database(number)
	return Handle{db: db}, err
}

// Select returns the same handle on another database.
func (h Handle) Select(number int) (Handle, error) {
	if number != 0 && h.Confined() {
		return Handle{}, &Error{Command: "SELECT", Err: ErrOneDatabase}
	}
	db, err := h.db.store.database(number)
	if err != nil {
		return Handle{}, &Error{Command: "SELECT", Err: err}
	}
	h.db = db
	return h, nil
}

// Replaying returns a handle for applying a history that has already happened.
// Its ops find no key dead, evict nothing, and are never short of memory.
func (h Handle) Replaying() Handle {
	h.replay = true
	return h
}

// Store returns the handle's store.
func (h Handle) Store() *Store { return h.db.store }

// Number returns the number of the handle's database.
func (h Handle) Number() int { return h.db.number }

// Op is one running command. It lives on the caller's stack, from a method of
// [Handle] that starts it to [Op.Close]. Methods that take a key accept only the
// key that the op was started on, unless it was started wide.
type Op struct {
	store  *Store
	db     *Database
	txn    *txn // nil for a narrow op
	tx     *Tx  // the callback's transaction, which the op has locked
	caller *Caller
	name   string
	now    int64
	write  bool
	replay bool
	owns   bool // the op began its transaction, and ends it

	// The key that the op is at. Without one, shard is nil.
	key   string
	hash  uint64
	shard *shard
	entry *entry // nil when the key is missing
	used  *entry // the last entry whose access the op has recorded

	effects  *Effects // nil until there are any
	admitted bool     // the command has reserved its memory itself
	edited   int
	edits    [2]edit
	delta    tally // what the op has changed
	reserved tally
	expired  int64
	evicted  int64
}

// Read starts an op that reads one key. Unless it fails, the caller defers [Op.Close].
func (h *Handle) Read(op *Op, name, key string) error { return h.start(op, name, key, false) }

// Write starts an op that may change one key.
func (h *Handle) Write(op *Op, name, key string) error { return h.start(op, name, key, true) }

// ReadWide starts an op that reads any keys. If the caller names them, use [Handle.ReadKeys] or [Op.Confine].
func (h *Handle) ReadWide(op *Op, name string) error {
	return h.startWide(context.Background(), op, name, false)
}

// WriteWide starts an op that may change any keys.
func (h *Handle) WriteWide(op *Op, name string) error {
	return h.startWide(context.Background(), op, name, true)
}

// ReadKeys starts an op that reads these keys. It is wide unless there is just one.
func (h *Handle) ReadKeys(op *Op, name string, keys []string) error {
	if len(keys) == 1 {
		return h.Read(op, name, keys[0])
	}
	return h.startOn(op, name, false, nil, keys)
}

// WriteKeys starts an op that may change these keys. It is wide unless there is just one.
func (h *Handle) WriteKeys(op *Op, name string, keys []string) error {
	if len(keys) == 1 {
		return h.Write(op, name, keys[0])
	}
	return h.startOn(op, name, true, nil, keys)
}

// WriteAcross starts a wide op that may change a key and some others.
func (h *Handle) WriteAcross(op *Op, name, key string, others ...string) error {
	return h.startOn(op, name, true, []string{key}, others)
}

func (h *Handle) start(op *Op, name, key string, write bool) error {
	s := h.db.store
	op.key = key
	if h.tx != nil || s.reentered() {
		if s.clusterRules {
			return h.startOn(op, name, write, nil, []string{key})
		}
		return h.startWide(context.Background(), op, name, write)
	}
	op.store, op.db, op.caller, op.name, op.write, op.replay = s, h.db, h.caller, name, write, h.replay
	op.hash = s.hash(key)
	st := op.stripe()
	if st.mu.Lock(); s.halted.Load() { // lockStripe, which the compiler does not inline
		_ = s.outwaitHalt(context.Background(), &st.mu)
	}
	if s.mayRefuse(write) {
		if err := s.refusal(write, h.replay); err != nil {
			st.mu.Unlock()
			return op.fail(err)
		}
	}
	op.find()
	op.now = s.clock.Now()

	// The op turns wide in two cases. A key or a field that is dead now may be alive at a
	// running transaction's time, so the op must come after that transaction.
	// And serving a waiter can take other stripes.
	e := op.entry
	mortal := e != nil && (expire.Passed(e.deadline.Load(), op.now) || e.timedHash() != nil) && !op.replay
	if mortal && e.diesBetween(s.horizon(op.now), op.now) ||
		write && st.waiters.Load() > 0 && s.waiting.has(location{op.db, key}) {
		st.mu.Unlock()
		op.forget()
		return h.startWide(context.Background(), op, name, write)
	}
	if mortal && op.isDead(e) {
		op.expire()
	}
	return nil
}

func (h *Handle) startWide(ctx context.Context, op *Op, name string, write bool) error {
	op.store, op.db, op.caller, op.name, op.write, op.replay = h.db.store, h.db, h.caller, name, write, h.replay
	var err error
	if h.tx != nil {
		err = op.join(h.tx)
	} else {
		err = op.beginWide(ctx)
	}
	if err != nil {
		return op.fail(err)
	}
	return nil
}

// horizon returns the time before which a deadline has passed for everybody.
func (s *Store) horizon(now int64) int64 {
	if frozen := s.frozen.Load(); frozen != expire.None && frozen < now {
		return frozen
	}
	return now
}

func (op *Op) stripe() *stripe { return &op.store.stripes[stripeOf(op.hash)] }

func (op *Op) isDead(e *entry) bool {
	return e != nil && !op.replay && e.deadAt(op.now)
}

// find looks up the op's key and hash in a stripe that it holds.
func (op *Op) find() {
	op.shard = &op.db.shards[stripeOf(op.hash)]
	e := op.shard.table.Guess(op.hash)
	if e != nil && !e.hasShortKey(e.state(), op.key) && e.key() != op.key {
		e = op.shard.load(op.key, op.hash)
	}
	op.entry = e
}

func (op *Op) forget() { op.shard, op.entry = nil, nil }

// seek moves the op to a key, and returns its entry if it is alive.
func (op *Op) seek(key string) *entry {
	if op.shard == nil || !identical(op.key, key) {
		op.moveTo(key)
	}
	return op.entry
}

func (op *Op) moveTo(key string) {
	if op.shard != nil && op.key == key {
		return
	}
	if op.txn == nil {
		panic("keyspace: " + op.name + " touches a second key, but is not wide")
	}
	op.key, op.hash = key, op.store.hash(key)
	op.txn.hold(stripeOf(op.hash))
	op.find()
	if e := op.entry; e != nil && e.mayBeDead(op.now) && op.isDead(e) {
		op.expire()
	}
}

// moveToEntry moves the op to an entry of a stripe that it holds.
func (op *Op) moveToEntry(db *Database, e *entry) { op.moveToHashed(db, e, op.store.hash(e.key())) }

func (op *Op) moveToHashed(db *Database, e *entry, hash uint64) {
	op.db, op.key, op.hash = db, e.key(), hash
	op.shard, op.entry = &db.shards[stripeOf(hash)], e
}

// Use moves a wide op to another database.
func (op *Op) Use(number int) error {
	if op.db != nil && number == op.db.number {
		return nil
	}
	db, err := op.store.database(number)
	if err == nil {
		op.db = db
		op.forget()
	}
	return err
}

// Database returns the number of the op's database.
func (op *Op) Database() int { return op.db.number }

// Now returns the op's time in Unix milliseconds, which stands still.
func (op *Op) Now() int64 { return op.now }

// Due reports whether giving a key this deadline should delete it instead.
func (op *Op) Due(deadline int64) bool { return deadline <= op.now && !op.replay }

// Replaying reports whether the command comes from a log, and so has succeeded once.
func (op *Op) Replaying() bool { return op.replay }

// Rand returns a generator that the op may use until it is closed.
func (op *Op) Rand() *rand.Rand {
	var rng **rand.Rand
	if op.txn != nil {
		rng = &op.txn.rng
	} else {
		rng = &op.stripe().rng
	}
	if *rng == nil {
		*rng = rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	}
	return *rng
}

// fail names the command and the key in an error.
func (op *Op) fail(err error) error {
	return &Error{Command: op.name, Key: strings.Clone(op.key), Err: err}
}

// Close ends the op: it counts the memory, publishes the effects, releases the
// locks, evicts, and waits until a write is durable. It wraps *err in an
// [Error], and sets it if the journal fails.
func (op *Op) Close(err *error) {
	if *err != nil {
		*err = op.fail(*err)
	}
	if op.edited > 0 {
		op.countEdits()
	}
	var journalErr error
	if op.txn != nil {
		journalErr = op.closeWide()
	} else {
		journalErr = op.closeNarrow()
	}
	if journalErr != nil && *err == nil {
		*err = op.fail(journalErr)
	}
}

func (op *Op) closeNarrow() error {
	s, st := op.store, op.stripe()
	// A read, or an overwrite that nobody observes, has nothing to account for.
	if op.effects == nil && op.delta.isZero() && op.reserved.isZero() && op.expired == 0 && (s.journal == nil || !op.write) {
		st.mu.Unlock()
		return nil
	}
	c, home := s.settings, stripeOf(op.hash)
	var spare spared
	grew := c.capped && op.write && !op.replay && (op.delta.bytes > 0 || op.delta.keys > 0)
	if grew {
		spare.one = idOf(op.db, op.hash)
		op.evictAtHome(spare.one)
	}
	r := op.settle(st)
	if r.journal == nil && op.write {
		r = s.latest()
	}
	st.mu.Unlock()
	if grew && s.over(c) {
		r = r.later(s.makeRoom(c, home, spare))
	}
	if !op.write {
		return nil
	}
	return op.caller.await(r)
}

// settle counts and publishes what a narrow op, or the store's own work, did in a stripe that it holds.
func (op *Op) settle(st *stripe) receipt {
	op.store.count(st, &op.delta, op.expired, op.evicted)
	op.store.fixed.add(op.delta.fixedBytes-op.reserved.fixedBytes, op.delta.fixedKeys-op.reserved.fixedKeys)
	return op.store.publish(op.effects)
}
