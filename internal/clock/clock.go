// Package clock tells the time in Unix milliseconds, faster than time.Now.
//
// Reading the system clock costs as much as the rest of a Get. So a reading is
// kept, together with the value of the processor's cycle counter up to which it
// is certain to be the same millisecond. No ticker is involved: the counter runs
// on while a process is frozen, so the first call after a thaw reads the real clock.
package clock

import (
	"sync/atomic"
	"time"
)

// maxValidity bounds, in cycles, how long a reading is kept. A counter that is
// further from the reading's end than this has gone backwards.
const maxValidity = 1_000_000

// Clock is safe for concurrent use. The zero value follows the system clock.
type Clock struct {
	until  atomic.Uint64 // the reading holds while the counter is below this
	millis atomic.Int64

	// Source replaces the system clock. Set it before the first use.
	Source func() time.Time

	refreshing atomic.Bool // guards the fields below
	first      time.Time
	firstCycle uint64
	// perMicro is at most the counter's real rate, in cycles a microsecond. It is 0 until measured.
	perMicro uint64
}

// Now returns the current Unix millisecond. A Source that goes back before 1970 stands still there.
func (c *Clock) Now() int64 {
	if hasCounter {
		cycle := cycles()
		if c.until.Load()-cycle-1 < maxValidity {
			return c.millis.Load()
		}
	}
	return c.refresh()
}

func (c *Clock) refresh() int64 {
	if c.Source != nil {
		return max(c.Source().UnixMilli(), 0)
	}
	if !hasCounter || !c.refreshing.CompareAndSwap(false, true) {
		return time.Now().UnixMilli()
	}
	defer c.refreshing.Store(false)
	cycle := cycles()
	now := time.Now()
	if isReal(now) { // a bubble's time has nothing to do with the counter
		if c.perMicro == 0 {
			c.measure(now, cycle)
		}
		left := uint64(1e6 - now.Nanosecond()%1e6)
		c.millis.Store(now.UnixMilli())
		c.until.Store(cycle + left*c.perMicro/1000)
	}
	return now.UnixMilli()
}

// InBubble reports whether the caller is in a synctest bubble.
func InBubble() bool { return !isReal(time.Now()) }

// isReal looks for the monotonic reading, which time.Now leaves out in a bubble.
func isReal(now time.Time) bool {
	return now != now.Round(0)
}

// measure finds a rate that is safely below the counter's. The cycles are counted
// inside the timed span, and the result is capped in case the machine slept in it.
func (c *Clock) measure(now time.Time, cycle uint64) {
	if c.first.IsZero() {
		c.first, c.firstCycle = now, cycles()
	} else if span := now.Sub(c.first); span > time.Millisecond {
		c.perMicro = min(maxValidity/1000, (cycle-c.firstCycle)/uint64(span.Microseconds())*9/10)
	}
}
