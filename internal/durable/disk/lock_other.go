//go:build !windows

package disk

import (
	"io"
	"io/fs"

	"github.com/gofrs/flock"
)

func (system) Lock(path string) (io.Closer, error) {
	lock := flock.New(path, flock.SetPermissions(privateFile))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = &fs.PathError{Op: "lock", Path: path, Err: ErrLocked}
	}
	return lock, err
}
