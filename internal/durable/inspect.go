package durable

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

// ErrBeyondRepair means that the trouble is not damage among a log's commands.
var ErrBeyondRepair = errors.New("cutting the log cannot mend this")

// OpenSource opens, for reading, a store's directory, the directory of a log, a
// manifest, or one file of any kind. In a store's directory it picks the files that
// [Open] would load. It alters nothing, and a running store does not notice it.
func OpenSource(ctx context.Context, path string, names Names, skip Skip) (*Source, error) {
	return openSource(ctx, disk.OS, path, names, skip)
}

// OpenSnapshots opens RDB files that each hold a share of the keys. [Source.Walk] reads one after the other.
func OpenSnapshots(paths []string, skip Skip) (*Source, error) {
	files := make([]SourceFile, len(paths))
	for i, path := range paths {
		files[i] = SourceFile{Path: path, snapshot: true}
	}
	s, err := openFiles(disk.OS, files...)
	if err == nil {
		s.Skip = skip
	}
	return s, err
}

func openSource(ctx context.Context, fsys disk.FS, path string, names Names, skip Skip) (s *Source, err error) {
	p, err := newPlace(fsys, path, names)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err == nil {
			s.Skip, s.logDirName = skip, p.names.LogDir
		}
	}()
	info, err := fsys.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		path = filepath.Join(path, p.names.Log+manifestSuffix)
		if isLogDir, _ := disk.Exists(fsys, path); !isLogDir {
			return p.openLatest(ctx, skip)
		}
	}
	if !strings.HasSuffix(path, manifestSuffix) {
		return openFiles(fsys, SourceFile{Path: path})
	}
	m, err := readManifest(fsys, path)
	if err != nil {
		return nil, err
	}
	return openListed(fsys, path, m)
}

func (p place) openLatest(ctx context.Context, skip Skip) (*Source, error) {
	c, err := p.choose(ctx, skip)
	if err == nil && len(c.Files) == 0 {
		return nil, fmt.Errorf("%s holds neither a log nor %s: %w", p.dir, p.names.Snapshot, fs.ErrNotExist)
	}
	return c.Source, err
}

// Report is what [Source.Check] has found.
type Report struct {
	Keys     int64 // in the snapshot or base
	Commands int64
	Tail     *Tail // a torn tail, which Open would cut off; or nil
}

// Check returns the [*FileError] that would keep a store from opening on the source, if any.
// It streams a snapshot. At the first command it starts again, and so does progress, to replay everything in memory.
func (s *Source) Check(ctx context.Context, progress Progress) (r Report, err error) {
	var skipped []*persist.UnsupportedError
	r.Tail, err = s.Walk(ctx, Visitor{
		Progress: progress,
		Command:  func(int, []string) error { return errHasCommands },
		Record: func(record *persist.Record) error {
			if record.Kind == persist.KindUnsupported {
				skipped = append(skipped, record.Unsupported)
			}
			if record.Kind == persist.KindKey {
				r.Keys++
			}
			return nil
		},
	})
	if !errors.Is(err, errHasCommands) {
		for _, what := range skipped {
			s.Skip(what)
		}
		return r, err
	}
	err = s.InMemory(ctx, progress, func(_ *keyspace.Store, tail *Tail) error {
		r.Tail = tail
		return nil
	})
	r.Commands = s.commands
	return r, err
}

var errHasCommands = errors.New("there are commands")

// Repairable returns the place of an error of [Source.Check] if that is damage among a log's commands, or else nil.
func Repairable(err error) *FileError {
	fault, isFault := errors.AsType[*FileError](err)
	_, isSnapshot := errors.AsType[inSnapshot](err)
	if !isFault || isSnapshot || strings.HasSuffix(fault.File, ".rdb") || !errors.Is(err, persist.ErrCorrupt) {
		return nil
	}
	return fault
}

// Repaired is what [Source.Repair] has done. The zero value is nothing.
type Repaired struct {
	File      string // the log now ends in this file
	Offset    int64  // and at this offset
	Dropped   int64  // the bytes that it has lost, there and in later files
	Originals []string
}

// Repair cuts a log back to just before its first damage, failing command or torn
// tail. It first copies each file that it changes. It fails with disk.ErrLocked if a
// store has the files open, and with [ErrBeyondRepair] for a damaged snapshot or for
// data that is sound but not supported. Afterwards the source is good only for Close.
func (s *Source) Repair(ctx context.Context, progress Progress) (r Repaired, err error) {
	unlock, err := s.lock()
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	report, err := s.Check(ctx, progress)
	switch fault := Repairable(err); {
	case fault != nil:
		r.File, r.Offset = fault.File, fault.Offset
	case err != nil:
		return r, fmt.Errorf("%w: %w", ErrBeyondRepair, err)
	case report.Tail == nil:
		return r, nil
	default:
		r.File, r.Offset = report.Tail.File, report.Tail.Offset
	}
	// From the last file back, so that a crash leaves no gap in the history.
	for _, f := range slices.Backward(s.Files) {
		var size int64
		if f.Path == r.File {
			size = r.Offset
		}
		original, err := disk.CopyAside(s.fs, f.Path, "original", f.from(0))
		if err != nil {
			return r, err
		}
		r.Originals, r.Dropped = append(r.Originals, original), r.Dropped+f.Size-size
		if err := disk.Cut(s.fs, f.Path, size); err != nil || f.Path == r.File {
			return r, err
		}
	}
	return r, nil
}

// lockPath returns the lock of the store that has the files, or that would take them.
func (s *Source) lockPath() string {
	first := s.Files[0].Path
	dir := filepath.Dir(first)
	if s.manifest != nil || strings.Contains(filepath.Base(first), ".incr.") {
		above := filepath.Join(dir, "..", lockName)
		whole, _ := filepath.Abs(dir) // without a working directory, only the lock can tell
		if used, _ := disk.Exists(s.fs, above); used || filepath.Base(whole) == s.logDirName {
			return above
		}
	}
	return filepath.Join(dir, lockName)
}

// lock keeps any store from the files, and makes sure that none has written to them since they were opened.
func (s *Source) lock() (unlock func() error, err error) {
	if len(s.Files) == 0 {
		return func() error { return nil }, nil
	}
	lock, err := s.fs.Lock(s.lockPath())
	if err != nil {
		return nil, err
	}
	for _, f := range s.Files {
		if info, err := s.fs.Stat(f.Path); err != nil || info.Size() != f.Size {
			return nil, errors.Join(fmt.Errorf("%s has changed since it was opened", f.Path), err, lock.Close())
		}
	}
	return lock.Close, nil
}
