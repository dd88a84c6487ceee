package set

import (
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// someMembers returns up to most members, which may repeat: small integers, wide ones, or a mix with texts.
func someMembers(rng *rand.Rand, most, pool int) []string {
	members, kind := make([]string, 1+rng.IntN(most)), rng.IntN(6)
	for i := range members {
		members[i] = strconv.Itoa(rng.IntN(pool))
		if kind < 2 && rng.IntN(3) == 0 {
			members[i] += []string{"x", "00000000000000"}[kind]
		}
	}
	return members
}

func TestAlgebraMatchesItsDefinition(t *testing.T) {
	for seed := range uint64(400) {
		rng := rand.New(rand.NewPCG(seed, 0))
		limits := Limits{IntsetEntries: 20, Entries: 10, Value: 64}
		sets := make([]*Set, 1+rng.IntN(6))
		counts := map[string]int{}
		for i := range sets {
			sets[i] = new(Set)
			for _, member := range someMembers(rng, []int{3, 15, 100}[rng.IntN(3)], 30)[1:] {
				sets[i].Add(member, limits)
			}
			if rng.IntN(10) == 0 {
				sets[i] = sets[rng.IntN(i+1)]
			}
			for member := range sets[i].All() {
				counts[member]++
			}
		}
		check := func(combine func([]*Set) iter.Seq[Member], belongs func(member string) bool) {
			var want []string
			for member := range counts {
				if belongs(member) {
					want = append(want, member)
				}
			}
			slices.Sort(want)
			require.Equal(t, want, slices.Sorted(slices.Values(Strings(combine(slices.Clone(sets))))), "seed %d", seed)
			built := Collect(combine(slices.Clone(sets)), limits)
			require.Equal(t, want, slices.Sorted(built.All()), "seed %d", seed)
			left := 1 + rng.IntN(len(want)+1)
			for range combine(slices.Clone(sets)) { // the runtime panics if it goes on after a break
				if left--; left == 0 {
					break
				}
			}
		}
		check(Union, func(string) bool { return true })
		check(Intersection, func(member string) bool { return counts[member] == len(sets) })
		check(Difference, func(member string) bool { return counts[member] == 1 && sets[0].Contains(member) })
	}
}

func TestCollectPicksTheMostCompactEncoding(t *testing.T) {
	for encoding, members := range map[string][]string{
		"intset":    {"3", "1", "2"},
		"ziplist":   {"3", "x"},
		"hashtable": {"3", "1", "x"},
	} {
		var table Set
		for _, member := range members {
			table.Add(member, Limits{})
		}
		s := Collect(Union([]*Set{&table}), Limits{IntsetEntries: 3, Entries: 2, Value: 8})
		require.Equal(t, encoding, s.Encoding())
	}
}

func TestGrowthIsAnUpperBound(t *testing.T) {
	for seed := range uint64(150) {
		rng := rand.New(rand.NewPCG(seed, 0))
		limits := []Limits{DefaultLimits(), {4, 50, 8}, {50, 4, 64}, {}, {600, 600, 3}}[seed%5]
		pool := 10 << rng.IntN(10)
		var s Set
		for step := range 30 {
			members := someMembers(rng, []int{1, 1, 1, 1, 5, 30, 700}[rng.IntN(7)], pool)
			bound := s.HeapSize() + s.Growth(len(members), slices.DeleteFunc(slices.Clone(members), s.Contains), limits)
			s.Reserve(len(members), members[0], limits)
			for _, member := range members {
				s.Add(member, limits)
			}
			require.LessOrEqual(t, s.HeapSize(), bound, "seed %d, step %d", seed, step)
			if rng.IntN(10) == 0 {
				s.PopN(nil, s.Len()*9/10, rng)
			}
		}
	}
}
