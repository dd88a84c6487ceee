package suite

import (
	"time"

	"github.com/redkit/redkit/bench/harness"
	"github.com/redkit/redkit/bench/workload"
)

// The metrics of [Growing].
var (
	Tail  = harness.Latency("p99.99", 0.9999)
	Stall = harness.Latency("longest insert", 1)
)

// Growing times every insert into a cache with no cap, from empty on. Each round adds an equal
// share of the keys. An insert includes allocating its key and value.
func Growing(libraries ...Library[Cache]) harness.Suite {
	full := harness.Plan{Sizes: []int{5_000_000}, Values: []int{32}, Rounds: 50}
	return with(harness.Suite{
		Name: "grow", Title: "One insert's latency while growing", Metrics: []harness.Metric{Tail, Stall},
		Full: full, Quick: full.With(harness.Plan{Sizes: []int{500_000}}),
	}, libraries, func(library Library[Cache], data harness.Data) (harness.Fixture, error) {
		cache, err := library.New(Spec{Value: data.Value})
		return roundFunc(func(r harness.Round) (harness.Sample, error) {
			return grow(cache, r.Size*r.Index/r.Of, r.Size*(r.Index+1)/r.Of, r.Value), nil
		}), err
	})
}

func grow(cache Cache, from, to, size int) harness.Sample {
	s := harness.CountGarbage(func() harness.Sample {
		s := harness.Sample{Latency: harness.Histogram{}, Ops: int64(to - from)}
		start := time.Now()
		for id := from; id < to; id++ {
			before := time.Since(start)
			key := workload.Key(id)
			cache.Set(key, workload.Value(key, 0, size), 0)
			took := time.Since(start) - before
			s.Elapsed += took
			s.Latency.Add(took)
		}
		return s
	})
	settle(cache)
	scratch := make([]byte, size)
	for id := from; id < to; id += 61 {
		s.Checked++
		key := workload.Key(id)
		if value, ok := cache.Get(key, scratch); !ok {
			s.Lost++
		} else if !workload.Belongs(value, key, size) {
			s.Wrong++
		}
	}
	return s
}
