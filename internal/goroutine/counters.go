package goroutine

import "sync/atomic"

const slotBits = 7

// Counters is two exact counts that any goroutine can raise. The zero value is ready.
//
// Even an uncontended atomic addition costs a Get a sixth of its speed, because
// it keeps the processor from overlapping cache misses. So the first goroutine
// to meet a slot owns it, and adds there with a plain instruction.
type Counters struct{ slots [1 << slotBits]slot }

// slot is one cache line. The assembly knows its layout.
type slot struct {
	owner  atomic.Uintptr  //nolint:unused // the assembly uses it
	own    [2]atomic.Int64 // written by the owner alone
	shared [2]atomic.Int64
	_      [24]byte
}

// Sum returns count 0 or count 1.
func (c *Counters) Sum(which int) (n int64) {
	for i := range c.slots {
		n += c.slots[i].own[which].Load() + c.slots[i].shared[which].Load()
	}
	return n
}
