package intset_test

import (
	"encoding/hex"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/heaptest"
	"github.com/redkit/redkit/intset"
)

// runModel reads pairs of bytes as operations on values near the edges of each width.
func runModel(t *testing.T, program []byte) {
	t.Helper()
	edges := []int64{0, math.MaxInt16, math.MinInt16, math.MaxInt32, math.MinInt32, math.MaxInt64}
	s, model := new(intset.Set), map[int64]bool{}
	for ; len(program) >= 2; program = program[2:] {
		v := edges[int(program[0]>>2)%len(edges)] + int64(int8(program[1]))/8
		require.Equal(t, model[v], s.Contains(v))
		switch program[0] & 3 {
		case 0, 1:
			require.Equal(t, !model[v], s.Add(v))
			model[v] = true
		case 2:
			require.Equal(t, model[v], s.Remove(v))
			delete(model, v)
		default:
			original := s
			s = s.Clone()
			original.Add(v)
		}
		require.NoError(t, s.Check())
	}
	want := slices.Sorted(maps.Keys(model))
	require.Equal(t, want, slices.Collect(s.All()))
	loaded, err := intset.FromBytes(s.Bytes())
	require.NoError(t, err)
	slices.Reverse(want)
	require.Equal(t, want, slices.Collect(loaded.Backward()))
	require.Equal(t, want, slices.Collect(intset.New(append(want, want...)...).Backward()))
	for _, v := range want {
		require.True(t, s.Remove(v))
	}
	require.Zero(t, s.HeapSize())
}

func FuzzModel(f *testing.F) {
	f.Add([]byte{0, 1, 4, 0, 4, 8, 16, 0xf0, 3, 0, 20, 8, 2, 1})
	f.Fuzz(runModel)
}

func TestRandomOperations(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for size := range 200 {
		program := make([]byte, 4*size)
		_, _ = random.Read(program)
		runModel(t, program)
	}
}

func TestBytesAreRedisLayout(t *testing.T) {
	var s intset.Set
	assert.Equal(t, "0200000000000000", hex.EncodeToString(s.Bytes()))
	s.Add(5)
	s.Add(-1)
	assert.Equal(t, "0200000002000000ffff0500", hex.EncodeToString(s.Bytes()))
	s.Add(70000)
	assert.Equal(t, "0400000003000000ffffffff0500000070110100", hex.EncodeToString(s.Bytes()))
	s.Add(math.MinInt32 - 1)
	s.Remove(math.MinInt32 - 1)
	assert.Equal(t, intset.Layout{Width: 8, Len: 3, Size: 32}, s.Layout())
	assert.Panics(t, func() { s.At(3) })
}

func TestFromBytesNamesTheFault(t *testing.T) {
	for text, cause := range map[string]string{
		"02000000":                 "header",
		"0300000001000000010000":   "width 3",
		"02010000010000000100":     "width 258",
		"02000000020000000100":     "do not hold",
		"020000000100000001000200": "do not hold",
		"0800000000000020":         "do not hold", // width*count wraps to 0 in 32 bits
		"020000000200000009000300": "out of order",
		"020000000200000003000300": "repeated",
	} {
		b, err := hex.DecodeString(text)
		require.NoError(t, err)
		_, err = intset.FromBytes(b)
		require.ErrorIs(t, err, intset.ErrCorrupt, text)
		assert.ErrorContains(t, err, cause, text)
	}
}

func FuzzFromBytes(f *testing.F) {
	f.Add(intset.New(1, 2, 1<<20).Bytes())
	f.Add(intset.New().Bytes())
	f.Fuzz(func(t *testing.T, b []byte) {
		b = slices.Clone(b)
		s, err := intset.FromBytes(b)
		if err != nil {
			require.ErrorIs(t, err, intset.ErrCorrupt)
			return
		}
		clear(b)
		s.Add(7)
		require.NoError(t, s.Check())
	})
}

func TestHeapSizeIsTrue(t *testing.T) {
	sets, counted := make([]intset.Set, 2000), 0
	measured := heaptest.Growth(func() {
		for i := range sets {
			for v := range int64(i % 300) {
				sets[i].Add(v << (i % 40))
			}
			for v := range int64(i % 170) {
				sets[i].Remove(v << (i % 40))
			}
			counted += sets[i].HeapSize()
		}
	})
	assert.InEpsilon(t, measured, counted, 0.03)
	require.NoError(t, sets[299].Check())
}

func evens() *intset.Set {
	var s intset.Set
	for v := range int64(512) {
		s.Add(2 * v)
	}
	return &s
}

func BenchmarkContains(b *testing.B) {
	s := evens()
	for v := int64(0); b.Loop(); v += 397 {
		s.Contains(v % 1024)
	}
}

func BenchmarkAddRemove(b *testing.B) {
	s := evens()
	for v := int64(1); b.Loop(); v += 398 {
		s.Add(v % 1024)
		s.Remove(v % 1024)
	}
}
