package zset

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGrowthIsAnUpperBoundAndPreviewIsExact(t *testing.T) {
	for seed := range uint64(12) {
		rng := rand.New(rand.NewPCG(seed, 0))
		limits := []Limits{{}, {4, 8}, DefaultLimits(), {128, 300}}[seed%4]
		batch, padding := []int{1, 5, 100}[seed%3], []int{1, 260}[seed/6]
		var s Set
		for range 2000 / batch {
			var all, added, moved []Pair
			for range 1 + rng.IntN(batch) {
				id := rng.IntN(1500)
				pair := Pair{strings.Repeat("x", id%padding) + strconv.Itoa(id), rng.NormFloat64()}
				if all = append(all, pair); isMember(&s, pair.Member) {
					moved = append(moved, pair)
				} else {
					added = append(added, pair)
				}
			}
			bound := s.HeapSize() + min(s.Growth(all, nil, limits), s.Growth(added, moved, limits))
			options := AddOptions{IfPresent: rng.IntN(9) == 0, IfGreater: rng.IntN(4) == 0, Increment: rng.IntN(4) == 0}
			for _, pair := range all {
				want, _ := s.Preview(pair.Member, pair.Score, options)
				got, err := s.AddWith(pair.Member, pair.Score, options, limits)
				require.NoError(t, err)
				require.Equal(t, want, got)
			}
			require.LessOrEqual(t, s.HeapSize(), bound, "seed %d", seed)
			if rng.IntN(1000/batch) == 0 {
				s.RemoveRange(0, s.Len()*9/10)
			}
		}
	}
}

func isMember(s *Set, member string) bool {
	_, ok := s.Score(member)
	return ok
}
