// Package bitmap reads a string as a row of bits. Bit 0 is the highest bit of
// the first byte, and every bit past the end is 0.
//
//	byte    0                 1
//	bit     0 1 2 3 4 5 6 7   8 9 ...
//	"a"     0 1 1 0 0 0 0 1   0 0 ...
package bitmap

import (
	"encoding/binary"
	"math/bits"
)

// Mask returns the place of a bit in its byte.
func Mask(offset int64) byte { return 0x80 >> (offset & 7) }

// ByteAt returns the byte that holds a bit.
func ByteAt(b []byte, offset int64) byte {
	if offset>>3 >= int64(len(b)) {
		return 0
	}
	return b[offset>>3]
}

// edges returns the bits of the first byte that come before first, and those of the last that come after last.
func edges(first, last int64) (before, after byte) {
	return ^byte(0xff >> (first & 7)), Mask(last) - 1
}

// Count returns how many bits are 1 from first to last, which are in b and in order.
func Count(b []byte, first, last int64) int64 {
	b = b[first>>3 : last>>3+1]
	before, after := edges(first, last)
	return ones(b) - int64(bits.OnesCount8(b[0]&before)+bits.OnesCount8(b[len(b)-1]&after))
}

func onesPortable(b []byte) (n int64) {
	for ; len(b) >= 32; b = b[32:] {
		n += int64(bits.OnesCount64(word(b)) + bits.OnesCount64(word(b[8:])) + bits.OnesCount64(word(b[16:])) + bits.OnesCount64(word(b[24:])))
	}
	for _, c := range b {
		n += int64(bits.OnesCount8(c))
	}
	return n
}

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

// Find returns the first bit with this value from first to last, which are in b and in order.
func Find(b []byte, bit bool, first, last int64) (offset int64, ok bool) {
	var other uint64 // a word with no such bit
	if !bit {
		other = ^other
	}
	b = b[:last>>3+1]
	before, _ := edges(first, last)
	i := int(first >> 3)
	matches := (b[i] ^ byte(other)) &^ before
	if matches == 0 {
		if i = len(b) - len(skip(b[i+1:], other)); i == len(b) {
			return 0, false
		}
		matches = b[i] ^ byte(other)
	}
	if offset = int64(i)<<3 + int64(bits.LeadingZeros8(matches)); offset > last {
		return 0, false
	}
	return offset, true
}

// skip returns b from the first byte on that differs from the bytes of fill.
func skip(b []byte, fill uint64) []byte {
	for len(b) >= 32 && (word(b)^fill)|(word(b[8:])^fill)|(word(b[16:])^fill)|(word(b[24:])^fill) == 0 {
		b = b[32:]
	}
	for len(b) > 0 && b[0] == byte(fill) {
		b = b[1:]
	}
	return b
}
