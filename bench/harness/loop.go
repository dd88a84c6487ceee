package harness

import (
	"runtime"
	"sync"
	"time"
)

// Loop is work to time.
type Loop struct {
	Workers int // goroutines; 1 by default
	Batch   int // operations between two looks at the clock
	// Step does a worker's next n operations.
	Step func(worker, n int)
	// Undo, if there is one, follows each Step off the clock.
	Undo func()
}

// Time warms up for a fifth of length, times single operations for a tenth, and then measures
// throughput for the whole of it.
func (l Loop) Time(length time.Duration) Sample {
	l.run(length/5, l.Batch, false)
	latency := l.run(length/10, 1, true).Latency
	s := CountGarbage(func() Sample { return l.run(length, l.Batch, false) })
	s.Latency = latency
	return s
}

// Age runs the loop until the collector has run by itself, or for limit. Until then a heap grows
// into fresh pages, which is a cost that a long-running program does not have.
func (l Loop) Age(limit time.Duration) {
	const slices = 20
	for range slices {
		if CountGarbage(func() Sample { return l.run(limit/slices, l.Batch, false) }).Collections > 0 {
			return
		}
	}
}

func (l Loop) run(length time.Duration, batch int, latencies bool) Sample {
	samples := make([]Sample, max(1, l.Workers))
	var group sync.WaitGroup
	start := time.Now()
	for worker := range samples {
		group.Go(func() {
			s := Sample{Latency: Histogram{}}
			for now := time.Duration(0); now < length; {
				before := time.Since(start)
				l.Step(worker, batch)
				now = time.Since(start)
				s.Ops += int64(batch)
				s.Elapsed += now - before
				if latencies {
					s.Latency.Add(now - before)
				}
				if l.Undo != nil {
					l.Undo()
				}
			}
			samples[worker] = s
		})
	}
	group.Wait()
	total := Sum(samples...)
	if l.Undo == nil {
		total.Elapsed = time.Since(start) // a worker's wait for a core counts too
	} else {
		total.Elapsed /= time.Duration(len(samples))
	}
	return total
}

// CountGarbage adds to measure's sample the allocations and collections that took place meanwhile.
func CountGarbage(measure func() Sample) Sample {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	s := measure()
	runtime.ReadMemStats(&after)
	s.Allocs = int64(after.Mallocs - before.Mallocs)
	s.AllocBytes = int64(after.TotalAlloc - before.TotalAlloc)
	s.Collections = int64(after.NumGC - before.NumGC)
	return s
}

// Weigh measures what fill leaves alive. The caller must still hold that afterwards.
func Weigh(elements int, fill func() error) (Footprint, error) {
	runtime.GC() // a sync.Pool takes two collections to empty
	before, _ := collect()
	if err := fill(); err != nil {
		return Footprint{}, err
	}
	runtime.GC()
	after, took := collect()
	runtime.KeepAlive(fill)
	return Footprint{(after - before) / float64(elements), took}, nil
}

func collect() (live float64, took time.Duration) {
	start := time.Now()
	runtime.GC()
	took = time.Since(start)
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc), took
}
