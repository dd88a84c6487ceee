package evict

// The steps by which one observation moves an estimate.
const (
	shareStep    = 0.02
	quantileStep = 0.05
)

// A share is the fraction of recent observations that were true.
type share float64

func (s *share) add(observed bool) {
	*s = max(*s*(1-shareStep), 1e-9) // smaller numbers end as denormals, which are slow
	if observed {
		*s += shareStep
	}
}

// A quantile follows the level that a given fraction of recent values reach.
type quantile struct {
	level  float64
	misses int // values in a row that were below it
}

func (q *quantile) add(value, fraction float64) {
	if value >= q.level {
		q.level, q.misses = q.level*(1+quantileStep*(1-fraction)), 0
		return
	}
	// A run of misses too long for chance means that values have dropped, so the level hurries after them.
	step := quantileStep * fraction
	if q.misses++; float64(q.misses)*fraction > 4 {
		step = 2 * quantileStep
	}
	q.level = max(q.level*(1-step), 1.0/64)
}
