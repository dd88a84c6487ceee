package keyspace

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/expire"
)

func TestTheHandCirclesABarrenStripeOnceForEachVictim(t *testing.T) {
	s, err := New(Config{Databases: 1}, Settings{MaxKeys: 10, Eviction: evict.Config{Policy: evict.AllKeysLRU}})
	require.NoError(t, err)
	defer func() { require.NoError(t, s.Close()) }()
	h, err := s.Handle(0)
	require.NoError(t, err)
	var op Op
	require.NoError(t, h.Write(&op, "SET", "k"))
	defer op.Close(&err)
	require.NoError(t, op.SetText("k", "v", expire.None))

	hand := s.handOf(stripeOf(op.hash), spared{one: idOf(h.db, op.hash)})
	require.Empty(t, hand.Sample(nil))
	hand.spare = spared{}
	require.Empty(t, hand.Sample(nil), "another round would find the key")
	require.Len(t, s.handOf(stripeOf(op.hash), spared{}).Sample(nil), 1)
}
