package quicklist

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAppendRange(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	pool := append([]string{"-9223372036854775808", "12", "300"}, samples...)
	for _, o := range []Options{{}, {Fill: 7, CompressDepth: 1}} {
		l, want := New(o), make([]string, 200)
		for i := range want {
			want[i] = pool[rng.IntN(len(pool))]
			l.Push(Back, want[i])
		}
		for range 100 {
			start := rng.IntN(len(want))
			stop := start + rng.IntN(len(want)-start+1)
			require.Equal(t, want[start:stop], l.AppendRange([]string{"kept"}, start, stop)[1:])
		}
		require.Empty(t, l.AppendRange(nil, 5, 4))

		all := l.AppendRange(nil, -1, len(want)+1)
		for i := range want {
			l.Set(i, "z")
		}
		require.Equal(t, want, all)
	}
}
