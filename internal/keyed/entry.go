package keyed

import (
	"unsafe"

	"github.com/redkit/redkit/internal/thin"
)

// entry is an immutable key and value behind one word.
//
// Most entries are a [thin.Pair], or a [thin.String] when the value is empty,
// with a length byte in front of each text. But texts of 16, 32 or 48 bytes, as
// UUIDs and digests are, fill a size class exactly, and one more byte would cost
// 8 or 16. Such an entry is bare: the block holds only the texts, and the
// lengths are the distance by which the pointer is moved into the block.
//
//	low bits of the pointer   block
//	 000                      thin.Pair
//	 100                      thin.String
//	vvkk, kk > 0              kk*16 bytes of key, vv*16 bytes of value
//
// This is sound because every block has at least 16 bytes, so the moved pointer
// stays inside it and keeps it alive; because the heap does not move; and because
// tagged verifies the alignment that frees those bits.
type entry struct{ p unsafe.Pointer }

const (
	unit     = 16
	unitBits = 2
	maxUnits = 1<<unitBits - 1
	keyOnly  = 1 << unitBits
	thinSpan = 2 * keyOnly // the alignment of a thin block
)

func newEntry(key, value string) entry {
	k, v := len(key)/unit, len(value)/unit
	switch {
	case (len(key)|len(value))%unit == 0 && k > 0 && k|v <= maxUnits:
		block := make([]byte, len(key)+len(value))
		copy(block[copy(block, key):], value)
		return tagged(unsafe.Pointer(&block[0]), unit, v<<unitBits|k)
	case value == "":
		s := thin.NewString(key)
		return tagged(*(*unsafe.Pointer)(unsafe.Pointer(&s)), thinSpan, keyOnly)
	}
	pair := thin.NewPair(key, value)
	return tagged(*(*unsafe.Pointer)(unsafe.Pointer(&pair)), thinSpan, 0)
}

func tagged(block unsafe.Pointer, alignment uintptr, tag int) entry {
	if uintptr(block)%alignment != 0 {
		panic("keyed: the allocator returned a block that is not aligned to its size class")
	}
	return entry{unsafe.Add(block, tag)}
}

// bare returns both texts of a bare entry, and the length of its key, which is 0 for any other.
func (e entry) bare() (texts string, keyLen int) {
	tag := int(uintptr(e.p) % unit)
	if keyLen = tag & maxUnits * unit; keyLen == 0 {
		return "", 0
	}
	return unsafe.String((*byte)(unsafe.Add(e.p, -tag)), keyLen+tag>>unitBits*unit), keyLen
}

func (e entry) isKeyOnly() bool { return uintptr(e.p)&keyOnly != 0 }

func (e entry) asPair() thin.Pair { return *(*thin.Pair)(unsafe.Pointer(&e.p)) }

func (e entry) asString() thin.String {
	block := unsafe.Add(e.p, -keyOnly)
	return *(*thin.String)(unsafe.Pointer(&block))
}

func (e entry) key() string {
	switch texts, keyLen := e.bare(); {
	case keyLen > 0:
		return texts[:keyLen]
	case e.isKeyOnly():
		return e.asString().String()
	}
	return e.asPair().Key()
}

func (e entry) value() string {
	switch texts, keyLen := e.bare(); {
	case keyLen > 0:
		return texts[keyLen:]
	case e.isKeyOnly():
		return ""
	}
	return e.asPair().Value()
}

func (e entry) heapSize() int {
	switch texts, keyLen := e.bare(); {
	case keyLen > 0:
		return len(texts)
	case e.isKeyOnly():
		return e.asString().HeapSize()
	}
	return e.asPair().HeapSize()
}
