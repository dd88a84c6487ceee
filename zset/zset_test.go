package zset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/ziplist"
)

func inBothEncodings(t *testing.T, test func(*testing.T, Limits)) {
	t.Helper()
	t.Run("ziplist", func(t *testing.T) { test(t, Limits{1000, 1 << 20}) })
	t.Run("skiplist", func(t *testing.T) { test(t, Limits{}) })
}

func add(tb testing.TB, s *Set, member string, score float64, limits Limits) {
	if _, err := s.Add(member, score, limits); err != nil {
		tb.Fatal(err)
	}
}

// counting returns a set of n members whose text and score equal their rank.
func counting(t *testing.T, n int, limits Limits) *Set {
	t.Helper()
	s := new(Set)
	for i := range n {
		add(t, s, strconv.Itoa(i), float64(i), limits)
	}
	return s
}

func pack(entries ...string) []byte {
	var list ziplist.List
	list.PushBack(entries...)
	return list.Bytes()
}

func TestScoresReadBack(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, limits Limits) {
		for text, want := range map[string]string{
			"1.1": "1.1", "0.00001": "0.00001", "1e-7": "1e-7", "1318516439.857131": "1318516439.857131",
			"2.5339988685347402e-65": "2.5339988685347402e-65", "1e17": "100000000000000000",
			"4e18": "4000000000000000000", "5e18": "5e+18", "+inf": "inf", "-inf": "-inf", "-0.0": "0",
		} {
			score, err := strconv.ParseFloat(text, 64)
			require.NoError(t, err)
			var added Set
			add(t, &added, "m", score, limits)
			built, err := Build([]Pair{{"m", score}}, limits)
			require.NoError(t, err)
			loaded, err := FromZiplist(pack("m", text), limits)
			require.NoError(t, err)
			for _, s := range []*Set{&added, &built, &loaded} {
				got, _ := s.Score("m")
				assert.Equal(t, want, number.FormatFloat(got))
				assert.Equal(t, score < 0, math.Signbit(got), text)
			}
		}
	})
}

func TestNaNChangesNothing(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, limits Limits) {
		var s Set
		add(t, &s, "m", math.Inf(1), limits)
		_, err := s.Add("n", math.NaN(), limits)
		require.ErrorIs(t, err, ErrNaN)
		_, err = s.AddWith("m", math.Inf(-1), AddOptions{Increment: true, IfGreater: true}, limits)
		require.ErrorIs(t, err, ErrNaN)
		assert.Equal(t, []Pair{{"m", math.Inf(1)}}, collect(s.All()))
		_, err = Build([]Pair{{"a", 1}, {"b", math.NaN()}}, limits)
		require.ErrorIs(t, err, ErrNaN)
	})
}

func TestHugeMemberIsRefused(t *testing.T) {
	var s Set
	_, err := s.Add(view.String(make([]byte, MaxMemberSize+1)), 0, DefaultLimits())
	require.ErrorIs(t, err, ErrTooLarge)
	assert.Zero(t, s.Len())
}

func TestRangesOverTies(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, limits Limits) {
		var s Set
		for i := range 300 {
			add(t, &s, strconv.Itoa(i), 5, limits)
		}
		assert.Zero(t, s.RemoveRange(s.RanksByScore(ScoreRange{Min: 5, ExcludeMin: true, Max: math.Inf(1)})))
		assert.Zero(t, s.RemoveRange(math.MaxInt, math.MinInt))
		_, ok := s.At(math.MaxInt)
		assert.False(t, ok)
		lo, hi := s.RanksByScore(ScoreRange{Min: 5, Max: 5})
		assert.Equal(t, []int{0, 300}, []int{lo, hi})
	})
}

func TestConversion(t *testing.T) {
	limits := DefaultLimits()
	s := counting(t, 127, limits)
	add(t, s, strings.Repeat("x", 64), 0, limits)
	add(t, s, "7", 1.5, limits)
	assert.Equal(t, Ziplist, s.Encoding())
	add(t, s, "one more", 0, limits)
	s.RemoveRange(1, 129)
	assert.Equal(t, Skiplist, s.Encoding())
	s.Remove("0")
	assert.Equal(t, Set{}, *s)
	add(t, s, strings.Repeat("x", 65), 0, limits)
	assert.Equal(t, Skiplist, s.Encoding())
}

func TestMembersAreCopiedAndNeverChange(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, limits Limits) {
		for _, n := range []int{0, 1, 4, 5, longMember - 1, longMember, longMember + 1} {
			var s Set
			want := strings.Repeat("a", n)
			buf := []byte(want)
			add(t, &s, view.String(buf), 1, limits)
			clear(buf)
			pair, _ := s.At(0)
			add(t, &s, "b", 0, limits)
			add(t, &s, want, -1, limits)
			assert.Equal(t, Pair{want, 1}, pair)
			require.NoError(t, s.Check())
		}
	})
}

func TestDamagedZiplistsAreRefused(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, limits Limits) {
		for _, c := range []struct {
			want string
			b    []byte
		}{
			{"ziplist: corrupt", pack("a", "1")[:12]},
			{"no score", pack("a", "1", "b")},
			{"not a number", pack("a", "nan")},
			{"not a number", pack("a", "")},
			{"out of order", pack("a", "2", "b", "1")},
			{"out of order", pack("9", "1", "10", "1")},
			{"repeated", pack("x", "5", "x", "5")},
			{"repeated", pack("x", "5", "y", "5", "x", "6")},
		} {
			s, err := FromZiplist(c.b, limits)
			require.ErrorIs(t, err, ErrCorrupt)
			require.ErrorContains(t, err, c.want)
			assert.Zero(t, s.Len())
		}
		_, err := Build([]Pair{{"x", 2}, {"y", 1}, {"x", 0}}, limits)
		require.ErrorIs(t, err, ErrDuplicate)
	})
}

func FuzzFromZiplist(f *testing.F) {
	f.Add(pack("a", "-inf", "7", "1", "b", "1", "", "2.5"), uint8(9))
	f.Add(pack("a", "1", "b", "2"), uint8(1))
	f.Fuzz(func(t *testing.T, b []byte, entries uint8) {
		limits := Limits{int(entries), 64}
		s, err := FromZiplist(b, limits)
		if err != nil {
			require.ErrorIs(t, err, ErrCorrupt)
			return
		}
		for _, pair := range collect(s.All()) {
			added, err := s.Add(pair.Member, -pair.Score, limits)
			require.NoError(t, err)
			require.False(t, added)
		}
		require.NoError(t, s.Check())
	})
}

func TestRandomIsFair(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, limits Limits) {
		s, rng, seen := counting(t, 50, limits), rand.New(rand.NewPCG(1, 1)), map[Pair]int{}
		for range 50_000 {
			pair, _ := s.Random(rng)
			seen[pair]++
		}
		require.Len(t, seen, 50)
		for _, n := range seen {
			assert.InDelta(t, 1000, n, 130)
		}
		_, ok := new(Set).Random(rng)
		assert.False(t, ok)
	})
}

func TestScanSurvivesGrowth(t *testing.T) {
	s := counting(t, 500, Limits{})
	var pairs []Pair
	for cursor, more := uint64(0), true; more; more = cursor != 0 {
		pairs, cursor = s.Scan(pairs, cursor)
		for i := 0; i < 20 && s.Len() < 3000; i++ {
			add(t, s, "new"+strconv.Itoa(s.Len()), 1000, Limits{})
		}
	}
	assert.Subset(t, pairs, collect(s.Ascend(0, 500)))
}

func TestClonesAreIndependentAcrossGoroutines(t *testing.T) {
	s := counting(t, 500, Limits{})
	want := collect(s.All())
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			clone := s.Clone()
			for _, pair := range want {
				_, err := clone.Add(pair.Member, -pair.Score, Limits{})
				assert.NoError(t, err)
			}
			assert.NoError(t, clone.Check())
		})
	}
	group.Wait()
	require.NoError(t, s.Check())
}

func TestCloneIsIndependentWhenEpochsRunOut(t *testing.T) {
	s := counting(t, 1, Limits{})
	s.large.epoch.Store(math.MaxUint16)
	clone := s.Clone()
	add(t, s, "0", 9, Limits{})
	score, _ := clone.Score("0")
	assert.Zero(t, score)
}

func TestLayout(t *testing.T) {
	assert.Equal(t, pack("0", "0", "1", "1"), counting(t, 2, DefaultLimits()).Layout().Ziplist)
	layout := counting(t, 2, Limits{}).Layout()
	assert.Equal(t, []string{"0", "1"}, layout.Skiplist.Levels[0][0].Members)
	assert.ElementsMatch(t, []string{"0", "1"}, layout.Dict.Old[0][0])
}

func TestHotPathsDoNotAllocate(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, limits Limits) {
		s, score := counting(t, 100, limits), 0.0
		assert.Zero(t, testing.AllocsPerRun(100, func() {
			score++
			add(t, s, "50", score, limits)
			s.Rank("70")
			s.Score("70")
			s.RanksByLex(LexRange{Max: LexBound{Member: "5"}})
		}))
		buffers := map[Encoding]float64{Ziplist: 1}[s.Encoding()] // for all the copied members
		assert.InDelta(t, buffers, testing.AllocsPerRun(100, func() {
			for range s.Descend(s.RanksByScore(ScoreRange{Min: 10, Max: 20})) {
				continue
			}
		}), 0)
	})
}

func liveHeap() int {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestMemory(t *testing.T) {
	assert.LessOrEqual(t, int(unsafe.Sizeof(Set{})), 24)
	const total = 62_500 // loads the dict as a million members do
	for _, c := range []struct {
		members, maxBytes int
		limits            Limits
	}{{total, 77, Limits{}}, {10, 170, Limits{}}, {10, 32, DefaultLimits()}} {
		sets, rng := make([]Set, total/c.members), rand.New(rand.NewPCG(1, 1))
		before := liveHeap()
		counted := func() (size int) {
			for i := range sets {
				size += sets[i].HeapSize()
			}
			return size
		}
		for i := range total {
			add(t, &sets[i%len(sets)], fmt.Sprintf("%016x", rng.Uint64()), float64(rng.IntN(1e6)), c.limits)
		}
		assert.InEpsilon(t, liveHeap()-before, counted(), 0.03)
		assert.LessOrEqual(t, counted(), c.maxBytes*total)
		for i := range sets {
			sets[i].RemoveRange(c.members/100, c.members)
		}
		assert.Less(t, liveHeap()-before, 2*total)
		assert.Less(t, counted(), 2*total)
	}
}
