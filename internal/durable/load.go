package durable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/redkit/redkit/internal/codec"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

// LoadOptions configures [Stage], [Load] and [LoadFile].
type LoadOptions struct {
	Reader persist.ReaderOptions
	// Aux, if set, gets each aux field as it is read, which is before the checksum is.
	Aux func(name, value string)
	// Skip is called as the file is read, so the load may yet fail.
	Skip Skip
}

// Load replaces the store's contents with those of an RDB file, or fails and
// changes nothing. It ignores what follows the file, and may have read some of it.
func Load(ctx context.Context, h keyspace.Handle, r io.Reader, options LoadOptions) error {
	stage, _, err := Stage(ctx, h, r, options)
	if err != nil {
		return err
	}
	return h.Install(ctx, stage)
}

// Stage reads an RDB file into a stage that is ready to install, and returns
// what follows the file in r. A replaying handle keeps dead keys, and knows no cap.
func Stage(ctx context.Context, h keyspace.Handle, r io.Reader, options LoadOptions) (stage *keyspace.Stage, rest io.Reader, err error) {
	if stage, err = h.Stage(ctx); err != nil {
		return nil, nil, err
	}
	options.Reader.SkipUnsupported = options.Skip != nil
	file, err := persist.NewReader(interruptible{ctx, h.Store(), r}, options.Reader)
	if err != nil {
		return nil, nil, failure("load", err)
	}
	if err = fill(stage, file, options); err == nil {
		err = stage.Build(ctx)
	}
	if errors.Is(err, keyspace.ErrDuplicateKey) {
		err = fmt.Errorf("%w: %w", err, persist.ErrCorrupt)
	}
	if err != nil {
		return nil, nil, err
	}
	return stage, file.Rest(), nil
}

// StageWhole is [Stage] for a reader that must hold nothing but the file.
func StageWhole(ctx context.Context, h keyspace.Handle, r io.Reader, options LoadOptions) (*keyspace.Stage, error) {
	stage, rest, err := Stage(ctx, h, r, options)
	if err != nil {
		return nil, err
	}
	extra, err := io.Copy(io.Discard, rest)
	if extra > 0 {
		err = errTrailing(extra)
	}
	if err != nil {
		return nil, failure("load", err)
	}
	return stage, nil
}

func errTrailing(bytes int64) error {
	return fmt.Errorf("%w: %d bytes follow the end of the snapshot", persist.ErrCorrupt, bytes)
}

func fill(stage *keyspace.Stage, file *persist.Reader, options LoadOptions) (err error) {
	conveyor := newConveyor(stage)
	defer func() { err = cmp.Or(conveyor.close(), err) }()
	decoder := codec.Decoder{Limits: stage.Limits()}
	var r keyspace.Record
	var libraries codec.Libraries
	for {
		from, err := file.Next()
		switch {
		case err == io.EOF: //nolint:errorlint // only the bare value is the good end
			stage.SetLibraries(libraries.List)
			return conveyor.flush()
		case err != nil:
			return failure("load", err)
		case from.Kind == persist.KindKey:
			if err = decoder.Decode(&r, from); err != nil {
				return &keyspace.Error{Command: "load", Key: string(from.Key), Err: err}
			}
			if err = conveyor.add(from.DB, &r); err != nil {
				return err
			}
		case from.Kind == persist.KindLibrary:
			if err = libraries.Add(string(from.Value)); err != nil {
				return failure("load", err)
			}
		case from.Kind == persist.KindUnsupported:
			options.Skip(from.Unsupported)
		case from.Kind == persist.KindAux && options.Aux != nil:
			options.Aux(string(from.Key), string(from.Value))
		}
	}
}

// interruptible stops reading once the context has ended or the store is closed.
type interruptible struct {
	ctx   context.Context //nolint:containedctx // Read cannot take one.
	store *keyspace.Store
	r     io.Reader
}

func (i interruptible) Read(p []byte) (int, error) {
	select {
	case <-i.ctx.Done():
		return 0, i.ctx.Err()
	case <-i.store.Done():
		return 0, keyspace.ErrClosed
	default:
		return i.r.Read(p)
	}
}
