// Package heaptest lets tests compare a structure's own count of its memory with the runtime's.
package heaptest

import "runtime"

// Growth returns by how many bytes the live heap grows across f. The caller
// keeps what f builds alive, and runs no other test in parallel.
func Growth(f func()) int {
	before := live()
	f()
	return live() - before
}

func live() int {
	runtime.GC()
	runtime.GC() // the first only demotes what sync.Pools hold
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
