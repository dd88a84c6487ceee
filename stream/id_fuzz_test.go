package stream_test

import (
	"math/big"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/stream"
)

// The model is a regular expression and numbers that cannot overflow.
func FuzzParseID(f *testing.F) {
	for _, seed := range []string{"1-2", "007", "18446744073709551615-18446744073709551616", "1-", "-1", "1-2-3", "+1"} {
		f.Add(seed)
	}
	form := regexp.MustCompile(`^([0-9]+)(?:-([0-9]+))?$`)
	f.Fuzz(func(t *testing.T, text string) {
		id, err := stream.ParseID(text)
		var ms, seq big.Int
		parts := form.FindStringSubmatch(text)
		if parts != nil {
			ms.SetString(parts[1], 10)
			seq.SetString("0"+parts[2], 10)
		}
		if parts == nil || !ms.IsUint64() || !seq.IsUint64() {
			require.ErrorIs(t, err, stream.ErrInvalidID)
			return
		}
		require.NoError(t, err)
		require.Equal(t, ms.String()+"-"+seq.String(), id.String())
	})
}
