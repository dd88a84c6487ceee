package persist

import (
	"bytes"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

type heldEntry struct {
	id    StreamID
	pairs []string
}

type heldEntries []heldEntry

func collect(rec *Record) (entries heldEntries) {
	for e := range rec.Entries() {
		held := heldEntry{id: e.ID}
		for _, text := range e.Pairs {
			held.pairs = append(held.pairs, string(text))
		}
		entries = append(entries, held)
	}
	return entries
}

func (entries heldEntries) all(yield func(StreamID, []string) bool) {
	for _, e := range entries {
		if !yield(e.id, e.pairs) {
			return
		}
	}
}

// saveBothWays returns one value's payload, and its records from that and from a file.
func saveBothWays(t *testing.T, options WriterOptions, value func(*Encoder)) (payload []byte, records [2]*Record) {
	payload, err := AppendDump(nil, options, value)
	require.NoError(t, err)
	records[0], err = ParseDump(payload)
	require.NoError(t, err)
	var file bytes.Buffer
	w := NewWriter(&file, options)
	w.Key("k", Meta{})
	value(&w.Encoder)
	require.NoError(t, w.Close())
	r := open(t, file.Bytes())
	require.Equal(t, int(options.Target.version()), r.Version())
	records[1] = next(t, r)
	return payload, records
}

func randomStream(rng *rand.Rand) (state StreamState, entries heldEntries) {
	id := StreamID{Seq: 1}
	for range rng.IntN(2) * rng.IntN(400) {
		e := heldEntry{id, []string{"usual", string(rune('0' + rng.IntN(20)))}}
		for rng.IntN(8) == 0 {
			e.pairs = append(e.pairs, randomText(rng), randomText(rng))
		}
		entries = append(entries, e)
		id = StreamID{id.Ms + 1 + rng.Uint64()>>(10+rng.IntN(54)), rng.Uint64() >> rng.IntN(65)}
	}
	state = StreamState{LastID: StreamID{math.MaxUint64, 1}, MaxDeletedID: id, EntriesAdded: 1 << 40}
	for _, name := range []string{"1", "g"}[:rng.IntN(3)] {
		g := StreamGroup{Name: name, LastDelivered: id, EntriesRead: rng.Int64N(3) - 1, Consumers: []StreamConsumer{{"a", 5, 5}, {"", 7, rng.Int64N(9) - 1}}}
		for _, e := range entries[:len(entries)/3] {
			g.Pending = append(g.Pending, StreamPending{e.id, rng.IntN(2), rng.Int64(), rng.Uint64()})
		}
		state.Groups = append(state.Groups, g)
	}
	return state, entries
}

func TestEveryTargetKeepsStreams(t *testing.T) {
	for seed := range uint64(60) {
		state, entries := randomStream(rand.New(rand.NewPCG(seed, 0)))
		options := WriterOptions{Target: targets[seed%uint64(len(targets))].Target}
		_, records := saveBothWays(t, options, func(e *Encoder) { e.Stream(&state, entries.all) })
		for _, rec := range records {
			require.Equal(t, state, *rec.Stream, "seed %d", seed)
			require.Equal(t, entries, collect(rec), "seed %d", seed)
		}
	}
}

func TestDisputedBackLengthsFollowTheTarget(t *testing.T) {
	for size, narrow := range map[int]string{16_378: "\x7f\xff", 2_097_146: "\x7f\xff\xff"} {
		wide := "\x00" + strings.Repeat("\xff", len(narrow))
		entries := heldEntries{{StreamID{1, 1}, []string{"f", strings.Repeat("x", size)}}}
		for target, want := range map[Target]struct {
			code       byte
			backLength string
		}{AnyTarget: {27, narrow}, Redis70: {19, wide}, Redis86: {21, wide}, Redis88: {21, narrow}, Valkey91: {21, narrow}} {
			payload, records := saveBothWays(t, WriterOptions{Target: target, NoCompression: true}, func(e *Encoder) {
				e.Stream(&StreamState{LastID: StreamID{1, 1}, EntriesAdded: 1}, entries.all)
			})
			require.Equal(t, want.code, payload[0], target)
			require.True(t, bytes.Contains(payload, []byte("x"+want.backLength+"\x04")), target)
			for _, rec := range records {
				require.Equal(t, entries, collect(rec))
			}
		}
	}
}

func TestBadStreamsAreNotWritten(t *testing.T) {
	one, pair := StreamID{1, 0}, []string{"f", "v"}
	withPending := func(pending ...StreamPending) StreamState {
		return StreamState{Groups: []StreamGroup{{Consumers: make([]StreamConsumer, 1), Pending: pending}}}
	}
	for _, c := range []struct {
		state   StreamState
		entries heldEntries
		want    string
	}{
		{StreamState{LastID: one, EntriesAdded: 2}, heldEntries{{one, pair}, {one, pair}}, "out of order"},
		{StreamState{EntriesAdded: 1}, heldEntries{{one, pair}}, "out of order"},
		{StreamState{LastID: one, EntriesAdded: 1}, heldEntries{{one, pair[:1]}}, "lacks a field or a value"},
		{StreamState{LastID: one}, heldEntries{{one, pair}}, "more entries than were added"},
		{withPending(StreamPending{Consumer: 1}), nil, "has no consumer"},
		{withPending(StreamPending{}, StreamPending{}), nil, "out of order"},
	} {
		_, err := AppendDump(nil, WriterOptions{}, func(e *Encoder) { e.Stream(&c.state, c.entries.all) })
		require.ErrorContains(t, err, c.want)
	}
}

func TestOnlyAFileMayMisstateAStreamsLength(t *testing.T) {
	value := strings.TrimSuffix(streamStart, "\x02\x07\x00") + "\x04\x07\x00\x00"
	rec := next(t, open(t, fileOf(keyOf(codeStream, value))))
	require.Equal(t, [2]uint64{2, 4}, [2]uint64{rec.Count, rec.Stream.EntriesAdded})
	_, err := ParseDump(payloadOf(codeStream, value))
	require.ErrorContains(t, err, "not the stated 4")
}

func TestFieldTTLsNeedATargetThatHasThem(t *testing.T) {
	hash := func(e *Encoder) {
		e.BeginExpiring(3, 1000)
		e.ExpiringField("a", "1", MaxFieldExpiry)
		e.ExpiringField("b", "2", 0)
		e.ExpiringField("c", "3", 1000)
	}
	for target, code := range map[Target]byte{Redis74: 24, Redis88: 24, Valkey91: 22} {
		payload, records := saveBothWays(t, WriterOptions{Target: target}, hash)
		require.Equal(t, code, payload[0])
		for _, rec := range records {
			texts, err := contents(rec)
			require.NoError(t, err)
			require.Equal(t, []string{"a=1@281474976710655", "b=2", "c=3@1000"}, texts)
		}
	}
	payload, err := AppendDump(nil, WriterOptions{}, hash)
	require.NoError(t, err)
	require.EqualValues(t, Redis74, payload[len(payload)-dumpFooterSize])

	for _, target := range []Target{AnyTarget, Redis70, Redis72} {
		w := NewWriter(io.Discard, WriterOptions{Target: target})
		w.Key("h", Meta{})
		hash(&w.Encoder)
		require.ErrorIs(t, w.Close(), ErrTarget)
		require.ErrorContains(t, w.Err(), `key "h"`)
	}
	_, err = AppendDump(nil, WriterOptions{}, func(e *Encoder) {
		e.BeginExpiring(1, 1000)
		e.ExpiringField("a", "1", 999)
	})
	require.ErrorContains(t, err, "out of range")
}

func TestTargetNames(t *testing.T) {
	var target Target
	for _, known := range targets {
		require.NoError(t, target.UnmarshalText([]byte(strings.ToUpper(known.String()))))
		require.Equal(t, known.Target, target)
	}
	require.ErrorContains(t, target.UnmarshalText([]byte("redis-6")), "redis-7.0")
	require.ErrorContains(t, NewWriter(io.Discard, WriterOptions{Target: 9}).Close(), "no target 9")
}

func TestLibraries(t *testing.T) {
	for _, sources := range [][]string{nil, {"#!lua name=a\n", strings.Repeat("long ", 99)}} {
		payload, err := AppendLibraries(nil, WriterOptions{}, sources)
		require.NoError(t, err)
		got, err := ParseLibraries(payload)
		require.NoError(t, err)
		require.Equal(t, sources, got)
		for size := range payload {
			_, err = ParseLibraries(payload[:size])
			require.Error(t, err)
		}
	}
	_, err := ParseLibraries(payloadOf(codeString, str("x")))
	require.ErrorContains(t, err, "not that of a library")

	rec := next(t, open(t, fileOf("\xf5"+str("source"))))
	require.Equal(t, KindLibrary, rec.Kind)
	require.Equal(t, "source", string(rec.Value))
}
