package set

import (
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/redkit/redkit/internal/keyed"
)

// Random returns a member, each with the same probability. Expected O(1).
func (s *Set) Random(rng *rand.Rand) (member string, ok bool) {
	if n := s.ints.Len(); n > 0 {
		return strconv.FormatInt(s.ints.At(rng.IntN(n)), 10), true
	}
	member, _, ok = s.store.Random(rng)
	return member, ok
}

// Sample yields up to n distinct random members, as SRANDMEMBER with a positive
// count does. Every subset is equally likely, but the order is not random. The
// set must not change meanwhile. Expected O(n).
func (s *Set) Sample(n int, rng *rand.Rand) iter.Seq[string] {
	return func(yield func(string) bool) {
		if s.isIntset() {
			s.walkInts(keyed.Choose(n, s.Len(), rng), yield)
			return
		}
		s.store.Sample(n, rng)(withoutValues(yield))
	}
}

// Draw yields n random members that may repeat, as SRANDMEMBER with a negative
// count does. The set must not change meanwhile. Expected O(n).
func (s *Set) Draw(n int, rng *rand.Rand) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !s.isIntset() {
			s.store.Draw(n, rng)(withoutValues(yield))
			return
		}
		for range n {
			if member, ok := s.Random(rng); !ok || !yield(member) {
				return
			}
		}
	}
}

func withoutValues(yield func(string) bool) func(key, value string) bool {
	return func(key, _ string) bool { return yield(key) }
}

// Pop removes and returns a member, each with the same probability. Expected O(1).
func (s *Set) Pop(rng *rand.Rand) (member string, ok bool) {
	member, ok = s.Random(rng)
	return member, ok && s.Remove(member)
}

// PopN removes up to n random members and appends them to dst. Expected O(n).
func (s *Set) PopN(dst []string, n int, rng *rand.Rand) []string {
	n = max(min(n, s.Len()), 0)
	dst = slices.Grow(dst, n)
	if keyed.Few(n, s.Len()) {
		for range n {
			member, _ := s.Pop(rng)
			dst = append(dst, member)
		}
		return dst
	}
	dst = slices.AppendSeq(dst, s.Sample(n, rng))
	if n == s.Len() {
		*s = Set{}
		return dst
	}
	for _, member := range dst[len(dst)-n:] {
		s.Remove(member)
	}
	return dst
}
