// Package disk is the few file operations that durability rests on, behind an
// interface, so that tests can fail each of them and cut the power between any two.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"

	"github.com/natefinch/atomic"
)

const (
	privateFile = 0o600
	privateDir  = 0o700
)

// ErrLocked means that somebody else holds a lock.
var ErrLocked = errors.New("the directory is in use by another store")

// FS is a filesystem. A file's bytes survive a power cut only after [File.Sync],
// and a change to a directory only after SyncDir. What it creates is private to its owner.
type FS interface {
	// Open opens a file for reading.
	Open(path string) (Reader, error)
	// Stat describes a file or a directory.
	Stat(path string) (fs.FileInfo, error)
	// List returns the names in a directory.
	List(dir string) ([]string, error)

	// Create makes an empty file. It fails if the name is taken.
	Create(path string) (File, error)
	// Append opens a file for writing after its first size bytes, and drops any others.
	Append(path string, size int64) (File, error)
	// Overwrite opens a file for writing over its bytes from an offset on.
	Overwrite(path string, offset int64) (File, error)
	// Rename moves a name within its directory, in one step, over any file that is there.
	Rename(from, to string) error
	// Remove removes a file or an empty directory.
	Remove(path string) error
	// Mkdir makes one directory.
	Mkdir(path string) error
	// SyncDir makes the changes to a directory durable.
	SyncDir(dir string) error
	// Lock takes a lock that ends with the process at the latest, or fails with [ErrLocked].
	Lock(path string) (io.Closer, error)
}

// Reader is a file that is open for reading.
type Reader interface {
	io.ReaderAt
	io.Closer
	Stat() (fs.FileInfo, error)
}

// File is a file that is open for writing. Sync may run beside Write.
type File interface {
	io.WriteCloser
	Sync() error
}

// OS is the operating system's filesystem.
var OS FS = system{}

type system struct{}

func (system) Open(path string) (Reader, error)      { return os.Open(path) }
func (system) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }
func (system) Rename(from, to string) error          { return atomic.ReplaceFile(from, to) }
func (system) Remove(path string) error              { return os.Remove(path) }
func (system) Mkdir(path string) error               { return os.Mkdir(path, privateDir) }

func (system) List(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

func (system) Create(path string) (File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, privateFile)
}

func (system) Append(path string, size int64) (File, error) {
	if err := os.Truncate(path, size); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
}

func (system) Overwrite(path string, offset int64) (File, error) {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	if _, err := f.Seek(offset, io.SeekStart); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (system) SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot sync a directory, and there a rename writes through
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
