package hyperloglog

import "golang.org/x/sys/cpu"

func (r *ranks) mergeDense(dense []byte) {
	done := 0
	if cpu.X86.HasAVX2 {
		// The assembly reads 4 bytes past each 24 that it uses, so it is sound only if it leaves out the last.
		done = Registers - 32
		mergeAVX2(r[:done], dense[:denseSize])
	}
	mergePortable(r[done:], dense[done*registerBits/8:])
}

// mergeAVX2 is mergePortable for 32 registers at a time.
//
//go:noescape
func mergeAVX2(into, dense []byte)

func (r *ranks) pack(dense []byte) {
	done := 0
	if cpu.X86.HasAVX2 {
		// The assembly writes 4 bytes past each 24 that it fills, so it too leaves out the last.
		done = Registers - 32
		packAVX2(dense[:denseSize], r[:done])
	}
	packPortable(dense[done*registerBits/8:], r[done:])
}

// packAVX2 is packPortable for 32 registers at a time.
//
//go:noescape
func packAVX2(dense, from []byte)

// histogram makes a pass for each rank that there is. Twenty such passes beat one of single bytes.
func (r *ranks) histogram() (h histogram) {
	if !cpu.X86.HasAVX2 {
		return r.histogramPortable()
	}
	for rank, left := 0, Registers; left > 0; rank++ {
		h[rank] = countAVX2(r, rank)
		left -= h[rank]
	}
	return h
}

// countAVX2 returns how many registers have a rank.
//
//go:noescape
func countAVX2(r *ranks, rank int) int
