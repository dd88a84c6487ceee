package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/redkit/redkit/bench/harness"
)

// targetLead is how many times as fast as the best rival redkit should be.
const targetLead = 2

// contestant does the same work in each round, and says how long that took.
type contestant struct {
	name  string
	round func() time.Duration
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

// race prints how fast each contestant does ops operations, and how far the first leads
// the others. It returns the least of those leads.
func (b *bench) race(title string, ops int, contestants ...contestant) (least float64) {
	samples := make([][]harness.Sample, len(contestants))
	for round := range b.rounds {
		for turn := range contestants {
			i := (round + turn) % len(contestants)
			samples[i] = append(samples[i], harness.Sample{Ops: int64(ops), Elapsed: contestants[i].round()})
		}
	}
	b.printf("\n%s\n\tms a round\ta second\tlead of %s (quartiles)", title, contestants[0].name)
	var leads []float64
	for i, c := range contestants {
		total, lead := harness.Sum(samples[i]...), ""
		if i > 0 {
			leads = append(leads, harness.Throughput.Lead(harness.Sum(samples[0]...), total))
			low, high := harness.Throughput.Spread(samples[0], samples[i])
			lead = fmt.Sprintf("%.2fx (%.2f to %.2f)", leads[i-1], low, high)
		}
		b.printf("%s\t%.0f\t%.0f\t%s", c.name, milliseconds(total.Elapsed)/float64(b.rounds), float64(total.Ops)/total.Elapsed.Seconds(), lead)
	}
	return slices.Min(leads)
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func (b *bench) judgeLead(lead float64) {
	b.judge(lead >= targetLead, fmt.Sprintf("%dx the best rival", targetLead))
}

func (b *bench) judge(met bool, target string) {
	verdict := "MISSED"
	if met {
		verdict = "met"
	}
	b.printf("Target, %s: %s", target, verdict)
}
