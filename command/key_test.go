package command

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/internal/keyspace"
)

func TestADeadKeyIsNeverServedOrRevived(t *testing.T) {
	f := newFixture(t)
	for _, probe := range []func(){
		func() { misses[string](t)(f.Get("k")) },
		func() { gives(t, false)(f.Persist("k")) },
		func() { gives(t, false)(f.Expire("k", time.Hour)) },
		func() { gives(t, TypeNone)(f.Type("k")) },
		func() { gives(t, []string(nil))(f.Keys("*")) },
		func() { gives(t, []string(nil))(f.Keys("k")) },
		func() { gives(t, 0)(f.DBSize()) },
		func() { misses[string](t)(f.RandomKey()) },
		func() { gives(t, false)(f.Copy("k", "other")) },
		func() { require.ErrorIs(t, f.Rename("k", "other"), ErrNoSuchKey) },
		func() { require.Empty(t, scannedKeys(f, ScanOptions{})) },
		func() { gives(t, 1)(f.Append("k", "x")) },
		func() {
			gives(t, int64(1))(f.Incr("k"))
			gives(t, Lifetime{Exists: true})(f.Lifetime("k"))
		},
	} {
		require.NoError(t, f.SetEx("k", "7", 10*time.Millisecond))
		f.advance(30 * time.Millisecond)
		probe()
	}
}

func TestDeadlinesAreNotWholeSeconds(t *testing.T) {
	f := newFixture(t)
	f.advance(950 * time.Millisecond)
	require.NoError(t, f.SetEx("k", "v", time.Second))
	f.advance(200 * time.Millisecond)
	finds(t, "v")(f.Get("k"))
	finds(t, 800*time.Millisecond)(f.TTL("k"))
	f.advance(850 * time.Millisecond)
	misses[string](t)(f.Get("k"))
}

func TestExpireWith(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.Set("k", "v"))
	for _, step := range []struct {
		seconds int64
		options ExpireOptions
		applied bool
	}{
		{5, ExpireOptions{XX: true}, false}, {5, ExpireOptions{GT: true}, false}, {5, ExpireOptions{LT: true}, true},
		{6, ExpireOptions{NX: true}, false}, {5, ExpireOptions{GT: true}, false}, {5, ExpireOptions{LT: true}, false},
		{6, ExpireOptions{XX: true, GT: true}, true}, {-1, ExpireOptions{GT: true}, false},
	} {
		gives(t, step.applied)(f.ExpireWith("k", ExpiresInMillis(step.seconds*1000), step.options))
	}
	failsWith[bool](t, ErrOptions)(f.ExpireWith("k", ExpiresIn(time.Hour), ExpireOptions{GT: true, LT: true}))
	failsWith[bool](t, ErrInvalidTTL)(f.ExpireWith("k", Expiry{}, ExpireOptions{}))
	finds(t, f.now().Add(6*time.Second))(f.ExpireTime("k"))

	last := time.UnixMilli(math.MaxInt64)
	gives(t, true)(f.ExpireAt("k", last))
	finds(t, last)(f.ExpireTime("k"))
	finds(t, time.Duration(math.MaxInt64))(f.TTL("k"))
	gives(t, true)(f.Expire("k", 0))
	gives(t, Lifetime{})(f.Lifetime("k"))
}

func TestAReplayStoresADeadlineInThePast(t *testing.T) {
	f := newFixture(t)
	replay := on(f.handle().Replaying())
	gives(t, SetResult{Applied: true})(replay.SetWith("kept", "v", SetOptions{Expiry: ExpiresAt(time.UnixMilli(5))}))
	gives(t, true)(replay.Persist("kept"))
	require.NoError(t, replay.Set("dead", "v"))
	gives(t, true)(replay.ExpireAt("dead", time.UnixMilli(0)))
	gives(t, 2)(replay.Exists("kept", "dead"))
	gives(t, []string{"kept"})(f.Keys("*"))
}

func TestKeysWithManyStars(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.Set(strings.Repeat("a", 30)+"b", "v"))
	gives(t, []string(nil))(f.Keys(strings.Repeat("a*", 31) + "a"))
}

func scannedKeys(f *fixture, options ScanOptions) (keys []string) {
	for key, err := range f.Scan(options) {
		require.NoError(f.t, err)
		keys = append(keys, key)
	}
	return keys
}

func TestScanWhileTheLoopBodyWrites(t *testing.T) {
	f := newFixture(t)
	for i := range 2000 {
		require.NoError(t, f.Set("old:"+strconv.Itoa(i), "v"))
	}
	seen := map[string]bool{}
	for key, err := range f.Scan(ScanOptions{Match: "old:*", Count: 7}) {
		require.NoError(t, err)
		require.False(t, seen[key])
		seen[key] = true
		require.NoError(t, f.MSet(KeyValue{"a" + key, "v"}, KeyValue{"b" + key, "v"}))
	}
	require.Len(t, seen, 2000)
	require.Len(t, scannedKeys(f, ScanOptions{Type: TypeString}), 6000)
	require.Empty(t, scannedKeys(f, ScanOptions{Type: TypeList}))
	require.NoError(t, f.Set("", "v"))
	require.Equal(t, []string{""}, scannedKeys(f, ScanOptions{MatchEmpty: true}))

	var last error
	for _, err := range f.Scan(ScanOptions{Count: -1}) {
		last = err
	}
	require.ErrorIs(t, last, ErrOutOfRange)
}

func TestKeysTravelWithTheirTTL(t *testing.T) {
	f := newFixture(t)
	h, err := f.handle().Select(3)
	require.NoError(t, err)
	third := on(h)
	require.NoError(t, f.SetEx("a", "x", time.Hour))
	gives(t, 2)(f.Append("a", "y"))
	var events []string
	f.listen(func(c keyspace.Change) { events = append(events, c.Event+" "+c.Key+strconv.Itoa(c.Database)) })

	require.NoError(t, f.Rename("a", "b"))
	gives(t, true)(f.CopyWith("b", "c", CopyOptions{Database: new(3)}))
	gives(t, true)(f.Move("b", 3))
	gives(t, false)(third.RenameNX("b", "c"))
	gives(t, false)(third.Copy("b", "c"))
	failsWith[bool](t, ErrSameKey)(third.Move("b", 3))
	failsWith[bool](t, ErrNoDatabase)(third.Move("b", 16))
	require.Equal(t, []string{"rename_from a0", "rename_to b0", "copy_to c3", "move_from b0", "move_to b3"}, events)

	require.NoError(t, f.SwapDB(0, 3))
	gives(t, 0)(third.DBSize())
	gives(t, 2)(f.SetRange("b", 0, "z"))
	gives(t, []Optional{{"zy", true}, {"xy", true}})(f.MGet("b", "c"))
	finds(t, time.Hour)(f.TTL("b"))
	finds(t, time.Hour)(f.TTL("c"))
	require.NoError(t, third.FlushDB())
	gives(t, 2)(f.DBSize())
	require.NoError(t, third.FlushAll())
	gives(t, 0)(f.DBSize())
}

func TestLookingAtAKeyIsNotAnAccess(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.Set("k", "12"))
	f.advance(time.Minute)
	gives(t, 1)(f.Exists("k", "missing"))
	gives(t, TypeString)(f.Type("k"))
	finds(t, "int")(f.ObjectEncoding("k"))
	finds(t, 24)(f.MemoryUsage("k"))
	finds(t, time.Minute)(f.ObjectIdleTime("k"))
	stats := f.store.Stats()
	require.Equal(t, [2]int64{4, 1}, [2]int64{stats.Hits, stats.Misses})
	gives(t, 1)(f.Touch("k"))
	finds(t, time.Duration(0))(f.ObjectIdleTime("k"))
	_, _, err := f.ObjectFreq("k")
	require.ErrorIs(t, err, ErrNotTracked)
}

func TestACommandIsOneAccess(t *testing.T) {
	f := newFixture(t, func(s *keyspace.Settings) { s.Eviction = evict.Config{Policy: evict.AllKeysLFU, LFULogFactor: -1} })
	require.NoError(t, f.Set("k", "1"))
	finds(t, 5)(f.ObjectFreq("k"))
	gives(t, int64(2))(f.Incr("k"))
	finds(t, "2")(f.GetSet("k", "3"))
	gives(t, 2)(f.Append("k", "4"))
	finds(t, 8)(f.ObjectFreq("k"))
}

func TestDeadlinesAndTablesFollowASwap(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.Set("k", "v"))
	change := func(tx *Commands) {
		require.NoError(t, tx.SetEx("k", "1", time.Second))
		gives(t, int64(2))(tx.Incr("k"))
		require.NoError(t, tx.SwapDB(0, 1))
		require.NoError(t, tx.Set("other", "v"))
	}
	memory := f.store.Stats().Memory
	f.rolledBack(change)
	require.Equal(t, memory, f.store.Stats().Memory)

	var tx keyspace.Tx
	inside := on(f.handle().In(&tx))
	require.NoError(t, f.handle().Transact(t.Context(), "Update", keyspace.Rollback, &tx, nil, func() error {
		change(&inside.Commands)
		return nil
	}))
	require.NoError(t, f.SwapDB(0, 1))
	gives(t, 1)(f.DBSize())
	f.advance(2 * time.Second)
	gives(t, 0)(f.DBSize())
}
