package sds

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/internal/view"
)

// MaxLen is the most bytes that a [String] holds: 512 MiB.
const MaxLen = 512 << 20

// maxSpare is the most spare room that growth leaves.
const maxSpare = 1 << 20

// A call that returns one of these errors has changed and allocated nothing.
var (
	ErrTooLong = errors.New("sds: string would exceed 512 MiB")
	ErrOffset  = errors.New("sds: negative offset or length")
)

// String is a mutable run of any bytes, one word in size. The zero value is empty
// and ready to use. Any number of goroutines may read it while none writes.
//
// Assignment moves a String: both values share one block, so only one may stay
// in use. Copy it with [String.Clone].
type String struct {
	block block
}

// New returns a String holding a copy of content, with no spare room. O(n).
func New(content string) (String, error) {
	if len(content) > MaxLen {
		return String{}, ErrTooLong
	}
	return String{newBlock(view.Bytes(content), len(content))}, nil
}

// Len returns the number of bytes. O(1).
func (s String) Len() int { return len(s.block.content()) }

// Cap returns the length that s can reach without allocating. O(1).
func (s String) Cap() int { return cap(s.block.content()) }

// Bytes returns the content without copying it. The caller may edit the bytes
// in place. They are valid until the next call that changes s. O(1).
func (s String) Bytes() []byte { return slices.Clip(s.block.content()) }

// String returns a copy of the content. O(n).
func (s String) String() string { return string(s.block.content()) }

// Range returns the bytes from start to end inclusive, on the terms of
// [String.Bytes]. A negative index counts from the end, so -1 is the last byte.
// Indexes beyond either end move to that end, as in GETRANGE. O(1).
func (s String) Range(start, end int) []byte {
	content := s.block.content()
	if end < start && start < 0 {
		return nil
	}
	if start < 0 {
		start = max(start+len(content), 0)
	}
	if end < 0 {
		end = max(end+len(content), 0)
	}
	if end = min(end, len(content)-1); start > end {
		return nil
	}
	return slices.Clip(content[start : end+1])
}

// ReadAt implements [io.ReaderAt]. O(len(p)).
func (s String) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, ErrOffset
	}
	content := s.block.content()
	n := copy(p, content[min(offset, int64(len(content))):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// Clone returns an independent copy with no spare room. O(n).
func (s String) Clone() String {
	content := s.block.content()
	return String{newBlock(content, len(content))}
}

// HeapSize returns the heap bytes of the block. O(1).
func (s String) HeapSize() int { return alloc.Size(s.block.headerSize() + s.Cap()) }

// Layout describes how a [String] is stored. The three parts add up to its block.
type Layout struct {
	Header int // bytes of width, length and capacity
	Len    int // bytes of content
	Spare  int // bytes of spare room
}

// Layout returns the string's present layout. O(1).
func (s String) Layout() Layout {
	return Layout{Header: s.block.headerSize(), Len: s.Len(), Spare: s.Cap() - s.Len()}
}

// Check verifies the invariants. O(1).
func (s String) Check() error {
	if s.block.start == nil {
		return nil
	}
	lengthField, capacityField := s.block.fields()
	width, length, capacity := len(lengthField), field(lengthField), field(capacityField)
	if capacity == 0 || capacity > MaxLen || length > capacity || width != widthFor(capacity) {
		return fmt.Errorf("sds: bad header: width %d, length %d, capacity %d", width, length, capacity)
	}
	return nil
}
