package evict

import (
	"unsafe" // only for Sizeof

	"github.com/redkit/redkit/internal/alloc"
)

// plainSize returns the heap taken by a slice's array, if it holds no pointers.
func plainSize[T any](s []T) int { return alloc.Size(len(s) * int(unsafe.Sizeof(s[0]))) }

// pointersSize returns the heap taken by a slice's array, if it holds pointers.
func pointersSize[T any](s []T) int { return alloc.Scanned(len(s) * int(unsafe.Sizeof(s[0]))) }
