package redkit

import (
	"context"
	"io"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/durable"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

// RestoreOptions are the flags of RestoreWith.
type RestoreOptions = command.RestoreOptions

// UnsupportedError names data that Redis has and redkit has not: its Type, such as
// "array", and, if HasKey, its Key and DB. Find it with errors.As. It wraps errors.ErrUnsupported.
type UnsupportedError = persist.UnsupportedError

// Target is the format of a snapshot, named for the first server that loads it.
type Target = persist.Target

// The targets. Redis loads those of earlier Redis versions, and Valkey loads Redis70, Redis72 and
// its own. Only hash-field TTLs need more than Redis70, and no format brings them to both.
const (
	AnyTarget = persist.AnyTarget // Redis70, or Redis74 while a hash has a field TTL
	Redis70   = persist.Redis70
	Redis72   = persist.Redis72
	Redis74   = persist.Redis74
	Redis86   = persist.Redis86
	Redis88   = persist.Redis88
	Valkey91  = persist.Valkey91
)

// SnapshotOptions are the settings of [DB.WriteSnapshotWith] and [DB.SaveFileWith].
type SnapshotOptions struct {
	// Target is the format. If it cannot hold the data, the error is ErrTarget, and names a key.
	Target Target
}

func (o SnapshotOptions) resolve() durable.SaveOptions {
	return durable.SaveOptions{Writer: persist.WriterOptions{Target: o.Target}}
}

// LoadOptions are the settings of [DB.LoadSnapshotWith] and [DB.LoadFileWith].
type LoadOptions struct {
	// SkipUnsupported, if set, is told of each key or other piece of data that would be
	// an [UnsupportedError], and the load goes on without it. The load may still fail afterwards.
	SkipUnsupported func(*UnsupportedError)
}

// The causes of errors from snapshots and from Restore, for errors.Is.
var (
	ErrCorrupt         = persist.ErrCorrupt          // the snapshot or payload is cut or damaged
	ErrVersion         = persist.ErrVersion          // it has an RDB version that is not known
	ErrTarget          = persist.ErrTarget           // the chosen Target cannot hold the data
	ErrSnapshotStalled = keyspace.ErrSnapshotStalled // the writer was too slow for the changes made meanwhile
	ErrBusyKey         = command.ErrBusyKey          // Restore would overwrite a key
)

// WriteSnapshot writes all databases, as they are at one instant, as an RDB file
// that Redis 7.0 or later and Valkey load; if a hash has a field TTL, only Redis 7.4 or later
// does. After an error, what w has got is no valid file. Snapshots run one at a time, so
// the call may first wait for another.
//
// Other commands go on meanwhile. The first write to a key that is yet to be saved
// copies its value, which for a huge collection takes time in proportion, and a flush or
// swap visits the keys that are yet to be saved. Old values are kept until they
// are saved, on top of MaxMemory. If they pass half the store's memory, or 16 MiB if that
// is more, and w has been blocked for half a second in all, they are let go, and the
// call fails with ErrSnapshotStalled.
//
// Cancelling ctx or closing the store also lets them go at once. Neither can
// interrupt w: the call returns when a Write that is under way does.
func (db *DB) WriteSnapshot(ctx context.Context, w io.Writer) error {
	return db.WriteSnapshotWith(ctx, w, SnapshotOptions{})
}

// WriteSnapshotWith is [DB.WriteSnapshot] in a chosen format.
func (db *DB) WriteSnapshotWith(ctx context.Context, w io.Writer, options SnapshotOptions) error {
	return durable.Save(ctx, db.store, w, options.resolve())
}

// SaveFile is [DB.WriteSnapshot] to a file that only its owner can read. It replaces
// any file at path in one step, and returns once that would survive a power cut. If it
// fails, it leaves no partial or temporary file.
func (db *DB) SaveFile(ctx context.Context, path string) error {
	return db.SaveFileWith(ctx, path, SnapshotOptions{})
}

// SaveFileWith is [DB.SaveFile] in a chosen format.
func (db *DB) SaveFileWith(ctx context.Context, path string, options SnapshotOptions) error {
	return durable.SaveFile(ctx, db.store, path, options.resolve())
}

// LoadSnapshot replaces the contents of all databases and the function libraries, in one step,
// with those of an RDB file from redkit, Redis or Valkey, or fails and changes nothing. It drops
// keys that have expired. Module data, arrays, and streams with NACKed entries or idempotent
// producers are an [UnsupportedError].
//
// Until that step commands work on the old contents, so the peak of memory is the old
// contents plus all of the new, plus 16 bytes a new key. Only then are keys over a cap
// evicted. If the policy cannot evict enough, the error is ErrOutOfMemory.
//
// With a Dir, the new contents are durable when it returns, and a crash leaves either
// the old ones or the new. That takes a save and a second load. If the disk fails in the very last
// step, either may be what a restart finds, and writes are refused until that is mended.
//
// It stops at the file's checksum, and does not wait for the end of r. It ignores what
// follows, and may have read some of it. It looks at ctx before each Read.
func (db *DB) LoadSnapshot(ctx context.Context, r io.Reader) error {
	return db.LoadSnapshotWith(ctx, r, LoadOptions{})
}

// LoadSnapshotWith is [DB.LoadSnapshot] with options.
func (db *DB) LoadSnapshotWith(ctx context.Context, r io.Reader, options LoadOptions) error {
	return durable.Replace(ctx, db.directory, db.handle, func(ctx context.Context, h keyspace.Handle) error {
		return durable.Load(ctx, h, r, durable.LoadOptions{Skip: options.SkipUnsupported})
	})
}

// LoadFile is [DB.LoadSnapshot] from a file, except that anything after the
// checksum is ErrCorrupt. The error for a missing file wraps fs.ErrNotExist.
func (db *DB) LoadFile(ctx context.Context, path string) error {
	return db.LoadFileWith(ctx, path, LoadOptions{})
}

// LoadFileWith is [DB.LoadFile] with options.
func (db *DB) LoadFileWith(ctx context.Context, path string, options LoadOptions) error {
	return durable.Replace(ctx, db.directory, db.handle, func(ctx context.Context, h keyspace.Handle) error {
		return durable.LoadFile(ctx, h, path, durable.LoadOptions{Skip: options.SkipUnsupported})
	})
}
