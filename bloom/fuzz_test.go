package bloom_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/bloom"
)

// Whatever parses is a working filter with the same bytes. The checksum is made to fit, or little would get past it.
func FuzzParse(f *testing.F) {
	filter, err := bloom.New(10, 0.01)
	require.NoError(f, err)
	filter.Add("a")
	whole := filter.AppendTo(nil)
	f.Add(whole[:len(whole)-8])
	f.Add([]byte("RKBF\x01\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, body []byte) {
		data := binary.LittleEndian.AppendUint64(slices.Clip(body), xxhash.Sum64(body))
		parsed, err := bloom.FromBytes(data)
		if err != nil {
			require.ErrorIs(t, err, bloom.ErrCorrupt)
			return
		}
		require.Equal(t, data, parsed.AppendTo(nil))
		parsed.Add("key")
		require.True(t, parsed.Contains("key"))
	})
}
