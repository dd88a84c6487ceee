package zset_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/zset"
)

type ours struct {
	set    zset.Set
	limits zset.Limits
}

func newOurs() contender { return &ours{limits: zset.DefaultLimits()} }

func newNeverPacked() contender { return new(ours) }

func (o *ours) add(member string, score float64) {
	if _, err := o.set.Add(member, score, o.limits); err != nil {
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
			b.Run("unpacked", func(b *testing.B) { benchmarkContender(b, newNeverPacked, pairs) })
			b.Run("btree", func(b *testing.B) { benchmarkContender(b, newMapAndTree, pairs) })
			b.Run("classic", func(b *testing.B) { benchmarkContender(b, newClassic, pairs) })
		})
	}
}

// requests returns a source of random members with fresh scores. The members
// lie in the order of use, so that only the contender misses the cache.
func requests(pairs []zset.Pair) func() zset.Pair {
	rng, members := rand.New(rand.NewPCG(3, 4)), make([]string, 1<<19)
	for i := range members {
		members[i] = strings.Clone(pairs[rng.IntN(len(pairs))].Member)
	}
	i := 0
	return func() zset.Pair {
		i = (i + 1) % (1 << 19)
		return zset.Pair{Member: members[i], Score: float64(rng.Int32())}
	}
}

func benchmarkContender(b *testing.B, empty func() contender, pairs []zset.Pair) {
	b.Helper()
	var c contender
	b.Run("add", func(b *testing.B) { perMember(b, len(pairs), func() { c = fill(empty(), pairs) }) })
	if c == nil {
		c = fill(empty(), pairs)
	}
	next := requests(pairs)
	for _, op := range []struct {
		name string
		run  func()
	}{
		{"rank", func() { c.rank(next().Member) }},
		{"range", func() { c.page(next().Score) }},
		{"update", func() { r := next(); c.add(r.Member, r.Score) }},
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
	for i := range descending { // as read from a file, each member follows the last in memory
		descending[i].Member = strings.Clone(descending[i].Member)
	}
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
