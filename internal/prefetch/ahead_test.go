package prefetch

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAheadFetchesEachNameBeforeItComes(t *testing.T) {
	for _, n := range []int{0, 1, batch, batch + 1, 3 * batch} {
		for _, stop := range []int{1, batch, n + 1} {
			all := func(yield func(string, int) bool) {
				for i := 0; i < n && yield(strconv.Itoa(i), i); i++ {
				}
			}
			var fetched []string
			seen := 0
			for name, i := range Ahead(all, func(names []string) { fetched = append(fetched, names...) }) {
				require.Equal(t, seen, i)
				require.Equal(t, fetched[i], name)
				if seen++; seen == stop {
					break
				}
			}
			require.Equal(t, min(n, stop), seen)
		}
	}
}
