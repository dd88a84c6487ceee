package harness

import (
	"cmp"
	"runtime"
	"slices"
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
	// Check, if there is one, is called by each worker straight after its last timed Step.
	Check func(worker int)
}

// Time warms up for a fifth of length, times single operations for a tenth, and then measures
// throughput for the whole of it.
func (l Loop) Time(length time.Duration) Sample {
	l.run(length/5, l.Batch, nil)
	latency := l.run(length/10, 1, nil).Latency
	s := CountGarbage(func() Sample { return l.run(length, l.Batch, l.Check) })
	s.Latency = latency
	return s
}

// Age runs the loop until the collector has run by itself, or for limit. Until then a heap grows
// into fresh pages, which is a cost that a long-running program does not have.
func (l Loop) Age(limit time.Duration) {
	const looks = 20
	for range looks {
		if CountGarbage(func() Sample { return l.run(limit/looks, l.Batch, nil) }).Collections > 0 {
			return
		}
	}
}

func (l Loop) run(length time.Duration, batch int, check func(worker int)) Sample {
	samples := make([]Sample, max(1, l.Workers))
	var group sync.WaitGroup
	start := time.Now()
	for worker := range samples {
		group.Go(func() {
			s := Sample{Latency: Histogram{}}
			var now, undoing time.Duration
			for now < length {
				before := time.Since(start)
				l.Step(worker, batch)
				now = time.Since(start)
				s.Ops += int64(batch)
				if batch == 1 {
					s.Latency.Add(now - before)
				}
				s.Elapsed = now - undoing // so a worker's wait for a core counts too
				if l.Undo != nil {
					l.Undo()
					undoing += time.Since(start) - now
				}
			}
			samples[worker] = s
			if check != nil {
				check(worker)
			}
		})
	}
	group.Wait()
	total := Sum(samples...)
	total.Elapsed = slices.MaxFunc(samples, func(a, b Sample) int { return cmp.Compare(a.Elapsed, b.Elapsed) }).Elapsed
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
	before, _ := LiveHeap()
	if err := fill(); err != nil {
		return Footprint{}, err
	}
	after, took := LiveHeap()
	runtime.KeepAlive(fill)
	return Footprint{float64(after-before) / float64(elements), took}, nil
}

// LiveHeap collects garbage, and returns the bytes that are left and how long a collection takes.
func LiveHeap() (bytes int64, collection time.Duration) {
	runtime.GC() // a sync.Pool takes two collections to empty
	start := time.Now()
	runtime.GC()
	collection = time.Since(start)
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc), collection
}
