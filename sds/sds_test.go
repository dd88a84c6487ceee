package sds_test

import (
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/heaptest"
	"github.com/redkit/redkit/sds"
)

func newString(tb testing.TB, content string) sds.String {
	tb.Helper()
	s, err := sds.New(content)
	require.NoError(tb, err)
	return s
}

func padded(s string, n int) string { return s + strings.Repeat("\x00", max(n-len(s), 0)) }

// runModel reads triples of bytes as operations, and mirrors them on a Go string.
func runModel(t *testing.T, program []byte) {
	t.Helper()
	var s sds.String
	model := ""
	for ; len(program) >= 3; program = program[3:] {
		at, n := 2*int(program[1]), int(program[2])
		text := strings.Repeat("abc", n)[at%3*n/2:][:n]
		switch program[0] % 9 {
		case 0:
			require.NoError(t, s.Append(text))
			model += text
		case 1:
			require.NoError(t, s.SetRange(int64(at), text))
			if n > 0 {
				model = padded(model, at+n)
				model = model[:at] + text + model[at+n:]
			}
		case 2:
			s.Truncate(at)
			model = model[:min(at, len(model))]
		case 3:
			s.Keep(n, n+at)
			model = model[min(n, len(model)):min(n+at+1, len(model))]
		case 4:
			s.Trim("a\x00")
			model = strings.Trim(model, "a\x00")
		case 5:
			require.NoError(t, s.Extend(int64(at)))
			model = padded(model, at)
		case 6:
			require.NoError(t, s.Grow(at))
			require.GreaterOrEqual(t, s.Layout().Spare, at)
		case 7:
			_, err := s.Write(s.Range(0, n)) // a string may be appended to itself
			require.NoError(t, err)
			model += model[:min(n+1, len(model))]
		default:
			original := s
			s = s.Clone()
			clear(original.Bytes())
		}
		require.NoError(t, s.Check())
		require.Equal(t, model, s.String())
	}
}

func FuzzModel(f *testing.F) {
	f.Add([]byte{0, 0, 200, 2, 60, 0, 1, 90, 3, 7, 0, 255, 4, 0, 0, 8, 0, 0, 3, 5, 5, 2, 0, 0})
	f.Fuzz(runModel)
}

func TestRandomOperations(t *testing.T) {
	program := make([]byte, 90_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(program)
	runModel(t, program)
}

func TestHeaderAndGrowth(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct{ len, header, grownHeader, grownSpare int }{
		{1, 3, 3, 2}, {126, 3, 3, 127}, {127, 3, 5, 128}, {255, 3, 5, 256}, {256, 5, 5, 257},
		{65535, 5, 9, 65536}, {65536, 9, 9, 65537}, {mib - 2, 9, 9, mib - 1}, {3 * mib, 9, 9, mib},
	} {
		s := newString(t, strings.Repeat("x", c.len))
		assert.Equal(t, sds.Layout{Header: c.header, Len: c.len}, s.Layout())
		require.NoError(t, s.Append("y"))
		assert.Equal(t, sds.Layout{Header: c.grownHeader, Len: c.len + 1, Spare: c.grownSpare}, s.Layout())
		s.Clip()
		assert.Equal(t, c.len+1, s.Cap())
		s.Truncate(0)
		assert.Zero(t, s.HeapSize())
	}
}

func TestRefusalsChangeAndAllocateNothing(t *testing.T) {
	s := newString(t, "abc")
	tooLong, negative := make([]error, 5), make([]error, 3)
	assert.Zero(t, testing.AllocsPerRun(1, func() {
		tooLong[0], tooLong[1] = s.SetRange(sds.MaxLen-1, "xy"), s.SetRange(math.MaxInt64, "x")
		tooLong[2], tooLong[3], tooLong[4] = s.Extend(sds.MaxLen+1), s.Grow(sds.MaxLen-2), s.Grow(math.MaxInt)
		negative[0], negative[1], negative[2] = s.SetRange(-1, "x"), s.Extend(-1), s.Grow(-1)
	}))
	for _, err := range tooLong {
		require.ErrorIs(t, err, sds.ErrTooLong)
	}
	for _, err := range negative {
		require.ErrorIs(t, err, sds.ErrOffset)
	}
	assert.Equal(t, "abc", s.String())
}

func TestRangeFollowsGetrange(t *testing.T) {
	s := newString(t, "hello")
	for bounds, want := range map[[2]int]string{
		{0, -1}: "hello", {1, 2}: "el", {-3, -2}: "ll", {3, 1}: "", {5, 9}: "", {-1, -5}: "",
		{0, -100}: "h", {-100, -101}: "", {-100, -100}: "h", {math.MinInt, math.MaxInt}: "hello",
	} {
		assert.Equal(t, want, string(s.Range(bounds[0], bounds[1])), bounds)
	}
	_ = append(s.Range(0, 0), 'X')
	assert.Equal(t, "hello", s.String())
}

func TestReadAt(t *testing.T) {
	s := newString(t, "hello, world")
	require.NoError(t, iotest.TestReader(io.NewSectionReader(s, 0, int64(s.Len())), s.Bytes()))
	n, err := s.ReadAt(make([]byte, 4), 10)
	assert.Equal(t, 2, n)
	require.ErrorIs(t, err, io.EOF)
	_, err = s.ReadAt(nil, -1)
	require.ErrorIs(t, err, sds.ErrOffset)
}

func TestHeapSizeIsTrue(t *testing.T) {
	all, counted := make([]sds.String, 2000), 0
	measured := heaptest.Growth(func() {
		for i := range all {
			require.NoError(t, all[i].Extend(int64(i)))
			require.NoError(t, all[i].Append("x"))
			all[i].Truncate(i % 700)
			counted += all[i].HeapSize()
		}
	})
	assert.InEpsilon(t, measured, counted, 0.03)
	require.NoError(t, all[1].Check())
}

func BenchmarkAppend(b *testing.B) {
	var s sds.String
	for b.Loop() {
		if _ = s.Append("0123456789abcdef"); s.Len() >= 64<<10 {
			s.Truncate(0)
		}
	}
}

func BenchmarkSetRange(b *testing.B) {
	s := newString(b, strings.Repeat("x", 1024))
	for b.Loop() {
		_ = s.SetRange(100, "0123456789abcdef")
	}
}
