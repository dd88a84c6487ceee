package intset

import (
	"encoding/binary"
	"iter"
	"unsafe"

	"github.com/redkit/redkit/internal/alloc"
)

// A Set keeps a bare pointer in place of a slice, because the header gives the
// length. That is sound because every block is allocated with the whole size
// class of its length, and moves whenever its length enters another class.

const (
	countOffset = 4
	headerSize  = 8
	minWidth    = 2
)

// block returns the header and the members.
func (s *Set) block() []byte {
	if s.header == nil {
		return nil
	}
	return unsafe.Slice(&s.header[0], headerSize+s.width()*s.Len())
}

func headerOf(block []byte) *[headerSize]byte { return (*[headerSize]byte)(block) }

func cloneBlock(block []byte) *[headerSize]byte {
	if block == nil {
		return nil
	}
	return headerOf(append(alloc.Bytes(len(block))[:0], block...))
}

// rebuild moves to a new block of count members, the first of which are values.
func (s *Set) rebuild(width, count int, values iter.Seq[int64]) {
	block := alloc.Bytes(headerSize + width*count)
	block[0] = byte(width)
	binary.LittleEndian.PutUint32(block[countOffset:], uint32(count))
	offset := headerSize
	for v := range values {
		store(block[offset:], width, v)
		offset += width
	}
	s.header = headerOf(block)
}

// resize makes the block hold count members, keeping those that still fit.
func (s *Set) resize(count int) {
	if count == 0 {
		s.header = nil
		return
	}
	if size := headerSize + s.width()*count; alloc.Size(size) != s.HeapSize() {
		block := alloc.Bytes(size)
		copy(block, s.block())
		s.header = headerOf(block)
	}
	binary.LittleEndian.PutUint32(s.header[countOffset:], uint32(count))
}

func (s *Set) width() int {
	if s.header == nil {
		return minWidth
	}
	return int(s.header[0])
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
