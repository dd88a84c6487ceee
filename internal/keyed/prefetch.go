package keyed

import (
	"runtime"
	"slices"
)

// Prefetch brings the buckets and entries of keys into the processor's cache, with the misses overlapping.
func (s *Store[S]) Prefetch(keys []string) {
	t := s.table
	if t == nil {
		return
	}
	var hashes [32]uint64
	var found [2 * len(hashes)]entry
	for keys := range slices.Chunk(keys, len(hashes)) {
		for i, key := range keys {
			hashes[i] = t.hash(key)
		}
		for _, e := range t.entries.Candidates(found[:0], hashes[:len(keys)]) {
			runtime.KeepAlive(*(*byte)(e.p)) // a tagged pointer is still inside its block
		}
	}
}
