package harness

import (
	"maps"
	"math"
	"math/bits"
	"slices"
	"time"
)

// Sample is what one round measured, or the sum of several.
type Sample struct {
	Ops     int64
	Elapsed time.Duration
	Latency Histogram

	Allocs, AllocBytes int64
	Collections        int64 // garbage collections that ended during the timed part
	Footprint

	Reads, Hits int64
	Raw, Packed int64 // bytes before and after compression
	Answers
}

// Footprint is what a filled fixture costs while nothing happens.
type Footprint struct {
	ElementBytes float64       // live heap for each element
	Collection   time.Duration // one full garbage collection
}

// Answers counts what a library got wrong.
type Answers struct {
	Checked int64 // writes that were read back
	Lost    int64 // of those, the ones whose key was gone
	Stale   int64 // and the ones whose key held an older value
	Wrong   int64 // answers, to any read, that were never right
}

// Unsound reports whether a library gave a wrong answer or dropped over 5% of the checked writes.
// The allowance is for a cache that turns a few keys away, as any cache may.
func (a Answers) Unsound() bool { return a.Wrong > 0 || (a.Lost+a.Stale)*20 > a.Checked }

// Sum adds samples up. The footprint is the last one's.
func Sum(samples ...Sample) Sample {
	total := Sample{Latency: Histogram{}}
	for _, s := range samples {
		total.Ops += s.Ops
		total.Elapsed += s.Elapsed
		total.Allocs += s.Allocs
		total.AllocBytes += s.AllocBytes
		total.Collections += s.Collections
		total.Footprint = s.Footprint
		total.Reads += s.Reads
		total.Hits += s.Hits
		total.Raw += s.Raw
		total.Packed += s.Packed
		total.Checked += s.Checked
		total.Lost += s.Lost
		total.Stale += s.Stale
		total.Wrong += s.Wrong
		for latency, n := range s.Latency {
			total.Latency[latency] += n
		}
	}
	return total
}

// Histogram counts latencies.
type Histogram map[time.Duration]int64

// Add counts a latency, rounded down by at most 3%.
func (h Histogram) Add(d time.Duration) {
	dropped := max(0, bits.Len64(uint64(d))-6)
	h[d>>dropped<<dropped]++
}

// Quantile returns the least latency that the share q of all does not exceed, or 0 if there is none.
func (h Histogram) Quantile(q float64) time.Duration {
	var total int64
	for _, n := range h {
		total += n
	}
	left := int64(math.Ceil(q * float64(total)))
	for _, latency := range slices.Sorted(maps.Keys(h)) {
		if left -= h[latency]; left <= 0 {
			return latency
		}
	}
	return 0
}
