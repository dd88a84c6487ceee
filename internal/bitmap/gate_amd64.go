package bitmap

import "golang.org/x/sys/cpu"

// apply fills dst from a and b, which are at least as long. Either may be dst itself.
func (g *gate) apply(dst, a, b []byte) {
	const step = 64
	done := len(dst) &^ (step - 1)
	if done == 0 || !cpu.X86.HasAVX2 {
		g.applyPortable(dst, a, b)
		return
	}
	applyAVX2(g, dst[:done], a[:done], b[:done])
	g.applyPortable(dst[done:], a[done:], b[done:])
}

// applyAVX2 is sound because its slices have one length, which is a positive multiple of its step.
//
//go:noescape
func applyAVX2(masks *gate, dst, a, b []byte)
