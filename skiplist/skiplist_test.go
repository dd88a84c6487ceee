package skiplist

import (
	"iter"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// counting returns a list of n entries whose score and member equal their rank.
func counting(t *testing.T, n int) *List[int] {
	t.Helper()
	l := New[int]()
	for i := range n {
		require.NoError(t, l.Append(float64(i), i))
	}
	require.NoError(t, l.Check())
	return l
}

func TestRefusedWritesChangeNothing(t *testing.T) {
	l := counting(t, 100)
	require.NoError(t, l.Insert(90, 1))
	before := collect(l.All())
	require.ErrorIs(t, l.Insert(math.NaN(), 1), ErrNaN)
	require.ErrorIs(t, l.Append(math.NaN(), 1), ErrNaN)
	require.ErrorIs(t, l.Update(1, 1, math.NaN()), ErrNaN)
	require.ErrorIs(t, l.Update(1, 1, 90), ErrExists)
	require.ErrorIs(t, l.Append(99, 99), ErrOrder)
	assert.False(t, l.Delete(math.NaN(), 1))
	assert.Zero(t, l.DeleteRange(math.MaxInt, math.MinInt))
	assert.Equal(t, before, collect(l.All()))
}

func TestScoreRangeEdges(t *testing.T) {
	inf, tiny := math.Inf(1), math.SmallestNonzeroFloat64
	scores := []float64{-inf, -math.MaxFloat64, -tiny, math.Copysign(0, -1), 0, tiny, math.MaxFloat64, inf}
	l := New[int]()
	for i, score := range scores {
		require.NoError(t, l.Append(score, i))
	}
	m := &model{t: t, want: collect(l.All())}
	scores = append(scores, math.NaN())
	for _, low := range scores {
		for _, high := range scores {
			for flags := range 4 {
				r := ScoreRange{low, high, flags&1 != 0, flags&2 != 0}
				lo, hi := l.RanksByScore(r)
				m.requireRanks(lo, hi, func(e entry) bool { return r.Contains(e.score) })
			}
		}
	}
}

func TestTiesTakeFewComparisons(t *testing.T) {
	const n = 1 << 15
	calls := 0
	l := NewFunc(func(a, b int) int { calls++; return a - b })
	for i := range n {
		require.NoError(t, l.Insert(5, i*7919%n))
	}
	assert.Less(t, calls, 20*n)
}

func TestCloneIsIndependent(t *testing.T) {
	l := counting(t, 2000)
	want, clone := collect(l.All()), l.Clone()
	l.DeleteRange(5, 1900)
	require.NoError(t, clone.Check())
	assert.Equal(t, want, collect(clone.All()))
}

func TestLoopsStopEarly(t *testing.T) {
	l := counting(t, 100)
	for want, seq := range map[int]iter.Seq2[float64, int]{20: l.Ascend(20, 80), 79: l.Descend(20, 80)} {
		var got []int
		seq(func(_ float64, member int) bool { got = append(got, member); return false })
		assert.Equal(t, []int{want}, got)
	}
}

func TestPathAgreesWithLayout(t *testing.T) {
	l := counting(t, 2000)
	layout := l.Layout()
	require.Len(t, layout.Levels, 3)
	for want := range l.Len() {
		steps, found := l.Path(float64(want), want)
		require.True(t, found)
		rank := 0
		for _, step := range steps {
			require.Equal(t, rank+step.Skipped, layout.Levels[step.Level][step.Node].Members[step.Slot])
			rank += step.Skipped
		}
		require.Equal(t, want, rank)
	}
}

func TestCheckFindsDamage(t *testing.T) {
	for want, damage := range map[string]func(*List[int]){
		"span":          func(l *List[int]) { l.top.down.spans[1]++ },
		"express entry": func(l *List[int]) { l.top.members[1]++ },
		"out of order":  func(l *List[int]) { slices.Reverse(l.top.down.nodes[1].scores[2:4]) },
		"backward link": func(l *List[int]) { l.top.down.nodes[1].prev = nil },
		"records":       func(l *List[int]) { l.length++ },
	} {
		l := counting(t, 100)
		damage(l)
		assert.ErrorContains(t, l.Check(), want)
	}
}

func liveHeap() int {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestMemory(t *testing.T) {
	const n = 60_000
	for name, score := range map[string]func(i int) int{
		"ascending":  func(i int) int { return i },
		"descending": func(i int) int { return -i },
		"streams":    func(i int) int { return i % 100 },
		"scattered":  func(i int) int { return int(uint32(i) * uint32(i) * 2654435761 >> 1) },
	} {
		before, l := liveHeap(), New[int]()
		for i := range n {
			require.NoError(t, l.Insert(float64(score(i)), i))
		}
		assert.InEpsilon(t, liveHeap()-before, l.HeapSize(), 0.03, name)
		assert.Less(t, l.HeapSize(), 24*n, name)
		for i := range n {
			if i%100 != 0 {
				l.Delete(float64(score(i)), i)
			}
		}
		assert.Less(t, liveHeap()-before, n, name)
		require.NoError(t, l.Check())
	}
}
