//go:build !amd64 && !arm64

package goroutine

import "runtime"

// ID returns a number, never 0, that no other live goroutine has. It is the one
// that a stack trace starts with.
func ID() uintptr {
	var trace [40]byte
	runtime.Stack(trace[:], false)
	var id uintptr
	for _, digit := range trace[len("goroutine "):] {
		if digit == ' ' {
			break
		}
		id = id*10 + uintptr(digit-'0')
	}
	return id<<1 | 1
}
