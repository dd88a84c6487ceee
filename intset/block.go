package intset

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/redkit/redkit/internal/alloc"
)

const (
	countOffset = 4
	headerSize  = 8
	minWidth    = 2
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
	return &Set{block: slices.Clone(b)}, nil
}

// Bytes returns the set in Redis's encoding. The set owns the bytes: they are
// read-only, and valid until it next changes. O(1).
func (s *Set) Bytes() []byte {
	if s.block == nil {
		return []byte{minWidth, headerSize - 1: 0}
	}
	return slices.Clip(s.block)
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
	s := Set{block: b}
	for i := 1; i < s.Len(); i++ {
		switch previous, v := s.At(i-1), s.At(i); {
		case v == previous:
			return fmt.Errorf("%w: member %d is repeated", ErrCorrupt, v)
		case v < previous:
			return fmt.Errorf("%w: member %d is out of order after %d", ErrCorrupt, v, previous)
		}
	}
	return nil
}

// newBlock returns a block of count members, the first of which are values.
func newBlock(width, count int, values iter.Seq[int64]) []byte {
	block := alloc.Bytes(headerSize + width*count)
	block[0] = byte(width)
	binary.LittleEndian.PutUint32(block[countOffset:], uint32(count))
	offset := headerSize
	for v := range values {
		store(block[offset:], width, v)
		offset += width
	}
	return block
}

// resize makes the block hold count members, keeping those that still fit.
func (s *Set) resize(count int) {
	size := headerSize + s.width()*count
	switch {
	case count == 0:
		s.block = nil
		return
	case size > cap(s.block), alloc.Size(size+size/3) < cap(s.block):
		block := alloc.Bytes(size)
		copy(block, s.block)
		s.block = block
	default:
		s.block = s.block[:size]
	}
	binary.LittleEndian.PutUint32(s.block[countOffset:], uint32(count))
}

func (s *Set) width() int {
	if s.block == nil {
		return minWidth
	}
	return int(s.block[0])
}

// widthOf returns the smallest width that holds v.
func widthOf(v int64) int {
	switch v {
	case int64(int16(v)):
		return 2
	case int64(int32(v)):
		return 4
	}
	return 8
}

func load(b []byte, width int) int64 {
	switch width {
	case 2:
		return int64(int16(binary.LittleEndian.Uint16(b)))
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(b)))
	}
	return int64(binary.LittleEndian.Uint64(b))
}

func store(b []byte, width int, v int64) {
	switch width {
	case 2:
		binary.LittleEndian.PutUint16(b, uint16(v))
	case 4:
		binary.LittleEndian.PutUint32(b, uint32(v))
	default:
		binary.LittleEndian.PutUint64(b, uint64(v))
	}
}
