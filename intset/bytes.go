package intset

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// ErrCorrupt means that bytes are not a valid intset. The error that wraps it says why.
var ErrCorrupt = errors.New("intset: corrupt")

// FromBytes returns the set that b encodes, or an error wrapping [ErrCorrupt].
// It is safe on any input, and copies b. O(n).
func FromBytes(b []byte) (*Set, error) {
	if err := validate(b); err != nil {
		return nil, err
	}
	if len(b) == headerSize {
		return new(Set), nil
	}
	return &Set{header: cloneBlock(b)}, nil
}

// Bytes returns the set in Redis's encoding. The set owns the bytes: they are
// read-only, and valid until it next changes. O(1).
func (s *Set) Bytes() []byte {
	if s.header == nil {
		return []byte{minWidth, headerSize - 1: 0}
	}
	return s.block()
}

// Check verifies the invariants. O(n).
func (s *Set) Check() error {
	return validate(s.Bytes())
}

func validate(b []byte) error {
	if len(b) < headerSize {
		return fmt.Errorf("%w: %d bytes cannot hold the header", ErrCorrupt, len(b))
	}
	width, count := binary.LittleEndian.Uint32(b), binary.LittleEndian.Uint32(b[countOffset:])
	if width != 2 && width != 4 && width != 8 {
		return fmt.Errorf("%w: width %d is not 2, 4 or 8", ErrCorrupt, width)
	}
	if size := len(b) - headerSize; uint64(size) != uint64(width)*uint64(count) {
		return fmt.Errorf("%w: %d bytes do not hold %d members of width %d", ErrCorrupt, size, count, width)
	}
	var previous int64
	for at, step := headerSize, int(width); at < len(b); at += step {
		v := load(b[at:], step)
		switch {
		case v > previous || at == headerSize:
		case v == previous:
			return fmt.Errorf("%w: member %d is repeated", ErrCorrupt, v)
		default:
			return fmt.Errorf("%w: member %d is out of order after %d", ErrCorrupt, v, previous)
		}
		previous = v
	}
	return nil
}
