package durable

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/durable/aof"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

// Progress hears how many of a source's [Source.Size] bytes have been read. It may be nil.
type Progress func(done int64)

// Tail is the end of a log that a crash has left incomplete. Nothing in it had been synced.
type Tail struct {
	File         string
	Offset, Size int64
}

// Visitor is what [Source.Walk] calls. Any field may be nil, and an error stops the walk.
type Visitor struct {
	// Record gets each record of the snapshot or base, before the checksum is known.
	// What is skipped comes here, and not to [Source.Skip].
	Record func(*persist.Record) error
	// Command gets each command of a whole transaction, but for SELECT, MULTI and EXEC.
	// The arguments are valid until it returns.
	Command  func(database int, args []string) error
	Progress Progress
}

// Walk reads the source in little memory. It returns the torn tail, if there is one. Any error is a [*FileError].
func (s *Source) Walk(ctx context.Context, v Visitor) (*Tail, error) {
	if v.Record == nil {
		v.Record = func(*persist.Record) error { return nil }
	}
	if v.Command == nil {
		v.Command = func(int, []string) error { return nil }
	}
	return s.read(ctx, v.Progress, v.Command, func(r io.Reader) (io.Reader, error) {
		return EachRecord(r, persist.ReaderOptions{SkipUnsupported: s.Skip != nil}, v.Record)
	})
}

// Replay fills an empty store that has no journal and is not sweeping. It returns what [Source.Walk] does.
// All keys stay, dead or over a cap, because later commands were logged with them there.
func (s *Source) Replay(ctx context.Context, h keyspace.Handle, progress Progress) (*Tail, error) {
	h = h.Replaying()
	replayer := dispatch.NewReplayer(h)
	var options LoadOptions
	var skipped []*persist.UnsupportedError
	var libraries []string
	if s.Skip != nil {
		replayer.Skip(s.Skip)
		options.skipLibrary = func(source string) { libraries = append(libraries, source) }
		options.Skip = func(what *persist.UnsupportedError) { skipped = append(skipped, what) }
	}
	s.commands = 0
	apply := func(database int, args []string) error {
		s.commands++
		return replayer.Apply(database, args)
	}
	tail, err := s.read(ctx, progress, apply, func(r io.Reader) (io.Reader, error) {
		stage, rest, err := Stage(ctx, h, r, options)
		if err == nil {
			err = h.Install(ctx, stage)
		}
		for ; err == nil && len(skipped) > 0; skipped = skipped[1:] {
			err = replayer.Skipped(skipped[0])
		}
		for ; err == nil && len(libraries) > 0; libraries = libraries[1:] { // a later command may name one
			err = replayer.Apply(0, []string{"FUNCTION", "LOAD", libraries[0]})
		}
		return rest, err
	})
	if err == nil {
		s.skipped, err = replayer.Finish()
	}
	return tail, err
}

// snapshotFunc reads a snapshot, and returns what follows it.
type snapshotFunc func(io.Reader) (rest io.Reader, err error)

func (s *Source) read(ctx context.Context, progress Progress, command func(int, []string) error, snapshot snapshotFunc) (tail *Tail, err error) {
	if progress == nil {
		progress = func(int64) {}
	}
	var done int64
	for i := range s.Files {
		f := &s.Files[i]
		m := &meter{ctx: ctx, file: f, report: func(offset int64) { progress(done + offset) }}
		offset, err := m.readSnapshot(snapshot)
		if err == nil && offset < f.Size {
			var e aof.Extent
			e, err = aof.Scan(m, offset, f.Size, command)
			offset, f.synced = e.Whole, e.Synced
		}
		if err == nil && offset < f.Size {
			if tail != nil || !s.mayBeTorn(i) {
				err = fmt.Errorf("%w: the file is incomplete, but the log goes on after it", persist.ErrCorrupt)
			}
			tail = &Tail{f.Path, offset, f.Size - offset}
		}
		if err != nil {
			return nil, &FileError{f.Path, offset, err}
		}
		done += f.Size
		progress(done)
	}
	return tail, nil
}

// mayBeTorn reports whether a file may have been the one that was appended to.
// A rewrite lists the next increment, with only a seal in it, before it leaves the last.
func (s *Source) mayBeTorn(i int) bool {
	later := s.Files[i+1:]
	return len(later) == 0 ||
		s.Files[i].increment && !slices.ContainsFunc(later, func(f SourceFile) bool { return f.Size > aof.HeaderSize })
}

// meter reads a file, reports how far it has got, and stops when the context ends.
type meter struct {
	ctx     context.Context //nolint:containedctx // ReadAt cannot take one.
	file    *SourceFile
	report  func(offset int64)
	reached int64
	paused  bool
}

func (m *meter) ReadAt(p []byte, offset int64) (int, error) {
	if m.paused {
		return 0, io.EOF
	}
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.file.reader.ReadAt(p, offset)
	if end := offset + int64(n); offset <= m.reached && m.reached < end {
		m.reached = end
		m.report(end)
	}
	return n, err
}

// readSnapshot reads the snapshot that the file starts with, if any, and returns where that ends or has failed.
func (m *meter) readSnapshot(snapshot snapshotFunc) (offset int64, err error) {
	f := m.file
	if !f.snapshot {
		start, err := io.ReadAll(io.LimitReader(f.from(0), int64(len("REDIS"))))
		if f.increment || !slices.Contains([]string{"REDIS", "VALKE"}, string(start)) {
			return 0, err
		}
	}
	rest, err := snapshot(io.NewSectionReader(m, 0, f.Size))
	if failed, ok := errors.AsType[*persist.ReadError](err); ok {
		return failed.Offset, inSnapshot{failed.Err}
	}
	if err != nil {
		return m.reached, inSnapshot{err}
	}
	m.paused = true // so that the rest is only what was read ahead
	ahead, err := io.Copy(io.Discard, rest)
	m.paused = false
	if offset = m.reached - ahead; f.snapshot && offset < f.Size {
		err = inSnapshot{errTrailing(f.Size - offset)}
	}
	return offset, err
}

// inSnapshot marks an error that cutting the file cannot mend.
type inSnapshot struct{ error } //nolint:errname // It reads as a phrase.

func (e inSnapshot) Unwrap() error { return e.error }
