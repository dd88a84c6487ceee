package durable

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/redkit/redkit/internal/durable/aof"
	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/internal/keyspace"
)

// Replace replaces the contents of h's store with what load installs through the handle that it is given, which
// is replaying if h is. With a directory, whenever the machine stops, the files hold the old contents or the new.
//
// The new contents are then saved first, and loaded from that file, so the two agree
// to the last dead key. Until the final step, commands go on and a failure changes nothing.
func Replace(ctx context.Context, d *Directory, h keyspace.Handle, load func(context.Context, keyspace.Handle) error) error {
	if d == nil {
		return load(ctx, h)
	}
	const name = "load"
	barred := func() error {
		if h.AppliesHistory() {
			return nil
		}
		return failure(name, h.Store().RoleRefusal())
	}
	var settings keyspace.Settings
	if err := cmp.Or(wide(h, name, func(op *keyspace.Op) error { settings = op.Settings(); return nil }), barred()); err != nil {
		return err
	}
	ctx, release := d.bind(ctx)
	defer release()
	return withScratch(keyspace.Config{Databases: d.config.Databases, Clock: d.now}, &settings, func(scratch keyspace.Handle) error {
		if h.AppliesHistory() {
			scratch = scratch.Replaying()
		}
		if err := load(ctx, scratch); err != nil {
			return explain(ctx, name, err)
		}
		return d.inTurn(ctx, name, func(ctx context.Context) error {
			if err := barred(); err != nil { // the store may have loaded a primary's snapshot meanwhile
				return err
			}
			return d.adopt(ctx, scratch.Store())
		})
	})
}

func (d *Directory) adopt(ctx context.Context, scratch *keyspace.Store) error {
	temp, size, err := d.writeSnapshot(ctx, scratch, !d.config.SnapshotsOnly, nil)
	if err != nil {
		return err
	}
	defer d.fs.Remove(temp) //nolint:errcheck // It is gone if all went well.
	_ = scratch.Close()     // its memory is needed now
	file, err := d.fs.Open(temp)
	if err != nil {
		return err
	}
	h := d.h.Replaying()
	stage, _, err := Stage(ctx, h, io.NewSectionReader(file, 0, size), LoadOptions{})
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	if d.config.SnapshotsOnly {
		err = d.adoptSnapshot(h, stage, temp)
	} else {
		err = d.adoptBase(h, stage, temp, size)
	}
	if err == nil {
		_ = d.fit(context.WithoutCancel(ctx)) // the contents fitted, unless a cap has been lowered since
	}
	return err
}

func (d *Directory) adoptSnapshot(h keyspace.Handle, stage *keyspace.Stage, temp string) error {
	err := disk.Publish(d.fs, temp, d.snapshotPath())
	if err == nil {
		err = wide(h, "load", func(op *keyspace.Op) error {
			defer func() { d.saved.Store(op.Changes()) }()
			return op.Install(stage)
		})
	}
	// After an error the file may hold either contents, until a save succeeds.
	d.mu.Lock()
	d.status.Save.Err = err
	d.mu.Unlock()
	d.refuseWhile(err)
	return err
}

func (d *Directory) adoptBase(h keyspace.Handle, stage *keyspace.Stage, temp string, size int64) error {
	base, increment := d.nextParts()
	err := disk.Publish(d.fs, temp, d.partPath(base.Name))
	if err == nil {
		err = d.createIncrement(increment)
	}
	if err != nil {
		return err
	}
	file, err := d.fs.Append(d.partPath(increment.Name), aof.HeaderSize)
	if err != nil {
		return err
	}
	// A write that is acknowledged from here on is one that the load comes after and replaces.
	if err := d.commit(base, increment); err != nil {
		d.journal.Load().Fail(err) // nobody knows which files are the log
		return errors.Join(err, file.Close())
	}
	return wide(h, "load", func(op *keyspace.Op) error {
		d.follow(op, file, aof.HeaderSize, errors.New("the log is being replaced")).Hold(nil)
		d.rebased(size)
		return op.Install(stage)
	})
}
