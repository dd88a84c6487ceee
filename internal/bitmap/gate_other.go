//go:build !amd64

package bitmap

func (g *gate) apply(dst, a, b []byte) { g.applyPortable(dst, a, b) }
