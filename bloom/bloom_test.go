package bloom_test

import (
	"encoding/hex"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/bloom"
	"github.com/redkit/redkit/internal/heaptest"
)

func filled(tb testing.TB, keys int, rate float64) *bloom.Filter {
	f, err := bloom.New(keys, rate)
	require.NoError(tb, err)
	for i := range keys {
		f.Add(strconv.Itoa(i))
	}
	return f
}

func countFound(f *bloom.Filter, from, to int) (found int) {
	for i := from; i < to; i++ {
		if f.Contains(strconv.Itoa(i)) {
			found++
		}
	}
	return found
}

func TestFalsePositivesAreAsAsked(t *testing.T) {
	const keys = 50_000
	for rate, bitsPerKey := range map[float64]float64{0.1: 5.9, 0.01: 10.1, 0.001: 15.7, 0.0001: 23.6} {
		f := filled(t, keys, rate)
		require.NoError(t, f.Check())
		assert.Equal(t, keys, countFound(f, 0, keys))
		strangers := max(100_000, int(100/rate))
		measured := float64(countFound(f, keys, keys+strangers)) / float64(strangers)
		t.Logf("asked for %v, measured %v", rate, measured)
		assert.InEpsilon(t, rate, measured, 0.2)
		assert.InEpsilon(t, rate, f.Layout().FalsePositives, 0.1)
		assert.InDelta(t, bitsPerKey, float64(f.Layout().Bits)/keys, 0.06)
	}
}

func TestBadSizesAreRefused(t *testing.T) {
	for _, c := range []struct {
		keys int
		rate float64
	}{{0, 0.1}, {-1, 0.1}, {1, 0}, {1, 1}, {1, math.NaN()}, {math.MaxInt, 0.01}, {1000, 1e-300}} {
		_, err := bloom.New(c.keys, c.rate)
		assert.ErrorIs(t, err, bloom.ErrSize, c)
	}
	assert.ErrorIs(t, filled(t, 10, 0.1).Merge(filled(t, 1000, 0.1)), bloom.ErrSize)
}

func TestSerialisedFormIsStable(t *testing.T) {
	const stored = "524b4246" + "01" + "01000000" +
		"0000810000000200000020100200000000800001100000000000200002000002" +
		"0008000000020004000020000020000800100000001004000080110000000000" +
		"19ef96749fe6eddd"
	data := filled(t, 3, 0.01).AppendTo(nil)
	assert.Equal(t, stored, hex.EncodeToString(data))
	for i := range data {
		_, err := bloom.FromBytes(data[:i])
		assert.ErrorIs(t, err, bloom.ErrCorrupt)
		damaged := slices.Clone(data)
		damaged[i] ^= 1
		_, err = bloom.FromBytes(damaged)
		assert.ErrorIs(t, err, bloom.ErrCorrupt)
	}
}

func TestConcurrentAddsLoseNothing(t *testing.T) {
	const writers, each = 4, 5000
	f, err := bloom.New(writers*each, 0.01)
	require.NoError(t, err)
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			for i := range each {
				f.Add(strconv.Itoa(w*each + i))
			}
			assert.Equal(t, each, countFound(f.Clone(), w*each, (w+1)*each))
		})
	}
	wg.Wait()
	assert.Equal(t, filled(t, writers*each, 0.01).AppendTo(nil), f.AppendTo(nil))
}

func TestHeapSize(t *testing.T) {
	var f *bloom.Filter
	grown := heaptest.Growth(func() { f, _ = bloom.New(2_000_000, 0.01) })
	assert.InEpsilon(t, grown, f.HeapSize(), 0.03)
	runtime.KeepAlive(f)
}

// The model is the set of the bits that Place names.
func FuzzFilter(f *testing.F) {
	f.Add("a b c a  \xff", uint8(1))
	f.Add("one two three four five six seven", uint8(200))
	f.Fuzz(func(t *testing.T, text string, capacity uint8) {
		filter, err := bloom.New(int(capacity)+1, 0.01)
		require.NoError(t, err)
		merged := filter.Clone()
		model := map[[3]int]bool{}
		for key := range strings.SplitSeq(text, " ") {
			before, place := len(model), filter.Place(key)
			for word, bit := range place.Probes {
				model[[3]int{place.Block, word, bit}] = true
			}
			require.Equal(t, len(model) == before, filter.Contains(key))
			require.Equal(t, len(model) > before, filter.Add(key))
			require.True(t, filter.Contains(key))
		}
		require.EqualValues(t, len(model), filter.Layout().BitsSet)
		require.Zero(t, merged.Layout().BitsSet)
		parsed, err := bloom.FromBytes(filter.AppendTo([]byte("x"))[1:])
		require.NoError(t, err)
		require.NoError(t, merged.Merge(parsed))
		require.NoError(t, merged.Check())
		require.Equal(t, filter, merged)
		collected, err := bloom.Collect(int(capacity)+1, 0.01, strings.SplitSeq(text, " "))
		require.NoError(t, err)
		require.Equal(t, filter, collected)
	})
}

func BenchmarkContains(b *testing.B) {
	f := filled(b, 100_000, 0.01)
	for b.Loop() {
		f.Contains("user:12345678901")
	}
}
