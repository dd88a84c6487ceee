package alloc

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// Growing an empty slice rounds its capacity up to the size class, which shows the real table.
func TestSizeMatchesTheAllocator(t *testing.T) {
	for n := 33; n < 70000; n += 1 + n/500 {
		require.Equal(t, cap(slices.Grow([]byte(nil), n)), Size(n), "%d bytes", n)
	}
}

func TestScannedCountsTheHeader(t *testing.T) {
	require.Equal(t, 64, Scanned(64))
	require.Equal(t, 1152, Scanned(1024))
	require.Equal(t, 65536, Scanned(65536))
}
