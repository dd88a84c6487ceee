//go:build !amd64

package goroutine

import "unsafe"

// Raise adds one to count 0 or count 1. Here no slot has an owner. The stack's
// address, which is only hashed, tends to keep goroutines on different cache lines.
func (c *Counters) Raise(which int) {
	stack := uint64(uintptr(unsafe.Pointer(&which)) >> 11)
	c.slots[stack*0x9e3779b97f4a7c15>>(64-slotBits)].shared[which].Add(1)
}
