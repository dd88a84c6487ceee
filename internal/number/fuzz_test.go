package number

import (
	"cmp"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzFloatSurvivesItsText(f *testing.F) {
	for _, s := range []string{"1.1", "-0", "1e-320", "0x1.8p3", "+inf", "nan", "1e400", "5e18", ".5", "1_0", "65100926077290603"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		parsed, ok := ParseFloat(s)
		if !ok {
			return
		}
		require.False(t, math.IsNaN(parsed))
		again, ok := ParseFloat(FormatFloat(parsed))
		require.True(t, ok)
		require.Zero(t, cmp.Compare(parsed, again))
	})
}

func FuzzDecimalSumCommutes(f *testing.F) {
	for _, pair := range [][2]string{{"10.5", "0.1"}, {"1e4000", "-1e4000"}, {"0x10", "1e-17"}, {"inf", "1"}, {"", "5."}} {
		f.Add(pair[0], pair[1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		sum, err := AddDecimal(a, b)
		swapped, swappedErr := AddDecimal(b, a)
		require.Equal(t, err == nil, swappedErr == nil)
		require.Equal(t, sum, swapped)
	})
}
