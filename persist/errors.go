package persist

import (
	"errors"
	"fmt"
	"io"
)

var (
	// ErrCorrupt is wrapped by every error for input that is cut or damaged.
	// The error for cut input also wraps io.ErrUnexpectedEOF.
	ErrCorrupt = errors.New("bad data format")
	// ErrChecksum means that the checksum is wrong, or is required and missing.
	// It wraps ErrCorrupt.
	ErrChecksum = fmt.Errorf("%w: checksum", ErrCorrupt)
	// ErrVersion means that the input has a version that this package does not know.
	ErrVersion = errors.New("unknown RDB version")

	errCut = fmt.Errorf("%w: %w", ErrCorrupt, io.ErrUnexpectedEOF)
	errNaN = errors.New("a score is not a number")
)

// ReadError says where reading stopped and why.
type ReadError struct {
	// Offset is how many bytes had been read. Damage lies before it.
	Offset int64
	// Err wraps ErrCorrupt, ErrVersion, an *UnsupportedError, or the source's own error.
	Err error
}

func (e *ReadError) Error() string {
	return fmt.Sprintf("persist: at byte %d: %v", e.Offset, e.Err)
}

// Unwrap returns e.Err.
func (e *ReadError) Unwrap() error { return e.Err }

// inKey adds a key's name to an error, shortened to keep the message readable.
func inKey(name string, err error) error {
	return fmt.Errorf("key %.200q: %w", name, err)
}
