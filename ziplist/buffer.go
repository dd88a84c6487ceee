package ziplist

import (
	"encoding/binary"
	"math"
	"strings"
	"unsafe"

	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/internal/view"
)

// This file holds all of the package's unsafe code. A List keeps a bare pointer
// in place of a slice because the header already records the length. That is
// sound because the pointer is only ever set into a block that has l.front
// bytes before it and zlbytes+l.back bytes from it on: place slices the block,
// the callers of extend check the spare room, and Borrow validates zlbytes.

// maxSpare is the most room that a List can record on either side.
const maxSpare = math.MaxUint16

// zlbytes returns the size in the header of the list, which must have a block.
func (l *List) zlbytes() int {
	return int(binary.LittleEndian.Uint32((*[4]byte)(unsafe.Pointer(l.start))[:]))
}

// bytes returns the encoded list, which must have a block.
func (l *List) bytes() []byte {
	return unsafe.Slice(l.start, l.zlbytes())
}

// block returns the whole allocation, spare room included.
func (l *List) block() []byte {
	first := (*byte)(unsafe.Add(unsafe.Pointer(l.start), -int(l.front)))
	return unsafe.Slice(first, int(l.front)+l.zlbytes()+int(l.back))
}

// place records that the list is the size bytes at block[front:], and returns them.
func (l *List) place(block []byte, front, size int) []byte {
	b := block[front : front+size]
	binary.LittleEndian.PutUint32(b, uint32(size))
	l.start, l.front, l.back = &b[0], uint16(front), uint16(len(block)-front-size)
	return b
}

// extend moves the list's bounds outward into its spare room, or inward for
// negative amounts, and returns the list. The caller completes the header.
func (l *List) extend(front, back int) []byte {
	size := l.zlbytes() + front + back
	l.start = (*byte)(unsafe.Add(unsafe.Pointer(l.start), -front))
	l.front -= uint16(front)
	l.back -= uint16(back)
	b := unsafe.Slice(l.start, size)
	binary.LittleEndian.PutUint32(b, uint32(size))
	return b
}

// gather moves all the spare room to the front, or else the back, if that makes
// room there for n bytes and does not move s. It reports whether it did.
func (l *List) gather(toFront bool, n int, s string) bool {
	spare := int(l.front) + int(l.back)
	if spare < n || spare > maxSpare || l.holds(s) {
		return false
	}
	front, block := 0, l.block()
	if toFront {
		front = spare
	}
	l.place(block, front, copy(block[front:], l.bytes()))
	return true
}

// holds reports whether s points into the list, where an edit would move it.
func (l *List) holds(s string) bool {
	return uintptr(unsafe.Pointer(unsafe.StringData(s)))-uintptr(unsafe.Pointer(l.start)) < uintptr(l.zlbytes())
}

// detach returns values, with copies of any that point into the list.
func (l *List) detach(values []string) []string {
	for _, v := range values {
		if l.holds(v) {
			copies := make([]string, len(values))
			for i := range values {
				copies[i] = strings.Clone(values[i])
			}
			return copies
		}
	}
	return values
}

// newBlock returns at least n bytes: all that the allocator spends on them.
func newBlock(n int) []byte {
	return make([]byte, alloc.Size(n))
}

// adopt copies the encoded list b into a block of its own, with room for extra more bytes.
func (l *List) adopt(b []byte, extra int) {
	block := newBlock(len(b) + min(extra, maxReserve))
	copy(block, b)
	l.place(block, 0, len(b))
}

// encoded returns the list's bytes for reading, even if it has no block.
func (l *List) encoded() []byte {
	if l.start == nil {
		return view.Bytes(emptyList)
	}
	return l.bytes()
}

// resize replaces the bytes [from, to) with n bytes for the caller to fill, and
// returns the list. It moves the shorter side if that side has the room.
func (l *List) resize(from, to, n int) []byte {
	b := l.bytes()
	growth := n - (to - from)
	if growth == 0 {
		return b
	}
	if growth > MaxSize-len(b) {
		panic(tooLarge)
	}
	block, size := l.block(), len(b)+growth
	front := int(l.front)
	frontFits := uint(front-growth) <= maxSpare
	backFits := uint(int(l.back)-growth) <= maxSpare
	switch spare := len(block) - size; {
	case frontFits && from < len(b)-to:
		copy(block[front-growth:], b[:from])
		return l.place(block, front-growth, size)
	case backFits:
		copy(block[front+from+n:], b[to:])
		return l.place(block, front, size)
	case uint(spare) > maxSpare:
		block = newBlock(size)
	}
	copy(block, b[:from])
	copy(block[from+n:], b[to:])
	return l.place(block, 0, size)
}

// maxReserve leaves the allocator's rounding within maxSpare.
const maxReserve = 32 << 10

// Spare returns how many bytes can be added at each end without moving the list. O(1).
func (l *List) Spare() (front, back int) {
	return int(l.front), int(l.back)
}

// Reserve moves the list so that it has the given spare room, up to 32 KiB in all.
// The allocator's rounding goes to the side that asks for more. The block is
// reused if it has the right size, so Reserve(0, 0) frees all that can be freed. O(size).
func (l *List) Reserve(front, back int) {
	front = min(max(front, 0), maxReserve)
	back = min(max(back, 0), maxReserve-front)
	b := l.encoded()
	var block []byte
	if need := front + len(b) + back; alloc.Size(need) == l.HeapSize() {
		block = l.block()
	} else {
		block = newBlock(need)
	}
	if front > back {
		front = len(block) - len(b) - back
	}
	copy(block[front:], b)
	l.place(block, front, len(b))
}

// shrink gives memory back once the list would fit a smaller block even after
// growing by a quarter. The margin stops an add and a delete from reallocating in turn.
func (l *List) shrink() {
	if l.count == 0 {
		*l = List{}
	} else if b := l.bytes(); alloc.Size(len(b)+len(b)/4) < l.HeapSize() {
		l.adopt(b, 0)
	}
}

// HeapSize returns the heap bytes that the list keeps alive beyond its own struct. O(1).
func (l *List) HeapSize() int {
	if l.start == nil {
		return 0
	}
	return int(l.front) + l.zlbytes() + int(l.back)
}

// Clone returns an independent copy with no more spare room than the allocator forces. O(size).
func (l *List) Clone() List {
	c := List{count: l.count}
	if l.count > 0 {
		c.adopt(l.bytes(), 0)
	}
	return c
}
