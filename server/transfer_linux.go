//go:build !race

package server

import (
	"syscall"
	"unsafe"
)

// These calls do not tell the scheduler, which would wake its monitor and other threads for
// them: without a pipeline, that is a third of the throughput. It is sound because the socket
// is non-blocking, so they return at once, and the pointer is converted in the call itself.

func readSocket(fd uintptr, b []byte) (int, error)  { return transfer(syscall.SYS_READ, fd, b) }
func writeSocket(fd uintptr, b []byte) (int, error) { return transfer(syscall.SYS_WRITE, fd, b) }

func transfer(trap, fd uintptr, b []byte) (int, error) {
	n, _, errno := syscall.RawSyscall(trap, fd, uintptr(unsafe.Pointer(&b[0])), uintptr(len(b)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
