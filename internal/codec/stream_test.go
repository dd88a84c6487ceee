package codec

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

// sampleStream encodes a stream after change has had its way with it.
func sampleStream(change func(state *persist.StreamState, pairs []string)) func(*persist.Encoder) {
	id, pairs := persist.StreamID{Ms: 5, Seq: 1}, []string{"f", "v", "f", "7"}
	state := persist.StreamState{LastID: persist.StreamID{Ms: 9}, EntriesAdded: 3, Groups: []persist.StreamGroup{
		{
			Name: "g", LastDelivered: id, EntriesRead: 2,
			Consumers: []persist.StreamConsumer{{Name: "a", Seen: 8, Active: -1}, {Name: "b", Seen: 9, Active: 7}},
			Pending:   []persist.StreamPending{{ID: persist.StreamID{Ms: 1}, Consumer: 1, DeliveredAt: 6, Deliveries: 2}, {ID: id}},
		},
		{Name: "h", EntriesRead: persist.UnknownEntriesRead},
	}}
	if change != nil {
		change(&state, pairs)
	}
	return func(e *persist.Encoder) {
		e.Stream(&state, func(yield func(persist.StreamID, []string) bool) { yield(id, pairs) })
	}
}

func timedHash(deadline int64, second string) func(*persist.Encoder) {
	return func(e *persist.Encoder) {
		e.BeginExpiring(2, deadline)
		e.ExpiringField("a", "1", deadline)
		e.ExpiringField(second, "2", 0)
	}
}

func TestStreamsAndDeadlinesComeBackWhole(t *testing.T) {
	changes := []func(*persist.StreamState, []string){
		nil,
		func(_ *persist.StreamState, pairs []string) { pairs[3] = "07" },
		func(s *persist.StreamState, _ []string) { s.LastID.Seq++ },
		func(s *persist.StreamState, _ []string) { s.MaxDeletedID.Ms++ },
		func(s *persist.StreamState, _ []string) { s.EntriesAdded++ },
		func(s *persist.StreamState, _ []string) { s.Groups[1].Name = "i" },
		func(s *persist.StreamState, _ []string) { s.Groups[0].EntriesRead++ },
		func(s *persist.StreamState, _ []string) { s.Groups[0].Pending[0].Consumer = 0 },
		func(s *persist.StreamState, _ []string) { s.Groups[0].Pending[0].Deliveries++ },
	}
	values := []func(*persist.Encoder){timedHash(5, "b"), timedHash(6, "b")}
	for _, change := range changes {
		values = append(values, sampleStream(change))
	}
	digests := map[uint64]bool{}
	for i, value := range values {
		payload := payloadOf(t, value)
		r := restored(t, payload, keyspace.DefaultLimits())
		dumped, err := Dump(r)
		require.NoError(t, err)
		require.Equal(t, payload, dumped, "case %d", i)
		digests[Digest(0, r)] = true
	}
	require.Len(t, digests, len(values))
}

func TestContradictoryValuesAreCorrupt(t *testing.T) {
	for want, value := range map[string]func(*persist.Encoder){
		"two groups":    sampleStream(func(s *persist.StreamState, _ []string) { s.Groups[1].Name = "g" }),
		"two consumers": sampleStream(func(s *persist.StreamState, _ []string) { s.Groups[0].Consumers[1].Name = "a" }),
		"has read":      sampleStream(func(s *persist.StreamState, _ []string) { s.Groups[0].EntriesRead = -2 }),
		"repeated":      timedHash(5, "a"),
	} {
		_, err := Restore(payloadOf(t, value), new(keyspace.DefaultLimits()))
		require.ErrorIs(t, err, persist.ErrCorrupt)
		require.ErrorContains(t, err, want)
	}
}
