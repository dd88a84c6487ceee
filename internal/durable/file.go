package durable

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/natefinch/atomic"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

// SaveFile is [Save] to a file that only its owner can read. Whenever the
// process or the machine stops, path holds the old file or the new one, whole.
func SaveFile(ctx context.Context, store *keyspace.Store, path string, options SaveOptions) (err error) {
	dir := filepath.Dir(path)
	temp, err := os.CreateTemp(dir, "temp-*.rdb")
	if err != nil {
		return failure("snapshot", err)
	}
	defer func() {
		if err != nil {
			_ = temp.Close()
			_ = os.Remove(temp.Name())
		}
	}()
	if err = Save(ctx, store, temp, options); err != nil {
		return err
	}
	if err = errors.Join(temp.Sync(), temp.Close()); err == nil {
		err = atomic.ReplaceFile(temp.Name(), path)
	}
	if err == nil {
		err = syncDirectory(dir)
	}
	return failure("snapshot", err)
}

// syncDirectory makes a rename in dir survive a power cut.
func syncDirectory(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot sync a directory, and there the rename writes through
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}

// LoadFile is [Load] from a file, which must hold nothing else.
func LoadFile(ctx context.Context, h keyspace.Handle, path string, options LoadOptions) error {
	f, err := os.Open(path)
	if err != nil {
		return failure("load", err)
	}
	defer f.Close() //nolint:errcheck // It is only read.
	stage, rest, err := Stage(ctx, h, f, options)
	if err != nil {
		return err
	}
	// An append-only file starts as a snapshot does, and would lose its commands here.
	extra, err := io.Copy(io.Discard, rest)
	if extra > 0 {
		err = fmt.Errorf("%w: %d bytes follow the end of the snapshot", persist.ErrCorrupt, extra)
	}
	if err != nil {
		return failure("load", err)
	}
	return h.Install(ctx, stage)
}
