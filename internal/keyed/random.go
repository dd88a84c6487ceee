package keyed

import (
	"iter"
	"math/rand/v2"
)

// Chooser picks a subset in one pass over a sequence, every subset of the wanted
// size being equally likely: it takes each element with probability need/left.
type Chooser struct {
	need, left int
	rng        *rand.Rand
}

// Choose returns a Chooser that takes n of total elements, or all if n is larger.
// Taking all draws nothing from rng.
func Choose(n, total int, rng *rand.Rand) Chooser {
	return Chooser{need: min(n, total), left: total, rng: rng}
}

// Everything returns a Chooser that takes all of total elements.
func Everything(total int) Chooser { return Choose(total, total, nil) }

// Need returns how many elements are still to be taken.
func (c *Chooser) Need() int { return c.need }

// Done reports whether nothing is left to take.
func (c *Chooser) Done() bool { return c.need <= 0 }

// Take reports whether the next element is chosen.
func (c *Chooser) Take() bool {
	take := c.need == c.left || c.rng.IntN(c.left) < c.need
	c.left--
	if take {
		c.need--
	}
	return take
}

// Few reports whether drawing n of total elements one at a time beats a pass over all.
func Few(n, total int) bool { return n <= total/16 }

// Random returns an element, each with the same probability. Expected O(1) for a table.
func (s *Store[S]) Random(rng *rand.Rand) (key, value string, ok bool) {
	switch {
	case s.Len() == 0:
		return "", "", false
	case s.table != nil:
		key, value = s.table.random(rng)
		return key, value, true
	}
	p := s.list.Index(rng.IntN(s.Len()) * s.width())
	return s.list.Get(p).String(), s.valueAfter(p).String(), true
}

// Sample yields n distinct elements, or all if there are fewer. Every subset is
// equally likely, but the order is not random. The store must not change
// meanwhile. Expected O(n) for a table.
func (s *Store[S]) Sample(n int, rng *rand.Rand) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if s.table == nil || n <= 0 || !Few(n, s.Len()) {
			s.walk(Choose(n, s.Len(), rng), yield)
			return
		}
		for seen := make(map[string]bool, n); len(seen) < n; {
			key, value := s.table.random(rng)
			if !seen[key] && !yield(key, value) {
				return
			}
			seen[key] = true
		}
	}
}

// Draw yields n independent random elements, which may repeat, or none if the
// store is empty. The store must not change meanwhile. Expected O(n) for a
// table; a ziplist adds one pass.
func (s *Store[S]) Draw(n int, rng *rand.Rand) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if s.table != nil || n <= 4 || s.Len() == 0 {
			for range n {
				if key, value, ok := s.Random(rng); !ok || !yield(key, value) {
					return
				}
			}
			return
		}
		elements := make([][2]string, 0, s.Len())
		for key, value := range s.All() {
			elements = append(elements, [2]string{key, value})
		}
		for range n {
			if e := elements[rng.IntN(len(elements))]; !yield(e[0], e[1]) {
				return
			}
		}
	}
}
