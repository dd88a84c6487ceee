package zset_test

import (
	"math/bits"
	"math/rand/v2"
	"strings"

	"github.com/google/btree"

	"github.com/redkit/redkit/zset"
)

// A contender is a sorted set under benchmark.
type contender interface {
	add(member string, score float64)
	rank(member string) int
	// page adds up the first byte of the pageSize members from a score on.
	page(from float64) int
}

const pageSize = 10

func less(a, b zset.Pair) bool {
	return a.Score < b.Score || a.Score == b.Score && a.Member < b.Member
}

// mapAndTree is a Go map with a B-tree. It has no ranks, so rank only finds the member.
type mapAndTree struct {
	scores map[string]float64
	tree   *btree.BTreeG[zset.Pair]
}

func newMapAndTree() contender { return &mapAndTree{map[string]float64{}, btree.NewG(32, less)} }

func (m *mapAndTree) add(member string, score float64) {
	pair := zset.Pair{Member: member}
	if old, ok := m.scores[member]; ok {
		pair, _ = m.tree.Delete(zset.Pair{Member: member, Score: old})
	} else {
		pair.Member = strings.Clone(member)
	}
	pair.Score, m.scores[pair.Member] = score, score
	m.tree.ReplaceOrInsert(pair)
}

func (m *mapAndTree) rank(member string) int {
	pair, _ := m.tree.Get(zset.Pair{Member: member, Score: m.scores[member]})
	return len(pair.Member)
}

func (m *mapAndTree) page(from float64) (total int) {
	left := pageSize
	m.tree.AscendGreaterOrEqual(zset.Pair{Score: from}, func(pair zset.Pair) bool {
		total += int(pair.Member[0])
		left--
		return left > 0
	})
	return total
}

// classic is a Go map with a textbook skiplist: a tower for each member.
type classic struct {
	towers map[string]*tower
	head   tower
	height int
}

type tower struct {
	zset.Pair
	lanes []lane
}

type lane struct {
	next *tower
	span int
}

const maxHeight = 16

func newClassic() contender {
	return &classic{towers: map[string]*tower{}, head: tower{lanes: make([]lane, maxHeight)}, height: 1}
}

// seek returns the last tower before pair on each level, and how many towers lead up to each.
func (c *classic) seek(pair zset.Pair) (before [maxHeight]*tower, ranks [maxHeight]int) {
	t, rank := &c.head, 0
	for level := c.height - 1; level >= 0; level-- {
		for l := t.lanes[level]; l.next != nil && less(l.next.Pair, pair); l = t.lanes[level] {
			t, rank = l.next, rank+l.span
		}
		before[level], ranks[level] = t, rank
	}
	return before, ranks
}

func (c *classic) add(member string, score float64) {
	t := c.towers[member]
	if t == nil {
		t = &tower{lanes: make([]lane, 1+bits.TrailingZeros32(rand.Uint32()|1<<30)/2)}
		t.Member = strings.Clone(member)
		c.towers[t.Member], c.height = t, max(c.height, len(t.lanes))
	} else {
		before, _ := c.seek(t.Pair)
		for level, b := range before[:c.height] {
			l := &b.lanes[level]
			if l.span--; l.next == t {
				*l = lane{t.lanes[level].next, l.span + t.lanes[level].span}
			}
		}
	}
	t.Score = score
	before, ranks := c.seek(t.Pair)
	for level, b := range before[:c.height] {
		l := &b.lanes[level]
		if l.span++; level < len(t.lanes) {
			span := ranks[0] - ranks[level] + 1
			t.lanes[level], *l = lane{l.next, l.span - span}, lane{t, span}
		}
	}
}

func (c *classic) rank(member string) int {
	_, ranks := c.seek(c.towers[member].Pair)
	return ranks[0]
}

func (c *classic) page(from float64) (total int) {
	before, _ := c.seek(zset.Pair{Score: from})
	for t, left := before[0].lanes[0].next, pageSize; t != nil && left > 0; t, left = t.lanes[0].next, left-1 {
		total += int(t.Member[0])
	}
	return total
}
