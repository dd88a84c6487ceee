package durable

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/internal/keyspace"
)

// recover loads the latest state, and brings the files into the form that the mode calls for.
// Each step leaves a directory from which that same state would be loaded.
func (d *Directory) recover(ctx context.Context) error {
	c, err := d.choose(ctx, d.config.Skip)
	if err != nil {
		return err
	}
	defer c.Close() //nolint:errcheck // It is only read.
	tail, outgrown, err := d.replay(ctx, c.Source)
	if err != nil {
		return err
	}
	if c.ignored && d.h.Store().Stats().Keys == 0 {
		return ambiguous(d.snapshotPath(), c.Source) // Redis ignores a lone snapshot, and logs an empty start
	}
	resume := c.manifest != nil && !d.config.SnapshotsOnly
	if !resume {
		if err := d.fit(ctx); err != nil {
			return err
		}
	}
	if c.skipped {
		if err := d.keepOriginals(c.Source); err != nil {
			return err
		}
	}
	if err := d.tidy(c, tail); err != nil {
		return err
	}
	_ = c.Close() // Windows cannot move an open file
	switch {
	case resume:
		if err := d.resumeLog(c); err != nil {
			return err
		}
		// This comes before any write, as a new command on the name of a skipped key would be skipped in turn.
		if c.skipped || outgrown {
			if err := d.rewrite(ctx); err != nil {
				return err
			}
		}
		return d.fit(ctx) // only now, so that what it removes is logged
	case !d.config.SnapshotsOnly:
		return d.startLog(ctx, c.id)
	case len(c.Files) > 0 && !c.isSnapshot(), c.skipped, outgrown:
		if c.id != "" && !c.alone && !c.isSnapshot() {
			if err := d.supersede(d.snapshotPath()); err != nil {
				return err
			}
		}
		if err := d.save(ctx); err != nil {
			return err
		}
	}
	if err := d.markSaved(); err != nil {
		return err
	}
	d.alone = true
	return d.retireLog()
}

// replay fills the store. Files that name a database past the store's last go through
// one that has them all, as only a key that is still alive there is an obstacle.
// They are then outgrown: only new ones spare the next opening that detour.
func (d *Directory) replay(ctx context.Context, s *Source) (tail *Tail, outgrown bool, err error) {
	tail, err = s.Replay(ctx, d.h, nil)
	fault, ok := errors.AsType[*FileError](err)
	if !ok || !errors.Is(err, keyspace.ErrNoDatabase) {
		return tail, false, err
	}
	err = withScratch(keyspace.Config{Clock: d.now}, nil, func(h keyspace.Handle) (err error) {
		if tail, err = s.Replay(ctx, h, nil); err != nil {
			return err
		}
		if err = wide(h.Replaying(), "Open", func(op *keyspace.Op) error { removeDead(op); return nil }); err != nil {
			return err
		}
		err = Pipe(ctx, h.Store(), func(rdb io.Reader) error { return Load(ctx, d.h.Replaying(), rdb, LoadOptions{}) })
		if errors.Is(err, keyspace.ErrNoDatabase) {
			return &FileError{fault.File, fault.Offset, err}
		}
		return err
	})
	return tail, true, err
}

// tidy makes what has been loaded durable, as a killed process may not have, and clears away what has not been.
func (d *Directory) tidy(c choice, tail *Tail) error {
	if err := d.fs.SyncDir(d.dir); err != nil {
		return err
	}
	if err := d.removeAll(d.dir, func(name string) bool { return strings.HasPrefix(name, disk.TempPrefix) }); err != nil {
		return err
	}
	if c.ignored {
		if err := d.supersede(d.snapshotPath()); err != nil {
			return err
		}
	}
	if c.outdated {
		// The single file goes first: without the manifest it would count as the log.
		if err := d.supersede(d.singleLogPath()); err != nil {
			return err
		}
		return d.supersede(d.logDir())
	}
	if c.manifest != nil {
		if err := d.fs.SyncDir(d.logDir()); err != nil {
			return err
		}
	}
	for i := range c.Files {
		f := &c.Files[i]
		if tail != nil && tail.File == f.Path {
			kept, err := disk.CopyAside(d.fs, f.Path, "torn", f.from(tail.Offset))
			if err != nil {
				return err
			}
			d.config.Logger.Warn("redkit: cutting a torn tail off the log", "file", f.Path, "offset", tail.Offset, "bytes", tail.Size, "kept", kept)
			d.status.TornTail, f.Size = kept, tail.Offset
			if err := disk.Cut(d.fs, f.Path, f.Size); err != nil {
				return err
			}
		}
		if f.increment && c.mayBeTorn(i) {
			if err := disk.Refresh(d.fs, f.Path, f.synced, f.from(f.synced)); err != nil {
				return err
			}
		}
	}
	return nil
}

// supersede moves another program's file out of the way, if it is there.
func (d *Directory) supersede(path string) error {
	kept, err := disk.MoveAside(d.fs, path, "superseded")
	if kept != "" {
		d.config.Logger.Warn("redkit: setting aside what newer files replace", "file", path, "kept", kept)
	}
	return err
}

func (d *Directory) removeAll(dir string, unwanted func(name string) bool) error {
	names, err := d.fs.List(dir)
	for _, name := range names {
		if unwanted(name) {
			err = cmp.Or(err, d.fs.Remove(filepath.Join(dir, name)))
		}
	}
	return err
}
