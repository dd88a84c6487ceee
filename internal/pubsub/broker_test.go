package pubsub

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
)

func newBroker(t *testing.T) *Broker {
	store, err := keyspace.New(keyspace.Config{Databases: 1}, keyspace.Settings{Limits: keyspace.DefaultLimits()})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return New(store)
}

func subscribe(t *testing.T, b *Broker, kind Kind, names ...string) *Subscription {
	s, err := b.Subscribe(Buffer{})
	require.NoError(t, err)
	require.NoError(t, s.Add(kind, names...))
	return s
}

func waiting(t *testing.T, s *Subscription) (got []Delivery) {
	for s.Len() > 0 {
		d, err := s.Receive(t.Context())
		require.NoError(t, err)
		got = append(got, d)
	}
	return got
}

func TestShardChannelsAreApart(t *testing.T) {
	b := newBroker(t)
	s := subscribe(t, b, Shard, "c")
	require.NoError(t, s.Add(Pattern, "*"))
	publish := func(h keyspace.Handle) (err error) {
		for _, kind := range []Kind{Shard, Channel} {
			n, err := b.Publish(&h, kind, "c", "m")
			require.NoError(t, err)
			assert.Equal(t, 1, n)
		}
		return nil
	}
	want := []Delivery{{Message{"c", "", "m"}, Shard}, {Message{"c", "*", "m"}, Pattern}}
	require.NoError(t, publish(b.handle))
	assert.Equal(t, want, waiting(t, s))

	var tx keyspace.Tx
	require.ErrorIs(t, b.handle.Transact(t.Context(), "EXEC", keyspace.NoRollback, &tx, nil, func() error {
		require.NoError(t, publish(b.handle.In(&tx)))
		return assert.AnError
	}), assert.AnError)
	assert.Equal(t, want, waiting(t, s), "what is not rolled back is sent")
}

func TestIntrospection(t *testing.T) {
	b := newBroker(t)
	first, second := subscribe(t, b, Channel, "b", "a", "x"), subscribe(t, b, Channel, "a")
	require.NoError(t, first.Add(Pattern, "p*"))
	require.NoError(t, second.Add(Pattern, "p*"))
	assert.Equal(t, []string{"a", "b"}, b.Active(Channel, "[ab]"))
	assert.Equal(t, []string{"a", "b", "x"}, first.Names(Channel))
	assert.Equal(t, []int{2, 0, 1, 3}, []int{b.Subscribers(Channel, "a"), b.Subscribers(Shard, "a"), b.Count(Pattern), first.Count(Channel)})
	first.Close()
	second.Remove(Pattern)
	assert.Equal(t, []string{"a"}, b.Active(Channel, "*"))
	assert.Zero(t, b.Count(Pattern))
}

func TestNotifications(t *testing.T) {
	for letters, canonical := range map[string]string{"": "", "KEA": "AKE", "Elg": "glE", "g$lshzxetdK": "AK"} {
		n, err := ParseNotifications(letters)
		require.NoError(t, err)
		assert.Equal(t, canonical, n.String())
	}
	_, err := ParseNotifications("Km")
	require.ErrorContains(t, err, "'m'")

	b := newBroker(t)
	s, db := subscribe(t, b, Pattern, "__key*"), dispatch.Typed(b.handle)
	for letters, want := range map[string]string{
		"KEA": "__keyspace@0__:k set __keyevent@0__:set k __keyspace@0__:k del __keyevent@0__:del k",
		"Eg":  "__keyevent@0__:del k",
		"A":   "",
		"KE":  "",
	} {
		n, _ := ParseNotifications(letters)
		b.SetNotifications(n)
		assert.Equal(t, n, b.Notifications())
		require.NoError(t, db.Set("k", "v"))
		_, err := db.Del("k")
		require.NoError(t, err)
		require.NoError(t, db.FlushDB())
		var got []string
		for _, d := range waiting(t, s) {
			got = append(got, d.Channel, d.Payload)
		}
		assert.Equal(t, want, strings.Join(got, " "), letters)
	}
}

func TestQueueThatNeverEmptiesStaysSmall(t *testing.T) {
	b := newBroker(t)
	s := subscribe(t, b, Channel, "c")
	for i := range 10_000 {
		_, err := b.Publish(&b.handle, Channel, "c", "m")
		require.NoError(t, err)
		if i >= 10 {
			_, err = s.Receive(t.Context())
			require.NoError(t, err)
		}
	}
	assert.Equal(t, 10, s.Len())
	assert.Less(t, cap(s.slots), 4*keptSlots)
}
