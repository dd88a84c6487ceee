package durable

import (
	"context"
	"os"

	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/internal/keyspace"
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
	defer f.Close()                              //nolint:errcheck // It is only read.
	stage, err := StageWhole(ctx, h, f, options) // an append-only file starts as a snapshot does, and would lose its commands
	if err != nil {
		return err
	}
	return h.Install(ctx, stage)
}
