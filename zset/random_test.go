package zset

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSampleAndDrawAreFair(t *testing.T) {
	const size, each = 64, 400
	rng := rand.New(rand.NewPCG(1, 2))
	for _, limits := range []Limits{{}, DefaultLimits()} {
		var s Set
		require.Empty(t, s.Draw(3, rng))
		for i := range size {
			_, err := s.Add(strconv.Itoa(i), float64(i), limits)
			require.NoError(t, err)
		}
		for _, n := range []int{2, 4, 32, size} {
			sampled, drawn := map[Pair]int{}, map[Pair]int{}
			for range size * each / n {
				distinct := map[Pair]bool{}
				for _, pair := range s.Sample(n, rng) {
					sampled[pair]++
					distinct[pair] = true
				}
				require.Len(t, distinct, n)
				for _, pair := range s.Draw(n, rng) {
					drawn[pair]++
				}
			}
			for member, score := range s.All() {
				require.InDelta(t, each, sampled[Pair{member, score}], each/4)
				require.InDelta(t, each, drawn[Pair{member, score}], each/4)
			}
		}
	}
}
