package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/redkit/redkit/internal/durable"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

const pathHelp = `PATH is an RDB file, an append-only file, a manifest, or a data directory.`

const walkHelp = pathHelp + `
A snapshot is streamed, and may be larger than memory. A log that has commands is
first replayed, so its data must fit in memory. Nothing is altered or locked.`

// sourceFlags say how to read a path.
type sourceFlags struct {
	durable.Names
	skip bool
}

// newSourceFlags declares them. Those that name the files in a data directory are redis-server's.
func newSourceFlags(flags *pflag.FlagSet) *sourceFlags {
	n := new(sourceFlags)
	flags.BoolVar(&n.skip, "skip-unsupported", false, "list and pass over what redkit does not model, such as module types")
	flags.StringVar(&n.Snapshot, "dbfilename", "", "the snapshot's `name` in a directory, if not dump.rdb")
	flags.StringVar(&n.LogDir, "appenddirname", "", "the log directory's `name`, if not appendonlydir")
	flags.StringVar(&n.Log, "appendfilename", "", "the log's `name`, if not appendonly.aof")
	return n
}

// source is the open files at a path, with a bar for the work on them.
type source struct {
	*durable.Source
	path    string // "" for snapshots that the program has made
	console *console
	bar     *progress
	skipped *[]*persist.UnsupportedError // in the last pass
	quiet   bool                         // a later pass gives the warnings
}

// withSource lends fn the files at path. Fn stops the bar before it prints.
func withSource(ctx context.Context, c *console, path string, flags *sourceFlags, fn func(*source) error) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is a pipe or a device, and must be a file or a directory", path)
	}
	return lend(c, path, flags, fn, func(skip durable.Skip) (*durable.Source, error) {
		return durable.OpenSource(ctx, path, flags.Names, skip)
	})
}

// withSnapshots is withSource for RDB files that each hold a share of the keys.
func withSnapshots(c *console, paths []string, flags *sourceFlags, fn func(*source) error) error {
	return lend(c, "", flags, fn, func(skip durable.Skip) (*durable.Source, error) { return durable.OpenSnapshots(paths, skip) })
}

func lend(c *console, path string, flags *sourceFlags, fn func(*source) error, open func(durable.Skip) (*durable.Source, error)) (err error) {
	bar := c.startProgress("Opening")
	defer bar.stop()
	s := &source{path: path, console: c, bar: bar, skipped: new([]*persist.UnsupportedError)}
	var skip durable.Skip
	if flags.skip {
		skip = func(what *persist.UnsupportedError) { *s.skipped = append(*s.skipped, what) }
	}
	if s.Source, err = open(skip); err != nil {
		return err
	}
	defer s.Close() //nolint:errcheck // They are only read.
	if s.isRDB() {  // an empty or cut one would pass for a log
		if err := checkHeader(s.Files[0].Path); err != nil {
			return fmt.Errorf("%s: %w", s.Files[0].Path, err)
		}
	}
	if err = fn(s); errors.Is(err, errors.ErrUnsupported) && !flags.skip {
		return fmt.Errorf("%w; try --skip-unsupported", err)
	}
	return err
}

// silent returns the source for a pass that warns of nothing.
func (s *source) silent() *source {
	silent := *s
	silent.quiet = true
	return &silent
}

// checkHeader fails unless a file starts as a snapshot does.
func checkHeader(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = persist.NewReader(f, persist.ReaderOptions{})
	return errors.Join(err, f.Close())
}

// isRDB reports whether the source is known to have no commands: it is the program's own, or one file whose name says so.
func (s *source) isRDB() bool {
	return s.path == "" || len(s.Files) == 1 && strings.HasSuffix(s.Files[0].Path, ".rdb")
}

// isFragment reports whether the path names an increment, which is only the end of a log.
func (s *source) isFragment() bool { return strings.HasSuffix(s.path, ".incr.aof") }

// pass starts the bar anew, for one reading of the files.
func (s *source) pass(label string) durable.Progress {
	s.bar.restart(label, s.Size())
	*s.skipped = nil
	return s.bar.done.Store
}

var errCommands = errors.New("commands follow the snapshot, so this is a log: give it a name that ends in .aof")

func refuseCommand(int, []string) error { return errCommands }

// hasCommands reports whether only a replay gives the data's final state.
func (s *source) hasCommands(ctx context.Context) (bool, error) {
	if s.isRDB() {
		return false, nil
	}
	_, err := s.Walk(ctx, durable.Visitor{Command: refuseCommand, Progress: s.pass("Scanning")})
	if errors.Is(err, errCommands) {
		return true, nil
	}
	return false, err
}

// walk passes each record of the data's final state to visit, and reports whether that took a replay.
// Commands can change any key of a snapshot, so none is visited until it is known that there are none.
func (s *source) walk(ctx context.Context, label string, visit func(*persist.Record) error) (replayed bool, err error) {
	if replayed, err = s.hasCommands(ctx); err != nil {
		return false, err
	} else if replayed {
		return true, s.walkReplayed(ctx, label, visit)
	}
	var visitErr error // is no fault of the file
	tail, err := s.Walk(ctx, durable.Visitor{Command: refuseCommand, Progress: s.pass(label), Record: func(r *persist.Record) error {
		if r.Kind == persist.KindUnsupported {
			s.Skip(r.Unsupported)
			return nil
		}
		visitErr = visit(r)
		return visitErr
	}})
	if _, unreadable := errors.AsType[*persist.ReadError](visitErr); visitErr != nil && !unreadable {
		return false, visitErr
	}
	s.warn(tail)
	return false, err
}

func (s *source) walkReplayed(ctx context.Context, label string, visit func(*persist.Record) error) error {
	return s.replayed(ctx, func(rdb io.Reader, keys int) error {
		s.bar.restart(label, s.Size())
		seen := 0
		bytesPerKey := float64(s.Size()) / float64(max(1, keys))
		_, err := durable.EachRecord(rdb, persist.ReaderOptions{}, func(r *persist.Record) error {
			if r.Kind != persist.KindKey && r.Kind != persist.KindLibrary {
				return nil // they describe the pipe, not the files
			}
			seen++
			s.bar.done.Store(int64(float64(seen) * bytesPerKey))
			return visit(r)
		})
		return err
	})
}

// replayed lends read the data's final state as an RDB file, which is made as it is read.
func (s *source) replayed(ctx context.Context, read func(rdb io.Reader, keys int) error) error {
	return s.InMemory(ctx, s.pass("Loading"), func(store *keyspace.Store, tail *durable.Tail) error {
		defer s.warn(tail)
		return durable.Pipe(ctx, store, func(rdb io.Reader) error { return read(rdb, store.Stats().Keys) })
	})
}

// warn stops the bar, and tells of what the data may lack.
func (s *source) warn(tail *durable.Tail) {
	if s.quiet {
		return
	}
	s.bar.stop()
	for _, what := range *s.skipped {
		s.console.note("skipped: %s", describeSkipped(what))
	}
	if tail != nil {
		s.console.note("left out: %s", describeTail(tail))
	}
	if s.isFragment() {
		s.console.note("%s is only a part of a log: name its directory for the whole", s.path)
	}
}

func describeSkipped(what *persist.UnsupportedError) string {
	if !what.HasKey {
		return what.Type
	}
	return fmt.Sprintf("key %s in database %d: %s", quoteStart(what.Key), what.DB, what.Type)
}

func describeTail(t *durable.Tail) string {
	return fmt.Sprintf("the last %s of %s, from byte %d, are an unfinished write", plural(t.Size, "byte"), t.File, t.Offset)
}
