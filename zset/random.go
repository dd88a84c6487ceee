package zset

import (
	"math/rand/v2"
	"slices"
)

// Random returns a member, each with the same probability. Expected O(1).
func (s *Set) Random(rng *rand.Rand) (pair Pair, ok bool) {
	if s.large == nil {
		return s.At(rng.IntN(max(s.Len(), 1)))
	}
	r, _ := s.large.table.Random(rng)
	return Pair{r.member(), r.score}, true
}

// few reports whether picking n members one at a time beats a pass over all.
func (s *Set) few(n int) bool {
	if s.large == nil { // a pick walks the list, but parses only one score
		return n <= max(2, min(16, s.Len()/4))
	}
	return n <= max(2, s.Len()/16)
}

// Sample returns n distinct members in random order, or all of them, lowest first,
// if there are no more. Every subset is equally likely. Expected O(n).
func (s *Set) Sample(n int, rng *rand.Rand) []Pair {
	switch {
	case n <= 0:
		return nil
	case n >= s.Len():
		return s.AppendPairs(nil, 0, s.Len(), false)
	case s.few(n):
		pairs, seen := make([]Pair, 0, n), make(map[string]bool, n)
		for len(pairs) < n {
			if pair, _ := s.Random(rng); !seen[pair.Member] {
				pairs, seen[pair.Member] = append(pairs, pair), true
			}
		}
		return pairs
	}
	all := s.AppendPairs(nil, 0, s.Len(), false)
	for i := range n {
		j := i + rng.IntN(len(all)-i)
		all[i], all[j] = all[j], all[i]
	}
	return slices.Clone(all[:n])
}

// Draw returns n independent random members, which may repeat, or none if the
// set is empty. Expected O(n).
func (s *Set) Draw(n int, rng *rand.Rand) []Pair {
	if n <= 0 || s.Len() == 0 {
		return nil
	}
	pairs := make([]Pair, n)
	if s.few(n) {
		for i := range pairs {
			pairs[i], _ = s.Random(rng)
		}
		return pairs
	}
	all := s.AppendPairs(nil, 0, s.Len(), false)
	for i := range pairs {
		pairs[i] = all[rng.IntN(len(all))]
	}
	return pairs
}
