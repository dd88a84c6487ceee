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

	skipLibrary func(source string) // if set, it hears of libraries in place of Skip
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
	if rest, err = fill(stage, interruptible{ctx, h.Store(), r}, options); err == nil {
		err = stage.Build(ctx)
	}
	if errors.Is(err, keyspace.ErrDuplicateKey) {
		err = fmt.Errorf("%w: %w", err, persist.ErrCorrupt)
	}
	if err != nil {
		return nil, nil, err
	}
	return stage, rest, nil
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

func fill(stage *keyspace.Stage, file io.Reader, options LoadOptions) (rest io.Reader, err error) {
	conveyor := newConveyor(stage)
	defer func() { err = cmp.Or(conveyor.close(), err) }()
	decoder := codec.Decoder{Limits: stage.Limits()}
	var r keyspace.Record
	var libraries codec.Libraries
	rest, err = EachRecord(file, options.Reader, func(from *persist.Record) (err error) {
		switch {
		case from.Kind == persist.KindKey:
			if err = decoder.Decode(&r, from); err != nil {
				return &keyspace.Error{Command: "load", Key: string(from.Key), Err: err}
			}
			err = conveyor.add(from.DB, &r)
		case from.Kind == persist.KindLibrary:
			_, err = libraries.Add(string(from.Value))
		case from.Kind == persist.KindUnsupported && from.Value != nil && options.skipLibrary != nil:
			options.skipLibrary(string(from.Value))
		case from.Kind == persist.KindUnsupported:
			options.Skip(from.Unsupported)
		case from.Kind == persist.KindAux && options.Aux != nil:
			options.Aux(string(from.Key), string(from.Value))
		}
		return err
	})
	if _, unread := err.(*persist.ReadError); unread { //nolint:errorlint // A wrapped one names its command already.
		return nil, failure("load", err)
	}
	if err != nil {
		return nil, err
	}
	stage.SetLibraries(libraries.List)
	return rest, conveyor.flush()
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
