package evict

// A ranker scores marks at one instant. The key with the highest score is evicted
// first. Scores are not negative, and their ratios say how much a choice matters.
type ranker struct {
	*layout
	lfu     *lfu
	order   order
	now     int64
	stamp   Usage // the present tick and second
	horizon int64 // the idle seconds beyond which a key's tick may have wrapped

	window, deadAge int // see tuning
}

func (e *Evictor[K]) ranker(now int64) ranker {
	second := e.second(now)
	return ranker{
		layout: &e.layout, lfu: &e.lfu, order: e.order, now: now,
		stamp:   Usage(e.stamp.Load()) | second,
		horizon: e.idle(Usage(e.horizon.Load()), second),
		window:  int(e.window.Load()), deadAge: int(e.deadAge.Load()),
	}
}

func markOf[K comparable](o order, c *Candidate[K]) int64 {
	if o == byDeadline {
		return max(c.Deadline, 0)
	}
	return int64(c.Usage)
}

func (r *ranker) score(mark int64) float64 {
	// The idle time breaks ties: no amount of it outweighs a tick or a count.
	const perSecond = 1.0 / (1 << secondBits)
	u := Usage(mark)
	idle := r.idle(u, r.stamp)
	switch r.order {
	case byChance:
		return float64(mark) // the size of a partition
	case byDeadline:
		return 1 / (1 + float64(max(mark-r.now, 0)))
	case byFrequency:
		return 1 / (2 + float64(r.lfu.decayed(counterOf(u), idle, r.now)) - float64(idle)*perSecond)
	}
	age := r.age(u, r.stamp)
	if idle > r.horizon {
		age = int(r.tickMask>>r.tickShift) + 1
	}
	if r.order == byWorth {
		return r.adaptiveScore(standingOf(u), age) * (1 + float64(idle)*perSecond)
	}
	return float64(age) + float64(idle)*perSecond
}

// adaptiveScore puts keys in three bands. Cold keys past the window go first, then hot keys
// past it by staleness, then those within it by age: a window that holds every key is LRU.
func (r *ranker) adaptiveScore(s standing, age int) float64 {
	const band = 1 << 16
	switch past := age - max(r.window, 1); {
	case past > 0 && s.hot():
		return staleness(s, age, r.deadAge)
	case past > 0:
		return float64(past) * band
	case s.hot():
		return (float64(age) + 1) / band
	}
	// A cold key starts a tick old. It also wins a tie with a hot key, as a tick
	// in which nothing is admitted can see any number of hits.
	return max(float64(age)-0.5, 0.5) / band
}

// due reports whether a mark is that of a key past the window.
func (r *ranker) due(mark int64) bool {
	return mark != noMark && r.age(Usage(mark), r.stamp) > r.window
}
