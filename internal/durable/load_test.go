package durable

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

// occupied returns a store with a key, and a function that checks that it holds just that.
func occupied(t *testing.T, configure ...func(*keyspace.Settings)) (f *fixture, unchanged func()) {
	f = newFixture(t, configure...)
	require.NoError(t, f.Set("before", "v"))
	digest, memory := f.digest(), f.store.Stats().Memory
	return f, func() {
		t.Helper()
		require.Equal(t, digest, f.digest())
		require.Equal(t, memory, f.store.Stats().Memory)
	}
}

func TestEveryCutAndFlipFailsAndChangesNothing(t *testing.T) {
	source := newFixture(t)
	source.mutator(1, 10).fill()
	file := source.save()
	f, unchanged := occupied(t)
	for i := range file {
		require.ErrorIs(t, f.load(file[:i]), io.ErrUnexpectedEOF, "cut at %d", i)
		for _, flip := range []byte{1 << (i % 8), 0xff} {
			damaged := slices.Clone(file)
			damaged[i] ^= flip
			require.Error(t, f.load(damaged), "byte %d ^ %#x", i, flip)
		}
	}
	unchanged()
	require.NoError(t, f.load(file))
	require.Equal(t, source.digest(), f.digest())
}

func TestRefusedFiles(t *testing.T) {
	f, unchanged := occupied(t)
	err := f.load(fileOf(t, func(e *persist.Encoder) {
		for _, key := range []string{"twice", "other", "twice"} {
			e.Key(key, persist.Meta{})
			e.String("v")
		}
	}))
	require.ErrorIs(t, err, persist.ErrCorrupt)
	require.ErrorContains(t, err, `"twice": the key occurs twice`)

	require.ErrorIs(t, f.load(fileOf(t, func(e *persist.Encoder) {
		e.Select(databases)
		e.Key("k", persist.Meta{})
		e.String("v")
	})), keyspace.ErrNoDatabase)
	require.ErrorIs(t, f.load([]byte("REDIS0099")), persist.ErrVersion)

	for code, kind := range map[string]string{"\x1c": "array", "\x07": "module type"} {
		err = f.load([]byte("REDIS0012" + code + "\x04name\x00"))
		require.ErrorIs(t, err, errors.ErrUnsupported)
		require.ErrorContains(t, err, `key "name": unsupported type: `+kind)
	}
	unchanged()
}

func TestDeadAndEmptyKeysAndFalseHints(t *testing.T) {
	file := fileOf(t, func(e *persist.Encoder) {
		e.Resize(math.MaxInt, math.MaxInt)
		for _, deadline := range []int64{math.MinInt64, -1, 0, 1, startMillis - 1, startMillis, math.MaxInt64} {
			e.Key(strconv.FormatInt(deadline, 10), persist.Meta{ExpireAt: deadline, HasExpiry: true})
			e.String("v")
		}
		e.Key("empty", persist.Meta{})
		e.Ziplist(persist.Hash, []byte{11, 0, 0, 0, 10, 0, 0, 0, 0, 0, 0xff})
	})
	f := newFixture(t)
	require.NoError(t, f.load(file))
	require.Equal(t, 2, f.store.Stats().Keys)
	require.Less(t, f.store.Stats().Memory, int64(16<<10))

	require.NoError(t, Load(t.Context(), f.h.Replaying(), bytes.NewReader(file), LoadOptions{}))
	require.Equal(t, 7, f.store.Stats().Expiring, "a replay keeps dead keys")
	require.Equal(t, 2, must(f.DBSize()))
}

func TestLoadedKeysExpire(t *testing.T) {
	const keys = 10_000
	f := newFixture(t)
	require.NoError(t, f.load(fileOf(t, func(e *persist.Encoder) {
		for i := range int64(keys) {
			e.Key(strconv.FormatInt(i, 10), persist.Meta{ExpireAt: startMillis + keys - i, HasExpiry: i%2 == 0})
			e.String("v")
		}
	})))
	require.NoError(t, f.store.Check())
	f.millis.Add(keys/2 + 1)
	require.Equal(t, keys*3/4, must(f.DBSize()))
}

func TestUsageIsCarried(t *testing.T) {
	policy := func(p evict.Policy) func(*keyspace.Settings) {
		return func(s *keyspace.Settings) { s.Eviction.Policy = p }
	}
	file := fileOf(t, func(e *persist.Encoder) {
		e.Key("used", persist.Meta{Idle: 600, HasIdle: true, Frequency: 99, HasFrequency: true})
		e.String("v")
		e.Key("unknown", persist.Meta{})
		e.String("v")
	})
	lru, lfu := newFixture(t, policy(evict.AllKeysLRU)), newFixture(t, policy(evict.AllKeysLFU))
	for _, f := range []*fixture{lru, lfu} {
		require.NoError(t, f.load(file))
		require.NoError(t, f.load(f.save()))
	}
	for key, want := range map[string][2]int{"used": {600, 99}, "unknown": {0, 5}} {
		idle, _, err := lru.ObjectIdleTime(key)
		require.NoError(t, err)
		counter, _, err := lfu.ObjectFreq(key)
		require.NoError(t, err)
		require.Equal(t, want, [2]int{int(idle / time.Second), counter})
	}
}

func TestCapsOnLoad(t *testing.T) {
	source := newFixture(t)
	source.fillStrings(2000, 1000, 0)
	file := source.save()
	for _, limit := range []keyspace.Settings{{MaxKeys: 500}, {MaxMemory: 500_000}} {
		for _, policy := range []evict.Policy{evict.NoEviction, evict.VolatileLRU, evict.AllKeysLRU, evict.AllKeysLFU, evict.AllKeysRandom, evict.AllKeysAdaptive} {
			f, unchanged := occupied(t, func(s *keyspace.Settings) {
				s.MaxKeys, s.MaxMemory, s.Eviction.Policy = limit.MaxKeys, limit.MaxMemory, policy
			})
			err := f.load(file)
			if policy == evict.NoEviction || policy.Volatile() {
				require.ErrorIs(t, err, keyspace.ErrOutOfMemory)
				unchanged()
				continue
			}
			require.NoError(t, err)
			require.InDelta(t, 425, f.store.Stats().Keys, 75, "%v", policy)
			if limit.MaxMemory > 0 {
				require.LessOrEqual(t, f.store.Stats().Memory, limit.MaxMemory, "%v", policy)
			}
		}
	}
	source.fillStrings(1, 600_000, 0)
	f, unchanged := occupied(t, func(s *keyspace.Settings) { s.MaxMemory, s.Eviction.Policy = 500_000, evict.AllKeysLRU })
	require.ErrorIs(t, f.load(source.save()), keyspace.ErrTooLarge)
	unchanged()
}

// midway returns a reader of file that runs fn when half of it has been read.
func midway(file []byte, fn func()) io.Reader {
	r := bytes.NewReader(file)
	return readerFunc(func(p []byte) (int, error) {
		if r.Len() < len(file)/2 && fn != nil {
			fn()
			fn = nil
		}
		return r.Read(p)
	})
}

type readerFunc func(p []byte) (int, error)

func (r readerFunc) Read(p []byte) (int, error) { return r(p) }

func TestWhatHappensDuringALoad(t *testing.T) {
	source := newFixture(t)
	source.fillStrings(500, 1000, 0)
	file := source.save()
	f, unchanged := occupied(t)
	during := func(ctx context.Context, fn func()) error { return Load(ctx, f.h, midway(file, fn), LoadOptions{}) }
	capAt := func(keys int) func() {
		return func() {
			require.NoError(t, f.store.Configure(t.Context(), func(s *keyspace.Settings) error {
				s.MaxKeys = keys
				return nil
			}))
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	require.ErrorIs(t, during(ctx, cancel), context.Canceled)
	require.ErrorIs(t, Load(t.Context(), f.h, io.MultiReader(bytes.NewReader(file[:99]), iotest.ErrReader(errAbort)), LoadOptions{}), errAbort)
	require.ErrorIs(t, during(t.Context(), capAt(100)), keyspace.ErrOutOfMemory)
	unchanged()

	capAt(0)()
	require.NoError(t, during(t.Context(), func() { unchanged(); capAt(1000)() }))
	require.Equal(t, source.digest(), f.digest())
	require.NoError(t, f.store.Check())
	require.ErrorIs(t, during(t.Context(), func() { require.NoError(t, f.store.Close()) }), keyspace.ErrClosed)
}

func TestALoadDuringASaveIsNotInIt(t *testing.T) {
	f := newFixture(t)
	empty := f.save()
	f.fillStrings(2000, 1000, 0)
	want := f.digest()
	var file bytes.Buffer
	require.NoError(t, Save(t.Context(), f.store, writerFunc(func(p []byte) (int, error) {
		require.NoError(t, f.load(empty))
		return file.Write(p)
	}), SaveOptions{}))
	require.Equal(t, want, f.digestOf(file.Bytes()))
}

func TestAuxFieldsAndWhatFollowsTheFile(t *testing.T) {
	f := newFixture(t)
	var file bytes.Buffer
	require.NoError(t, Save(t.Context(), f.store, &file, SaveOptions{Aux: map[string]string{"aof-base": "1"}}))
	aux := map[string]string{}
	_, rest, err := Stage(t.Context(), f.h, io.MultiReader(&file, strings.NewReader("tail")), LoadOptions{Aux: func(name, value string) { aux[name] = value }})
	require.NoError(t, err)
	require.Equal(t, map[string]string{"aof-base": "1", "ctime": "1800000000"}, aux)
	require.Equal(t, "tail", string(must(io.ReadAll(rest))))
}

func TestFiles(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "dump.rdb")
	source, unchanged := occupied(t)
	require.ErrorIs(t, LoadFile(t.Context(), source.h, path, LoadOptions{}), fs.ErrNotExist)
	require.NoError(t, os.WriteFile(path, append(newFixture(t).save(), "tail"...), 0o644)) //nolint:gosec // the save must narrow this
	require.ErrorContains(t, LoadFile(t.Context(), source.h, path, LoadOptions{}), "4 bytes follow")
	unchanged()

	require.NoError(t, SaveFile(t.Context(), source.store, path, SaveOptions{}))
	if runtime.GOOS != "windows" {
		require.Equal(t, fs.FileMode(0o600), must(os.Stat(path)).Mode())
	}
	f := newFixture(t)
	require.ErrorIs(t, SaveFile(t.Context(), f.store, path, SaveOptions{AtInstant: func(*keyspace.Op) error { return errAbort }}), errAbort)
	require.ErrorIs(t, SaveFile(t.Context(), f.store, filepath.Join(dir, "missing", "dump.rdb"), SaveOptions{}), fs.ErrNotExist)
	require.NoError(t, os.Mkdir(filepath.Join(dir, "directory"), 0o700))
	require.Error(t, SaveFile(t.Context(), f.store, filepath.Join(dir, "directory"), SaveOptions{}))
	require.Len(t, must(os.ReadDir(dir)), 2, "no temporary file is left")
	require.NoError(t, LoadFile(t.Context(), f.h, path, LoadOptions{}))
	require.Equal(t, source.digest(), f.digest())
}
