package hyperloglog

import (
	"encoding/binary"
	"iter"
)

const (
	registerBits = 6
	registerMask = 1<<registerBits - 1
	denseSize    = Registers * registerBits / 8
)

// densePair returns two bytes that hold a register. The last has no byte after it, and takes the one before.
func densePair(dense []byte, register int) (pair []byte, shift int) {
	at := min(register*registerBits/8, denseSize-2)
	return dense[at:], register*registerBits - 8*at
}

func denseRank(dense []byte, register int) uint8 {
	pair, shift := densePair(dense, register)
	return uint8(binary.LittleEndian.Uint16(pair) >> shift & registerMask)
}

func raiseDense(dense []byte, register int, rank uint8) (changed bool) {
	old := denseRank(dense, register)
	if old >= rank {
		return false
	}
	pair, shift := densePair(dense, register)
	binary.LittleEndian.PutUint16(pair, binary.LittleEndian.Uint16(pair)+uint16(rank-old)<<shift)
	return true
}

// ranks is every register in a byte of its own, which is the form to compute with.
type ranks [Registers]uint8

// raised yields the registers whose rank is not 0, and skips eight at a time where it can.
func (r *ranks) raised() iter.Seq2[int, uint8] {
	return func(yield func(int, uint8) bool) {
		for first := 0; first < Registers; first += 8 {
			for register, w := first, binary.LittleEndian.Uint64(r[first:]); w != 0; register, w = register+1, w>>8 {
				if uint8(w) > 0 && !yield(register, uint8(w)) {
					return
				}
			}
		}
	}
}

// Eight registers are 6 bytes when packed and a word when not. Three steps lead from
// one to the other, each of which moves the upper half of every group of 48, 24 or 12 bits.
const (
	low24 = 0x00000000_00ffffff
	low12 = 0x00000fff_00000fff
	low6  = 0x003f003f_003f003f
)

func packPortable(dense, from []byte) {
	for ; len(from) >= 8 && len(dense) >= 6; from, dense = from[8:], dense[6:] {
		x := binary.LittleEndian.Uint64(from)
		x = x&low6 | x>>2&(low6<<6)
		x = x&low12 | x>>4&(low12<<12)
		x = x&low24 | x>>8&(low24<<24)
		binary.LittleEndian.PutUint32(dense, uint32(x))
		binary.LittleEndian.PutUint16(dense[4:], uint16(x>>32))
	}
}

// mergePortable raises each of the ranks to its packed register, eight at a time.
func mergePortable(into, dense []byte) {
	const tops = 0x80808080_80808080
	for ; len(into) >= 8 && len(dense) >= 6; into, dense = into[8:], dense[6:] {
		x := uint64(binary.LittleEndian.Uint32(dense)) | uint64(binary.LittleEndian.Uint16(dense[4:]))<<32
		x = x&low24 | x&(low24<<24)<<8
		x = x&low12 | x&(low12<<12)<<4
		x = x&low6 | x&(low6<<6)<<2

		// A byte keeps its top bit through the subtraction if x is not the smaller there.
		old := binary.LittleEndian.Uint64(into)
		gain := (x | tops) - old
		higher := gain & tops
		binary.LittleEndian.PutUint64(into, old+gain&(higher-higher>>7))
	}
}

func (r *ranks) histogramPortable() (h histogram) {
	// Neighbours are often equal, and with one table each increment would wait for the last.
	var tables [8][256]uint16
	for rest := r[:]; len(rest) >= 8; rest = rest[8:] {
		tables[0][rest[0]]++
		tables[1][rest[1]]++
		tables[2][rest[2]]++
		tables[3][rest[3]]++
		tables[4][rest[4]]++
		tables[5][rest[5]]++
		tables[6][rest[6]]++
		tables[7][rest[7]]++
	}
	for i := range tables {
		for rank := range h {
			h[rank] += int(tables[i][rank])
		}
	}
	return h
}
