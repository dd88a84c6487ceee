package dispatch

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/keyspace"
)

func TestPFToDense(t *testing.T) {
	store, err := keyspace.New(keyspace.Config{Databases: 1}, keyspace.Settings{Limits: keyspace.DefaultLimits()})
	require.NoError(t, err)
	defer func() { assert.NoError(t, store.Close()) }()
	h, _ := store.Handle(0)
	db := Typed(h)
	_, err = pfToDense(h, "k")
	require.ErrorIs(t, err, command.ErrNoSuchKey)

	_, _ = db.PFAdd("k", "a")
	_, _ = db.Expire("k", time.Hour)
	sparse, _, _ := db.Get("k")
	for _, want := range []bool{true, false} {
		converted, err := pfToDense(h, "k")
		require.NoError(t, err)
		assert.Equal(t, want, converted)
	}
	_, _ = db.PFAdd("k", "b")
	length, _ := db.StrLen("k")
	count, _ := db.PFCount("k")
	_, expires, _ := db.TTL("k")
	assert.Equal(t, []any{12_304, int64(2), true}, []any{length, count, expires})

	cut := sparse[:19] // the registers after a's are gone
	require.NoError(t, db.Set("k", cut))
	_, err = pfToDense(h, "k")
	require.ErrorIs(t, err, command.ErrCorruptHyperLogLog)
	after, _, _ := db.Get("k")
	assert.Equal(t, cut, after)
	assert.NoError(t, store.Check())
}
