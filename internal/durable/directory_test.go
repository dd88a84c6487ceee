package durable

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/internal/durable/aof"
	"github.com/redkit/redkit/internal/durable/disk/disktest"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

func powerCut(fsys *disktest.FS) *disktest.FS { return fsys.PowerCut(rand.New(rand.NewPCG(0, 0)), 0) }

// The clock also steps back, which revives keys that were dead at a base's instant.
func TestRandomHistoriesReplayToTheSameDigest(t *testing.T) {
	t.Parallel()
	for seed := range uint64(24 / stride()) {
		rng, fsys := rand.New(rand.NewPCG(seed, 5)), new(disktest.FS)
		s := setup{millis: clockAt(startMillis), Config: Config{Writer: persist.WriterOptions{NoCompression: seed%3 == 0, NoChecksum: seed%5 == 0}}}
		if seed%4 == 0 {
			s.settings = keyspace.Settings{MaxKeys: 6, Eviction: evict.Config{Policy: evict.AllKeysRandom}}
		}
		k := s.open(t, fsys)
		for c := range must(history.New(history.Options{Seed: seed, Length: 1000, Now: startMillis, ShortTTLs: true})) {
			_ = k.do(c.Args...) // many fail, as they are meant to
			switch s.millis.Add(rng.Int64N(50)); rng.IntN(100) {
			case 0:
				leap := rng.Int64N(100_000)
				s.millis.Add(leap)
				require.NoError(t, k.Rewrite(t.Context()))
				s.millis.Add(-leap)
			case 1:
				require.NoError(t, k.Sync(t.Context()))
				want, old := k.digest(), k
				fsys = powerCut(fsys)
				k = s.open(t, fsys)
				old.close(t)
				require.Equal(t, want, k.digest(), "seed %d", seed)
			}
		}
		require.NoError(t, k.h.Store().Check())
		want := k.digest()
		k.close(t)
		require.Equal(t, want, s.digest(t, fsys), "seed %d", seed)
	}
}

func TestABaseKeepsKeysThatTheClockRevives(t *testing.T) {
	fsys, s := new(disktest.FS), setup{millis: clockAt(startMillis)}
	k := s.open(t, fsys)
	k.run(t, "SET k 1 PX 10")
	s.millis.Add(20)
	require.NoError(t, k.Rewrite(t.Context()))
	s.millis.Add(-20)
	k.run(t, "PERSIST k")
	k.close(t)
	s.millis.Add(1000)
	assert.Equal(t, []string{"$1 1"}, s.replies(t, fsys, "GET k"))
}

func TestCapsWhenOpening(t *testing.T) {
	fsys := new(disktest.FS)
	setup{}.replies(t, fsys, "MSET a 1 b 2 c 3 d 4")
	for i := range 2 {
		s := eitherMode(i)
		s.settings.MaxKeys = 2
		_, err := s.try(fsys)
		require.ErrorIs(t, err, keyspace.ErrOutOfMemory)
	}
	evicting := setup{settings: keyspace.Settings{MaxKeys: 2, Eviction: evict.Config{Policy: evict.AllKeysLRU}}}
	assert.Equal(t, []string{":2"}, evicting.replies(t, fsys, "DBSIZE"))
	assert.Equal(t, []string{":2"}, setup{}.replies(t, fsys, "DBSIZE"), "what was evicted stays away")

	// Dead keys take no room from a store that cannot evict.
	fsys = new(disktest.FS)
	setup{}.replies(t, fsys, "SET a 1 PX 5", "SET b 1 PX 5", "SET c 1")
	later := setup{settings: keyspace.Settings{MaxKeys: 2}, millis: clockAt(startMillis + 10)}
	assert.Equal(t, []string{":1"}, later.replies(t, fsys, "RPUSH a x"))
	assert.Equal(t, []string{":1"}, later.replies(t, fsys, "LLEN a"))
}

func TestWritersShareAnFsync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fsys := new(disktest.FS)
		k := setup{}.open(t, fsys)
		var syncs atomic.Int32
		gate := make(chan struct{})
		fsys.Before = func(op, _ string) error {
			if op == "sync" {
				syncs.Add(1)
				<-gate
			}
			return nil
		}
		var writers sync.WaitGroup
		var acknowledged atomic.Int32
		for i := range 100 {
			writers.Go(func() {
				assert.NoError(t, k.cmd.Set(strconv.Itoa(i), "v"))
				acknowledged.Add(1)
			})
		}
		synctest.Wait()
		assert.Zero(t, acknowledged.Load())
		assert.Equal(t, 100, must(k.cmd.DBSize()), "no lock is held meanwhile")
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		assert.ErrorIs(t, k.Sync(ctx), context.DeadlineExceeded)
		close(gate)
		writers.Wait()
		assert.LessOrEqual(t, syncs.Load(), int32(2))
		k.close(t)
	})
}

func TestTimedWritesAndSyncs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fsys, s := new(disktest.FS), syncing(aof.FsyncEverySecond)
		s.millis = clockAt(startMillis)
		k := s.open(t, fsys)
		k.run(t, "SET k v PX 5")
		assert.Equal(t, []string{":0"}, setup{}.replies(t, powerCut(fsys), "DBSIZE"))
		time.Sleep(1001 * time.Millisecond)
		assert.Equal(t, []string{":1"}, setup{}.replies(t, powerCut(fsys), "DBSIZE"))

		s.millis.Add(10)
		k.run(t, "TYPE k") // a read expires it, and waits for nothing
		time.Sleep(20 * time.Millisecond)
		assert.Contains(t, fsys.Files()[firstIncr], bare("DEL k"))

		time.Sleep(2 * time.Second)
		size := k.Status().LogSize
		time.Sleep(time.Minute)
		assert.Equal(t, size, k.Status().LogSize, "an idle log does not grow")
		k.close(t)
	})
}

// failing makes one kind of operation fail for as long as the flag is set.
func failing(fsys *disktest.FS, failed string) *atomic.Bool {
	broken := new(atomic.Bool)
	fsys.Before = func(op, _ string) error {
		if op == failed && broken.Load() {
			return errDisk
		}
		return nil
	}
	return broken
}

func TestAFailedDiskStopsWritesUntilARewrite(t *testing.T) {
	for _, op := range []string{"write", "sync"} {
		synctest.Test(t, func(t *testing.T) {
			fsys := new(disktest.FS)
			broken := failing(fsys, op)
			k := setup{}.open(t, fsys)
			k.run(t, "SET a 1")
			broken.Store(true)
			require.ErrorIs(t, k.cmd.Set("b", "2"), aof.ErrUnknown)
			time.Sleep(time.Minute)
			err := k.cmd.Set("c", "3")
			assert.ErrorIs(t, err, aof.ErrRefused)
			for _, err := range []error{err, k.Sync(t.Context()), k.Status().LogErr, k.Status().Rewrite.Err} {
				assert.ErrorIs(t, err, errDisk)
			}
			assert.Equal(t, []string{"*3 $1 1 $1 2 $-1"}, k.run(t, "MGET a b c"))
			assert.Equal(t, []string{"*1 $1 a"}, setup{}.replies(t, powerCut(fsys), "KEYS *"))

			broken.Store(false)
			time.Sleep(lastRetry)
			k.run(t, "SET d 4")
			assert.Equal(t, k.digest(), setup{}.digest(t, powerCut(fsys)))
			assert.Len(t, fsys.Files(), 3)

			broken.Store(true)
			require.Error(t, k.cmd.Set("e", "5"))
			assert.ErrorIs(t, k.Close(), errDisk)
			broken.Store(false)
			assert.Equal(t, []string{":3"}, setup{}.replies(t, fsys, "EXISTS a b d"))
		})
	}
}

func TestSaveRules(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fsys, s := new(disktest.FS), snapshotsOnly
		s.millis, s.SaveRules = clockAt(startMillis), []SaveRule{{time.Hour, 1}, {time.Minute, 3}}
		broken := failing(fsys, "write")
		k := s.open(t, fsys)
		savesAfter := func(wait time.Duration, lines ...string) int64 {
			k.run(t, lines...)
			s.millis.Add(wait.Milliseconds())
			time.Sleep(1500 * time.Millisecond)
			return k.Status().Save.Completed
		}
		assert.EqualValues(t, 0, savesAfter(time.Second, "MSET a 1 b 2 c 3"))
		assert.EqualValues(t, 1, savesAfter(time.Minute))
		assert.EqualValues(t, 1, savesAfter(time.Minute, "SET d 4"))
		assert.EqualValues(t, 2, savesAfter(time.Hour))
		assert.EqualValues(t, 2, savesAfter(time.Hour))
		assert.Equal(t, k.digest(), s.digest(t, powerCut(fsys)))

		broken.Store(true)
		assert.EqualValues(t, 2, savesAfter(time.Minute, "FLUSHALL"))
		assert.ErrorIs(t, k.cmd.Set("e", "5"), aof.ErrRefused)
		assert.Equal(t, []string{":0"}, k.run(t, "DBSIZE"))
		broken.Store(false)
		time.Sleep(firstRetry)
		k.run(t, "SET f 6")
		assert.ErrorIs(t, k.Rewrite(t.Context()), ErrNotDurable)
		k.close(t)
		assert.Equal(t, []string{dumpFile}, slices.Collect(maps.Keys(fsys.Files())))
		assert.Equal(t, []string{"*1 $1 f"}, s.replies(t, powerCut(fsys), "KEYS *"))
	})
}

func TestGrowthStartsARewrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fsys := new(disktest.FS)
		k := setup{Config: Config{RewritePercent: 100, RewriteMinSize: 5000, Writer: persist.WriterOptions{NoCompression: true}}}.open(t, fsys)
		for _, step := range []struct{ size, rewrites int }{{3000, 0}, {6000, 1}, {4000, 1}, {4000, 2}} {
			k.run(t, "SET k "+strings.Repeat("x", step.size))
			time.Sleep(2500 * time.Millisecond)
			synctest.Wait()
			require.EqualValues(t, step.rewrites, k.Status().Rewrite.Completed)
			assert.Equal(t, must(openSource(t.Context(), fsys, "db", Names{}, nil)).Size(), k.Status().LogSize)
		}
		assert.ElementsMatch(t, []string{manifestFile, partStem + "3.base.rdb", partStem + "3.incr.aof"}, slices.Collect(maps.Keys(fsys.Files())))
		k.close(t)
	})
}

func TestWritesDuringASlowRewriteStay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fsys := new(disktest.FS)
		k := setup{}.open(t, fsys)
		for i := range 1000 {
			k.run(t, "SET k"+strconv.Itoa(i)+" old")
		}
		old, gate := k.journal.Load(), make(chan struct{})
		fsys.Before = func(op, path string) error {
			if op == "write" && strings.Contains(path, "temp") && k.journal.Load() != old {
				<-gate
			}
			return nil
		}
		done := make(chan error)
		go func() { done <- k.Rewrite(t.Context()) }()
		synctest.Wait()
		require.True(t, k.Status().Rewrite.Running)
		k.run(t, "SET k1 new", "DEL k2", "INCR n", "INCR n")
		during := powerCut(fsys)
		close(gate)
		require.NoError(t, <-done)
		for _, fsys := range []*disktest.FS{during, powerCut(fsys)} {
			assert.Equal(t, []string{"*4 $3 old $3 new $-1 $1 2", ":1000"}, setup{}.replies(t, fsys, "MGET k0 k1 k2 n", "DBSIZE"))
		}
		k.close(t)
	})
}

func TestAStoreMayOpenALittleOverItsCap(t *testing.T) {
	fsys := new(disktest.FS)
	k := setup{}.open(t, fsys)
	k.run(t, "SET k "+strings.Repeat("v", 200_000))
	used := k.h.Store().Stats().Memory
	k.close(t)
	_, err := setup{settings: keyspace.Settings{MaxMemory: used * 8 / 10}}.try(fsys)
	require.ErrorIs(t, err, keyspace.ErrOutOfMemory)
	k = setup{settings: keyspace.Settings{MaxMemory: used * 9 / 10}}.open(t, fsys)
	assert.ErrorIs(t, k.cmd.Set("more", "v"), keyspace.ErrOutOfMemory)
	assert.Equal(t, []string{":200000", ":1", "+OK"}, k.run(t, "STRLEN k", "DEL k", "SET more v"))
	k.close(t)
}

func TestAFullStoreOpensAgain(t *testing.T) {
	for i, write := range []string{"SET %d v", "SET %d v EX 100", "SADD s member%d", "ZADD z 1 %d", "RPUSH l%d v", "HSET h %d v"} {
		for _, limit := range []int64{30_000, 230_000} {
			fsys, s := new(disktest.FS), eitherMode(i)
			s.Fsync, s.settings.MaxMemory = aof.FsyncNever, limit
			k := s.open(t, fsys)
			var err error
			for n := 0; err == nil; n++ {
				err = k.do(strings.Fields(fmt.Sprintf(write, n))...)
			}
			require.True(t, errors.Is(err, keyspace.ErrOutOfMemory) || errors.Is(err, keyspace.ErrTooLarge), err)
			want := k.digest()
			k.close(t)
			for range 2 {
				k = s.open(t, fsys)
				assert.Equal(t, want, k.digest())
				k.close(t)
				s.SnapshotsOnly = !s.SnapshotsOnly
			}
		}
	}
}
