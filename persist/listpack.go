package persist

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
)

// A listpack, which replaced the ziplist in Redis 7, is:
//
//	size uint32 | count uint16 | entry... | ff
//
// Each entry ends with its own size, the back-length, so that the list can be
// walked from the tail. Its first byte gives its form:
//
//	0xxxxxxx            integer of 7 bits
//	10xxxxxx            string of a 6-bit length
//	110xxxxx yyyyyyyy   signed integer of 13 bits
//	1110xxxx yyyyyyyy   string of a 12-bit length
//	f0                  string of a 32-bit length
//	f1, f2, f3, f4      signed integer of 16, 24, 32 or 64 bits
const (
	listpackHeaderSize   = 6
	listpackUnknownCount = math.MaxUint16
	packedEnd            = 0xff // closes a listpack or zipmap
)

// walkListpack checks data and passes each entry to yield, until that returns false.
func walkListpack(data []byte, yield func(entry) bool) error {
	if len(data) <= listpackHeaderSize || int64(binary.LittleEndian.Uint32(data)) != int64(len(data)) || data[len(data)-1] != packedEnd {
		return errors.New("listpack: its header and end mark do not match its size")
	}
	count := 0
	for rest := data[listpackHeaderSize : len(data)-1]; len(rest) > 0; count++ {
		e, size := listpackEntry(rest)
		if size == 0 {
			return fmt.Errorf("listpack: entry %d has an unknown encoding or runs past the end", count)
		}
		width := backLengthWidth(rest[size:], size)
		if width == 0 {
			return fmt.Errorf("listpack: entry %d has a wrong back-length", count)
		}
		if !yield(e) {
			return nil
		}
		rest = rest[size+width:]
	}
	if stated := int(binary.LittleEndian.Uint16(data[4:])); stated != count && stated != listpackUnknownCount {
		return fmt.Errorf("listpack: it holds %d entries, not the stated %d", count, stated)
	}
	return nil
}

// listpackEntry decodes the entry that starts b. Its size leaves out the
// back-length, and is 0 if the entry is bad.
func listpackEntry(b []byte) (e entry, size int) {
	var head int      // bytes before the body
	var length uint64 // bytes in the body
	switch first := b[0]; {
	case first < 0x80:
		return entry{int: int64(first), isInt: true}, 1
	case first < 0xc0:
		head, length = 1, uint64(first&0x3f)
	case first < 0xe0 && len(b) >= 2:
		return entry{int: int64(int16(binary.BigEndian.Uint16(b)<<3) >> 3), isInt: true}, 2
	case first < 0xf0 && len(b) >= 2:
		head, length = 2, uint64(binary.BigEndian.Uint16(b)&0xfff)
	case first == 0xf0 && len(b) >= 5:
		head, length = 5, uint64(binary.LittleEndian.Uint32(b[1:]))
	case first >= 0xf1 && first <= 0xf4:
		head, length, e.isInt = 1, [...]uint64{2, 3, 4, 8}[first-0xf1], true
	default:
		return entry{}, 0
	}
	if length > uint64(len(b)-head) {
		return entry{}, 0
	}
	size = head + int(length)
	if e.isInt {
		e.int = signed(b[head:size])
	} else {
		e.bytes = b[head:size]
	}
	return e, size
}

// backLengthWidth returns how many bytes at the start of b spell size, or 0 if
// they do not. A back-length has seven bits a byte, the highest first, and the
// top bit set in every byte but the first.
func backLengthWidth(b []byte, size int) int {
	width := (bits.Len(uint(size)) + 6) / 7
	if isDisputed(size) && len(b) > 0 && b[0] == 0 {
		width++
	}
	if width > len(b) {
		return 0
	}
	for i := width - 1; i > 0; i-- {
		if b[i] != byte(size)|0x80 {
			return 0
		}
		size >>= 7
	}
	if b[0] != byte(size) {
		return 0
	}
	return width
}
