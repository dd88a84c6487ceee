// Package prefetch asks the processor for memory that is about to be needed.
//
// A write to a cache line that another core holds waits for that core, and an atomic write
// makes everything after it wait too. Lines that are asked for together arrive together.
package prefetch

import "unsafe" // a prefetch neither reads nor writes, and cannot fault

// ForWrite starts to fetch all of *p, and does not wait. On processors other than amd64 it does nothing.
func ForWrite[T any](p *T) { forWrite(unsafe.Pointer(p), unsafe.Sizeof(*p)) }
