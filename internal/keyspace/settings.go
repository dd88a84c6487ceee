package keyspace

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"

	"github.com/redkit/redkit/evict"
)

// Settings is what can change while a store is open.
type Settings struct {
	MaxMemory int64 // 0 for no cap
	MaxKeys   int   // 0 for no cap
	Eviction  evict.Config
	Limits    Limits
}

// settings is Settings with what the hot paths derive from it. It never changes.
type settings struct {
	Settings
	capped   bool
	maxBytes int64
	maxKeys  int64
	volatile bool // there is a cap, and only keys with a deadline can be evicted
	mixed    bool // there is a cap, and keys besides the reserved ones may be immune
}

func (c Settings) validate() error {
	if c.MaxMemory < 0 || c.MaxKeys < 0 {
		return errors.New("MaxMemory and MaxKeys must not be negative")
	}
	return errors.Join(c.Eviction.Validate(), c.Limits.validate())
}

func orUnlimited(limit int64) int64 {
	if limit == 0 {
		return math.MaxInt64
	}
	return limit
}

// adopt installs valid settings, and reports whether keys must be classed anew.
func (s *Store) adopt(c Settings) (reclass bool) {
	c.Eviction.Partitions = stripes
	c.Eviction.Protected = slices.Clone(c.Eviction.Protected)
	policy, old := c.Eviction.Policy, s.settings
	next := &settings{Settings: c, maxBytes: orUnlimited(c.MaxMemory), maxKeys: orUnlimited(int64(c.MaxKeys))}
	next.capped = c.MaxMemory > 0 || c.MaxKeys > 0
	next.volatile = next.capped && policy.Volatile()
	next.mixed = next.volatile || next.capped && (policy == evict.NoEviction || len(c.Eviction.Protected) > 0)
	s.settings = next
	s.evictorShare.Store(next.maxBytes / 4)
	if old == nil || !reflect.DeepEqual(old.Eviction, c.Eviction) {
		s.evictor.Store(evict.New[keyID](c.Eviction))
		return true
	}
	return old.capped != next.capped
}

// immunity returns the immune flag if the policy never evicts this key.
func (c *settings) immunity(evictor *evict.Evictor[keyID], key string) state {
	if c.mixed && !evictor.Evictable(key, true) || c.capped && isReserved(key) {
		return immune
	}
	return 0
}

// Settings returns the current settings.
func (op *Op) Settings() Settings {
	c := op.store.settings.Settings
	c.Eviction.Protected = slices.Clone(c.Eviction.Protected)
	return c
}

// Limits returns the limits of the compact encodings.
func (op *Op) Limits() *Limits { return &op.store.settings.Limits }

// Configure lets change edit the settings, and installs them if they are valid.
// Keys over a lower cap are evicted when the op's transaction ends. A new policy
// visits every key. A rollback does not restore settings.
func (op *Op) Configure(change func(*Settings) error) error {
	s := op.store
	op.txn.holdAll()
	c := op.Settings()
	if err := change(&c); err != nil {
		return err
	}
	if err := c.validate(); err != nil {
		return err
	}
	old, wasCapped := s.evictor.Load(), s.settings.capped
	if s.adopt(c) {
		for _, db := range *s.databases.Load() {
			op.delta.add(s.reclass(db, old, op.now))
		}
		s.recountPartitions()
	}
	if s.settings.capped && !wasCapped {
		for i := range s.stripes {
			m := &s.stripes[i].meter
			s.total.add(m.bytes.Swap(0), m.keys.Swap(0))
		}
	}
	op.txn.wrote = true
	return nil
}

// Configure is [Op.Configure] as an op of its own.
func (s *Store) Configure(ctx context.Context, change func(*Settings) error) error {
	return s.Exclusively(ctx, "CONFIG SET", func(op *Op) error { return op.Configure(change) })
}

// reclass sorts a database's keys into fixed and evictable under the current
// settings, and translates the usage that an earlier evictor recorded.
func (s *Store) reclass(db *Database, earlier *evict.Evictor[keyID], now int64) (change tally) {
	evictor := s.evictor.Load()
	for i := range db.shards {
		sh := &db.shards[i]
		sum := sh.overhead.weigh()
		for e := range sh.table.All() {
			key, usage := e.key(), e.state().usage()
			if earlier != evictor {
				usage = restoreUsage(evictor, evictor.Initial(now), describeUsage(earlier, usage, now), now)
			}
			for st := e.state(); !e.swap(st, (st&^immune).withUsage(usage)|s.settings.immunity(evictor, key)); {
				st = e.state()
			}
			sum.add(s.settings.weigh(e))
		}
		change.add(sum.minus(sh.tally))
		sh.tally = sum
		change.add(sh.recount())
	}
	return change
}
