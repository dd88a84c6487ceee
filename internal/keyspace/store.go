package keyspace

import (
	"context"
	"errors"
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/internal/clock"
	"github.com/redkit/redkit/internal/goroutine"
	"github.com/redkit/redkit/internal/lock"
)

const (
	stripeBits  = 6
	stripes     = 1 << stripeBits
	stripeShift = 8
)

// stripeOf uses bits that a table uses neither for the tag nor for the position.
func stripeOf(hash uint64) int { return int(hash >> stripeShift & (stripes - 1)) }

// pad keeps what is written often away from what other cores only read.
type pad [64]byte

// Store is a set of numbered databases that share locks, a clock and a memory budget.
type Store struct {
	stripes [stripes]stripe
	lookups goroutine.Counters

	// These change rarely. The first five change only while every lock is held.
	settings      *settings
	journal       Journal
	closed        bool
	feeding       bool // there is a feed, and the store does not follow
	evictor       atomic.Pointer[evict.Evictor[keyID]]
	listener      atomic.Pointer[func([]Change)]
	noting        atomic.Bool // the listener wants changes to keys
	notingNew     atomic.Bool
	evictorShare  atomic.Int64 // see evictorBytes
	engine        atomic.Pointer[Engine]
	feed          atomic.Pointer[Feed]
	following     atomic.Bool
	lacksReplicas atomic.Bool
	sharedJournal atomic.Pointer[Journal] // the journal, for those who hold no lock
	seed          maphash.Seed
	clock         clock.Clock
	_             pad

	// owner is the goroutine that runs a transaction's callback, or 0.
	owner  atomic.Uintptr
	halted atomic.Bool // see halt.go
	_      pad
	// frozen is at most the running transaction's time, or expire.None.
	frozen atomic.Int64
	_      pad
	gates  [stripes]atomic.Uint32
	_      pad

	total meter // while there is a cap; otherwise each stripe counts for itself
	fixed meter // with what running ops have reserved
	_     pad

	wide lock.Mutex
	halt lock.Mutex // held while the store is halted, for others to wait on
	txn  txn        // guarded by wide

	clusterRules  bool
	databaseCount int
	creating      sync.Mutex
	databases     atomic.Pointer[[]*Database] // those in use, by number; replaced, never changed

	libraries    []Library // guarded by wide
	waiting      waitList
	sweeper      sweeper
	snapshots    lock.Mutex // one snapshot runs at a time
	applying     lock.Mutex // see Apply; taken after snapshots, and before wide
	snapshotting atomic.Bool
	retained     atomic.Int64  // bytes that only the snapshot keeps alive
	done         chan struct{} // closed by Close
	background   sync.WaitGroup
}

type stripe struct {
	// A write touches only this much, which is one cache line.
	mu       lock.Mutex // guards the fields that are not atomic, and the shards of this stripe
	meter    meter
	expiring atomic.Int64
	changes  uint64
	expired  atomic.Int64

	evicted atomic.Int64
	_       [56]byte

	sweepAt atomic.Int64 // when a shard's expiry index next has work, or expire.None
	waiters atomic.Int32
	watches watchList
	backlog []captured
	rng     *rand.Rand
	effects *Effects
	hand    *hand
	_       [40]byte
}

// location names a key in a map.
type location struct {
	db  *Database
	key string
}

// Config is what stays the same for the life of a store.
type Config struct {
	Databases    int
	Clock        func() time.Time // nil for the system clock
	ClusterRules bool             // see slots.go
}

// New returns an empty store. It removes dead keys only when an op meets them, until [Store.SetSweeping].
func New(config Config, settings Settings) (*Store, error) {
	if err := settings.validate(); err != nil {
		return nil, err
	}
	if config.Clock != nil && config.Clock().Before(time.UnixMilli(0)) {
		return nil, errors.New("the clock is before 1970, where deadlines begin")
	}
	s := &Store{seed: maphash.MakeSeed(), databaseCount: config.Databases, clusterRules: config.ClusterRules, done: make(chan struct{})}
	s.clock.Source = config.Clock
	s.wide.Init()
	s.halt.Init()
	s.snapshots.Init()
	s.applying.Init()
	for i := range s.stripes {
		s.stripes[i].mu.Init()
	}
	s.databases.Store(new([]*Database))
	s.adopt(settings)
	s.sweeper.wake = make(chan struct{}, 1)
	s.background.Go(s.sweep)
	return s, nil
}

func (s *Store) hash(key string) uint64 { return maphash.String(s.seed, key) }

// Now returns the store's time in Unix milliseconds.
func (s *Store) Now() int64 { return s.clock.Now() }

// Time is [Store.Now] with all its precision, and slower.
func (s *Store) Time() time.Time {
	if s.clock.Source != nil {
		return s.clock.Source()
	}
	return time.Now()
}

// Done is closed when the store is.
func (s *Store) Done() <-chan struct{} { return s.done }

// reentered reports whether the caller is inside a transaction's callback, and so would wait for itself.
func (s *Store) reentered() bool {
	owner := s.owner.Load()
	return owner != 0 && owner == goroutine.ID()
}

// mayRefuse spares most ops the call of refusal.
func (s *Store) mayRefuse(write bool) bool {
	return s.closed || write && (s.journal != nil || s.following.Load() || s.lacksReplicas.Load())
}

// refusal returns why no op may start. The caller holds a stripe or the wide mutex.
// Admitted means that the store's role is no obstacle: the op is replaying, or its transaction has written.
func (s *Store) refusal(write, admitted bool) error {
	if s.closed {
		return ErrClosed
	}
	if write && !admitted {
		if err := s.RoleRefusal(); err != nil {
			return err
		}
	}
	if write && s.journal != nil {
		return s.journal.Err()
	}
	return nil
}

// database returns the database with this number, which costs nothing until it is first asked for.
func (s *Store) database(number int) (*Database, error) {
	if number < 0 || number >= s.databaseCount {
		return nil, ErrNoDatabase
	}
	byNumber := func(db *Database, number int) int { return db.number - number }
	all := *s.databases.Load()
	if i, ok := slices.BinarySearchFunc(all, number, byNumber); ok {
		return all[i], nil
	}
	s.creating.Lock()
	defer s.creating.Unlock()
	all = *s.databases.Load()
	i, ok := slices.BinarySearchFunc(all, number, byNumber)
	if !ok {
		all = slices.Insert(slices.Clone(all), i, s.newDatabase(number))
		s.databases.Store(&all)
	}
	return all[i], nil
}

// Exclusively runs fn as a wide op that holds every stripe.
func (s *Store) Exclusively(ctx context.Context, name string, fn func(*Op) error) (err error) {
	op := Op{store: s, name: name}
	if err = op.beginWide(ctx); err != nil {
		return op.fail(err)
	}
	defer op.Close(&err)
	op.txn.holdAll()
	return fn(&op)
}

// Close waits for running ops, fails every waiter, frees the keys, and joins the
// store's goroutines. A second call returns ErrClosed.
func (s *Store) Close() error {
	err := s.Exclusively(context.Background(), "Close", func(op *Op) error {
		s.closed = true
		close(s.done)
		for i := range s.stripes {
			op.txn.shut(i) // for good, which sends lock-free readers to where they learn why
			for _, db := range *s.databases.Load() {
				db.shards[i].table.Clear()
			}
		}
		op.txn.gated = 0
		return nil
	})
	if !s.reentered() {
		s.background.Wait()
	}
	return err
}
