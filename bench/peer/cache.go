// Package peer adapts redkit and its rivals to the suites, each set up as its documentation advises.
// An adapter panics on an error that the workload cannot cause, which ends the run and names it.
package peer

import (
	"time"

	"github.com/Yiling-J/theine-go"
	"github.com/coocood/freecache"
	"github.com/dgraph-io/ristretto/v2"
	"github.com/maypok86/otter/v2"
	gocache "github.com/patrickmn/go-cache"
	"github.com/phuslu/lru"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/bench/suite"
	"github.com/redkit/redkit/bench/workload"
	"github.com/redkit/redkit/internal/view"
)

// The caches. GoCache has no cap.
var (
	Redkit    = cache("redkit", redkitWith(redkit.AllKeysAdaptive))
	RedkitLRU = cache("redkit-lru", redkitWith(redkit.AllKeysLRU))
	Otter     = cache("otter", newOtter)
	Ristretto = cache("ristretto", newRistretto)
	Theine    = cache("theine", newTheine)
	GoCache   = cache("go-cache", newGoCache)
	Freecache = cache("freecache", newFreecache)
	Phuslu    = cache("phuslu", newPhuslu)
)

func cache(name string, create func(suite.Spec) (suite.Cache, error)) suite.Library[suite.Cache] {
	return suite.Library[suite.Cache]{Name: name, New: create}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

type redkitCache struct{ db *redkit.DB }

// redkitWith caps keys, as the rivals do. It also sets a memory cap that is never reached, so
// that writes pay for checking one.
func redkitWith(policy redkit.Policy) func(suite.Spec) (suite.Cache, error) {
	return func(spec suite.Spec) (suite.Cache, error) {
		options := redkit.Options{MaxKeys: spec.Capacity, Eviction: policy}
		if spec.Capacity > 0 {
			options.MaxMemory = 16<<20 + int64(spec.Capacity)*int64(2*spec.Value+256)
		}
		db, err := redkit.Open(options)
		return redkitCache{db}, err
	}
}

func (c redkitCache) Get(key string, _ []byte) (string, bool) {
	value, ok, err := c.db.Get(key)
	must(err)
	return value, ok
}

func (c redkitCache) Set(key, value string, ttl time.Duration) {
	if ttl == 0 {
		must(c.db.Set(key, value))
	} else {
		must(c.db.SetEx(key, value, ttl))
	}
}

type otterCache struct{ c *otter.Cache[string, string] }

func newOtter(spec suite.Spec) (suite.Cache, error) {
	options := &otter.Options[string, string]{MaximumSize: spec.Capacity}
	if spec.TTL {
		// Otter takes a lifetime from the entry, which spares it a second call for each write.
		options.ExpiryCalculator = otter.ExpiryWritingFunc(func(e otter.Entry[string, string]) time.Duration {
			return workload.TTL(workload.Stamp(e.Value))
		})
	}
	if spec.Replay {
		options.Executor = func(task func()) { task() }
	}
	c, err := otter.New(options)
	return otterCache{c}, err
}

func (c otterCache) Get(key string, _ []byte) (string, bool) { return c.c.GetIfPresent(key) }
func (c otterCache) Set(key, value string, _ time.Duration)  { c.c.Set(key, value) }
func (c otterCache) Settle()                                 { c.c.CleanUp() }

type ristrettoCache struct {
	c *ristretto.Cache[string, string]
}

func newRistretto(spec suite.Spec) (suite.Cache, error) {
	c, err := ristretto.NewCache(&ristretto.Config[string, string]{
		NumCounters: 10 * int64(spec.Capacity), MaxCost: int64(spec.Capacity), BufferItems: 64,
		IgnoreInternalCost: true, // the cost is in keys
	})
	return ristrettoCache{c}, err
}

func (c ristrettoCache) Get(key string, _ []byte) (string, bool)  { return c.c.Get(key) }
func (c ristrettoCache) Set(key, value string, ttl time.Duration) { c.c.SetWithTTL(key, value, 1, ttl) }
func (c ristrettoCache) Settle()                                  { c.c.Wait() }

type theineCache struct{ c *theine.Cache[string, string] }

func newTheine(spec suite.Spec) (suite.Cache, error) {
	c, err := theine.NewBuilder[string, string](int64(spec.Capacity)).Build()
	return theineCache{c}, err
}

func (c theineCache) Get(key string, _ []byte) (string, bool)  { return c.c.Get(key) }
func (c theineCache) Set(key, value string, ttl time.Duration) { c.c.SetWithTTL(key, value, 1, ttl) }
func (c theineCache) Settle()                                  { c.c.Wait() }

type goCache struct{ c *gocache.Cache }

func newGoCache(suite.Spec) (suite.Cache, error) {
	return goCache{gocache.New(gocache.NoExpiration, 10*time.Minute)}, nil
}

func (c goCache) Get(key string, _ []byte) (string, bool) {
	boxed, _ := c.c.Get(key)
	value, ok := boxed.(string)
	return value, ok
}

func (c goCache) Set(key, value string, ttl time.Duration) { c.c.Set(key, value, ttl) }

type freeCache struct{ c *freecache.Cache }

// newFreecache turns the capacity into bytes, and no fewer than it takes for an entry to be
// within freecache's limit of 1/1024 of the whole.
func newFreecache(spec suite.Spec) (suite.Cache, error) {
	entry := freecache.ENTRY_HDR_SIZE + workload.KeySize + spec.Value
	return freeCache{freecache.NewCache(max(spec.Capacity, 1024) * entry)}, nil
}

func (c freeCache) Get(key string, scratch []byte) (string, bool) {
	value, err := c.c.GetWithBuf(view.Bytes(key), scratch)
	return view.String(value), err == nil
}

func (c freeCache) Set(key, value string, ttl time.Duration) {
	must(c.c.Set(view.Bytes(key), view.Bytes(value), int(ttl/time.Second)))
}

type phusluCache struct{ c *lru.TTLCache[string, string] }

func newPhuslu(spec suite.Spec) (suite.Cache, error) {
	return phusluCache{lru.NewTTLCache[string, string](spec.Capacity)}, nil
}

func (c phusluCache) Get(key string, _ []byte) (string, bool)  { return c.c.Get(key) }
func (c phusluCache) Set(key, value string, ttl time.Duration) { c.c.Set(key, value, ttl) }
