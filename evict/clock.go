package evict

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// ticksPerTurnover is how often the clock ticks while a store admits as many keys as it holds.
	ticksPerTurnover = 32
	// beatsPerTick admissions, picked at random, stand for all those of a tick in the shared count.
	beatsPerTick = 16
	// reviewGap is the fewest admissions between two reviews of a full store, as each reads every partition.
	reviewGap = 64
	// ticksPerBar spaces out the sorting that sets the bar, which moves slowly in a large store.
	ticksPerBar = 4
)

// An outlook is the state of the whole store at the last review. Every partition reads it.
type outlook struct {
	total   atomic.Int64  // keys in the store
	now     atomic.Int64  // the time of the last tick
	horizon atomic.Uint64 // a key last used before this second may be older than its tick can tell
	bar     atomicFloat   // the score of a typical victim
}

// A clock counts admissions, so that recency has a meaning at any request rate.
type clock struct {
	beats  atomic.Uint32
	lately atomic.Uint64 // the partitions of the last cold keys, as digits in base MaxPartitions

	mu         sync.Mutex // guards the rest; whoever finds it held skips the tick
	unreviewed int        // admissions since the last review
	lapSecond  Usage      // when the tick last began a half of its range
	started    bool
}

type atomicFloat struct{ bits atomic.Uint64 }

func (f *atomicFloat) Load() float64   { return math.Float64frombits(f.bits.Load()) }
func (f *atomicFloat) Store(v float64) { f.bits.Store(math.Float64bits(v)) }

func (e *Evictor[K]) resetClock() {
	e.total.Store(0)
	e.bar.Store(math.Inf(1))
	e.beats.Store(0)
	e.unreviewed = 0
}

// period returns the admissions in a tick.
func (e *Evictor[K]) period() int {
	total := int(e.total.Load())
	if e.order == byRecency && total < smallStore {
		total /= 4
	}
	return max(total/ticksPerTurnover, 1)
}

// countAdmission ticks once in a tick's worth of calls.
func (e *Evictor[K]) countAdmission(random uint64, now int64) {
	period := e.period()
	if below(random, period) >= beatsPerTick {
		return
	}
	if int(e.beats.Add(1)) < min(period, beatsPerTick) || !e.mu.TryLock() {
		return
	}
	defer e.mu.Unlock()
	e.beats.Store(0)
	e.tick(now)
	e.unreviewed += period
	if e.unreviewed >= min(reviewGap, int(e.total.Load()/4)) {
		e.review()
		if e.order == byWorth {
			e.tune(e.unreviewed)
		}
		e.unreviewed = 0
	}
}

func (e *Evictor[K]) tick(now int64) {
	e.now.Store(now)
	if e.tickMask == 0 {
		return
	}
	second := e.second(now)
	if !e.started || e.idle(second, e.lapSecond) > 0 { // the wall clock went back
		e.started, e.lapSecond = true, second
		e.horizon.Store(uint64(second))
	}
	stamp := (Usage(e.stamp.Load()) + 1<<e.tickShift) & e.tickMask
	if stamp&(e.tickMask>>1) == 0 {
		e.horizon.Store(uint64(e.lapSecond))
		e.lapSecond = second
	}
	e.stamp.Store(uint64(stamp))
}

// recount adds up the partitions' sizes.
func (e *Evictor[K]) recount() int {
	var total int64
	for i := range e.parts {
		total += e.parts[i].size.Load()
	}
	e.total.Store(total)
	return int(total)
}

// review counts the keys, and sets the bar from the partitions' next victims.
func (e *Evictor[K]) review() {
	var buffer [64]float64
	scores, total, r := buffer[:0], e.recount(), e.ranker(e.now.Load())
	if total >= smallStore && e.age(0, r.stamp)%ticksPerBar != 0 {
		return
	}
	for i := range e.parts {
		if mark := e.parts[i].next.Load(); mark > unknownMark {
			scores = append(scores, r.score(mark))
		}
	}
	if total < tinyStore {
		e.bar.Store(math.Inf(1)) // no victim is typical, so every partition is asked
	} else if len(scores) > 0 {
		// The median, unless partitions are so small that most hold no key worth evicting.
		slices.Sort(scores)
		e.bar.Store(scores[len(scores)-1-min(len(scores)/2, total/32)])
	}
}
