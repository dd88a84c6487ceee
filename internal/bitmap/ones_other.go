//go:build !amd64

package bitmap

func ones(b []byte) int64 { return onesPortable(b) }
