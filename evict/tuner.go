package evict

import (
	"math"
	"sync/atomic"
)

const (
	// watchedKeys is about how many resident keys the tuner counts hits on, whatever the store's size.
	watchedKeys = 1024
	// maxWindow is the age in ticks at which LRU would have evicted any key.
	maxWindow = ticksPerTurnover
	// overdueTicks past the window, a cold key should be gone.
	overdueTicks = 2
	// noDeadAge is beyond any age.
	noDeadAge = math.MaxInt32

	edgeShare  = 0.125 // of hot keys are staler than the edge
	elderShare = 0.25  // of hot keys are elders

	// The tuner forgets its evidence by a factor of e in two turnovers, though in no fewer
	// than minMemory admissions, and again for each eventMemory hits that it sees.
	minMemory   = 768
	eventMemory = 400
	// confidence is how many standard deviations of evidence it takes to move the window.
	confidence = 1.5
	// Space has a price even while elders earn nothing: a little, so that a useless window
	// shrinks, and more with each late hit, which a hot key might have had.
	minPrice  = 0.01 / ticksPerTurnover
	latePrice = 0.3 / ticksPerTurnover
	// Elders that would get fewer than deadHits in a lifetime as long again are dead.
	deadHits = 0.25
	// When more than vacantShare of keys are cold and past the window, there is room for hot ones.
	vacantShare = 0.2
)

// A tuning is what the tuner last decided.
type tuning struct {
	window   atomic.Int32 // the age up to which any key is safe, while there are older ones
	deadAge  atomic.Int32 // the age past which a key's uses count for nothing
	reserved atomic.Int32 // the keys that stay in each queue, however small the window
	vacant   atomic.Bool  // whether new keys start hot
	edge     atomicFloat  // about the staleness at which a hot key is evicted
	elderAge atomicFloat  // the age past which a hot key is an elder
}

// A tuner sizes the window of AllKeysAdaptive. A window earns the hits that cold keys get
// within it, and ghosts show what a larger one would earn. It costs the hits of the hot keys
// that it displaces, which are priced by those that elders get. Both are measured, so the
// tuner can jump to the best window where a hill climber would need many turnovers.
type tuner struct {
	// Events on watched keys since the last review.
	coldHits  [maxWindow + 1]atomic.Uint32 // by age
	lateHits  atomic.Uint32                // on ghosts that no window could have kept
	elderHits atomic.Uint32
	arrivals  atomic.Uint32 // of cold keys
	repeats   atomic.Uint32 // hits after a key's first, while the store fills

	evicting atomic.Bool

	estimates // guarded by the clock's mutex
}

type estimates struct {
	// Kept by probes.
	edge, elderAge    quantile
	hotShare, overdue share

	// Fading sums.
	earned      [maxWindow + 1]float64
	arrived     float64
	late        float64
	elderEarned float64
	elderTicks  float64 // the watched elders, summed over ticks

	drought float64 // elderTicks since the last hit on an elder
	window
}

func (e *Evictor[K]) resetTuner() {
	t := e.tuner
	for age := range t.coldHits {
		t.coldHits[age].Store(0)
	}
	t.lateHits.Store(0)
	t.elderHits.Store(0)
	t.arrivals.Store(0)
	t.repeats.Store(0)
	t.evicting.Store(false)
	turnover := quantile{level: ticksPerTurnover}
	t.estimates = estimates{edge: turnover, elderAge: turnover, hotShare: 1, window: newWindow()}
	e.publishTuning(noDeadAge)
}

// watches reports whether the tuner counts events on this key.
func (e *Evictor[K]) watches(hash uint64) bool {
	return below(mix(^hash), int(e.total.Load())) < watchedKeys
}

// observe counts the reuse of a watched key.
func (e *Evictor[K]) observe(s standing, age int, hash uint64, resident bool) {
	t, elderAge := e.tuner, e.elderAge.Load()
	if s.hot() && resident && exactAge(age, hash) >= elderAge {
		t.elderHits.Add(1)
	}
	// A cold key that outlived the window by luck is as good as a ghost. If it is older
	// than the elders, a window could have kept it only by evicting keys that are younger.
	sheltered := resident && age <= int(e.window.Load())+overdueTicks
	switch {
	case !t.evicting.Load():
		t.observeFilling(s, age)
	case !s.hot() && age <= maxWindow && (sheltered || float64(age) < elderAge):
		t.coldHits[age].Add(1)
	case !resident:
		t.lateHits.Add(1)
	}
}

// observeFilling counts a hit before the first eviction. All keys start hot then, and their
// first hits stand for those of cold keys. Ticks were shorter while the store was
// smaller, so an age is converted to ticks of the present length.
func (t *tuner) observeFilling(s standing, age int) {
	if s.count() > 1 {
		t.repeats.Add(1)
		return
	}
	t.coldHits[int(math.Ceil(-maxWindow*math.Expm1(-float64(age)/maxWindow)))].Add(1)
}

// exactAge adds a fraction of a tick that is fixed for each key, so that a quantile of ages has no ties.
func exactAge(age int, hash uint64) float64 {
	return float64(age) + float64(uint8(mix(hash)>>24))/256
}

// probe shows the tuner a few keys now and then. It leaves out the victim,
// without which this partition is a fair sample of the store.
func (e *Evictor[K]) probe(p *partition[K], keys Keys[K], victim K, r *ranker) {
	if below(p.random(), e.period()) >= beatsPerTick || !e.mu.TryLock() {
		return
	}
	defer e.mu.Unlock()
	t, buffer := e.tuner, e.sample(keys, 1)
	t.evicting.Store(true)
	for _, c := range *buffer {
		if c.Key == victim {
			continue
		}
		s, age := standingOf(c.Usage), r.age(c.Usage, r.stamp)
		t.hotShare.add(s.hot())
		t.overdue.add(!s.hot() && age > r.window+overdueTicks)
		if s.hot() {
			t.edge.add(staleness(s, age, noDeadAge), edgeShare)
			t.elderAge.add(exactAge(age, c.Hash), elderShare)
		}
	}
	e.samples.Put(buffer)
}

// tune takes in the events of the last so many admissions, and sets the window.
func (e *Evictor[K]) tune(admissions int) {
	t, total := e.tuner, float64(max(e.total.Load(), 1))
	var coldHits [maxWindow + 1]float64
	elderHits, lateHits := drain(&t.elderHits), drain(&t.lateHits)
	evicting := t.evicting.Load()
	if !evicting { // if no key is hit twice, the elders' hits are no reason to keep hot keys
		elderHits = min(elderHits, 2*drain(&t.repeats))
	}
	events := elderHits + lateHits
	for age := range coldHits {
		coldHits[age] = drain(&t.coldHits[age])
		events += coldHits[age]
	}
	keep := math.Exp(-float64(admissions)/max(2*total, minMemory) - events/eventMemory)
	var earned float64
	for age, hits := range coldHits {
		t.earned[age] = fade(t.earned[age], keep) + hits
		earned += t.earned[age]
	}
	t.arrived = fade(t.arrived, keep) + drain(&t.arrivals)
	t.late = fade(t.late, keep) + lateHits
	t.elderEarned = fade(t.elderEarned, keep) + elderHits
	elders := min(total, watchedKeys) * max(float64(t.hotShare), 0.05) * elderShare
	elderTicks := elders * float64(admissions) / float64(e.period())
	t.elderTicks = t.elderTicks*keep + elderTicks
	if t.drought += elderTicks; elderHits > 0 {
		t.drought = 0
	}

	t.move(verdict{
		best: t.bestWindow(), turnovers: float64(admissions) / total, evicting: evicting,
		late: t.late, thrashing: t.late >= max(4*earned, t.arrived/2),
	})
	deadAge := noDeadAge
	if min((t.elderEarned+2)/t.elderTicks, 2/t.drought)*t.elderAge.level < deadHits {
		deadAge = int(t.elderAge.level)
	}
	e.publishTuning(deadAge)
}

func drain(count *atomic.Uint32) float64 {
	if count.Load() == 0 {
		return 0
	}
	return float64(count.Swap(0))
}

func fade(sum, keep float64) float64 {
	if sum < 1e-3 {
		return 0
	}
	return sum * keep
}

// bestWindow returns the window that most surely gains on the present one, or else that one.
func (t *estimates) bestWindow() int {
	// What each window earns, and the key-ticks that it takes. A key leaves the window with its first hit.
	var earns, takes [maxWindow + 1]float64
	waiting := t.arrived
	for age := 1; age <= maxWindow; age++ {
		earns[age] = earns[age-1] + t.earned[age]
		takes[age] = takes[age-1] + waiting
		waiting = max(waiting-t.earned[age], t.arrived/8)
	}
	price := t.elderEarned/t.elderTicks + minPrice + latePrice*t.late/(t.late+t.arrived+1)
	best, bestGain := t.ticks, 0.0
	for window := range earns {
		hits, space := earns[window]-earns[t.ticks], takes[window]-takes[t.ticks]
		// Hits are Poisson counts, whose variance is their mean. No hit on an elder
		// is no proof that there will be none, so growing assumes one more.
		elderVariance, perElderHit := t.elderEarned, space/t.elderTicks
		if window > t.ticks {
			elderVariance++
		}
		doubt := confidence * math.Sqrt(math.Abs(hits)+elderVariance*perElderHit*perElderHit)
		if gain := hits - price*space - doubt; gain > bestGain {
			best, bestGain = window, gain
		}
	}
	return best
}

func (e *Evictor[K]) publishTuning(deadAge int) {
	t := e.tuner
	e.window.Store(int32(t.inForce(t.late)))
	e.deadAge.Store(int32(deadAge))
	e.vacant.Store(t.overdue > vacantShare)
	e.edge.Store(t.edge.level)
	e.elderAge.Store(t.elderAge.level)
	keys := int(e.total.Load()) / len(e.parts)
	reserved := (keys + keysPerReserved/2) / keysPerReserved
	if keys >= keysPerReserved {
		reserved = max(reserved, 2) // or the very next write evicts a key whenever they share a partition
	}
	if len(e.parts) == 1 {
		reserved = max(reserved, 1) // there is no other partition to give up a key instead
	}
	e.reserved.Store(int32(reserved))
}
