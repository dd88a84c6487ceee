package queue

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// What parses is in a real state, and means the same when it is written again.
func FuzzRecord(f *testing.F) {
	f.Add("active 3 1700000000000 1700000030000 18446744073709551615 no route to host")
	f.Add("ready 0 1 1 1 ")
	f.Add("absent 2147483648 -1")
	f.Fuzz(func(t *testing.T, text string) {
		r, err := parseRecord(text)
		if err != nil {
			require.ErrorIs(t, err, ErrFormat)
			return
		}
		require.True(t, absent < r.state && r.state < states)
		again, err := parseRecord(string(r.appendTo(nil)))
		require.NoError(t, err)
		require.Equal(t, r, again)
	})
}

func FuzzSpooled(f *testing.F) {
	f.Add("at 0 2 idpayload", uint32(5))
	f.Add("in 9000 3 a b c", uint32(5))
	f.Add("in 9223372036854775807 1 a", uint32(0))
	f.Fuzz(func(t *testing.T, text string, clock uint32) {
		now := int64(clock)
		ch, err := parseSpooled(text, now)
		if err != nil {
			require.ErrorIs(t, err, ErrFormat)
			return
		}
		require.NotEmpty(t, ch.id)
		again, err := parseSpooled(encodeSpooled(ch, now), now)
		require.NoError(t, err)
		ch.delay = max(0, ch.delay) // a job that is overdue has no delay
		require.Equal(t, ch, again)
	})
}
