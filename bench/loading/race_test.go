package loading

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

const roundSize = 200_000

// A runner's round takes one step for each key, and returns how many gave the right answer.
type runner struct {
	name  string
	round func(keys []string) (right int)
}

// race reports each runner's time for a step, and the first one's lead over the best of the others.
func race(b *testing.B, keys []string, share float64, runners ...runner) {
	times := make([][]float64, len(runners))
	runtime.GC()
	for round := 0; b.Loop(); round++ {
		part := keys[round*roundSize%len(keys):][:roundSize]
		for i, r := range runners {
			start := time.Now()
			right := r.round(part)
			times[i] = append(times[i], float64(time.Since(start))/roundSize)
			if float64(right) < share*roundSize {
				b.Fatalf("%s was right %d times in %d", r.name, right, roundSize)
			}
		}
	}
	medians := make([]float64, len(runners))
	for i, r := range runners {
		slices.Sort(times[i])
		medians[i] = times[i][len(times[i])/2]
		b.ReportMetric(medians[i], r.name+"-ns")
	}
	b.ReportMetric(slices.Min(medians[1:])/medians[0], "x")
	b.ReportMetric(0, "ns/op")
}

func key(i int) string { return fmt.Sprintf("user:%011d", i) }

// draw returns keys from first to first+n-1, uniformly. They lie back to back in the order of
// their use, as keys from requests would be near at hand, and are not the strings that were stored.
func draw(first, n int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	keys := make([]string, 5*roundSize)
	var all strings.Builder
	all.Grow(16 * len(keys))
	for i := range keys {
		all.WriteString(key(first + random.IntN(n)))
		keys[i] = all.String()[16*i:]
	}
	return keys
}
