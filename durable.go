package redkit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/redkit/redkit/internal/durable"
	"github.com/redkit/redkit/internal/durable/aof"
	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

// Fsync says when the log is forced to the disk. Under every policy a write has
// reached the operating system when it returns, so killing the process loses none.
type Fsync = aof.Fsync

// The policies, and what a power cut loses under each.
const (
	FsyncAlways      = aof.FsyncAlways      // nothing; concurrent writers share one fsync
	FsyncEverySecond = aof.FsyncEverySecond // about the last second
	FsyncNever       = aof.FsyncNever       // whatever the operating system has yet to write
)

// Persistence tunes the files in [Options.Dir]. The zero value keeps a log, under Redis's file names.
type Persistence struct {
	// SnapshotsOnly keeps no log, so a crash loses the writes since the last save.
	// Close saves. While saves fail, writes do too. It may differ from one Open to the next.
	SnapshotsOnly bool
	// SaveRules say when a snapshot is saved in the background. With any, Close saves
	// too. Nil means none beside a log, and with SnapshotsOnly it means Redis's:
	// after an hour and 1 change, 5 minutes and 100, or a minute and 10,000.
	SaveRules []SaveRule

	// The log is rewritten in the background once it has grown by RewritePercent
	// (100 by default; negative for never) and has RewriteMinSize bytes (64 MiB by default).
	RewritePercent int
	RewriteMinSize int64

	// NoCompression and NoChecksum apply to the snapshot and to the log's base.
	NoCompression, NoChecksum bool
	// Target is their format. While it cannot hold the data, they are written in one that
	// can, so nothing is lost and writes go on. Save, Rewrite and a Close that saves then
	// return ErrTarget, and the Logger and [DB.PersistenceStatus] show it.
	Target Target

	// SkipUnsupported, if set, is told of each key or other piece of data that would make Open
	// fail with an [UnsupportedError]. Open then copies the files to a new directory in Dir,
	// originals.skipped-N, and rewrites them without that data.
	SkipUnsupported func(*UnsupportedError)

	SnapshotFile string // "dump.rdb" by default
	LogDir       string // "appendonlydir"
	LogFile      string // "appendonly.aof", which the names in LogDir start with
}

// SaveRule asks for a snapshot once the last is at least After old and Changes changes behind.
type SaveRule = durable.SaveRule

// FileError is why Open could not load a File, and at which Offset. Find it with
// errors.As. It wraps ErrCorrupt if the file is damaged.
type FileError = durable.FileError

// The causes of errors that concern [Options.Dir], for errors.Is.
var (
	ErrLocked         = disk.ErrLocked        // another store has the directory open
	ErrAmbiguousDir   = durable.ErrAmbiguous  // Redis has left a log and a snapshot, and either may be the later
	ErrNotDurable     = durable.ErrNotDurable // the store has no Dir or, for Rewrite, no log
	ErrWritesRefused  = aof.ErrRefused        // the disk has failed, and the write has changed nothing
	ErrOutcomeUnknown = aof.ErrUnknown        // the disk failed under this write: it is in memory, and may or may not survive
)

// openDirectory returns nil for a store that is only in memory.
func (o *Options) openDirectory(store *keyspace.Store) (*durable.Directory, error) {
	p := o.Persistence
	if _, err := p.Target.MarshalText(); err != nil {
		return nil, err
	}
	switch {
	case o.Fsync > FsyncNever:
		return nil, fmt.Errorf("there is no Fsync policy %d", o.Fsync)
	case p.RewriteMinSize < 0 || slices.ContainsFunc(p.SaveRules, func(r SaveRule) bool { return r.After < 0 }):
		return nil, errors.New("RewriteMinSize and the times in SaveRules must not be negative")
	case o.Dir == "" && (p.SnapshotsOnly || len(p.SaveRules) > 0):
		return nil, errors.New("SnapshotsOnly and SaveRules need a Dir")
	case o.Dir == "":
		return nil, nil
	case p.SnapshotsOnly && p.SaveRules == nil:
		p.SaveRules = []SaveRule{{After: time.Hour, Changes: 1}, {After: 5 * time.Minute, Changes: 100}, {After: time.Minute, Changes: 10_000}}
	}
	dir, err := filepath.Abs(o.Dir) // the process may change its working directory
	if err != nil {
		return nil, err
	}
	return durable.Open(context.Background(), store, durable.Config{
		FS:             disk.OS,
		Dir:            dir,
		Names:          durable.Names{Snapshot: p.SnapshotFile, LogDir: p.LogDir, Log: p.LogFile},
		Databases:      o.databases(),
		Logger:         cmp.Or(o.Logger, slog.Default()),
		SnapshotsOnly:  p.SnapshotsOnly,
		Fsync:          o.Fsync,
		SaveRules:      slices.Clone(p.SaveRules),
		RewritePercent: cmp.Or(p.RewritePercent, 100),
		RewriteMinSize: cmp.Or(p.RewriteMinSize, 64<<20),
		Writer:         persist.WriterOptions{Target: p.Target, NoCompression: p.NoCompression, NoChecksum: p.NoChecksum},
		Skip:           p.SkipUnsupported,
	})
}

// Sync returns once every write that came before it would survive a power cut.
// With SnapshotsOnly that takes a [DB.Save].
func (db *DB) Sync(ctx context.Context) error {
	return db.onDirectory(ctx, "Sync", (*durable.Directory).Sync)
}

// Save replaces the snapshot in [Options.Dir], and returns once that is durable.
// It first waits for any other save or rewrite. Commands go on, as in [DB.WriteSnapshot].
func (db *DB) Save(ctx context.Context) error {
	return db.onDirectory(ctx, "Save", (*durable.Directory).Save)
}

// Rewrite shrinks the log to a snapshot and the writes made since, and waits as
// [DB.Save] does. If the disk had failed, writes work again once it succeeds.
func (db *DB) Rewrite(ctx context.Context) error {
	return db.onDirectory(ctx, "Rewrite", (*durable.Directory).Rewrite)
}

func (db *DB) onDirectory(ctx context.Context, name string, call func(*durable.Directory, context.Context) error) error {
	if db.directory == nil {
		return cmp.Or[error](db.handle.Usable(name), &Error{Command: name, Err: ErrNotDurable})
	}
	return call(db.directory, ctx)
}
