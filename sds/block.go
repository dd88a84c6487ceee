package sds

import (
	"encoding/binary"
	"math"
	"unsafe"
)

// This file turns one pointer back into a slice. That is sound because the
// pointer is always the start of a block made by newBlock, whose width and
// capacity never change and give the size of the allocation.

// block points at a header. The nil block has no length and no capacity.
type block struct{ start *byte }

// widthFor returns the width of the header fields for a capacity.
func widthFor(capacity int) int {
	switch {
	case capacity <= math.MaxUint8:
		return 1
	case capacity <= math.MaxUint16:
		return 2
	}
	return 4
}

func headerSize(width int) int { return 1 + 2*width }

// newBlock returns a block that holds a copy of content.
func newBlock(content []byte, capacity int) block {
	if capacity == 0 {
		return block{}
	}
	width := widthFor(capacity)
	memory := make([]byte, headerSize(width)+capacity)
	memory[0] = byte(width)
	putField(memory[1:1+width], len(content))
	putField(memory[1+width:headerSize(width)], capacity)
	copy(memory[headerSize(width):], content)
	return block{&memory[0]}
}

// fields returns the length and capacity fields of a block that is not nil.
func (b block) fields() (length, capacity []byte) {
	width := int(*b.start)
	header := unsafe.Slice(b.start, headerSize(width))
	return header[1 : 1+width], header[1+width:]
}

// content returns the bytes in use, with the spare room as their capacity.
func (b block) content() []byte {
	if b.start == nil {
		return nil
	}
	length, capacity := b.fields()
	skip := headerSize(len(length))
	return unsafe.Slice(b.start, skip+field(capacity))[skip : skip+field(length)]
}

func (b block) headerSize() int {
	if b.start == nil {
		return 0
	}
	return headerSize(int(*b.start))
}

func (b block) setLen(n int) {
	if b.start != nil {
		length, _ := b.fields()
		putField(length, n)
	}
}

func field(f []byte) int {
	switch len(f) {
	case 1:
		return int(f[0])
	case 2:
		return int(binary.LittleEndian.Uint16(f))
	}
	return int(binary.LittleEndian.Uint32(f))
}

func putField(f []byte, n int) {
	switch len(f) {
	case 1:
		f[0] = byte(n)
	case 2:
		binary.LittleEndian.PutUint16(f, uint16(n))
	default:
		binary.LittleEndian.PutUint32(f, uint32(n))
	}
}
