package peer

import (
	"sort"

	google "github.com/google/btree"
	tidwall "github.com/tidwall/btree"

	"github.com/redkit/redkit/bench/suite"
	"github.com/redkit/redkit/skiplist"
	"github.com/redkit/redkit/zset"
)

// The sorted sets and the ordered indexes.
var (
	ZSet        = suite.Plain("redkit", func() suite.SortedSet { return &redkitZSet{limits: zset.DefaultLimits()} })
	TidwallZSet = suite.Plain("tidwall-btree", func() suite.SortedSet {
		return &mapped{map[string]float64{}, tidwallOrder{tidwall.NewBTreeGOptions(pair.less, tidwall.Options{NoLocks: true})}}
	})
	ClassicZSet = suite.Plain("classic-skiplist", func() suite.SortedSet { return &mapped{map[string]float64{}, newClassic()} })

	Skiplist    = suite.Plain("redkit", func() suite.Index { return redkitIndex{skiplist.New[string]()} })
	GoogleBTree = suite.Plain("google-btree", func() suite.Index { return googleIndex{google.NewG(32, pair.less)} })
)

type redkitZSet struct {
	set    zset.Set
	limits zset.Limits
}

func (z *redkitZSet) Add(member string, score float64) {
	_, err := z.set.Add(member, score, z.limits)
	must(err)
}

func (z *redkitZSet) Remove(member string)                { z.set.Remove(member) }
func (z *redkitZSet) Score(member string) (float64, bool) { return z.set.Score(member) }
func (z *redkitZSet) Rank(member string) (int, bool)      { return z.set.Rank(member) }

func (z *redkitZSet) Range(dst []string, lo, hi int) []string {
	return z.set.AppendMembers(dst, lo, hi, false)
}

type pair struct {
	score  float64
	member string
}

func (p pair) less(q pair) bool {
	return p.score < q.score || p.score == q.score && p.member < q.member
}

// order keeps pairs sorted. It is only asked to rank or delete a pair that it has.
type order interface {
	insert(pair)
	delete(pair)
	rank(pair) int
	Range(dst []string, lo, hi int) []string
}

// mapped is the usual sorted set: a map from member to score, beside an order.
type mapped struct {
	scores map[string]float64
	order
}

func (z *mapped) Add(member string, score float64) {
	if old, ok := z.scores[member]; ok {
		z.delete(pair{old, member})
	}
	z.scores[member] = score
	z.insert(pair{score, member})
}

func (z *mapped) Remove(member string) {
	if score, ok := z.scores[member]; ok {
		z.delete(pair{score, member})
		delete(z.scores, member)
	}
}

func (z *mapped) Score(member string) (float64, bool) {
	score, ok := z.scores[member]
	return score, ok
}

func (z *mapped) Rank(member string) (int, bool) {
	score, ok := z.scores[member]
	if !ok {
		return 0, false
	}
	return z.rank(pair{score, member}), true
}

type tidwallOrder struct{ tree *tidwall.BTreeG[pair] }

func (o tidwallOrder) insert(p pair) { o.tree.Set(p) }
func (o tidwallOrder) delete(p pair) { o.tree.Delete(p) }

// rank bisects, as the tree can find the item of a rank but not the rank of an item.
func (o tidwallOrder) rank(p pair) int {
	return sort.Search(o.tree.Len(), func(i int) bool {
		at, _ := o.tree.GetAt(i)
		return !at.less(p)
	})
}

func (o tidwallOrder) Range(dst []string, lo, hi int) []string {
	first, _ := o.tree.GetAt(lo)
	o.tree.Ascend(first, func(p pair) bool {
		dst = append(dst, p.member)
		lo++
		return lo < hi
	})
	return dst
}

type redkitIndex struct{ *skiplist.List[string] }

func (x redkitIndex) Insert(score float64, member string) { must(x.List.Insert(score, member)) }

func (x redkitIndex) Find(score float64, member string) bool {
	_, found := x.Rank(score, member)
	return found
}

type googleIndex struct{ tree *google.BTreeG[pair] }

func (x googleIndex) Insert(score float64, member string) {
	x.tree.ReplaceOrInsert(pair{score, member})
}
func (x googleIndex) Find(score float64, member string) bool { return x.tree.Has(pair{score, member}) }

func (x googleIndex) Delete(score float64, member string) bool {
	_, found := x.tree.Delete(pair{score, member})
	return found
}
