package command

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/internal/keyspace"
)

func TestCapLeavesRoomForTheEvictor(t *testing.T) {
	const limit = 32 << 10
	f := newFixture(t, func(s *keyspace.Settings) { s.MaxMemory, s.Eviction.Policy = limit, evict.AllKeysLRU })
	var err error
	for size := 1 << 10; err == nil; size += 1 << 10 {
		err = f.Set("k", strings.Repeat("x", size))
		require.LessOrEqual(t, f.store.Stats().Memory, int64(limit))
	}
	require.ErrorIs(t, err, ErrTooLarge)
}
