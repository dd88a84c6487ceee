package set

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/heaptest"
	"github.com/redkit/redkit/internal/keyed"
	"github.com/redkit/redkit/intset"
	"github.com/redkit/redkit/ziplist"
)

// encodings gives, for each, limits under which a set of integers takes it.
func encodings() map[string]Limits {
	return map[string]Limits{"intset": {IntsetEntries: 1000}, "ziplist": {Entries: 1000, Value: 64}, "hashtable": {}}
}

// counting returns the set of the integers below n.
func counting(n int, limits Limits) *Set {
	var s Set
	s.Reserve(n, "0", limits)
	for i := range n {
		s.Add(strconv.Itoa(i), limits)
	}
	return &s
}

// runModel reads pairs of bytes as operations, and mirrors them on a map.
func runModel(t *testing.T, ints, entries uint8, program []byte) {
	t.Helper()
	limits, rng := Limits{IntsetEntries: int(ints), Entries: int(entries), Value: 16}, rand.New(rand.NewPCG(1, 1))
	var s Set
	model := map[string]bool{}
	for ; len(program) >= 2; program = program[2:] {
		member := strconv.FormatInt(int64(int8(program[1]))<<(program[1]%4*12), 10)
		if program[0] >= 250 {
			member = []string{"", "-0", "+" + member, "0" + member, strings.Repeat("x", 16), "x" + member}[program[0]-250]
		}
		require.Equal(t, model[member], s.Contains(member))
		switch program[0] % 16 {
		case 0, 1, 2:
			require.Equal(t, model[member], s.Remove(member))
			delete(model, member)
		case 3:
			for _, popped := range s.PopN(nil, int(program[1]%4), rng) {
				require.True(t, model[popped])
				delete(model, popped)
			}
		case 4:
			original := s
			s = s.Clone()
			original.Add(member, limits)
		case 5:
			s.Reserve(int(program[1]%8), member, limits)
		default:
			require.Equal(t, !model[member], s.Add(member, limits))
			model[member] = true
		}
		require.Equal(t, len(model), s.Len())
	}
	require.NoError(t, s.Check())
	require.Equal(t, slices.Sorted(maps.Keys(model)), slices.Sorted(s.All()))
}

func FuzzModel(f *testing.F) {
	f.Add(uint8(3), uint8(4), []byte{6, 1, 6, 2, 250, 0, 4, 0, 6, 3, 252, 1, 3, 2, 0, 1})
	f.Fuzz(runModel)
}

func TestRandomOperations(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for size := range 300 {
		program := make([]byte, 2+2*size)
		_, _ = random.Read(program)
		runModel(t, program[0]>>(size%8), program[1]>>(size%7), program[2:])
	}
}

func TestConversions(t *testing.T) {
	limits := Limits{IntsetEntries: 4, Entries: 3, Value: 5}
	for members, want := range map[string]string{
		"1 2 3 4 4": "intset", "1 2 3 4 5": "hashtable", "1 2 a": "ziplist", "1 2 3 a": "hashtable", "01": "ziplist",
		"a b c c": "ziplist", "a b c d": "hashtable", "1 abcdef": "hashtable", "123456 a": "hashtable", "12345 a": "ziplist",
	} {
		var s Set
		for member := range strings.FieldsSeq(members) {
			s.Add(member, limits)
		}
		assert.Equal(t, want, s.Encoding(), members)
		assert.Equal(t, want == "intset", s.Intset() != nil, members)
		assert.Equal(t, want == "ziplist", s.Ziplist() != nil, members)
	}
	for encoding, limits := range encodings() {
		assert.Equal(t, encoding, counting(9, limits).Encoding())
	}
}

func TestAdoption(t *testing.T) {
	var list ziplist.List
	list.PushBack("1", "2")
	for _, limit := range []int{1, 2} {
		limits := Limits{IntsetEntries: limit, Entries: limit, Value: 64}
		fromInts, err := FromIntset(intset.New(1, 2).Bytes(), limits)
		require.NoError(t, err)
		var fromList Set
		require.NoError(t, fromList.Fill([]string{"1", "2"}, limits))
		for _, s := range []Set{fromInts, fromList} {
			assert.Equal(t, limit == 1, s.Encoding() == "hashtable")
			assert.Equal(t, []string{"1", "2"}, slices.Sorted(s.All()))
		}
	}
	_, err := FromIntset(list.Bytes(), DefaultLimits())
	require.ErrorIs(t, err, intset.ErrCorrupt)

	require.ErrorIs(t, new(Set).Fill([]string{"7", "7"}, DefaultLimits()), keyed.ErrDuplicate)
}

func TestRandomChoicesAreFair(t *testing.T) {
	const size, each = 48, 500
	rng := rand.New(rand.NewPCG(2, 2))
	for encoding, limits := range encodings() {
		s := counting(size, limits)
		for name, choose := range map[string]func() []string{
			"sample few":  func() []string { return slices.Collect(s.Sample(3, rng)) },
			"sample many": func() []string { return slices.Collect(s.Sample(24, rng)) },
			"draw few":    func() []string { return slices.Collect(s.Draw(2, rng)) },
			"draw many":   func() []string { return slices.Collect(s.Draw(100, rng)) },
			"pop few":     func() []string { c := s.Clone(); return c.PopN(nil, 3, rng) },
		} {
			counts := map[string]int{}
			for drawn := 0; drawn < size*each; {
				for _, member := range choose() {
					counts[member]++
					drawn++
				}
			}
			require.Len(t, counts, size)
			for _, count := range counts { // within six standard deviations
				require.InDelta(t, each, count, 6*math.Sqrt(each), "%s, %s", encoding, name)
			}
		}
	}
}

func TestIntegersAndTextsInOneTableAreEquallyLikely(t *testing.T) {
	const ints, texts, each = 40, 8, 500
	s, rng, counts := counting(ints, Limits{}), rand.New(rand.NewPCG(4, 4)), map[string]int{}
	for i := range texts {
		s.Add(fmt.Sprint("0", i), Limits{})
	}
	for member := range s.Draw((ints+texts)*each, rng) {
		counts[member]++
	}
	require.Len(t, counts, ints+texts)
	for member, count := range counts {
		require.InDelta(t, each, count, 6*math.Sqrt(each), member)
	}
}

func TestIntegersInATableTakeOnlyTheirSlots(t *testing.T) {
	const n = 20_000
	var s Set
	for i := range n {
		s.Add(strconv.Itoa(i), DefaultLimits())
	}
	assert.Equal(t, "hashtable", s.Encoding())
	assert.Less(t, s.HeapSize(), 18*n)
}

func TestCountsOfRandomChoices(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for encoding, limits := range encodings() {
		for _, n := range []int{-1, 0, 1, 12, 100, 199, 200, math.MaxInt} {
			s, want := counting(200, limits), min(max(n, 0), 200)
			assert.Len(t, slices.Compact(slices.Sorted(s.Sample(n, rng))), want, encoding)
			popped := s.PopN([]string{"kept"}, n, rng)
			assert.Len(t, popped, 1+want, encoding)
			assert.Equal(t, slices.Sorted(counting(200, limits).All()), slices.Sorted(slices.Values(slices.AppendSeq(popped[1:], s.All()))))
		}
		s := counting(1, limits)
		assert.Len(t, slices.Collect(s.Draw(9, rng)), 9)
		s.Remove("0")
		assert.Empty(t, slices.Collect(s.Draw(math.MaxInt, rng)))
		_, ok := s.Pop(rng)
		assert.False(t, ok)
	}
}

func TestScanSurvivesWritesAndClones(t *testing.T) {
	for encoding, limits := range encodings() {
		s, seen := counting(300, limits), map[string]bool{}
		for cursor, step := uint64(0), 0; step == 0 || cursor != 0; step++ {
			cursor = s.Scan(cursor, 10, func(member string) { seen[member] = true })
			*s = s.Clone()
			for i := range 200 {
				if extra := fmt.Sprint(step%10, ":", i); step < 10 {
					s.Add(extra, limits)
				} else {
					s.Remove(extra)
				}
			}
		}
		for i := range 300 {
			require.True(t, seen[strconv.Itoa(i)], encoding)
		}
	}
}

func TestAllocations(t *testing.T) {
	assert.LessOrEqual(t, unsafe.Sizeof(Set{}), uintptr(32))
	for encoding, limits := range encodings() {
		s, last := counting(500, limits), ""
		assert.Zero(t, testing.AllocsPerRun(10, func() { s.Contains("250"); s.Add("250", limits) }), encoding)
		assert.LessOrEqual(t, testing.AllocsPerRun(10, func() {
			for member := range s.All() {
				last = member
			}
		}), 1.0, encoding)
		assert.NotEmpty(t, last)
	}
}

func TestHeapSizeIsTrue(t *testing.T) {
	for encoding, limits := range encodings() {
		sets, counted := make([]Set, 3000), 0
		measured := heaptest.Growth(func() {
			for i := range sets {
				sets[i] = *counting(5+i%80, limits)
				counted += sets[i].HeapSize()
			}
		})
		assert.InEpsilon(t, measured, counted, 0.03, encoding)
		require.NoError(t, sets[0].Check())
	}
}

func BenchmarkSet(b *testing.B) {
	members := make([]string, 1_000_000)
	for i := range members {
		members[i] = fmt.Sprintf("member:%09d", i)
	}
	for _, size := range []int{128, len(members)} {
		var s Set
		b.Run(fmt.Sprint("Fill/", size), func(b *testing.B) {
			for b.Loop() {
				s = Set{}
				for _, member := range members[:size] {
					s.Add(member, DefaultLimits())
				}
			}
			b.ReportMetric(float64(s.HeapSize())/float64(size), "B/member")
		})
		b.Run(fmt.Sprint("Contains/", size), func(b *testing.B) {
			for i := 0; b.Loop(); i = (i + 7919) % size {
				s.Contains(members[i])
			}
		})
	}
}
