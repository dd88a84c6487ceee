package hash

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGrowthIsAnUpperBound(t *testing.T) {
	for seed := range uint64(32) {
		rng := rand.New(rand.NewPCG(seed, 0))
		limits := []Limits{DefaultLimits(), {Entries: 4, Value: 8}, {Entries: 64, Value: 300}, {}}[seed%4]
		lengths := [][]int{{0, 1, 5}, {15, 16, 32, 48}, {248, 250, 252, 254}, {3, 70, 5000}}[seed/4%4]
		names := 10 << rng.IntN(10)
		var h Hash
		for step := range 60 {
			fields := make([][2]string, 1+rng.IntN([]int{1, 1, 1, 5, 5, 30, 600}[rng.IntN(7)]))
			var batch Batch
			for i := range fields {
				name, value := strconv.Itoa(rng.IntN(names)), strings.Repeat("1x"[i%2:][:1], lengths[rng.IntN(len(lengths))])
				if fields[i] = [2]string{name, value}; !h.Absorbs(name, value, limits) {
					batch.Add(name, value)
				}
			}
			bound := h.HeapSize() + h.Growth(len(fields), batch, limits)
			h.Reserve(len(fields), limits)
			for _, f := range fields {
				h.Set(f[0], f[1], limits)
			}
			require.LessOrEqual(t, h.HeapSize(), bound, "seed %d, step %d", seed, step)
			if rng.IntN(20) == 0 {
				for i := range names - names/10 {
					h.Delete(strconv.Itoa(i))
				}
			}
		}
	}
}

func TestAbsorbsKnowsThatAnIntegerIsSmallerThanItsText(t *testing.T) {
	var h Hash
	h.Set("f", "1000", DefaultLimits())
	require.True(t, h.Absorbs("f", "2000", DefaultLimits()))
	require.False(t, h.Absorbs("f", "abcd", DefaultLimits()))
	require.False(t, h.Absorbs("g", "", DefaultLimits()))
}
