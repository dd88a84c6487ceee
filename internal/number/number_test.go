package number

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzParseIntTakesOnlyCanonicalText(f *testing.F) {
	for _, s := range []string{
		"", "-", "0", "-0", "00", "01", "-01", "+1", "1", "-1", " 1", "1 ", "1_0", "1.0", "1:", "--1",
		"9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
		"9999999999999999999", "18446744073709551617",
	} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		want, err := strconv.ParseInt(s, 10, 64)
		canonical := err == nil && strconv.FormatInt(want, 10) == s
		got, ok := ParseInt(s)
		require.Equal(t, canonical, ok)
		if ok {
			require.Equal(t, want, got)
		}
	})
}

func TestScoreText(t *testing.T) {
	same := strings.Fields(`1.1 0.00001 1e-7 1318516439.857131 2.5339988685347402e-65 0.0012345678
		1e-320 -1.5 1234567890123456768 0.000001 1234.1234567 1e+100 -inf`)
	want := map[string]string{
		"1e17": "100000000000000000", "4e18": "4000000000000000000", "5e18": "5e+18",
		"65100926077290603": "65100926077290600", "12345678901234567890": "12345678901234567000",
		"+inf": "inf", "-INFINITY": "-inf", "-0": "0", "0e-400": "0", "+1": "1", ".5": "0.5", "5.": "5",
		"0x10": "16", "0x1p3": "8", "0X1.8": "1.5", "0.0001234": "1.234e-4", "12345.123456789": "1.2345123456789e+4",
	}
	for _, s := range same {
		want[s] = s
	}
	for in, out := range want {
		f, ok := ParseFloat(in)
		require.True(t, ok, in)
		assert.Equal(t, out, FormatFloat(f), in)
	}
	assert.Equal(t, "nan", FormatFloat(math.NaN()))
}

func TestParseFloatRefuses(t *testing.T) {
	for _, s := range []string{
		"", "nan", "-NaN", "1e400", "1e-400", "6.77e308", "2.84e-326", "0x1p-2000", "0x", "0x1_0p1", "infi", "++1", "+-1", ".", "-",
		"1e", "1e+", "e1", " 1", "1 ", "1_0", "0b1", "1\x00", "1.2.3", "1p3",
	} {
		_, ok := ParseFloat(s)
		assert.False(t, ok, "%q", s)
	}
}

func TestScoresRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 30_000 {
		for _, f := range []float64{math.Float64frombits(r.Uint64()), r.NormFloat64() * math.Pow10(r.IntN(40)-12)} {
			text := FormatFloat(f)
			if got, ok := ParseFloat(text); !math.IsNaN(f) && (!ok || got != f || len(text) > MaxFloatLen) {
				t.Fatalf("%v is written as %q", f, text)
			}
		}
	}
}

func TestShortDecimalsAgreeWithStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 30_000 {
		whole, decimals := r.Int64N(int64(math.Pow10(r.IntN(12)))), 1+r.IntN(6)
		text := fmt.Sprintf("%s%d.%0*d", "-"[:r.IntN(2)], whole, decimals, 1+r.Int64N(int64(math.Pow10(decimals))-1))
		want, err := strconv.ParseFloat(text, 64)
		require.NoError(t, err)
		if got, ok := ParseFloat(text); !ok || got != want {
			t.Fatalf("%q is read as %v", text, got)
		}
		if got := FormatFloat(want); got != strconv.FormatFloat(want, 'f', -1, 64) {
			t.Fatalf("%q is written as %q", text, got)
		}
	}
}

func TestTextDoesNotAllocate(t *testing.T) {
	buf, accepted := make([]byte, 0, MaxFloatLen), true
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		f, _ := ParseFloat("-1.25e-9")
		buf = AppendFloat(buf[:0], f)
		_, accepted = ParseFloat("member")
	}))
	assert.False(t, accepted)
}

func TestAddDecimal(t *testing.T) {
	for _, c := range [][3]string{
		{"0.1", "0.2", "0.3"}, {"10.50", "0.1", "10.6"}, {"5.0e3", "2.0e2", "5200"}, {"1", "-1", "0"},
		{"-0", "-0", "0"}, {"0", "-1e-18", "0"}, {"0", "1e-4940", "0"}, {"0x10", "0x.8p1", "17"},
		{"0", "12345.123456789", "12345.12345678899999957"}, {"0", "12345678901234567890", "12345678901234567890"},
		{"0.999999999999999999", "0", "1"}, {"1.5", "-4", "-2.5"}, {"0e99999999999999999999", "1", "1"},
	} {
		got, err := AddDecimal(c[0], c[1])
		require.NoError(t, err, c)
		assert.Equal(t, c[2], got, c)
	}
}

func TestAddDecimalRefuses(t *testing.T) {
	long := "0." + strings.Repeat("1", maxTextLen)
	for _, bad := range []string{"", "x", " 1", "nan", "1e5000", "1e-4960", "1e999999999", "1e-99999999999999999999", "0x1p-16446", long} {
		_, err := AddDecimal(bad, "also bad")
		require.ErrorIs(t, err, ErrCurrent, bad)
		_, err = AddDecimal("1", bad)
		require.ErrorIs(t, err, ErrIncrement, bad)
	}
	for _, c := range [][2]string{{"inf", "1"}, {"1", "-inf"}, {"inf", "-inf"}, {"1e4932", "1e4932"}} {
		_, err := AddDecimal(c[0], c[1])
		require.ErrorIs(t, err, ErrNotFinite, c)
	}
}

func TestFixedAgreesWithBig(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	random := func() (l literal) {
		digits := func(n int) string { return fmt.Sprintf("%020d", r.Uint64())[20-n:] }
		l.negative, l.whole, l.fraction = r.IntN(2) == 0, digits(r.IntN(14)*r.IntN(2)), digits(r.IntN(20))
		if r.IntN(4) == 0 { // binary fractions end in ties
			l.fraction = fmt.Sprintf("%.19f", float64(r.IntN(1<<19))/(1<<19))[2:]
		}
		return l
	}
	compared := 0
	for range 30_000 {
		a, b := random(), random()
		got, ok := addFixed(&a, &b)
		if !ok {
			continue
		}
		compared++
		x, _ := a.extended()
		y, _ := b.extended()
		want, err := addExtended(x, y)
		require.NoError(t, err)
		require.Equal(t, want, got, "%+v %+v", a, b)
	}
	assert.Greater(t, compared, 29_000)
}

func BenchmarkParseInt(b *testing.B) {
	for b.Loop() {
		ParseInt("1234567890")
	}
}

func BenchmarkAppendFloat(b *testing.B) {
	buf := make([]byte, 0, MaxFloatLen)
	for b.Loop() {
		AppendFloat(buf, 1318516439.857131)
	}
}

func BenchmarkAddDecimal(b *testing.B) {
	for _, increment := range []string{"0.1", "1e-1"} {
		b.Run(increment, func(b *testing.B) {
			for b.Loop() {
				_, _ = AddDecimal("12345.12345678899999957", increment)
			}
		})
	}
}
