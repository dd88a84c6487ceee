package keyspace

import (
	"context"
	"strings"

	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/str"
)

// Stage holds the next contents of a store while they are loaded. Nobody sees
// them before [Op.Install], and dropping the stage leaves the store as it was.
type Stage struct {
	store     *Store
	settings  *settings
	evictor   *evict.Evictor[keyID]
	now       int64
	replay    bool
	databases map[int]*Database
	last      *Database
	tally     tally
}

// Stage returns an empty stage. One from a replaying handle keeps dead keys, and has no cap.
func (h *Handle) Stage(ctx context.Context) (stage *Stage, err error) {
	var op Op
	if err = h.startWide(ctx, &op, "load", true); err != nil {
		return nil, err
	}
	defer op.Close(&err)
	s := op.store
	return &Stage{store: s, settings: s.settings, evictor: s.evictor.Load(), now: op.now, replay: h.replay, databases: map[int]*Database{}}, nil
}

// Limits returns the limits of the compact encodings.
func (g *Stage) Limits() *Limits { return &g.settings.Limits }

func (g *Stage) database(number int) (*Database, error) {
	if g.last == nil || g.last.number != number {
		if number < 0 || number >= g.store.databaseCount {
			return nil, ErrNoDatabase
		}
		if g.databases[number] == nil {
			g.databases[number] = g.store.newDatabase(number)
		}
		g.last = g.databases[number]
	}
	return g.last, nil
}

// Add stores a record as [Op.Put] does, unless it is dead. It fails on a key that
// is already staged, and when eviction could not bring the stage within the caps.
func (g *Stage) Add(database int, r *Record) error {
	if err := g.add(database, r); err != nil {
		return &Error{Command: "load", Key: strings.Clone(r.Key), Err: err}
	}
	return nil
}

func (g *Stage) add(database int, r *Record) error {
	db, err := g.database(database)
	if err != nil || expire.Passed(r.Deadline, g.now) && !g.replay {
		return err
	}
	if len(r.Key) > str.MaxLen || len(r.Text) > str.MaxLen {
		return ErrTooLong
	}
	c, hash := g.settings, g.store.hash(r.Key)
	sh := &db.shards[stripeOf(hash)]
	if sh.find(r.Key, hash) != nil {
		return ErrDuplicateKey
	}
	usage := restoreUsage(g.evictor, g.evictor.Touch(0, hash, g.now), r.Usage, g.now)
	e := r.newEntry(r.Key, c.immunity(g.evictor, r.Key).withUsage(usage))
	weight := c.weigh(e)
	sh.table.Insert(hash, e)
	sh.index.Add(hash, r.Deadline, g.now)
	sh.index.Fit(sh.table.Len(), g.now)
	sh.tally.add(weight)
	g.tally.add(weight)
	switch {
	case g.replay:
	case weight.bytes > c.maxBytes:
		return ErrTooLarge
	case !c.holds(g.tally):
		return ErrOutOfMemory
	}
	return nil
}

// Install replaces the contents of every database with the stage's, and uses the
// stage up. Keys over a cap are evicted when the op's transaction ends. The op is wide.
func (op *Op) Install(g *Stage) error {
	s := op.store
	var total tally
	for _, db := range g.databases {
		for i := range db.shards {
			db.shards[i].recount(g.settings)
		}
		if g.settings != s.settings {
			s.reclass(db, g.evictor, op.now)
		}
		for i := range db.shards {
			total.add(db.shards[i].tally)
		}
	}
	if !op.replay && !s.settings.holds(total) {
		return ErrOutOfMemory
	}
	op.FlushAll()
	for number, staged := range g.databases {
		db, _ := s.database(number) // the stage has checked the number
		op.replace(db, staged)
	}
	for i := range stripes {
		s.scheduleRehash(i)
	}
	g.databases, g.last = nil, nil
	return nil
}
