//go:build amd64 || arm64

package goroutine

// ID returns a number, never 0, that no other live goroutine has. It is the
// address of the runtime's record of the goroutine, which never moves and is
// only compared, so nothing depends on that record's layout.
func ID() uintptr
