package zset_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/zset"
)

type ours struct{ set zset.Set }

func newOurs() contender { return new(ours) }

func (o *ours) add(member string, score float64) {
	if _, err := o.set.Add(member, score, zset.DefaultLimits()); err != nil {
		panic(err)
	}
}

func (o *ours) rank(member string) int {
	rank, _ := o.set.Rank(member)
	return rank
}

func (o *ours) page(from float64) (total int) {
	lo, hi := o.set.RanksByScore(zset.ScoreRange{Min: from, Max: math.Inf(1)})
	for member := range o.set.Ascend(lo, min(hi, lo+pageSize)) {
		total += int(member[0])
	}
	return total
}

func randomPairs(n int) []zset.Pair {
	rng, pairs := rand.New(rand.NewPCG(1, 2)), make([]zset.Pair, n)
	for i := range pairs {
		pairs[i] = zset.Pair{Member: fmt.Sprintf("%016x", rng.Uint64()), Score: float64(rng.Int32())}
	}
	return pairs
}

func fill(c contender, pairs []zset.Pair) contender {
	for _, pair := range pairs {
		c.add(pair.Member, pair.Score)
	}
	return c
}

func TestContendersAgree(t *testing.T) {
	pairs := randomPairs(1000)
	for _, pair := range pairs[:500] {
		pairs = append(pairs, zset.Pair{Member: pair.Member, Score: pair.Score / 2})
	}
	set, tree, towers := fill(newOurs(), pairs), fill(newMapAndTree(), pairs), fill(newClassic(), pairs)
	for _, pair := range pairs {
		require.Equal(t, towers.rank(pair.Member), set.rank(pair.Member))
		require.Equal(t, towers.page(pair.Score), set.page(pair.Score))
		require.Equal(t, tree.page(pair.Score), set.page(pair.Score))
	}
}

func perMember(b *testing.B, n int, run func()) {
	b.Helper()
	for b.Loop() {
		run()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(n), "ns/member")
}

func BenchmarkSet(b *testing.B) {
	for _, n := range []int{100, 1000, 1_000_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			pairs := randomPairs(n)
			b.Run("zset", func(b *testing.B) { benchmarkContender(b, newOurs, pairs) })
			b.Run("btree", func(b *testing.B) { benchmarkContender(b, newMapAndTree, pairs) })
			b.Run("classic", func(b *testing.B) { benchmarkContender(b, newClassic, pairs) })
		})
	}
}

func benchmarkContender(b *testing.B, empty func() contender, pairs []zset.Pair) {
	b.Helper()
	var c contender
	b.Run("add", func(b *testing.B) { perMember(b, len(pairs), func() { c = fill(empty(), pairs) }) })
	if c == nil {
		c = fill(empty(), pairs)
	}
	rng := rand.New(rand.NewPCG(3, 4))
	for _, op := range []struct {
		name string
		run  func()
	}{
		{"rank", func() { c.rank(pairs[rng.IntN(len(pairs))].Member) }},
		{"range", func() { c.page(float64(rng.Int32())) }},
		{"update", func() { c.add(pairs[rng.IntN(len(pairs))].Member, float64(rng.Int32())) }},
	} {
		b.Run(op.name, func(b *testing.B) {
			for b.Loop() {
				op.run()
			}
		})
	}
}

func BenchmarkBulk(b *testing.B) {
	unsorted := randomPairs(1_000_000)
	build := func(pairs []zset.Pair) zset.Set {
		set, err := zset.Build(pairs, zset.DefaultLimits())
		require.NoError(b, err)
		return set
	}
	n, descending := len(unsorted), slices.Clone(unsorted)
	set := build(descending)
	slices.Reverse(descending)
	b.Run("unsorted", func(b *testing.B) { perMember(b, n, func() { build(slices.Clone(unsorted)) }) })
	b.Run("descending", func(b *testing.B) { perMember(b, n, func() { build(slices.Clone(descending)) }) })
	b.Run("clone", func(b *testing.B) { perMember(b, n, func() { set.Clone() }) })
	b.Run("memory", func(b *testing.B) {
		var o ours
		for b.Loop() {
			o = ours{}
			fill(&o, unsorted)
		}
		b.ReportMetric(float64(o.set.HeapSize())/float64(n), "B/member")
	})
}
