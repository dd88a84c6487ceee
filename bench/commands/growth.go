package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

// cost is what one command takes.
type cost struct{ nanos, bytes float64 }

// growth is a case on a large value, and on one of ten times the size.
type growth struct {
	benchCase
	from, to cost
	gap      float64 // to Redis's time on the larger value, measured only if the growth is past cacheAllowance
}

// grow asks Redis only about the doubtful cases, as filling it takes most of the time.
func (a *arena) grow(cases []benchCase, turn time.Duration) (all []growth) {
	for _, c := range cases {
		if !c.sized() {
			continue
		}
		g := growth{benchCase: c, from: a.prepare(c, large, a.ours).best(turn), to: a.prepare(c, huge, a.ours).best(turn)}
		if g.excess() > cacheAllowance {
			g.gap = a.prepare(c, huge, a.ours, a.theirs).measure(turn).gap()
		}
		all = append(all, g)
	}
	return all
}

// best takes the fastest batch, which no collection or other process has interrupted.
func (t *trial) best(turn time.Duration) cost {
	fastest := time.Duration(math.MaxInt64)
	for range rounds {
		t.repeat(turn, func() (_, _ time.Duration) {
			fastest = min(fastest, t.execute())
			t.reset(t.ours)
			return 0, 0
		})
	}
	return cost{float64(fastest) / float64(t.batch), t.allocated()}
}

func (g growth) time() float64 { return g.to.nanos / g.from.nanos }

// memory counts a kibibyte more on both sides, so that a stray allocation is no growth.
func (g growth) memory() float64 { return (g.to.bytes + 1024) / (g.from.bytes + 1024) }

// excess is the growth over what the documented cost gives.
func (g growth) excess() float64 { return max(g.time(), g.memory()) / g.tenfold() }

// cacheAllowance is the excess that a logarithm, a doubled table and the misses of a larger value explain.
const cacheAllowance = 3

func reportGrowth(all []growth) {
	slices.SortFunc(all, func(a, b growth) int { return cmp.Compare(b.excess(), a.excess()) })
	fmt.Printf("%6s %6s %7s %7s %11s  %s\n", "excess", "cost x", "time x", "alloc x", "huge ns", "case")
	within := 0
	for _, g := range all {
		verdict := fmt.Sprintf("  <- grows too fast, to %.2f times Redis's time", g.gap)
		if g.excess() <= cacheAllowance {
			within, verdict = within+1, ""
		}
		fmt.Printf("%6.2f %6.0f %7.1f %7.1f %11.0f  %s%s\n", g.excess(), g.tenfold(), g.time(), g.memory(), g.to.nanos, g.title(), verdict)
	}
	fmt.Printf("%d of %d grow as documented.\n", within, len(all))
}
