package workload

// Patterns names the synthetic traces, in the order of a report.
var Patterns = []string{"zipf", "uniform", "loop", "recency", "scan", "shift"}

// Pattern returns n requests that try a cache of the given capacity, or nil for an unknown name.
//
//	zipf     steady popularity, over 20 times the capacity
//	uniform  no order at all, over 4 times the capacity
//	loop     a cycle half as long again as the capacity, on which LRU never hits
//	recency  keys that are used for a short while and never again, on which LRU is best
//	scan     zipf, with a third of the time given to sweeps of keys that never return
//	shift    recency, loop, zipf and recency in turn, each on keys of its own
func Pattern(name string, capacity, n int) []uint32 {
	switch name {
	case "zipf":
		return Zipf(20*capacity, n, 0.9)
	case "uniform":
		return Uniform(4*capacity, n)
	case "loop":
		return generate(n, func(i int) int { return i % (capacity + capacity/2) })
	case "recency":
		// The newest key advances every third request, and each request looks back from it.
		rng := newRand()
		return generate(n, func(i int) int { return max(0, i/3-int(rng.ExpFloat64()*float64(capacity)/3)) })
	case "scan":
		ids := Pattern("zipf", capacity, n)
		for i := range ids {
			if i/(2*capacity)%3 == 2 {
				ids[i] = uint32(20*capacity + i)
			}
		}
		return ids
	case "shift":
		var ids []uint32
		for phase, part := range []string{"recency", "loop", "zipf", "recency"} {
			for _, id := range Pattern(part, capacity, n/4) {
				ids = append(ids, id*4+uint32(phase))
			}
		}
		return ids
	}
	return nil
}
