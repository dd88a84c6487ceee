package command

import (
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// resultOf returns a function that takes a command's results, and fails the test if they have an error.
func resultOf[T any](tb testing.TB) func(T, error) T {
	return func(result T, err error) T {
		tb.Helper()
		require.NoError(tb, err)
		return result
	}
}

func (f *fixture) textAt(key string) string {
	f.t.Helper()
	text, _, err := f.Get(key)
	require.NoError(f.t, err)
	return text
}

func TestSetBitCostsNoCopy(t *testing.T) {
	const size = 4 << 20
	f, bit := newFixture(t), resultOf[bool](t)
	bit(f.SetBit("k", 8*size-1, true))
	for i := range int64(3) {
		read := f.textAt("k")
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		assert.False(t, bit(f.SetBit("k", i, true)))
		f.rolledBack(func(tx *Commands) {
			assert.True(t, bit(tx.SetBit("k", i, false)))
			resultOf[[]OptionalInt](t)(tx.BitField("k", Signed(64).At(5).Set(-1), Unsigned(9).At(8*size-9).IncrBy(7)))
		})
		runtime.ReadMemStats(&after)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(size/4))
		assert.Equal(t, ^byte(0xff>>i), read[0], "what was read does not change")
		assert.Equal(t, i+2, resultOf[int64](t)(f.BitCount("k")))
	}
}

func TestBitCountAndPos(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.Set("k", "\x00\xf0\xff"))
	const none = -1
	for _, c := range []struct {
		span              BitSpan
		count, set, clear int64
	}{
		{BitSpan{}, 12, 8, 0},
		{InBytes(1, -1), 12, 8, 12},
		{InBytes(2, 2), 8, 16, none},
		{FromByte(-1), 8, 16, 24},
		{FromByte(3), 0, none, none},
		{InBits(9, 13), 3, 9, 12},
		{InBits(12, 15), 0, none, 12},
		{InBits(math.MinInt64, math.MaxInt64), 12, 8, 0},
		{InBytes(math.MaxInt64, math.MinInt64), 0, none, none},
	} {
		assert.Equal(t, c.count, resultOf[int64](t)(f.BitCountWith("k", c.span)), c.span)
		for on, want := range map[bool]int64{true: c.set, false: c.clear} {
			offset, ok, err := f.BitPosWith("k", on, c.span)
			require.NoError(t, err)
			assert.Equal(t, want != none, ok, c.span)
			assert.Equal(t, max(want, 0), offset, c.span)
		}
	}
	_, ok, err := f.BitPos("missing", false)
	require.NoError(t, err)
	assert.True(t, ok)
}

func TestBitFieldOverflow(t *testing.T) {
	f := newFixture(t)
	u2, i64 := Unsigned(2).Index(1), Signed(64).At(7)
	assert.Equal(t,
		[]OptionalInt{{3, true}, {1, true}, {3, true}, {}, {3, true}, {0, true}, {math.MinInt64, true}, {math.MaxInt64, true}, {0, true}, {-128, true}},
		resultOf[[]OptionalInt](t)(f.BitField("k",
			u2.IncrBy(3), u2.IncrBy(2), u2.IncrBy(9).OnOverflow(OverflowSaturate), u2.IncrBy(1).OnOverflow(OverflowFail), u2.Get(),
			i64.Set(math.MinInt64), i64.IncrBy(-1).OnOverflow(OverflowSaturate), i64.IncrBy(-1),
			Signed(8).Index(9).Set(math.MinInt64).OnOverflow(OverflowSaturate), Signed(8).At(72).Get())))
	assert.Equal(t, []int64{3, 0}, resultOf[[]int64](t)(f.BitFieldRO("k", u2, Signed(64).At(MaxBitOffset))))
}

func TestBitmapRefusals(t *testing.T) {
	f := newFixture(t)
	fault := func(_ any, err error) error { return err }
	first := Unsigned(8).Set(1)
	for i, c := range []struct{ got, want error }{
		{fault(f.SetBit("k", -1, true)), ErrOutOfRange},
		{fault(f.GetBit("k", MaxBitOffset+1)), ErrOutOfRange},
		{fault(f.BitField("k", first, Unsigned(64).Get())), ErrBitWidth},
		{fault(f.BitField("k", first, BitFieldOp{})), ErrBitWidth},
		{fault(f.BitField("k", first, Signed(8).Index(1<<61).Get())), ErrOutOfRange},
		{fault(f.BitField("k", first, Signed(8).At(MaxBitOffset).Set(1))), ErrTooLong},
		{fault(f.BitFieldRO("k", Signed(0))), ErrBitWidth},
		{fault(f.BitOp(BitNot, "k", "a", "b")), ErrBitOperator},
		{fault(f.BitOp(BitAnd, "k")), ErrBitOperator},
		{fault(f.BitOp("NAND", "k", "a")), ErrBitOperator},
	} {
		require.ErrorIs(t, c.got, c.want, i)
	}
	assert.Zero(t, resultOf[int](t)(f.Exists("k")))
}

func BenchmarkSetBitInHugeBitmap(b *testing.B) {
	const bits = 800_000_000
	f := newFixture(b)
	resultOf[bool](b)(f.SetBit("k", bits, true))
	f.textAt("k")
	for i := int64(0); b.Loop(); i++ {
		_, _ = f.SetBit("k", i%1024, i/1024%2 == 0)
	}
}

func BenchmarkBitCount(b *testing.B) {
	const size = 1 << 20
	f := newFixture(b)
	require.NoError(b, f.Set("k", strings.Repeat("x", size)))
	b.SetBytes(size)
	for b.Loop() {
		_, _ = f.BitCount("k")
	}
}
