package hyperloglog

import (
	"encoding/binary"
	"math/bits"

	"github.com/redkit/redkit/internal/view"
)

// Locate returns the register that an element belongs to, and its rank, from 1 to 51. O(len(element)).
func Locate(element string) (register int, rank uint8) {
	h := murmur64A(view.Bytes(element))
	return int(h % Registers), uint8(bits.TrailingZeros64(h>>indexBits|1<<rankBits) + 1)
}

// murmur64A is Austin Appleby's MurmurHash64A with Redis's seed. Any other hash would
// count as well, but its sketches could not be merged with those that Redis has made.
func murmur64A(b []byte) uint64 {
	const seed, multiplier, shift = 0xadc83b19, 0xc6a4a7935bd1e995, 47
	mix := func(x uint64) uint64 { return (x ^ x>>shift) * multiplier }
	h := seed ^ uint64(len(b))*multiplier
	for ; len(b) >= 8; b = b[8:] {
		h = (h ^ mix(binary.LittleEndian.Uint64(b)*multiplier)) * multiplier
	}
	if len(b) > 0 {
		for i, c := range b {
			h ^= uint64(c) << (8 * i & 63)
		}
		h *= multiplier
	}
	h = mix(h)
	return h ^ h>>shift
}
