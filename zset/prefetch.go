package zset

import (
	"hash/maphash"
	"runtime"
	"slices"
)

// Prefetch brings into the processor's cache what a run of calls on these members
// will need, with the cache misses overlapping. If they are to change or be ranked, set
// ordered, and pass any new scores. It changes no result. O((members + scores) * log n).
func (s *Set) Prefetch(members []string, ordered bool, scores []float64) {
	x := s.large
	if x == nil {
		return
	}
	const step = 32
	var (
		hashes  [step]uint64
		found   [4 * step]*record
		current [4 * step]float64
	)
	for members := range slices.Chunk(members, step) {
		for i, member := range members {
			hashes[i] = maphash.String(x.seed, member)
		}
		wanted := current[:0]
		for _, r := range x.table.Candidates(found[:0], hashes[:len(members)]) {
			wanted = append(wanted, r.score)
			runtime.KeepAlive(r.length)
		}
		if !ordered {
			continue
		}
		n := min(len(scores), step)
		wanted, scores = append(wanted, scores[:n]...), scores[n:]
		for _, r := range x.order.Candidates(found[:0], wanted) {
			runtime.KeepAlive(r.length) // for breaking ties
		}
	}
}
