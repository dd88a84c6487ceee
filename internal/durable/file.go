package durable

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

// SaveFile is [Save] to a file that only its owner can read. Whenever the
// process or the machine stops, path holds the old file or the new one, whole.
func SaveFile(ctx context.Context, store *keyspace.Store, path string, options SaveOptions) error {
	return explain(ctx, "snapshot", disk.Replace(disk.OS, path, func(f disk.File) error { return Save(ctx, store, f, options) }))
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
