package durable

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/redkit/redkit/internal/durable/aof"
	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/persist"
)

const (
	lockName       = "redkit.lock"
	manifestSuffix = ".manifest"
	maxManifest    = 16 << 20
)

// partSuffix is what follows the log's name in the name of a base or an increment.
var partSuffix = regexp.MustCompile(`^\.\d+\.(base\.rdb|base\.aof|incr\.aof)$`)

// Names are the names in a directory. An empty one means Redis's default.
type Names struct{ Snapshot, LogDir, Log string }

// FileError says where in a file reading stopped, and why.
type FileError struct {
	File   string
	Offset int64 // the start of the batch or command at fault; in a snapshot, how much had been read
	Err    error // wraps persist.ErrCorrupt if the file is damaged
}

func (e *FileError) Error() string { return fmt.Sprintf("%s: at byte %d: %v", e.File, e.Offset, e.Err) }

// Unwrap returns the cause.
func (e *FileError) Unwrap() error { return e.Err }

// place is where a store's files are.
type place struct {
	fs    disk.FS
	dir   string
	names Names
}

func newPlace(fsys disk.FS, dir string, n Names) (place, error) {
	n = Names{cmp.Or(n.Snapshot, "dump.rdb"), cmp.Or(n.LogDir, "appendonlydir"), cmp.Or(n.Log, "appendonly.aof")}
	all := []string{lockName, n.Snapshot, n.LogDir, n.Log}
	for i, name := range all {
		taken := slices.ContainsFunc(all[:i], func(other string) bool { return strings.EqualFold(name, other) })
		if taken || !aof.ValidName(name) || strings.HasPrefix(name, disk.TempPrefix) {
			return place{}, fmt.Errorf("the file name %q is taken, or has a path, a space or a quote in it", name)
		}
	}
	return place{fsys, filepath.Clean(dir), n}, nil
}

func (p place) snapshotPath() string        { return filepath.Join(p.dir, p.names.Snapshot) }
func (p place) singleLogPath() string       { return filepath.Join(p.dir, p.names.Log) }
func (p place) logDir() string              { return filepath.Join(p.dir, p.names.LogDir) }
func (p place) partPath(name string) string { return filepath.Join(p.logDir(), name) }
func (p place) manifestPath() string        { return p.partPath(p.names.Log + manifestSuffix) }

func (p place) isPart(name string) bool {
	suffix, ok := strings.CutPrefix(name, p.names.Log)
	return ok && partSuffix.MatchString(suffix)
}

// Source is the open files that hold one state of a store. It only reads them, and takes no lock.
type Source struct {
	// Files are in the order in which they are read.
	Files []SourceFile
	// Skip hears of a key under its last name, and not at all if the log goes on to delete it.
	Skip Skip

	fs       disk.FS
	manifest *aof.Manifest // nil unless the files come from one
	skipped  bool          // the last replay has passed over something
	commands int64         // and has met so many

	logDirName string // what a store would call the directory of its log
}

// SourceFile is a snapshot, a file of commands, or the one followed by the other.
type SourceFile struct {
	Path string
	Size int64 // when it was opened; anything appended since is not read

	reader    disk.Reader
	modified  time.Time
	snapshot  bool // it must be a snapshot and nothing else
	increment bool
	synced    int64 // how much of it reading has shown to be on the disk
}

func (f *SourceFile) from(offset int64) *io.SectionReader {
	return io.NewSectionReader(f.reader, offset, f.Size-offset)
}

// Size returns the size of all files.
func (s *Source) Size() (size int64) {
	for _, f := range s.Files {
		size += f.Size
	}
	return size
}

// Close closes the files.
func (s *Source) Close() (err error) {
	for i := range s.Files {
		if f := &s.Files[i]; f.reader != nil {
			err = errors.Join(err, f.reader.Close())
			f.reader = nil
		}
	}
	return err
}

// isSnapshot reports whether the source is a snapshot that no commands follow.
func (s *Source) isSnapshot() bool {
	return s.manifest == nil && len(s.Files) == 1 && s.Files[0].snapshot
}

// openFiles goes from the last file to the first. If a store is writing them, a
// file is then complete whenever a later one is seen to have commands.
func openFiles(fsys disk.FS, files ...SourceFile) (*Source, error) {
	s := &Source{Files: files, fs: fsys}
	for i := range slices.Backward(files) {
		reader, err := fsys.Open(files[i].Path)
		var info fs.FileInfo
		if err == nil {
			files[i].reader = reader
			info, err = reader.Stat()
		}
		if err != nil {
			_ = s.Close()
			return nil, err
		}
		files[i].Size, files[i].modified = info.Size(), info.ModTime()
	}
	return s, nil
}

// openIfThere returns a source of no files if the file is missing.
func openIfThere(fsys disk.FS, file SourceFile) (*Source, error) {
	s, err := openFiles(fsys, file)
	if errors.Is(err, fs.ErrNotExist) {
		return &Source{fs: fsys}, nil
	}
	return s, err
}

func readManifest(fsys disk.FS, path string) (aof.Manifest, error) {
	r, err := fsys.Open(path)
	if err != nil {
		return aof.Manifest{}, err
	}
	defer r.Close() //nolint:errcheck // It is only read.
	text, err := io.ReadAll(io.NewSectionReader(r, 0, maxManifest))
	if err != nil {
		return aof.Manifest{}, err
	}
	m, offset, err := aof.ParseManifest(text)
	if err != nil {
		return m, &FileError{path, offset, err}
	}
	return m, nil
}

func openListed(fsys disk.FS, path string, m aof.Manifest) (*Source, error) {
	files := make([]SourceFile, len(m.Files))
	for i, e := range m.Files {
		files[i] = SourceFile{
			Path:      filepath.Join(filepath.Dir(path), e.Name),
			snapshot:  e.Kind == aof.Base && strings.HasSuffix(e.Name, ".base.rdb"),
			increment: e.Kind == aof.Increment,
		}
	}
	s, err := openFiles(fsys, files...)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &FileError{File: path, Err: fmt.Errorf("%w: it lists a missing file: %w", persist.ErrCorrupt, err)}
	}
	if err == nil {
		s.manifest = &m
	}
	return s, err
}

// openLog opens the files of the manifest or, failing that, an old single-file log. There may be neither.
func (p place) openLog() (*Source, error) {
	m, err := readManifest(p.fs, p.manifestPath())
	if errors.Is(err, fs.ErrNotExist) {
		// A manifest is the first of a log's files to come and the last to go.
		var names []string
		if names, err = p.fs.List(p.logDir()); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		if i := slices.IndexFunc(names, p.isPart); i >= 0 {
			err = &FileError{File: p.manifestPath(), Err: fmt.Errorf("%w: the file is missing, but %s is there", persist.ErrCorrupt, names[i])}
		}
		err = cmp.Or(err, p.strayLog(p.logDir()), p.strayLog(p.dir))
	}
	if err != nil {
		return nil, err
	}
	if len(m.Files) > 0 {
		return openListed(p.fs, p.manifestPath(), m)
	}
	return openIfThere(p.fs, SourceFile{Path: p.singleLogPath()})
}

// strayLog names a log in dir. Passing over it would open an empty store, or an old snapshot.
func (p place) strayLog(dir string) error {
	names, _ := p.fs.List(dir) // what cannot be listed shows no log
	for _, name := range names {
		if path := filepath.Join(dir, name); strings.HasSuffix(name, manifestSuffix) {
			if m, err := readManifest(p.fs, path); err == nil && len(m.Files) > 0 {
				return fmt.Errorf("there is no %s, but a log that has another name or place: %s", p.manifestPath(), path)
			}
		}
	}
	return nil
}
