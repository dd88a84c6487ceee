// Package goroutine tells goroutines apart. That lets a call which would wait
// for its own transaction return an error, and lets counters avoid sharing a
// cache line.
package goroutine

import "unsafe"

// Hint returns 64 mixed bits that tend to stay the same within a goroutine and to
// differ between goroutines. They come from a stack address, which is never used as a pointer again.
func Hint() uint64 {
	var local byte
	return uint64(uintptr(unsafe.Pointer(&local))>>11) * 0x9e3779b97f4a7c15
}
