package cache

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/bloom"
)

// The reader for hits agrees with the general one, and sealing an entry again keeps its meaning.
func FuzzEnvelope(f *testing.F) {
	value := answer{known: true, found: true, payload: "v"}
	for _, e := range []envelope{{answer: value}, {answer: value, freshUntil: 9}, {answer: answer{known: true}, token: 7, leaseUntil: 9}} {
		f.Add(e.seal(), int64(5))
	}
	f.Fuzz(func(t *testing.T, stored string, now int64) {
		e := open(stored)
		if payload, freshUntil, ok := plainValue(stored); ok {
			require.Equal(t, envelope{answer: answer{known: true, found: true, payload: payload}, freshUntil: freshUntil}, e)
		}
		again := open(e.seal())
		require.Equal(t, e.answer, again.answer)
		require.Equal(t, e.fresh(now), again.fresh(now))
		require.Equal(t, e.leased(now), again.leased(now))
	})
}

// A shard rules keys out only by a filter that was stored whole, and survives being sealed again.
func FuzzShard(f *testing.F) {
	filter, err := bloom.New(1, 0.01)
	require.NoError(f, err)
	filter.Add("a")
	for _, s := range []shard{{}, {filter: filter}, {build: 7, added: filter}, {filter, 7, filter}} {
		f.Add(s.seal())
	}
	f.Fuzz(func(t *testing.T, stored string) {
		s := openShard(stored)
		if s.filter != nil {
			require.Contains(t, stored, string(s.filter.AppendTo(nil)))
		}
		require.Equal(t, s, openShard(s.seal()))
	})
}
