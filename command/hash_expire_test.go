package command

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/internal/keyspace"
)

// dying gives the hash "h" n fields that live for a second, and returns their names.
func (f *fixture) dying(n int) []string {
	fields := make([]Field, n)
	for i := range fields {
		fields[i] = Field{"f" + strconv.Itoa(i), "1"}
	}
	require.True(f.t, zmust(f.HSetWith("h", HSetOptions{Expiry: ExpiresIn(time.Second)}, fields...)))
	return fieldNames(fields)
}

// inBothEncodings runs a test on a hash "h" with the field "kept", and others that have just died.
func inBothEncodings(t *testing.T, test func(t *testing.T, f *fixture, dead []string)) {
	for _, n := range []int{5, 600} {
		t.Run(strconv.Itoa(n), func(t *testing.T) {
			f := newFixture(t)
			zmust(f.HSet("h", "kept", "v"))
			dead := f.dying(n)
			f.advance(time.Second)
			require.Equal(t, n+1, zmust(f.HLen("h")), "a field lives through its deadline")
			f.advance(time.Millisecond)
			test(t, f, dead)
		})
	}
}

func (f *fixture) events() *[]string {
	var events []string
	f.listen(func(c keyspace.Change) { events = append(events, c.Event) })
	return &events
}

func (f *fixture) follow() {
	require.NoError(f.t, f.store.Exclusively(f.t.Context(), "test", func(op *keyspace.Op) error {
		op.SetRole(nil, true)
		return nil
	}))
}

func (f *fixture) awaitExpiredFields(n int) {
	require.Eventually(f.t, func() bool { return f.store.Stats().ExpiredFields == int64(n) }, time.Minute, time.Millisecond)
}

func assertOnlyKept(t *testing.T, f *fixture, key string) {
	t.Helper()
	kept := []Field{{"kept", "v"}}
	assert.Equal(t, 1, zmust(f.HLen(key)))
	assert.Equal(t, kept, zmust(f.HFields(key)))
	assert.Equal(t, []string{"kept"}, zmust(f.HKeys(key)))
	assert.Equal(t, kept, zmust(f.HRandFieldN(key, 9)))
	assert.Equal(t, append(kept, kept...), zmust(f.HRandFieldN(key, -2)))
	assert.Equal(t, []Optional{{}, {"v", true}}, zmust(f.HMGet(key, "f0", "kept")))
	assert.Equal(t, []Lifetime{{}, {Exists: true}}, zmust(f.HLifetimes(key, "f0", "kept")))
	assert.False(t, zmust(f.HExists(key, "f0")))
	assert.Zero(t, zmust(f.HStrLen(key, "f0")))
	var scanned []Field
	for field, err := range f.HScan(key, ScanOptions{}) {
		scanned = append(scanned, zmust(field, err))
	}
	assert.Equal(t, kept, scanned)
}

func assertNoKey(t *testing.T, f *fixture) {
	t.Helper()
	assert.Empty(t, zmust(f.Keys("*")))
	for key := range f.Scan(ScanOptions{}) {
		t.Errorf("the scan finds %q", key)
	}
	f.rolledBack(func(tx *Commands) { assert.Zero(t, zmust(tx.DBSize())) })
	assert.Zero(t, zmust(f.Exists("h")))
}

func TestFieldOutcomes(t *testing.T) {
	f := newFixture(t)
	assert.Equal(t, []FieldOutcome{FieldMissing}, zmust(f.HExpire("h", time.Hour, "a")))
	zmust(f.HMSet("h", Field{"a", "1"}, Field{"b", "2"}))
	events := f.events()
	assert.Equal(t, []FieldOutcome{FieldUpdated, FieldSkipped, FieldMissing},
		zmust(f.HExpireWith("h", ExpiresIn(time.Hour), ExpireOptions{NX: true}, "a", "a", "z")))
	zmust(f.HIncrBy("h", "a", 1))
	ttl, ok, err := f.HTTL("h", "a")
	assert.Equal(t, time.Hour, zmust(ttl, err), ok)
	deadline, ok, err := f.HExpireTime("h", "a")
	assert.Equal(t, f.now().Add(time.Hour), zmust(deadline, err), ok)

	assert.Equal(t, []FieldOutcome{FieldUpdated, FieldSkipped}, zmust(f.HPersist("h", "a", "b")))
	assert.Equal(t, []Optional{{"2", true}, {}}, zmust(f.HGetEx("h", ExpiresAt(time.Time{}), "a", "a")))
	require.NoError(t, f.HSetEx("h", "b", "3", time.Hour))
	zmust(f.HSet("h", "b", "4"))
	assert.Equal(t, []Lifetime{{Exists: true}}, zmust(f.HLifetimes("h", "b")))
	assert.Equal(t, []FieldOutcome{FieldDeleted}, zmust(f.HExpire("h", 0, "b")))
	assert.Equal(t, []string{"hexpire", "hincrby", "hpersist", "hdel", "hset", "hexpire", "hset", "hdel", "del"}, *events)
}

func TestBadFieldTTLsChangeNothing(t *testing.T) {
	f := newFixture(t)
	zmust(f.HSet("h", "a", "1"))
	events := f.events()
	require.ErrorIs(t, f.HSetEx("h", "a", "2", 0), ErrInvalidTTL)
	_, err := f.HExpireAt("h", time.UnixMilli(1<<46), "a")
	require.ErrorIs(t, err, ErrInvalidTTL)
	_, err = f.HExpireWith("h", KeepTTL(), ExpireOptions{}, "a")
	require.ErrorIs(t, err, ErrInvalidTTL)
	_, err = f.HExpireWith("h", ExpiresIn(time.Hour), ExpireOptions{GT: true, LT: true}, "a")
	require.ErrorIs(t, err, ErrOptions)
	_, err = f.HSetWith("h", HSetOptions{FNX: true, FXX: true}, Field{"a", "2"})
	require.ErrorIs(t, err, ErrOptions)
	assert.Empty(t, *events)
}

func TestReadsNeverSeeADeadField(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, f *fixture, _ []string) {
		assertOnlyKept(t, f, "h")
		zmust(f.RPush("list", "h"))
		assert.Equal(t, []Optional{{}}, zmust(f.SortWith("list", SortOptions{Alpha: true, Get: []string{"*->f0"}})))

		payload, _, err := f.Dump("h")
		require.NoError(t, err)
		assert.NotContains(t, payload, "f0")
		zmust(f.Copy("h", "copy"))
		require.NoError(t, f.Rename("h", "renamed"))
		assertOnlyKept(t, f, "copy")
		assertOnlyKept(t, f, "renamed")
		assert.Zero(t, f.store.Stats().ExpiredFields)
	})
}

func TestWritesFindADeadFieldMissing(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, f *fixture, dead []string) {
		events := f.events()
		assert.True(t, zmust(f.HSet("h", dead[0], "v")))
		assert.EqualValues(t, 5, zmust(f.HIncrBy("h", dead[1], 5)))
		assert.Zero(t, zmust(f.HDel("h", dead[2], dead[2])))
		assert.Equal(t, []FieldOutcome{FieldMissing}, zmust(f.HPersist("h", dead[3])))
		assert.Equal(t, []Lifetime{{Exists: true}, {Exists: true}}, zmust(f.HLifetimes("h", dead[:2]...)))
		assert.Equal(t, []string{"hexpired", "hset", "hexpired", "hincrby", "hexpired", "hexpired"}, *events)

		*events = nil
		assert.Equal(t, 3, zmust(f.HDel("h", "kept", dead[0], dead[1])))
		assert.Equal(t, []string{"hdel", "hexpired", "del"}, *events)
		assert.EqualValues(t, len(dead), f.store.Stats().ExpiredFields)
		assert.Zero(t, f.store.Stats().Keys)
	})
}

func TestAHashOfDeadFieldsIsADeadKey(t *testing.T) {
	f := newFixture(t)
	f.dying(600)
	f.advance(2 * time.Second)
	assertNoKey(t, f)
	assert.Equal(t, 1, zmust(f.RPush("h", "of another type")))
}

func TestAFollowerHidesDeadFieldsAndKeepsThem(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, f *fixture, dead []string) {
		f.follow()
		f.store.SetSweeping(true)
		assert.Equal(t, 1, zmust(f.DBSize()))
		assertOnlyKept(t, f, "h")

		primary := on(f.handle().Replaying())
		zmust(primary.HDel("h", "kept"))
		assert.Zero(t, zmust(f.DBSize()))
		assert.Zero(t, zmust(f.Exists("h")))
		assert.Empty(t, zmust(f.Keys("*")))
		assert.Equal(t, len(dead), zmust(primary.HLen("h")))

		zmust(primary.HPersist("h", dead[0]))
		assert.Equal(t, dead[:1], zmust(f.HKeys("h")))
		assert.Zero(t, f.store.Stats().ExpiredFields)
	})
}

func TestTheSweeperFreesDeadFieldsWhereverTheyMove(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, f *fixture, dead []string) {
		zmust(f.Copy("h", "copy"))
		zmust(f.Copy("h", "moved"))
		zmust(f.Move("moved", 1))
		require.NoError(t, f.Rename("h", "renamed"))
		require.NoError(t, f.SwapDB(0, 2))
		f.store.SetSweeping(true)
		f.awaitExpiredFields(3 * len(dead))
		require.NoError(t, f.SwapDB(0, 2))
		assertOnlyKept(t, f, "renamed")
	})
}

func TestTheSweeperLeavesASnapshotItsFields(t *testing.T) {
	f := newFixture(t)
	zmust(f.HSet("h", "kept", "v"))
	f.dying(600)
	snap := zmust(f.store.Snapshot(t.Context(), nil))
	assert.Equal(t, 1, snap.TimedHashes)
	f.advance(2 * time.Second)
	assert.Equal(t, 1, zmust(f.DBSize())) // which sweeps
	assert.Zero(t, f.store.Stats().ExpiredFields, "a large hash is not copied to be swept")
	require.NoError(t, f.store.Check())

	var batch keyspace.Batch
	require.True(t, zmust(snap.Next(&batch)))
	for _, r := range batch.All() {
		assert.Equal(t, 601, r.Value.Len())
	}
	snap.Close()
	f.store.SetSweeping(true)
	require.Eventually(t, func() bool { f.advance(time.Second); return f.store.Stats().ExpiredFields == 600 }, time.Minute, time.Millisecond)
	snap = zmust(f.store.Snapshot(t.Context(), nil))
	defer snap.Close()
	assert.Zero(t, snap.TimedHashes)
}

func TestFieldsDoNotDieInATransaction(t *testing.T) {
	f := newFixture(t)
	zmust(f.HSet("h", "kept", "v"))
	f.dying(600)
	f.store.SetSweeping(true)
	outside := make(chan int, 1)
	f.rolledBack(func(tx *Commands) {
		f.advance(2 * time.Second)
		go func() { outside <- zmust(f.HLen("h")) }()
		assert.Equal(t, 601, zmust(tx.HLen("h")))
		assert.Equal(t, []FieldOutcome{FieldUpdated}, zmust(tx.HPersist("h", "f0")))
		zmust(tx.HExpire("h", time.Millisecond, "kept"))
	})
	assert.Equal(t, 1, <-outside)
	f.awaitExpiredFields(600)
	assertOnlyKept(t, f, "h")
}

func TestAFieldsDeathBreaksAWatch(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, f *fixture, _ []string) {
		require.NoError(t, f.HSetEx("h", "later", "v", time.Minute))
		var w keyspace.Watch
		defer w.Release()
		require.NoError(t, f.handle().Watch(t.Context(), &w, "h"))
		commit := func() error {
			return f.handle().Transact(t.Context(), "EXEC", keyspace.NoRollback, new(keyspace.Tx), &w, func() error { return nil })
		}
		require.NoError(t, commit(), "the fields that were dead already are no change")
		f.advance(2 * time.Minute)
		require.ErrorIs(t, commit(), keyspace.ErrConflict)
	})
}

func TestFieldTTLsCountTowardTheCap(t *testing.T) {
	const limit = 64 << 10
	f := newFixture(t, func(s *keyspace.Settings) { s.MaxMemory, s.Eviction.Policy = limit, evict.NoEviction })
	var names []string
	for i := range 800 {
		names = append(names, fmt.Sprintf("field:%010d", i))
		zmust(f.HSet("h", names[i], "v"))
	}
	_, err := f.HExpire("h", time.Hour, names...)
	require.ErrorIs(t, err, ErrTooLarge)
	assert.Equal(t, []FieldOutcome{FieldUpdated}, zmust(f.HExpire("h", time.Hour, names[0])))
	assert.LessOrEqual(t, f.store.Stats().Memory, int64(limit))
}

func BenchmarkFieldTTL(b *testing.B) {
	for _, n := range []int{10, 100_000} {
		f := newFixture(b)
		names := f.dying(n)
		for name, run := range map[string]func(field string){
			"HGet":    func(field string) { _, _, _ = f.HGet("h", field) },
			"HTTL":    func(field string) { _, _, _ = f.HTTL("h", field) },
			"HExpire": func(field string) { f.millis.Add(1); _, _ = f.HExpire("h", 1000*time.Hour, field) },
			"HSetEx":  func(field string) { f.millis.Add(1); _ = f.HSetEx("h", field, "2", 1000*time.Hour) },
		} {
			zmust(f.HExpire("h", 1000*time.Hour, names...))
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					run(names[i*7919%n])
				}
			})
		}
	}
}
