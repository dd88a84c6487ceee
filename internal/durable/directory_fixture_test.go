package durable

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/durable/aof"
	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/internal/durable/disk/disktest"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/resp"
)

const (
	dumpFile     = "db/dump.rdb"
	singleFile   = "db/appendonly.aof"
	partStem     = "db/appendonlydir/appendonly.aof."
	manifestFile = partStem + "manifest"
	firstBase    = partStem + "1.base.rdb"
	firstIncr    = partStem + "1.incr.aof"
)

var (
	table = dispatch.NewTable()

	snapshotsOnly = setup{Config: Config{SnapshotsOnly: true}}
)

// setup is how to open a store. With no clock, the time is startMillis.
type setup struct {
	Config
	settings keyspace.Settings
	millis   *atomic.Int64
}

func syncing(policy aof.Fsync) setup { return setup{Config: Config{Fsync: policy}} }

func clockAt(millis int64) *atomic.Int64 {
	clock := new(atomic.Int64)
	clock.Store(millis)
	return clock
}

// kept is a store in the directory "db", with no sweeper.
type kept struct {
	*Directory
	cmd     command.Blocking
	session *dispatch.Session
}

func (s setup) try(fsys disk.FS) (*kept, error) {
	if s.millis == nil {
		s.millis = clockAt(startMillis)
	}
	if s.RewritePercent == 0 {
		s.RewritePercent = -1
	}
	s.settings.Limits = keyspace.DefaultLimits()
	s.FS, s.Dir, s.Databases, s.Logger = fsys, "db", 16, slog.New(slog.DiscardHandler)
	store := must(keyspace.New(keyspace.Config{Databases: s.Databases, Clock: func() time.Time { return time.UnixMilli(s.millis.Load()) }}, s.settings))
	d, err := Open(context.Background(), store, s.Config)
	if err != nil {
		_ = store.Close()
		return nil, err
	}
	return &kept{d, dispatch.Typed(d.h), table.NewSession(d.h)}, nil
}

func (s setup) open(t testing.TB, fsys disk.FS) *kept {
	t.Helper()
	k, err := s.try(fsys)
	require.NoError(t, err)
	return k
}

// digest opens and closes a store.
func (s setup) digest(t testing.TB, fsys disk.FS) uint64 {
	t.Helper()
	k := s.open(t, fsys)
	defer k.close(t)
	return k.digest()
}

// replies opens a store, runs commands and closes it.
func (s setup) replies(t testing.TB, fsys disk.FS, lines ...string) []string {
	t.Helper()
	k := s.open(t, fsys)
	defer k.close(t)
	return k.run(t, lines...)
}

func (k *kept) close(t testing.TB) {
	t.Helper()
	require.NoError(t, k.Close())
}

func (k *kept) digest() uint64 { return must(k.cmd.Digest()) }

func (k *kept) do(args ...string) error {
	k.session.Out.Buf = k.session.Out.Buf[:0]
	return k.session.Do(context.Background(), args...)
}

// run returns the replies, with a space in place of each line's end.
func (k *kept) run(t testing.TB, lines ...string) (replies []string) {
	t.Helper()
	for _, line := range lines {
		require.NoError(t, k.do(strings.Fields(line)...), line)
		replies = append(replies, strings.Join(strings.Fields(string(k.session.Out.Buf)), " "))
	}
	return replies
}

// bare returns commands as Redis logs them.
func bare(lines ...string) string {
	var b []byte
	for _, line := range lines {
		b = resp.AppendCommand(b, strings.Fields(line)...)
	}
	return string(b)
}

// put durably writes files, given as paths and contents in turn.
func put(t testing.TB, fsys *disktest.FS, files ...string) *disktest.FS {
	for file := range slices.Chunk(files, 2) {
		require.NoError(t, disk.MakeDir(fsys, filepath.Dir(file[0])))
		require.NoError(t, disk.Replace(fsys, file[0], disk.Bytes([]byte(file[1]))))
	}
	return fsys
}

// snapshotOf returns an RDB file as Redis would save it at this time.
func snapshotOf(t testing.TB, at time.Time, lines ...string) string {
	f := newFixture(t)
	f.millis.Store(at.UnixMilli())
	(&kept{session: table.NewSession(f.h)}).run(t, lines...)
	return string(f.save())
}

func loading(file string) func(context.Context, keyspace.Handle) error {
	return func(ctx context.Context, h keyspace.Handle) error {
		return Load(ctx, h, strings.NewReader(file), LoadOptions{})
	}
}
