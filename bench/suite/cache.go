package suite

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/redkit/redkit/bench/harness"
	"github.com/redkit/redkit/bench/workload"
)

// Cache is a cache of strings that is safe for concurrent use. It may keep the strings it is given.
type Cache interface {
	// Get returns a key's value. A cache that has to copy the value may copy it into scratch,
	// which is long enough and belongs to the calling goroutine.
	Get(key string, scratch []byte) (value string, ok bool)
	Set(key, value string, ttl time.Duration)
}

// Settler is a [Cache] that applies writes later. It is asked to settle before answers are checked.
type Settler interface {
	// Settle returns once earlier writes have taken effect.
	Settle()
}

func settle(c Cache) {
	if s, ok := c.(Settler); ok {
		s.Settle()
	}
}

// Caches measures reads and writes of keys that all fit: the cap is a quarter above their number.
func Caches(libraries ...Library[Cache]) harness.Suite {
	full := harness.Plan{
		Sizes: []int{10_000, 1_000_000}, Values: []int{32}, Keys: []string{"zipf", "uniform"},
		Writes: []int{0, 25, 100}, Goroutines: []int{1, 2}, Rounds: 12, Length: 40 * time.Millisecond,
	}
	return with(harness.Suite{
		Name: "cache", Title: "Get and SetEx under a cap",
		Metrics: []harness.Metric{harness.Throughput}, Cases: cacheCases,
		Full: full, Quick: full.With(harness.Plan{Sizes: []int{10_000, 100_000}, Goroutines: []int{2}, Rounds: 8, Length: 15 * time.Millisecond}),
	}, libraries, func(library Library[Cache], data harness.Data) (harness.Fixture, error) {
		return openCache(library, data, data.Size+data.Size/4, data.Size)
	})
}

// Evicting measures full caches on eight times as many keys as fit, so that most writes evict.
func Evicting(libraries ...Library[Cache]) harness.Suite {
	full := harness.Plan{
		Sizes: []int{10_000, 1_000_000}, Values: []int{32}, Keys: []string{"uniform"},
		Writes: []int{25, 100}, Goroutines: []int{1, 2}, Rounds: 12, Length: 40 * time.Millisecond,
	}
	return with(harness.Suite{
		Name: "evict", Title: "Get and SetEx while most writes evict",
		Metrics: []harness.Metric{harness.Throughput}, Cases: cacheCases,
		Full: full, Quick: full.With(harness.Plan{Sizes: []int{10_000}, Goroutines: []int{2}, Rounds: 8, Length: 15 * time.Millisecond}),
	}, libraries, func(library Library[Cache], data harness.Data) (harness.Fixture, error) {
		return openCache(library, data, data.Size, 8*data.Size)
	})
}

// cacheCases reads each trace once, so that a bad one is refused before anything runs.
func cacheCases(plan harness.Plan) ([]harness.Case, []string, error) {
	for _, keys := range plan.Keys {
		if _, err := draw(keys, 1, 1); err != nil {
			return nil, nil, err
		}
	}
	return plan.Cases(), nil, nil
}

// draw returns at least n ids below space. A trace's keys are folded into that space.
func draw(keys string, space, n int) ([]uint32, error) {
	switch keys {
	case "uniform":
		return workload.Uniform(space, n), nil
	case "zipf":
		return workload.Zipf(space, n, 0.99), nil
	}
	ids, err := workload.ReadTrace(keys)
	if err != nil {
		return nil, fmt.Errorf("keys are zipf, uniform or a trace: %w", err)
	}
	for i := range ids {
		ids[i] %= uint32(space)
	}
	return slices.Repeat(ids, (n+len(ids)-1)/len(ids)), nil
}

type cacheFixture struct {
	cache     Cache
	footprint harness.Footprint
	space     int // keys in use
	sequences map[string]workload.Keys
	current   harness.Case
	clients   []*client
	aged      bool
}

func openCache(library Library[Cache], data harness.Data, capacity, space int) (harness.Fixture, error) {
	cache, footprint, err := fill(library, Spec{Capacity: capacity, Value: data.Value, TTL: true}, data.Size, func(c Cache) {
		for id := range data.Size {
			key := workload.Key(id)
			c.Set(key, workload.Value(key, uint64(id), data.Value), workload.TTL(uint64(id)))
			if id%1024 == 0 {
				settle(c) // a write buffer that overflows would leave the cache part empty
			}
		}
		settle(c)
	})
	return &cacheFixture{cache: cache, footprint: footprint, space: space, sequences: map[string]workload.Keys{}}, err
}

// begin sets up the clients of a case.
func (f *cacheFixture) begin(c harness.Case) error {
	if f.sequences[c.Keys] == "" {
		ids, err := draw(c.Keys, f.space, max(1<<17, 2*c.Size, f.space/2))
		if err != nil {
			return err
		}
		f.sequences[c.Keys] = workload.Render(ids)
	}
	next := uint64(c.Size) // stamps only rise, from the fill's on
	for _, old := range f.clients {
		next = max(next, old.next)
	}
	f.current, f.clients = c, nil
	for i := range c.Goroutines {
		f.clients = append(f.clients, &client{
			cache: f.cache, id: uint64(i), keys: f.sequences[c.Keys].Part(i, c.Goroutines), next: next,
			writeBelow: uint64(c.Writes) << 32 / 100, scratch: make([]byte, c.Value, c.Value+2*cacheLine),
		})
	}
	return nil
}

func (f *cacheFixture) Round(r harness.Round) (harness.Sample, error) {
	if r.Case != f.current {
		if err := f.begin(r.Case); err != nil {
			return harness.Sample{}, err
		}
	}
	// Where keys are evicted, only the very last writes can be expected to be there, which are
	// those of the client that finishes last.
	recent, excused := 256, 0
	if f.space > r.Size {
		recent, excused = max(1, min(recent, r.Size/1000)), r.Goroutines-1
	}
	var checking sync.Mutex
	loop := harness.Loop{
		Workers: r.Goroutines, Batch: 256,
		Step: func(worker, n int) { f.clients[worker].step(n) },
		Check: func(worker int) {
			checking.Lock() // a Settler need not be safe against itself
			defer checking.Unlock()
			if excused--; excused < 0 {
				settle(f.cache)
				f.clients[worker].readBack(recent, f.clients)
			}
		},
	}
	if r.Writes > 0 && !f.aged {
		loop.Age(40 * r.Length)
		f.aged = true
	}
	for _, c := range f.clients {
		c.first, c.tally = c.next, harness.Sample{}
	}
	samples := []harness.Sample{loop.Time(r.Length)}
	for _, c := range f.clients {
		samples = append(samples, c.tally)
	}
	total := harness.Sum(samples...)
	total.Footprint = f.footprint
	return total, nil
}
