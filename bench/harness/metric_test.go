package harness

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestVerdicts(t *testing.T) {
	speed := func(ops int64) []Sample { return []Sample{{Ops: ops, Elapsed: time.Second}} }
	cheat := speed(1000)
	cheat[0].Wrong = 1
	r := Result{Suite: Suite{Libraries: []string{"a", "b", "c"}}, Rows: []Row{
		{Samples: map[string][]Sample{"a": speed(80), "b": speed(10), "c": cheat}},
		{Samples: map[string][]Sample{"a": speed(10), "b": speed(5), "c": speed(20)}},
	}}
	for _, c := range []struct {
		against []string
		each    bool
		want    float64
	}{
		{[]string{"b"}, false, 4},
		{[]string{"b"}, true, 2},
		{[]string{"b", "c"}, false, 2}, // the cheat is not the best of the first row
		{[]string{"c"}, true, 0.08},
	} {
		r.Targets = []Target{
			{Metric: Throughput, Subject: "a", Against: c.against, Each: c.each, Lead: 3},
			{Metric: Throughput, Subject: "a", Against: []string{"b", "absent"}},
		}
		verdicts := r.Verdicts()
		require.Len(t, verdicts, 1)
		assert.InDelta(t, c.want, verdicts[0].Measured, 1e-9)
		assert.Equal(t, c.want > 3, verdicts[0].Met())
	}
}

func TestScales(t *testing.T) {
	a := Sample{Footprint: Footprint{ElementBytes: 50}, Reads: 10, Hits: 3}
	b := Sample{Footprint: Footprint{ElementBytes: 100}, Reads: 10, Hits: 4}
	assert.Equal(t, 2.0, Memory.Lead(a, b))
	assert.Equal(t, -10.0, HitRatio.Lead(a, b))
	assert.Equal(t, 1.0, HitRatio.Mean([]float64{-1, 3}))
}

func TestQuantiles(t *testing.T) {
	h := Histogram{}
	for i := range 10_000 {
		h.Add(time.Duration(i+1) * time.Microsecond)
	}
	for _, q := range []float64{0.01, 0.5, 0.9999, 1} {
		assert.InEpsilon(t, q*1e7, float64(h.Quantile(q)), 0.032)
	}
}

func TestUndoIsOffTheClock(t *testing.T) {
	var undone time.Duration
	start := time.Now()
	s := Loop{Batch: 2, Step: func(int, int) {}, Undo: func() {
		before := time.Now()
		time.Sleep(time.Millisecond)
		undone += time.Since(before)
	}}.Time(5 * time.Millisecond)
	assert.LessOrEqual(t, s.Elapsed+undone, time.Since(start))
}
