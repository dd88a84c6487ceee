// Package alloc knows how much heap Go's allocator really spends on a request.
// Every memory count in redkit rests on it, which is why a cap on counted bytes
// is also a cap on live heap.
package alloc

import "unsafe"

const (
	pageSize   = 8192
	maxSmall   = 32768
	headerSize = 8 // the type word in front of larger objects that hold pointers
	// maxHeaderless is the largest object whose pointer map fits in its span.
	maxHeaderless = 8 * int(unsafe.Sizeof(uintptr(0))*unsafe.Sizeof(uintptr(0)))
)

// classes are the runtime's size classes. A test compares them with the running allocator.
var classes = [...]uint16{
	0, 8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256,
	288, 320, 352, 384, 416, 448, 480, 512, 576, 640, 704, 768, 896, 1024, 1152, 1280,
	1408, 1536, 1792, 2048, 2304, 2688, 3072, 3200, 3456, 4096, 4864, 5376, 6144, 6528,
	6784, 6912, 8192, 9472, 9728, 10240, 10880, 12288, 13568, 14336, 16384, 18432, 19072,
	20480, 21760, 24576, 27264, 28672, 32768,
}

// rounded maps a size, in units of eight bytes, to its class.
var rounded = func() (table [maxSmall/8 + 1]uint16) {
	class := 0
	for i := range table {
		if i*8 > int(classes[class]) {
			class++
		}
		table[i] = classes[class]
	}
	return table
}()

// Size returns the heap taken by n bytes that hold no pointers.
func Size(n int) int {
	if uint(n) <= maxSmall {
		return int(rounded[uint(n+7)/8])
	}
	return (n + pageSize - 1) &^ (pageSize - 1)
}

// Scanned returns the heap taken by an n-byte object that holds pointers.
func Scanned(n int) int {
	if n > maxHeaderless && n <= maxSmall-headerSize {
		n += headerSize
	}
	return Size(n)
}

// Of returns the heap taken by new(T), for a T that holds pointers.
func Of[T any]() int {
	var zero T
	return Scanned(int(unsafe.Sizeof(zero)))
}

// Bytes returns n zero bytes whose capacity is all that the allocator spends on them.
func Bytes(n int) []byte {
	return make([]byte, n, Size(n))
}
