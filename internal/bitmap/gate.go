package bitmap

import "encoding/binary"

// gate is any function of two bits, as the XOR of some of four terms: a AND b, a, b, and 1.
// Each mask is all ones if its term takes part. So one loop with no branch serves every operator.
type gate struct{ both, first, second, always uint64 }

const all = ^uint64(0)

func (g *gate) of(a, b uint64) uint64 { return a&(b&g.both^g.first) ^ b&g.second ^ g.always }

func (g *gate) applyPortable(dst, a, b []byte) {
	local := *g // which stays in registers
	for ; len(dst) >= 8 && len(a) >= 8 && len(b) >= 8; dst, a, b = dst[8:], a[8:], b[8:] {
		binary.LittleEndian.PutUint64(dst, local.of(word(a), word(b)))
	}
	for i := range dst {
		dst[i] = byte(local.of(uint64(a[i]), uint64(b[i])))
	}
}
