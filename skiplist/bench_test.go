package skiplist_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/btree"

	"github.com/redkit/redkit/skiplist"
)

const million = 1_000_000

type item struct {
	score  float64
	member string
}

func newTree() *btree.BTreeG[item] {
	return btree.NewG(32, func(a, b item) bool {
		return a.score < b.score || a.score == b.score && a.member < b.member
	})
}

// versusBTree runs both contenders on a million items, with distinct scores and with one score.
func versusBTree(b *testing.B, list, tree func(*testing.B, []item)) {
	b.Helper()
	for scale, name := range []string{"tied", "distinct"} {
		b.Run(name, func(b *testing.B) {
			rng := rand.New(rand.NewPCG(1, 2))
			items := make([]item, million)
			for i := range items {
				items[i] = item{rng.Float64() * float64(scale), fmt.Sprintf("%016x", rng.Uint64())}
			}
			b.Run("skiplist", func(b *testing.B) { list(b, items) })
			b.Run("btree", func(b *testing.B) { tree(b, items) })
		})
	}
}

func fillList(b *testing.B, items []item) *skiplist.List[string] {
	b.Helper()
	list := skiplist.NewFunc(strings.Compare)
	for _, it := range items {
		if err := list.Insert(it.score, it.member); err != nil {
			b.Fatal(err)
		}
	}
	return list
}

func fillTree(items []item) *btree.BTreeG[item] {
	tree := newTree()
	for _, it := range items {
		tree.ReplaceOrInsert(it)
	}
	return tree
}

func perEntry(b *testing.B, fill func()) {
	b.Helper()
	for b.Loop() {
		fill()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/million, "ns/entry")
}

func BenchmarkInsert(b *testing.B) {
	versusBTree(b,
		func(b *testing.B, items []item) { perEntry(b, func() { fillList(b, items) }) },
		func(b *testing.B, items []item) { perEntry(b, func() { fillTree(items) }) })
}

// The B-tree has no ranks, so it only looks the entry up.
func BenchmarkRank(b *testing.B) {
	versusBTree(b, func(b *testing.B, items []item) {
		list := fillList(b, items)
		for i := 0; b.Loop(); i = (i + 1) % million {
			list.Rank(items[i].score, items[i].member)
		}
	}, func(b *testing.B, items []item) {
		tree := fillTree(items)
		for i := 0; b.Loop(); i = (i + 1) % million {
			tree.Get(items[i])
		}
	})
}

func BenchmarkAppend(b *testing.B) {
	perEntry(b, func() {
		list := skiplist.New[int]()
		for i := range million {
			if err := list.Append(float64(i), i); err != nil {
				b.Fatal(err)
			}
		}
	})
}
