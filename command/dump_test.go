package command

import (
	"encoding/hex"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

func (f *fixture) dumpOf(value string) string {
	require.NoError(f.t, f.Set("dumped", value))
	payload, ok, err := f.Dump("dumped")
	require.NoError(f.t, err)
	require.True(f.t, ok)
	_, err = f.Del("dumped")
	require.NoError(f.t, err)
	return payload
}

func (f *fixture) digest() uint64 {
	digest, err := f.Digest()
	require.NoError(f.t, err)
	return digest
}

func TestRestoreRefusesMalformedValues(t *testing.T) {
	f := newFixture(t)
	restore := func(text string) error {
		payload, err := hex.DecodeString(text)
		require.NoError(t, err)
		return f.Restore("k", string(payload))
	}
	for name, payload := range map[string]string{
		"repeated zset member": "111111000000040081780205018178020601ff0b00b0f41f2963d5b12d",
		"empty set":            "1407070000000000ff0b002b78475d0d6c1434",
		"unsorted intset":      "0b0c0200000002000000090003000b00b1a7c65d5e734fe7",
	} {
		err := restore(payload)
		require.ErrorIs(t, err, persist.ErrCorrupt, name)
		require.NotErrorIs(t, err, persist.ErrChecksum, name)
	}
	good := f.dumpOf("some value")
	for i := range good {
		changed := []byte(good)
		changed[i]++
		require.ErrorIs(t, f.Restore("k", string(changed)), persist.ErrChecksum)
		require.ErrorIs(t, f.Restore("k", good[:i]), persist.ErrCorrupt)
	}
	require.Zero(t, f.digest())

	require.NoError(t, restore("111111000000040081780205018179020601ff0b00421b1dca8588184f"))
	members, err := f.ZRangeWithScores("k", ByRank(0, -1))
	require.NoError(t, err)
	require.Equal(t, []Z{{Member: "x", Score: 5}, {Member: "y", Score: 6}}, members)
}

func TestRestoreOptions(t *testing.T) {
	f := newFixture(t)
	payload := f.dumpOf("v")
	_, ok, err := f.Dump("k")
	require.NoError(t, err)
	require.False(t, ok)

	require.NoError(t, f.RestoreWith("k", payload, RestoreOptions{Expiry: ExpiresIn(time.Hour), IdleTime: time.Minute}))
	idle, _, err := f.ObjectIdleTime("k")
	require.NoError(t, err)
	require.Equal(t, time.Minute, idle)

	before := f.digest()
	for cause, options := range map[error]RestoreOptions{
		ErrBusyKey:    {},
		ErrInvalidTTL: {Replace: true, Expiry: ExpiresIn(0)},
		ErrOutOfRange: {Replace: true, IdleTime: -1},
		ErrOptions:    {Replace: true, IdleTime: time.Second, Freq: new(uint8(1))},
	} {
		require.ErrorIs(t, f.RestoreWith("k", payload, options), cause)
	}
	other := f.dumpOf("other")
	f.rolledBack(func(tx *Commands) { require.NoError(t, tx.RestoreWith("k", other, RestoreOptions{Replace: true})) })
	require.NoError(t, f.RestoreWith("k", payload, RestoreOptions{Replace: true, Expiry: KeepTTL()}))
	require.Equal(t, before, f.digest())
	ttl, _, err := f.TTL("k")
	require.NoError(t, err)
	require.Equal(t, time.Hour, ttl)

	require.NoError(t, f.RestoreWith("k", payload, RestoreOptions{Replace: true, Expiry: ExpiresAt(f.now())}))
	require.Zero(t, f.digest())
}

func TestRestoreUnderLFUAndACap(t *testing.T) {
	f := newFixture(t, func(s *keyspace.Settings) { s.Eviction.Policy, s.MaxKeys = evict.VolatileLFU, 1 })
	payload := f.dumpOf("v")
	require.NoError(t, f.RestoreWith("k", payload, RestoreOptions{Freq: new(uint8(100))}))
	counter, _, err := f.ObjectFreq("k")
	require.NoError(t, err)
	require.Equal(t, 100, counter)
	require.ErrorIs(t, f.Restore("second", payload), ErrOutOfMemory)
}

func TestDigestSeesEveryDifference(t *testing.T) {
	seen := map[uint64]int{0: -1}
	second := func(_ any, err error) error { return err }
	for i, fill := range []func(f *fixture) error{
		func(f *fixture) error { return f.Set("a", "b") },
		func(f *fixture) error { return f.Set("b", "a") },
		func(f *fixture) error { return f.Set("ab", "") },
		func(f *fixture) error { return f.SetEx("a", "b", time.Second) },
		func(f *fixture) error { return f.SetEx("a", "b", time.Second+time.Millisecond) },
		func(f *fixture) error { require.NoError(t, f.Set("a", "b")); return f.SwapDB(0, 1) },
		func(f *fixture) error { return second(f.RPush("a", "b")) },
		func(f *fixture) error { return second(f.RPush("a", "b", "c")) },
		func(f *fixture) error { return second(f.RPush("a", "c", "b")) },
		func(f *fixture) error { return second(f.RPush("a", "bc")) },
		func(f *fixture) error { return second(f.SAdd("a", "b")) },
		func(f *fixture) error { return second(f.SAdd("a", "b", "c")) },
		func(f *fixture) error { return second(f.HSet("a", "b", "c")) },
		func(f *fixture) error { return second(f.HSet("a", "c", "b")) },
		func(f *fixture) error { return second(f.ZAdd("a", Z{Member: "b", Score: 1}, Z{Member: "c", Score: 2})) },
		func(f *fixture) error { return second(f.ZAdd("a", Z{Member: "b", Score: 2}, Z{Member: "c", Score: 1})) },
	} {
		compact := newFixture(t)
		large := newFixture(t, func(s *keyspace.Settings) { s.Limits = keyspace.Limits{} })
		require.NoError(t, fill(compact))
		require.NoError(t, fill(large))
		require.Equal(t, compact.digest(), large.digest(), "case %d", i)
		require.NotContains(t, seen, compact.digest(), "case %d", i)
		seen[compact.digest()] = i
	}
}
