package lzf

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// probe is how many bytes are hashed and compared to find a match.
	probe = 4
	// hashMultiplier is 2^32 divided by the golden ratio.
	hashMultiplier = 0x9e3779b1

	// The search's step grows by one, up to maxStep, for every stretch of bytes
	// that it passes without a match.
	stretch = 16
	maxStep = 31

	// Clearing the hash table would cost more than compressing a short input,
	// so the table has one of three sizes.
	smallTable  = 1 << 7
	mediumTable = 1 << 10
	largeTable  = 1 << largeTableBits

	largeTableBits = 13
)

// Compress appends the compressed form of src to dst. If that form would not be
// shorter than src, ok is false and out holds just what dst held.
//
// Spare capacity in dst is scratch space and must not overlap src. Either way
// out has room for a call of the same size, so reusing it avoids allocation.
// It takes O(len(src)) time.
func Compress(dst, src []byte) (out []byte, ok bool) {
	room := len(src) + block
	dst = slices.Grow(dst, room)
	spare := dst[len(dst) : len(dst)+room]
	var n int
	switch {
	case len(src) <= smallTable:
		var table [smallTable]uint16
		n = compress(spare, src, table[:])
	case len(src) <= mediumTable:
		var table [mediumTable]uint16
		n = compress(spare, src, table[:])
	default:
		n = compressLarge(spare, src)
	}
	return dst[:len(dst)+n], n > 0
}

// compressLarge keeps the large table out of the stack frame of Compress.
//
//go:noinline
func compressLarge(dst, src []byte) int {
	var table [largeTable]uint16
	return compress(dst, src, table[:])
}

// compress writes tokens to dst, which is a block longer than src. It returns
// their size, or 0 unless that is less than len(src).
func compress(dst, src []byte, table []uint16) int {
	dst, src = slices.Clip(dst), slices.Clip(src) // so that one register serves as length and capacity
	written, done := 0, 0                         // dst[:written] stands for src[:done]
	for {
		at, distance := findMatch(src, done, table)
		if written+runsSize(at-done) >= len(src) {
			return 0
		}
		if distance == 0 {
			return putRuns(dst, written, src[done:], at-done)
		}
		end := matchEnd(src, at+probe, distance)
		for at > done && at > distance && src[at-1] == src[at-1-distance] {
			at--
		}
		written = putRuns(dst, written, src[done:], at-done)
		for end-at > maxMatch {
			if written >= len(src) {
				return 0
			}
			n := min(maxMatch, end-at-minMatch) // leave enough for a last token
			written = putMatch(dst, written, n, distance)
			at += n
		}
		written = putMatch(dst, written, end-at, distance)
		done = end
	}
}

// findMatch returns the first position it finds, from start on, whose probe
// bytes also occur distance bytes earlier; or len(src) and 0.
//
// The table maps a hash to the low 16 bits of the last position that had it.
// Those bits give a distance, which wraps round to stay in reach, so the comparison
// is the only test that a stale entry needs.
func findMatch(src []byte, start int, table []uint16) (at, distance int) {
	src = slices.Clip(src)
	mask := len(table) - 1
	_ = table[mask]
	last := len(src) - probe
	at = max(start, 1)
	for step := 1; at <= last; step = min(step+1, maxStep) {
		for stop := min(last, at+stretch); at <= stop; at += step {
			word := binary.LittleEndian.Uint32(src[at : at+probe])
			slot := &table[int(word*hashMultiplier>>(32-largeTableBits))&mask]
			distance = (at-1-int(*slot))&(maxDistance-1) + 1
			*slot = uint16(at)
			from := at - distance
			if binary.LittleEndian.Uint32(src[from:from+probe]) == word {
				return at, distance
			}
		}
	}
	return len(src), 0
}

// matchEnd returns the first position from at on whose byte differs from the
// one distance bytes earlier, or len(src).
func matchEnd(src []byte, at, distance int) int {
	for ; at <= len(src)-8; at += 8 {
		from := at - distance
		diff := binary.LittleEndian.Uint64(src[at:at+8]) ^ binary.LittleEndian.Uint64(src[from:from+8])
		if diff != 0 {
			return at + bits.TrailingZeros64(diff)/8
		}
	}
	for at < len(src) && src[at] == src[at-distance] {
		at++
	}
	return at
}

// runsSize returns the size of n bytes stored as runs.
func runsSize(n int) int {
	return n + int(uint(n+maxRun-1)/maxRun)
}

// putRuns writes src[:n] as runs at dst[at:] and returns where they end.
func putRuns(dst []byte, at int, src []byte, n int) int {
	for n > 0 {
		size := min(n, maxRun)
		dst[at] = byte(size - 1)
		if size <= block && len(src) >= block {
			copyBlock(dst[at+1:], src)
		} else {
			copy(dst[at+1:], src[:size])
		}
		at, src, n = at+1+size, src[size:], n-size
	}
	return at
}

// putMatch writes one match at dst[at:] and returns where it ends.
func putMatch(dst []byte, at, length, distance int) int {
	length -= lengthBias
	distance--
	dst[at] = byte(min(length, longMatch)<<lengthShift | distance>>8)
	if length >= longMatch {
		at++
		dst[at] = byte(length - longMatch)
	}
	dst[at+1] = byte(distance)
	return at + 2
}
