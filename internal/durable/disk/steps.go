package disk

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
)

// TempPrefix starts the name of every temporary file.
const TempPrefix = "temp-redkit-"

// WriteTemp makes a synced temporary file in dir. If it fails, it leaves none.
func WriteTemp(fsys FS, dir string, write func(File) error) (path string, err error) {
	path = filepath.Join(dir, TempPrefix+rand.Text())
	f, err := fsys.Create(path)
	if err != nil {
		return "", err
	}
	if err = finish(f, write); err != nil {
		_ = fsys.Remove(path)
		return "", err
	}
	return path, nil
}

// finish writes, syncs and closes.
func finish(f File, write func(File) error) (err error) {
	if err = write(f); err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// Publish durably gives a temporary file its name. After an error, the name
// may hold either the old file or the new one, and the temporary name is gone.
func Publish(fsys FS, temp, path string) error {
	if err := fsys.Rename(temp, path); err != nil {
		_ = fsys.Remove(temp)
		return err
	}
	return fsys.SyncDir(filepath.Dir(path))
}

// Replace writes a file so that, whenever the machine stops, path holds the old file or the new one, whole.
func Replace(fsys FS, path string, write func(File) error) error {
	temp, err := WriteTemp(fsys, filepath.Dir(path), write)
	if err != nil {
		return err
	}
	return Publish(fsys, temp, path)
}

// Bytes returns a function that writes b, for [Replace].
func Bytes(b []byte) func(File) error { return copying(bytes.NewReader(b)) }

func copying(r io.Reader) func(File) error {
	return func(f File) error {
		_, err := io.Copy(f, r)
		return err
	}
}

// Refresh makes sure that the bytes of a file from an offset on, which r reads, are on the disk. An
// fsync is not enough: Linux keeps serving pages that an earlier one failed to write, and never tries them again.
func Refresh(fsys FS, path string, offset int64, r io.Reader) error {
	f, err := fsys.Overwrite(path, offset)
	if err != nil {
		return err
	}
	return finish(f, copying(r))
}

// MakeDir durably makes a directory and its parents, unless it exists.
func MakeDir(fsys FS, dir string) error {
	parent := filepath.Dir(dir)
	if found, err := Exists(fsys, dir); found || err != nil || parent == dir {
		return err
	}
	if err := MakeDir(fsys, parent); err != nil {
		return err
	}
	if err := fsys.Mkdir(dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return fsys.SyncDir(parent)
}

// Exists reports whether a name is taken.
func Exists(fsys FS, path string) (bool, error) {
	_, err := fsys.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Cut durably shortens a file to size.
func Cut(fsys FS, path string, size int64) error {
	f, err := fsys.Append(path, size)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// FreeName returns the first of path.label-1, path.label-2 and so on that is not taken.
func FreeName(fsys FS, path, label string) (string, error) {
	for n := 1; ; n++ {
		name := fmt.Sprintf("%s.%s-%d", path, label, n)
		if taken, err := Exists(fsys, name); !taken {
			return name, err
		}
	}
}

// Copy is [Replace] with what r has.
func Copy(fsys FS, path string, r io.Reader) error { return Replace(fsys, path, copying(r)) }

// CopyAside durably writes what r holds to a new file that is named after path.
func CopyAside(fsys FS, path, label string, r io.Reader) (string, error) {
	name, err := FreeName(fsys, path, label)
	if err != nil {
		return "", err
	}
	return name, Copy(fsys, name, r)
}

// MoveAside durably gives a file or a directory a new name. It returns "" if there is none.
func MoveAside(fsys FS, path, label string) (string, error) {
	if found, err := Exists(fsys, path); !found {
		return "", err
	}
	name, err := FreeName(fsys, path, label)
	if err == nil {
		err = fsys.Rename(path, name)
	}
	if err != nil {
		return "", err
	}
	return name, fsys.SyncDir(filepath.Dir(path))
}
