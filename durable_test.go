package redkit_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/durable"
	"github.com/redkit/redkit/internal/durable/disk"
)

// inBothModes runs a test in a bubble, on a new directory with a log and on one without.
func inBothModes(t *testing.T, test func(t *testing.T, options redkit.Options)) {
	for name, only := range map[string]bool{"log": false, "snapshots": true} {
		t.Run(name, func(t *testing.T) {
			options := redkit.Options{Dir: filepath.Join(t.TempDir(), "new", "db"), Persistence: redkit.Persistence{SnapshotsOnly: only}}
			synctest.Test(t, func(t *testing.T) { test(t, options) })
		})
	}
}

func TestCloseKeepsEveryAcknowledgedWrite(t *testing.T) {
	inBothModes(t, func(t *testing.T, options redkit.Options) {
		db := open(t, options)
		var counts [8]int64
		var started, callers sync.WaitGroup
		for w := range counts {
			started.Add(1)
			callers.Go(func() {
				for {
					n, err := db.Incr(strconv.Itoa(w))
					if err != nil {
						assert.ErrorIs(t, err, redkit.ErrClosed)
						return
					}
					if counts[w] = n; n == 20 {
						started.Done()
					}
				}
			})
		}
		callers.Go(func() {
			_, _, err := db.BLPop(t.Context(), "queue")
			assert.ErrorIs(t, err, redkit.ErrClosed)
		})
		callers.Go(func() {
			err := db.Save(t.Context())
			for err == nil {
				err = db.Save(t.Context())
			}
			assert.ErrorIs(t, err, redkit.ErrClosed)
		})
		started.Wait()
		callers.Go(func() { assert.NoError(t, db.Close()) })
		require.NoError(t, db.Close())
		callers.Wait()
		assert.ErrorIs(t, db.Sync(t.Context()), redkit.ErrClosed)

		db = open(t, options)
		for w, n := range counts {
			assert.Equal(t, strconv.FormatInt(n, 10), orNil(db.Get(strconv.Itoa(w))))
		}
	})
}

func TestADirectoryIsPrivateAndLocked(t *testing.T) {
	inBothModes(t, func(t *testing.T, options redkit.Options) {
		db := open(t, options)
		require.NoError(t, db.Set("k", "v"))
		require.NoError(t, db.Save(t.Context()))
		_, err := redkit.Open(options)
		require.ErrorIs(t, err, redkit.ErrLocked)

		source := must(durable.OpenSource(t.Context(), options.Dir, durable.Names{}, nil))
		report := must(source.Check(t.Context(), nil))
		assert.EqualValues(t, 1, report.Keys+report.Commands)
		_, err = source.Repair(t.Context(), nil)
		assert.ErrorIs(t, err, disk.ErrLocked)
		require.NoError(t, source.Close())

		require.NoError(t, filepath.Walk(filepath.Dir(options.Dir), func(path string, info fs.FileInfo, err error) error {
			assert.True(t, runtime.GOOS == "windows" || info.Mode().Perm()&0o077 == 0, path)
			return err
		}))
	})
}

func TestLoadingIsDurableAndKeysExpireAfterReopening(t *testing.T) {
	inBothModes(t, func(t *testing.T, options redkit.Options) {
		var file bytes.Buffer
		other := open(t, redkit.Options{})
		check(other.SetEx("brief", "v", time.Minute))
		must(other.RPush("queue", "first", "second"))
		check(other.WriteSnapshot(t.Context(), &file))

		db := open(t, options)
		check(db.Set("old", "v"))
		require.ErrorIs(t, db.LoadSnapshot(t.Context(), strings.NewReader(file.String()[:20])), redkit.ErrCorrupt)
		assert.Equal(t, "v", orNil(db.Get("old")))
		var waiter sync.WaitGroup
		waiter.Go(func() {
			_, value, err := db.BLPop(t.Context(), "queue")
			assert.NoError(t, err)
			assert.Equal(t, "first", value)
		})
		synctest.Wait()
		require.NoError(t, db.LoadSnapshot(t.Context(), &file))
		waiter.Wait()
		want := must(db.Digest())
		require.NoError(t, db.Close())

		db = open(t, options)
		assert.Equal(t, want, must(db.Digest()))
		time.Sleep(2 * time.Minute)
		assert.Equal(t, 1, db.Stats().Keys)
	})
}

func TestFileWorkInsideATransactionFails(t *testing.T) {
	db := open(t, redkit.Options{Dir: t.TempDir()})
	ctx := t.Context()
	check(db.Update(ctx, func(*redkit.Tx) error {
		for _, err := range []error{db.Sync(ctx), db.Save(ctx), db.Rewrite(ctx), db.LoadFile(ctx, "missing"), db.Close()} {
			assert.ErrorIs(t, err, redkit.ErrInTransaction)
		}
		assert.True(t, db.PersistenceStatus().Logging)
		return nil
	}))
	require.NoError(t, db.Set("k", "v"))
}

func TestPersistenceOptions(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "db")
	for _, options := range []redkit.Options{
		{Dir: dir, Fsync: 3},
		{Dir: dir, Persistence: redkit.Persistence{RewriteMinSize: -1}},
		{Dir: dir, Persistence: redkit.Persistence{SnapshotFile: "../dump.rdb"}},
		{Dir: dir, Persistence: redkit.Persistence{SnapshotFile: "appendonly.aof"}},
		{Persistence: redkit.Persistence{SnapshotsOnly: true}},
	} {
		_, err := redkit.Open(options)
		assert.Error(t, err, "%+v", options)
	}
	assert.NoDirExists(t, dir)
	assert.ErrorIs(t, open(t, redkit.Options{}).Sync(t.Context()), redkit.ErrNotDurable)

	db := open(t, redkit.Options{Dir: dir, Persistence: redkit.Persistence{
		SnapshotFile: "s.rdb", LogDir: "log", LogFile: "l", NoCompression: true, NoChecksum: true,
		SaveRules: []redkit.SaveRule{{After: time.Hour, Changes: 1}},
	}})
	value := strings.Repeat("v", 100)
	check(db.Set("k", value))
	require.NoError(t, db.Rewrite(t.Context()))
	require.NoError(t, db.Close())
	for _, name := range []string{"s.rdb", "log/l.2.base.rdb"} {
		assert.Contains(t, string(must(os.ReadFile(filepath.Join(dir, name)))), value+"\xff\x00\x00\x00\x00\x00\x00\x00\x00")
	}
}

func BenchmarkDurableSet(b *testing.B) {
	for _, c := range []struct {
		name    string
		fsync   redkit.Fsync
		writers int
	}{{"always", redkit.FsyncAlways, 1}, {"always", redkit.FsyncAlways, 500}, {"never", redkit.FsyncNever, 1}, {"never", redkit.FsyncNever, 500}} {
		b.Run(c.name+"/"+strconv.Itoa(c.writers), func(b *testing.B) {
			db := must(redkit.Open(redkit.Options{Dir: b.TempDir(), Fsync: c.fsync}))
			b.Cleanup(func() { check(db.Close()) })
			b.ResetTimer()
			var writers sync.WaitGroup
			for w := range c.writers {
				writers.Go(func() {
					key := "key:" + strconv.Itoa(w)
					for i := w; i < b.N; i += c.writers {
						check(db.Set(key, "thirty-two bytes make this value"))
					}
				})
			}
			writers.Wait()
		})
	}
}

func TestTargetsAndSkippingReachTheFiles(t *testing.T) {
	const arrayAndString = "REDIS0014\x1c\x01a\x01\x00\x00\x00\x01x\x00\x01k\x011\xff\x00\x00\x00\x00\x00\x00\x00\x00"
	options := redkit.Options{Dir: t.TempDir(), Persistence: redkit.Persistence{Target: 9}}
	_, err := redkit.Open(options)
	require.ErrorContains(t, err, "no target 9")

	options.Persistence.Target = redkit.Valkey91
	db := must(redkit.Open(options))
	defer func() { require.NoError(t, db.Close()) }()
	require.ErrorIs(t, db.LoadSnapshot(t.Context(), strings.NewReader(arrayAndString)), errors.ErrUnsupported)
	var skipped []redkit.UnsupportedError
	skip := redkit.LoadOptions{SkipUnsupported: func(e *redkit.UnsupportedError) { skipped = append(skipped, *e) }}
	require.NoError(t, db.LoadSnapshotWith(t.Context(), strings.NewReader(arrayAndString), skip))
	require.Equal(t, []redkit.UnsupportedError{{Type: "array", HasKey: true, Key: "a"}}, skipped)

	backup := filepath.Join(t.TempDir(), "backup.rdb")
	require.NoError(t, errors.Join(db.Save(t.Context()), db.SaveFileWith(t.Context(), backup, redkit.SnapshotOptions{Target: redkit.Redis72})))
	for path, header := range map[string]string{filepath.Join(options.Dir, "dump.rdb"): "VALKEY080", backup: "REDIS0011"} {
		require.Equal(t, header, string(must(os.ReadFile(path))[:9]))
		require.NoError(t, db.LoadFile(t.Context(), path))
		require.Equal(t, 1, db.Stats().Keys)
	}
}
