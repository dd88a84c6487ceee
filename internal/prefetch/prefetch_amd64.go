package prefetch

import "unsafe"

//go:noescape
func forWrite(p unsafe.Pointer, size uintptr)
