package thin

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryLengthFormReadsBack(t *testing.T) {
	lengths := []int{0, 1, 14, 15, 16, 254, 255, 256, 70000}
	for _, n := range lengths {
		key := strings.Repeat("k", n)
		require.Equal(t, key, NewString(key).String())
		require.Greater(t, NewString(key).HeapSize(), n)
		for _, m := range lengths {
			value := strings.Repeat("v", m)
			p := NewPair(key, value)
			require.Equal(t, key, p.Key())
			require.Equal(t, value, p.Value())
			require.Greater(t, p.HeapSize(), n+m)
		}
	}
}
