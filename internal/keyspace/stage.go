package keyspace

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/str"
)

const (
	minArrivalBlock = 4
	maxArrivalBlock = 512
	keysPerBuilder  = 4096
)

// Stage holds the next contents of a store while they are loaded. Nobody sees
// them before [Op.Install], and dropping the stage leaves the store as it was.
//
// Keys are only sorted by shard as they arrive. [Stage.Build] then makes each
// table once, at its true size, while it is in the processor's cache. So nothing
// is rehashed, the order of the keys does not matter, and no claimed size is needed.
type Stage struct {
	store    *Store
	settings *settings
	evictor  *evict.Evictor[keyID]
	now      int64
	replay   bool
	built    bool

	mu        sync.Mutex // guards the rest while keys are added
	databases map[int]*stagedDatabase
	tally     tally
	libraries []Library
}

type stagedDatabase struct {
	*Database
	arrivals [stripes]arrivals
}

// arrivals is a list in blocks, which grows without copying.
type arrivals struct {
	open []arrival
	full [][]arrival
}

type arrival struct {
	entry *entry
	hash  uint64
}

func (a *arrivals) add(next arrival) {
	if n := len(a.open); n == cap(a.open) {
		a.full = append(a.full, a.open)
		a.open = make([]arrival, 0, min(max(2*n, minArrivalBlock), maxArrivalBlock))
	}
	a.open = append(a.open, next)
}

// Stage returns an empty stage. One from a replaying handle keeps dead keys, and has no cap.
func (h *Handle) Stage(ctx context.Context) (stage *Stage, err error) {
	var op Op
	if err = h.startWide(ctx, &op, "load", true); err != nil {
		return nil, err
	}
	defer op.Close(&err)
	s := op.store
	return &Stage{store: s, settings: s.settings, evictor: s.evictor.Load(), now: op.now, replay: h.replay, databases: map[int]*stagedDatabase{}}, nil
}

// Limits returns the limits of the compact encodings.
func (g *Stage) Limits() *Limits { return &g.settings.Limits }

// Add stores the live records as [Op.Put] does. It fails when eviction could not
// bring the stage within the caps. Several goroutines may call it at once: most
// of its time goes to allocating entries and faulting their pages in, with no lock.
func (g *Stage) Add(database int, records []Record) error {
	for chunk := range slices.Chunk(records, maxArrivalBlock) {
		var buffer [maxArrivalBlock]arrival
		made := buffer[:0]
		for i := range chunk {
			r := &chunk[i]
			if expire.Passed(r.Deadline, g.now) && !g.replay {
				continue
			}
			if len(r.Key) > str.MaxLen || len(r.Text) > str.MaxLen {
				return loadError(r.Key, ErrTooLong)
			}
			usage := restoreUsage(g.evictor, g.evictor.Initial(g.now), r.Usage, g.now)
			e := r.newEntry(r.Key, g.settings.immunity(g.evictor, r.Key).withUsage(usage))
			if !g.replay && e.outlivesFields(g.now) {
				continue
			}
			made = append(made, arrival{e, g.store.hash(r.Key)})
		}
		if err := g.admit(database, made); err != nil {
			return err
		}
	}
	return nil
}

// SetLibraries stages the store's libraries, and keeps the slice.
func (g *Stage) SetLibraries(libraries []Library) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.libraries = libraries
}

func loadError(key string, err error) error {
	return &Error{Command: "load", Key: strings.Clone(key), Err: err}
}

func (g *Stage) admit(database int, made []arrival) error {
	if database < 0 || database >= g.store.databaseCount {
		return loadError("", fmt.Errorf("%w: the file has database %d, and the store only %d in all", ErrNoDatabase, database, g.store.databaseCount))
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	c, db := g.settings, g.databases[database]
	if db == nil {
		db = &stagedDatabase{Database: g.store.newDatabase(database)}
		g.databases[database] = db
	}
	for _, a := range made {
		weight := c.weigh(a.entry)
		db.arrivals[stripeOf(a.hash)].add(a)
		db.shards[stripeOf(a.hash)].tally.add(weight)
		if a.entry.timedHash() != nil {
			db.shards[stripeOf(a.hash)].timed++
		}
		g.tally.add(weight)
		switch {
		case !c.capped || g.replay:
		case weight.bytes > c.maxBytes:
			return loadError(a.entry.key(), ErrTooLarge)
		case !c.holds(g.tally):
			return loadError(a.entry.key(), ErrOutOfMemory)
		}
	}
	return nil
}

// Build follows the last [Stage.Add]. It makes the tables, on all processors,
// and fails with ErrDuplicateKey if a key has come twice.
func (g *Stage) Build(ctx context.Context) error {
	var (
		next     atomic.Int32
		errs     [stripes]error
		builders sync.WaitGroup
	)
	for range min(int64(runtime.GOMAXPROCS(0)), g.tally.keys/keysPerBuilder+1) {
		builders.Go(func() {
			for stripe := next.Add(1) - 1; stripe < stripes; stripe = next.Add(1) - 1 {
				errs[stripe] = g.buildStripe(ctx, int(stripe))
			}
		})
	}
	builders.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	g.built = true
	return nil
}

func (g *Stage) buildStripe(ctx context.Context, stripe int) error {
	for _, db := range g.databases {
		if err := ctx.Err(); err != nil {
			return loadError("", err)
		}
		sh, a := &db.shards[stripe], db.arrivals[stripe]
		db.arrivals[stripe] = arrivals{}
		sh.table.Reserve(int(sh.tally.keys))
		for _, block := range append(a.full, a.open) {
			if err := sh.insertAll(block); err != nil {
				return err
			}
			if sh.tally.expiring > 0 || sh.timed > 0 {
				sh.indexAll(block, g.now)
			}
		}
		sh.recount()
	}
	return nil
}

func (sh *shard) insertAll(block []arrival) error {
	for _, a := range block {
		// The entry has left the cache, so its key is read only when a tag matches.
		if sh.table.Find(a.hash, func(other **entry) bool { return (*other).key() == a.entry.key() }) != nil {
			return loadError(a.entry.key(), ErrDuplicateKey)
		}
		sh.table.Insert(a.hash, a.entry)
	}
	return nil
}

func (sh *shard) indexAll(block []arrival, now int64) {
	// In a loop of their own, the cache misses overlap.
	var deadlines [maxArrivalBlock]int64
	for i, a := range block {
		deadlines[i] = a.entry.nextDeadline(0)
	}
	for i, a := range block {
		if sh.index.Add(a.hash, deadlines[i], now) {
			sh.index.Fit(int(sh.tally.keys))
		}
	}
}

// Install is [Op.Install] as an op of its own.
func (h *Handle) Install(ctx context.Context, g *Stage) (err error) {
	var op Op
	if err = h.startWide(ctx, &op, "load", true); err != nil {
		return err
	}
	defer op.Close(&err)
	return op.Install(g)
}

// Install replaces the contents of every database, and the libraries, with those of a built stage, and
// uses the stage up. Keys over a cap are evicted when the op's transaction ends.
// The op is wide. It logs nothing, and tells the feed so.
func (op *Op) Install(g *Stage) error {
	if !g.built {
		panic("keyspace: Install needs a stage that is built and not used up")
	}
	g.built = false
	s := op.store
	total := weighLibraries(g.libraries)
	for _, db := range g.databases {
		if g.settings != s.settings {
			s.reclass(db.Database, g.evictor, op.now)
		}
		for i := range db.shards {
			total.add(db.shards[i].tally)
		}
	}
	if !op.replay && !s.settings.holds(total) {
		return ErrOutOfMemory
	}
	op.FlushAll()
	op.SetLibraries(g.libraries)
	for number, staged := range g.databases {
		db, _ := s.database(number) // the stage has checked the number
		op.replace(db, staged.Database)
	}
	g.databases = nil
	if feed := s.feed.Load(); feed != nil {
		(*feed).Replaced()
	}
	return nil
}
