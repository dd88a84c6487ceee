package bitmap

import "golang.org/x/sys/cpu"

// The assembly is sound because it only reads, and only whole blocks of its slice.

const (
	block = 256
	// stride bounds one call, as the scheduler cannot interrupt assembly.
	stride = 1 << 20
)

func ones(b []byte) (n int64) {
	for len(b) >= block && cpu.X86.HasAVX2 {
		size := min(len(b), stride) &^ (block - 1)
		if cpu.X86.HasAVX512VPOPCNTDQ {
			n += onesAVX512(b[:size])
		} else {
			n += onesAVX2(b[:size])
		}
		b = b[size:]
	}
	return n + onesPortable(b)
}

// Both take one or more whole blocks.

//go:noescape
func onesAVX512(b []byte) int64

//go:noescape
func onesAVX2(b []byte) int64
