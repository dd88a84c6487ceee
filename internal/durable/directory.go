package durable

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit/internal/durable/aof"
	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

// ErrNotDurable means that a call needs a directory, or a log, that the store does not have.
var ErrNotDurable = errors.New("the store does not keep the files that this call needs")

// SaveRule asks for a snapshot once the last is at least After old and Changes changes behind.
type SaveRule struct {
	After   time.Duration
	Changes uint64
}

// Config describes a [Directory].
type Config struct {
	FS        disk.FS
	Dir       string
	Names     Names
	Databases int // as many as the store has
	Logger    *slog.Logger

	SnapshotsOnly  bool
	Fsync          aof.Fsync
	SaveRules      []SaveRule
	RewritePercent int // negative for never
	RewriteMinSize int64
	Writer         persist.WriterOptions
	Skip           Skip
}

// Status describes a store's files and the work on them.
type Status struct {
	Logging  bool  // there is a log
	LogSize  int64 // the bytes in all its files
	BaseSize int64 // its size after the last rewrite, which growth is measured from
	LogErr   error // why it takes no writes, or nil

	Rewrite, Save JobStatus

	// TornTail is the file in which Open has kept the torn end of the log, or "".
	TornTail string
	// Originals is the directory to which Open has copied the files, as it skipped data in them, or "".
	Originals string
	// TargetErr says why the last snapshot or base is not in the chosen format, or is nil.
	TargetErr error
}

// JobStatus describes the rewrites, or the saves, since the store was opened.
type JobStatus struct {
	Running   bool
	Completed int64
	Last      time.Time     // when the last one succeeded, or else when the store was opened
	Took      time.Duration // how long the last attempt took
	Err       error         // why it failed, or nil
}

// Directory keeps a store's contents in files. It is safe for concurrent use.
type Directory struct {
	place
	config  Config
	h       keyspace.Handle
	lock    io.Closer
	journal atomic.Pointer[aof.Journal] // nil without a log
	tuned   atomic.Pointer[Schedule]    // replaces the config's, once there is one
	saved   atomic.Uint64               // the store's count of changes at the last save

	savedEarly atomic.Bool // see SaveBeforeClose

	// One job at a time changes the files. It holds the turn, which guards the next fields.
	turn     chan struct{}
	manifest aof.Manifest
	sequence int64 // no file has a higher number
	alone    bool  // there is no log
	refusing bool  // saves are failing, and there is no log

	mu     sync.Mutex
	status Status // its LogSize leaves out the journal's file

	life       context.Context //nolint:containedctx // It ends when Close begins.
	end        context.CancelFunc
	background sync.WaitGroup
	closing    sync.Once
}

// Open locks a directory, loads it into an empty store that is not sweeping yet, and keeps
// it up to date from then on. If the files cannot be loaded, it alters none of them.
// After an error the caller closes the store; otherwise [Directory.Close] does.
func Open(ctx context.Context, store *keyspace.Store, config Config) (_ *Directory, err error) {
	d := &Directory{config: config, turn: make(chan struct{}, 1)}
	d.h, _ = store.Handle(0) // every store has one
	if d.place, err = newPlace(config.FS, config.Dir, config.Names); err != nil {
		return nil, err
	}
	if err = disk.MakeDir(d.fs, d.dir); err != nil {
		return nil, err
	}
	if d.lock, err = d.fs.Lock(filepath.Join(d.dir, lockName)); err != nil {
		return nil, err
	}
	if err = d.recover(ctx); err != nil {
		_ = d.detach()
		_ = d.lock.Close()
		return nil, err
	}
	d.status.Save.Last, d.status.Rewrite.Last = d.now(), d.now()
	d.life, d.end = context.WithCancel(context.Background())
	d.background.Go(d.maintain)
	return d, nil
}

func (d *Directory) now() time.Time { return time.UnixMilli(d.h.Store().Now()) }

// wide runs fn as an op that may take any lock. It works while writes are refused.
func wide(h keyspace.Handle, name string, fn func(*keyspace.Op) error) (err error) {
	var op keyspace.Op
	if err = h.ReadWide(&op, name); err != nil {
		return err
	}
	defer op.Close(&err)
	return fn(&op)
}

func (d *Directory) setJournal(j keyspace.Journal) error {
	return wide(d.h, "journal", func(op *keyspace.Op) error {
		op.SetJournal(j)
		return nil
	})
}

// refusal is a journal that takes no writes.
type refusal struct{ err error }

func (r refusal) Err() error                    { return r.err }
func (refusal) Append(*keyspace.Effects) uint64 { return 0 }
func (refusal) Latest() uint64                  { return 0 }
func (refusal) Wait(uint64) error               { return nil } // for a write that came before, and has since evicted

// Status takes none of the store's locks.
func (d *Directory) Status() Status {
	d.mu.Lock()
	defer d.mu.Unlock()
	status := d.status
	if j := d.journal.Load(); j != nil {
		status.Logging, status.LogErr = true, j.Cause()
		status.LogSize += j.Size()
	}
	return status
}

// Sync returns once every write that came before it would survive a power cut.
func (d *Directory) Sync(ctx context.Context) error {
	j := d.journal.Load()
	if j == nil {
		return d.saveInTurn(ctx)
	}
	if err := d.h.Usable("Sync"); err != nil {
		return err
	}
	return failure("Sync", cmp.Or(ctx.Err(), j.Cause(), j.Sync(ctx)))
}

// detach ends all writes, and closes the journal.
func (d *Directory) detach() error {
	err := d.setJournal(refusal{keyspace.ErrClosed})
	if j := d.journal.Load(); j != nil {
		err = errors.Join(err, j.Close())
	}
	return err
}

// Close makes everything durable, closes the store and unlocks the directory.
// A second call waits for the first, and returns nil.
func (d *Directory) Close() (err error) {
	if err := d.h.Usable("Close"); errors.Is(err, keyspace.ErrInTransaction) {
		return err
	}
	d.closing.Do(func() {
		d.end()
		d.background.Wait()
		d.turn <- struct{}{} // for good
		ctx := context.Background()
		if d.Status().LogErr != nil {
			err = d.rewrite(ctx)
		}
		err = errors.Join(err, d.detach())
		if d.Schedule().SaveOnClose {
			err = errors.Join(err, d.saveOnClose(ctx))
			err = cmp.Or(err, d.Status().TargetErr)
		}
		err = failure("Close", errors.Join(err, d.h.Store().Close(), d.lock.Close()))
	})
	return err
}
