// Package thin holds immutable bytes behind a single word. A Go string takes
// two words, a pointer and a length; here the length sits in front of the
// bytes, so a bucket or a node holds twice as many references.
//
// The unsafe arithmetic is sound because every pointer comes from a constructor
// below, stays inside that one allocation, and its bytes never change.
package thin

import (
	"encoding/binary"
	"unsafe"

	"github.com/redkit/redkit/internal/alloc"
)

// A length below wide takes one byte. Any other is wide followed by four bytes.
const wide = 0xff

func lengthSize(n int) int {
	if n < wide {
		return 1
	}
	return 5
}

func appendText(dst []byte, s string) []byte {
	if len(s) < wide {
		dst = append(dst, byte(len(s)))
	} else {
		dst = binary.NativeEndian.AppendUint32(append(dst, wide), uint32(len(s)))
	}
	return append(dst, s...)
}

func textAt(p unsafe.Pointer) string {
	n := int(*(*byte)(p))
	if n == 0 {
		return "" // one past the length byte may lie outside the allocation
	}
	if n == wide {
		n = int(binary.NativeEndian.Uint32((*[5]byte)(p)[1:]))
		p = unsafe.Add(p, 4)
	}
	return unsafe.String((*byte)(unsafe.Add(p, 1)), n)
}

// allocate returns an empty slice with room for n bytes. It asks for at least
// 16, because smaller objects share a block and would keep each other alive.
func allocate(n int) []byte { return make([]byte, 0, max(n, 16)) }

func heapSize(n int) int { return alloc.Size(max(n, 16)) }

// String is one text. The zero value refers to nothing and must not be read.
type String struct{ p unsafe.Pointer }

// NewString copies s, which must be shorter than 2 GiB.
func NewString(s string) String {
	b := appendText(allocate(lengthSize(len(s))+len(s)), s)
	return String{unsafe.Pointer(&b[0])}
}

// String returns the text without copying it.
func (s String) String() string { return textAt(s.p) }

// HeapSize returns the size of the allocation.
func (s String) HeapSize() int {
	n := len(s.String())
	return heapSize(lengthSize(n) + n)
}

// Pair is a key and a value in one allocation. The zero value refers to nothing and must not be read.
type Pair struct{ p unsafe.Pointer }

// NewPair copies key and value, each of which must be shorter than 2 GiB.
func NewPair(key, value string) Pair {
	b := appendText(appendText(allocate(pairSize(key, value)), key), value)
	return Pair{unsafe.Pointer(&b[0])}
}

func pairSize(key, value string) int {
	return lengthSize(len(key)) + len(key) + lengthSize(len(value)) + len(value)
}

// Key returns the key without copying it.
func (p Pair) Key() string { return textAt(p.p) }

// Value returns the value without copying it.
func (p Pair) Value() string {
	n := len(p.Key())
	return textAt(unsafe.Add(p.p, lengthSize(n)+n))
}

// HeapSize returns the size of the allocation.
func (p Pair) HeapSize() int { return heapSize(pairSize(p.Key(), p.Value())) }
