package lzf

import "math"

const (
	maxRun      = 32
	maxDistance = 1 << 13

	// A match stores its length less lengthBias in the top three bits of its
	// first byte. The value longMatch there means that a byte with the rest follows.
	lengthShift = 5
	lengthBias  = 2
	longMatch   = 7
	minMatch    = 3
	maxMatch    = lengthBias + longMatch + math.MaxUint8

	// maxRatio is what the densest token achieves: the longest match, in three bytes.
	maxRatio = maxMatch / 3

	// block is how many bytes a fixed-size copy moves. Such a copy compiles to a
	// few instructions, so moving too much is cheaper than moving the exact count.
	block = 16
)

// MaxDecompressedLen returns an upper bound on the size that n compressed bytes
// expand to. Check an untrusted length against it before allocating.
func MaxDecompressedLen(n int) int {
	if n > math.MaxInt/maxRatio {
		return math.MaxInt
	}
	return n * maxRatio
}

// copyBlock copies the first block of src to dst.
func copyBlock(dst, src []byte) {
	*(*[block]byte)(dst) = [block]byte(src)
}
