//go:build !amd64

package clock

const hasCounter = false

func cycles() uint64 { return 0 }
