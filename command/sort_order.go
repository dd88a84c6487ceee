package command

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/number"
)

// sortItem stands for an element while it is sorted. Most comparisons need only the rank.
type sortItem struct {
	rank  uint64 // a number's bits, or the first bytes of a text, in an order-preserving form
	index int
}

type sorter struct {
	elements    []string
	texts       []Optional // what an Alpha sort with a By pattern compares
	alpha, desc bool
}

// weigh returns an item for each element.
func (s *sorter) weigh(op *keyspace.Op, by string) ([]sortItem, error) {
	items, pattern := make([]sortItem, len(s.elements)), newSortPattern(by)
	if s.alpha && pattern.starred {
		s.texts = make([]Optional, len(items))
	}
	for i, weight := range s.elements {
		found := true
		if pattern.starred {
			weight, found = pattern.lookUp(op, weight, false)
		}
		if s.texts != nil {
			s.texts[i] = Optional{Value: weight, OK: found}
		}
		var rank uint64
		if s.alpha {
			var head [8]byte
			copy(head[:], weight)
			rank = binary.BigEndian.Uint64(head[:])
		} else if score, ok := parseWeight(op, weight); ok || !found {
			rank = sortRank(score)
		} else {
			return nil, ErrNotFloat
		}
		if s.desc {
			rank = ^rank
		}
		items[i] = sortItem{rank, i}
	}
	return items, nil
}

// parseWeight is lenient with a log, as Redis 7 takes an empty weight for 0, and skips spaces before one.
func parseWeight(op *keyspace.Op, weight string) (score float64, ok bool) {
	if op.Replaying() {
		weight = strings.TrimLeft(cmp.Or(weight, "0"), " \t\n\v\f\r")
	}
	return number.ParseFloat(weight)
}

// sortRank maps numbers to integers in the same order. The two zeros are equal.
func sortRank(score float64) uint64 {
	if score < 0 {
		return ^math.Float64bits(score)
	}
	return math.Float64bits(score) | 1<<63
}

func (s *sorter) compare(a, b sortItem) int {
	if a.rank != b.rank {
		return cmp.Compare(a.rank, b.rank)
	}
	if s.desc {
		a, b = b, a
	}
	if s.texts != nil {
		switch x, y := s.texts[a.index], s.texts[b.index]; {
		case x.Value != y.Value:
			return strings.Compare(x.Value, y.Value)
		case x.OK && !y.OK:
			return 1
		case y.OK && !x.OK:
			return -1
		}
	}
	return strings.Compare(s.elements[a.index], s.elements[b.index])
}

var errSortTies = errors.New("different elements have one weight")

// tiesWithin sorts the items of an Alpha sort with a By pattern, and reports whether any in [lo, hi) has the
// weight of another element. Redis leaves their order to its C library, and for a set to a random seed.
func (s *sorter) tiesWithin(items []sortItem, lo, hi int) bool {
	s.sort(items)
	first := 0 // of the items with this weight
	for i, item := range items {
		if s.texts[item.index] != s.texts[items[first].index] {
			first = i
		}
		last := i+1 == len(items) || s.texts[item.index] != s.texts[items[i+1].index]
		if last && first < hi && i >= lo && s.elements[item.index] != s.elements[items[first].index] {
			return true
		}
	}
	return false
}

// first returns the k smallest items in order, where k is positive. It gathers
// candidates at the front, and sorts and halves them whenever there are 2k.
// Most items then cost one comparison, with the kth best so far.
func (s *sorter) first(items []sortItem, k int) []sortItem {
	kept := len(items)
	if k < kept/4 {
		s.sort(items[:k])
		kept = k
		for _, item := range items[k:] {
			if s.compare(item, items[k-1]) >= 0 {
				continue
			}
			items[kept] = item
			if kept++; kept == 2*k {
				s.sort(items[:kept])
				kept = k
			}
		}
	}
	s.sort(items[:kept])
	return items[:k]
}

// sort orders many items by rank without comparing them, and then only the ties by comparison.
func (s *sorter) sort(items []sortItem) {
	const few = 128 // below this, counting costs more than it saves
	if len(items) < few {
		slices.SortFunc(items, s.compare)
		return
	}
	sortByRank(items)
	for start, end := 0, 1; start < len(items); start, end = end, end+1 {
		for end < len(items) && items[end].rank == items[start].rank {
			end++
		}
		if end-start > 1 {
			slices.SortFunc(items[start:end], s.compare)
		}
	}
}

// sortByRank is a radix sort: one stable pass for each byte in which ranks differ, lowest first.
func sortByRank(items []sortItem) {
	var differing uint64
	for _, item := range items {
		differing |= item.rank ^ items[0].rank
	}
	from, to := items, make([]sortItem, len(items))
	for shift := 0; shift < 64; shift += 8 {
		if byte(differing>>shift) == 0 {
			continue
		}
		var next [256]int // first the count of each byte, then where its next item goes
		for _, item := range from {
			next[byte(item.rank>>shift)]++
		}
		total := 0
		for b, count := range &next {
			next[b], total = total, total+count
		}
		for _, item := range from {
			b := byte(item.rank >> shift)
			to[next[b]] = item
			next[b]++
		}
		from, to = to, from
	}
	copy(items, from)
}
