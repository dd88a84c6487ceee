package durable

import (
	"context"
	"fmt"

	"github.com/redkit/redkit/internal/durable/aof"
	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/internal/keyspace"
)

// syncEvery bounds the unsynced part of a snapshot, which the log's fsync may have to queue behind.
const syncEvery = 8 << 20

// paced counts what is written to a file, and syncs it now and then.
type paced struct {
	file disk.File
	size int64
}

func (p *paced) Write(b []byte) (int, error) {
	n, err := p.file.Write(b)
	before := p.size
	if p.size += int64(n); err == nil && p.size/syncEvery > before/syncEvery {
		err = p.file.Sync()
	}
	return n, err
}

// writeSnapshot saves a store to a temporary file beside the snapshot or, as a base, among the log's files.
//
// A base keeps dead keys. Their removal is logged when it happens, and if the clock
// steps back before then, commands that need them are logged instead.
// A replica keeps them too, as its primary may not find them dead.
func (d *Directory) writeSnapshot(ctx context.Context, store *keyspace.Store, base bool, atInstant func(*keyspace.Op) error) (temp string, size int64, err error) {
	dir, aux := d.dir, besideAux
	if base {
		dir, aux = d.logDir(), "aof-base"
	} else if d.alone {
		aux = aloneAux
	}
	var w paced
	var missed error
	options := SaveOptions{Writer: d.config.Writer, AtInstant: atInstant, Aux: map[string]string{aux: "1"}, KeepDead: base || d.h.Store().Following()}
	options.MissedTarget = func(err error) { missed = err }
	temp, err = disk.WriteTemp(d.fs, dir, func(f disk.File) error {
		w.file = f
		return Save(ctx, store, &w, options)
	})
	if err == nil {
		d.noteTarget(missed)
	}
	return temp, w.size, err
}

func (d *Directory) noteTarget(missed error) {
	if missed != nil {
		d.config.Logger.Error("redkit: the data is saved, but not in the chosen format", "error", missed)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.status.TargetErr = missed
}

// onTarget turns the success of a job that had to use another format into an error. It has lost nothing.
func (d *Directory) onTarget(name string, err error) error {
	if err != nil {
		return err
	}
	return failure(name, d.Status().TargetErr)
}

// Save replaces the directory's snapshot. It has done so even if the error is [persist.ErrTarget].
func (d *Directory) Save(ctx context.Context) error { return d.onTarget("Save", d.saveInTurn(ctx)) }

// SaveBeforeClose makes the save of a coming [Directory.Close] early, when a failure can still keep
// the data alive. Close then saves again only if something has changed. Another format than the chosen one is no failure.
func (d *Directory) SaveBeforeClose(ctx context.Context) error {
	err := d.saveInTurn(ctx)
	d.savedEarly.Store(err == nil)
	return err
}

// saveOnClose runs once nothing can change any more.
func (d *Directory) saveOnClose(ctx context.Context) error {
	if d.savedEarly.Load() && d.Status().Save.Err == nil {
		unsaved, err := d.Unsaved(d.h)
		if there, _ := disk.Exists(d.fs, d.snapshotPath()); there && unsaved == 0 && err == nil {
			return nil
		}
	}
	return d.save(ctx)
}

func (d *Directory) saveInTurn(ctx context.Context) error {
	return d.inTurn(ctx, "Save", func(ctx context.Context) error {
		err := d.track(ctx, &d.status.Save, d.save)
		if err == nil || ctx.Err() == nil {
			d.refuseWhile(err)
		}
		return err
	})
}

func (d *Directory) save(ctx context.Context) error {
	var changes uint64
	temp, _, err := d.writeSnapshot(ctx, d.h.Store(), false, func(op *keyspace.Op) error {
		changes = op.Changes()
		return nil
	})
	if err == nil {
		err = disk.Publish(d.fs, temp, d.snapshotPath())
	}
	if err == nil {
		d.saved.Store(changes)
	}
	return err
}

// refuseWhile refuses writes after a failed save, and allows them after a good one, unless there is a log.
func (d *Directory) refuseWhile(err error) {
	if !d.config.SnapshotsOnly || err == nil && !d.refusing {
		return
	}
	var j keyspace.Journal
	if d.refusing = err != nil; d.refusing {
		j = refusal{fmt.Errorf("%w: %w", aof.ErrRefused, err)}
	}
	_ = d.setJournal(j) // the store stays open for as long as the turn is held
}

func (d *Directory) markSaved() error {
	unsaved, err := d.Unsaved(d.h)
	d.saved.Add(unsaved)
	return err
}

// Unsaved counts the changes since the last save. The handle may be in a transaction.
func (d *Directory) Unsaved(h keyspace.Handle) (changes uint64, err error) {
	err = wide(h, "Unsaved", func(op *keyspace.Op) error {
		changes = op.Changes() - d.saved.Load()
		return nil
	})
	return changes, err
}
