package command

import (
	"cmp"
	"encoding/binary"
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
		} else if score, ok := number.ParseFloat(weight); ok || !found {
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

// first returns the k smallest items in order, where k is positive. It gathers
// candidates at the front, and sorts and halves them whenever there are 2k.
// Most items then cost one comparison, with the kth best so far.
func (s *sorter) first(items []sortItem, k int) []sortItem {
	kept := len(items)
	if k < kept/4 {
		slices.SortFunc(items[:k], s.compare)
		kept = k
		for _, item := range items[k:] {
			if s.compare(item, items[k-1]) >= 0 {
				continue
			}
			items[kept] = item
			if kept++; kept == 2*k {
				slices.SortFunc(items[:kept], s.compare)
				kept = k
			}
		}
	}
	slices.SortFunc(items[:kept], s.compare)
	return items[:k]
}
