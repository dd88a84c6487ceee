package durable

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/durable/aof"
	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/internal/keyspace"
)

// nextParts names a new base and increment. No number is used twice, as a
// manifest that was thought to have failed may still be the one on the disk.
func (d *Directory) nextParts() (base, increment aof.Entry) {
	d.sequence++
	stem := fmt.Sprintf("%s.%d", d.names.Log, d.sequence)
	return aof.Entry{Name: stem + ".base.rdb", Sequence: d.sequence, Kind: aof.Base},
		aof.Entry{Name: stem + ".incr.aof", Sequence: d.sequence, Kind: aof.Increment}
}

// commit makes these files the log, and removes all others. After an error,
// the log on the disk is either the old files or these, and all of them are still there.
func (d *Directory) commit(files ...aof.Entry) error {
	m := aof.Manifest{Files: files, Supersedes: d.manifest.Supersedes}
	if len(files) == 0 {
		// Redis refuses a manifest that lists nothing.
		m.History = []aof.Entry{{Name: d.names.Log + ".1.base.rdb", Sequence: 1, Kind: aof.History}}
	}
	if err := disk.Replace(d.fs, d.manifestPath(), disk.Bytes(m.Encode())); err != nil {
		return err
	}
	old := slices.Concat(d.manifest.Files, d.manifest.History)
	d.manifest = m
	err := d.removeAll(d.logDir(), func(name string) bool {
		named := func(e aof.Entry) bool { return e.Name == name }
		return !slices.ContainsFunc(files, named) && name != d.names.Log+manifestSuffix &&
			(d.isPart(name) || strings.HasPrefix(name, disk.TempPrefix) || slices.ContainsFunc(old, named))
	})
	if err != nil {
		d.config.Logger.Warn("redkit: an old file of the log stays until the next rewrite", "error", err)
	}
	return nil
}

// createIncrement durably makes an increment that holds only a seal.
func (d *Directory) createIncrement(e aof.Entry) error {
	return disk.Replace(d.fs, d.partPath(e.Name), disk.Bytes(aof.Seal(0)))
}

// follow sends effects from this instant on to an open increment. They are
// written once the journal before it is durable, so no crash leaves a gap.
// With a cause to hold writes for, a new base is about to replace that journal instead.
func (d *Directory) follow(op *keyspace.Op, file disk.File, size int64, hold error) *aof.Journal {
	j := aof.NewJournal(file, size, d.config.Fsync)
	j.Hold(hold)
	op.SetJournal(j)
	d.mu.Lock()
	defer d.mu.Unlock()
	previous := d.journal.Swap(j)
	if previous != nil {
		d.status.LogSize += previous.Size()
	}
	j.Start(func() error {
		if previous == nil {
			return nil
		}
		if err := previous.Close(); hold == nil {
			return err
		}
		return nil
	})
	return j
}

// rebased records that the log is a base of this size and the journal's file.
func (d *Directory) rebased(size int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.status.LogSize, d.status.BaseSize = size, size+d.journal.Load().Size()
}

// resumeLog appends to the log that has been loaded.
func (d *Directory) resumeLog(c choice) error {
	d.manifest = *c.manifest
	d.manifest.Supersedes = c.id
	for _, e := range slices.Concat(d.manifest.Files, d.manifest.History) {
		d.sequence = max(d.sequence, e.Sequence)
	}
	files, last := d.manifest.Files, c.Files[len(c.Files)-1]
	d.status.LogSize, d.status.BaseSize = c.Size(), c.Files[0].Size
	if last.increment {
		d.status.LogSize -= last.Size
	} else {
		_, increment := d.nextParts()
		if err := d.createIncrement(increment); err != nil {
			return err
		}
		files, last = append(files, increment), SourceFile{Path: d.partPath(increment.Name), Size: aof.HeaderSize}
	}
	if err := d.commit(files...); err != nil {
		return err
	}
	if err := d.supersede(d.singleLogPath()); err != nil {
		return err
	}
	file, err := d.fs.Append(last.Path, last.Size)
	if err != nil {
		return err
	}
	if _, err = file.Write(aof.Seal(last.Size)); err == nil {
		err = file.Sync()
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	return wide(d.h, "Open", func(op *keyspace.Op) error {
		d.saved.Store(op.Changes())
		d.follow(op, file, last.Size+aof.HeaderSize, nil)
		return nil
	})
}

// startLog makes a log from what is in memory.
func (d *Directory) startLog(ctx context.Context, supersedes string) error {
	if err := disk.MakeDir(d.fs, d.logDir()); err != nil {
		return err
	}
	d.manifest.Supersedes = supersedes
	if err := d.commit(); err != nil {
		return err
	}
	if err := d.rebase(ctx, errors.New("the log is being made")); err != nil {
		return err
	}
	if err := d.markSaved(); err != nil {
		return err
	}
	return d.supersede(d.singleLogPath())
}

// retireLog removes any log, once the snapshot holds all that it does.
func (d *Directory) retireLog() error {
	if err := d.supersede(d.singleLogPath()); err != nil {
		return err
	}
	var err error
	if d.manifest, err = readManifest(d.fs, d.manifestPath()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = d.commit()
	}
	if err == nil {
		err = d.fs.SyncDir(d.logDir())
	}
	if err != nil {
		return err
	}
	// The manifest says that there is no log, and has to while any part is left.
	if names, err := d.fs.List(d.logDir()); err == nil && len(names) == 1 && d.fs.Remove(d.manifestPath()) == nil {
		_ = d.fs.Remove(d.logDir())
	}
	return nil
}

// Rewrite replaces the log with a base of what is in memory. It also mends a log that has failed.
// It has done so even if the error is persist.ErrTarget.
func (d *Directory) Rewrite(ctx context.Context) error {
	return d.onTarget("Rewrite", d.rewriteInTurn(ctx))
}

func (d *Directory) rewriteInTurn(ctx context.Context) error {
	if d.config.SnapshotsOnly {
		return failure("Rewrite", ErrNotDurable)
	}
	return d.inTurn(ctx, "Rewrite", func(ctx context.Context) error { return d.track(ctx, &d.status.Rewrite, d.rewrite) })
}

func (d *Directory) rewrite(ctx context.Context) error {
	j := d.journal.Load()
	// The next journal waits for this one's last fsync, so leave that little to do.
	_ = j.Sync(ctx)
	if err := ctx.Err(); err != nil {
		return err
	}
	return d.rebase(ctx, j.Cause())
}

// rebase starts a new increment at the instant of a new base:
//
//	manifest   old files ──> old files + increment ───────────────────> base + increment
//	journal    old ───────────────────────────────── instant ─> increment
//
// If the old files are broken, the increment would follow a gap. It then stays out of
// the manifest until the base is there, and writes are refused until then.
func (d *Directory) rebase(ctx context.Context, broken error) error {
	base, increment := d.nextParts()
	path := d.partPath(increment.Name)
	err := d.createIncrement(increment)
	if err == nil && broken == nil {
		err = d.commit(append(slices.Clone(d.manifest.Files), increment)...)
	}
	if err != nil {
		return err
	}
	file, err := d.fs.Append(path, aof.HeaderSize)
	if err != nil {
		return err
	}
	var j *aof.Journal
	temp, size, err := d.writeSnapshot(ctx, d.h.Store(), true, func(op *keyspace.Op) error {
		j = d.follow(op, file, aof.HeaderSize, broken)
		return nil
	})
	if j == nil {
		_ = file.Close()
	}
	if err == nil {
		err = disk.Publish(d.fs, temp, d.partPath(base.Name))
	}
	if err != nil {
		return err
	}
	_ = j.Sync(ctx) // so that the old file is closed before it is removed
	if err := d.commit(base, increment); err != nil {
		return err
	}
	j.Hold(nil)
	d.rebased(size)
	return j.Cause()
}
