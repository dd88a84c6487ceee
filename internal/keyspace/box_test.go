package keyspace

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/heaptest"
	"github.com/redkit/redkit/internal/set"
	"github.com/redkit/redkit/internal/str"
	"github.com/redkit/redkit/quicklist"
	"github.com/redkit/redkit/stream"
	"github.com/redkit/redkit/zset"
)

func TestBoxesOfEveryFormAndKeyLength(t *testing.T) {
	const longest, copies = 300, 10
	keys := strings.Repeat("key", longest)
	values := []Value{str.NewFixed(""), new(str.Buffer), new(quicklist.List), new(hash.Hash), new(set.Set), new(zset.Set), new(stream.Stream)}
	require.Len(t, values, len(forms))
	for _, v := range values {
		entries, counted := make([]*entry, longest*copies), 0
		measured := heaptest.Growth(func() {
			for i := range entries {
				entries[i] = newBoxed(keys[:i/copies], v, expire.None, 0)
			}
		})
		for i, e := range entries {
			require.Equal(t, keys[:i/copies], e.key())
			require.Equal(t, v, e.value())
			counted += e.size()
		}
		require.InEpsilon(t, measured, counted, 0.03, "%T", v)
		runtime.KeepAlive(entries)
	}
}
