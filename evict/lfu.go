package evict

import (
	"cmp"
	"math"
	"math/rand/v2"
	"time"
)

// initialCounter lets a new key outlive keys whose counters have decayed.
const initialCounter = 5

// lfu holds the rules of Redis's access counter, which fits millions of hits in
// eight bits by counting each with a chance that falls as the counter rises.
type lfu struct {
	logFactor uint64
	period    int64 // seconds in which an idle counter loses one; not positive means never
}

func newLFU(c Config) lfu {
	return lfu{
		logFactor: uint64(min(max(cmp.Or(c.LFULogFactor, 10), 0), math.MaxInt32)),
		period:    int64(cmp.Or(c.LFUDecay, time.Minute) / time.Second),
	}
}

func counterOf(u Usage) uint8 { return uint8(u >> secondBits) }

func withCounter(counter uint8) Usage { return Usage(counter) << secondBits }

// hit returns the counter after one more access.
func (l lfu) hit(counter uint8) uint8 {
	odds := uint64(max(counter, initialCounter)-initialCounter)*l.logFactor + 1
	if counter < math.MaxUint8 && rand.Uint64N(odds) == 0 {
		counter++
	}
	return counter
}

// decayed returns the counter less one for each period that began in the last idle seconds.
// Counting boundaries, not whole periods, makes a key in steady use decay as well.
func (l lfu) decayed(counter uint8, idle, now int64) uint8 {
	if idle == 0 || l.period <= 0 {
		return counter
	}
	second := now / 1000
	periods := second/l.period - (second-idle)/l.period
	return counter - uint8(min(periods, int64(counter)))
}
