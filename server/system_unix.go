//go:build unix

package server

import (
	"errors"
	"net"
	"syscall"
)

// directSocket does what net.Conn cannot: it tries a socket without waiting for it.
type directSocket struct {
	raw syscall.RawConn

	// A closure for each write would allocate, so one passes through these.
	write   func(fd uintptr) bool
	pending []byte
	written int
}

// newDirectSocket returns nil for anything that may wrap its socket's reads and writes.
func newDirectSocket(socket net.Conn) *directSocket {
	var s directSocket
	switch socket := socket.(type) {
	case *net.TCPConn:
		s.raw, _ = socket.SyscallConn()
	case *net.UnixConn:
		s.raw, _ = socket.SyscallConn()
	}
	if s.raw == nil {
		return nil
	}
	s.write = func(fd uintptr) bool {
		s.written, _ = syscall.Write(int(fd), s.pending)
		return true
	}
	return &s
}

// tryWrite returns how many bytes the socket took at once. An error shows when the rest is written.
func (s *directSocket) tryWrite(b []byte) int {
	s.pending, s.written = b, 0
	_ = s.raw.Write(s.write)
	s.pending = nil
	return max(0, s.written)
}

// peerClosed reports whether the next read would find the end. It is safe for concurrent use.
func (s *directSocket) peerClosed() (closed bool) {
	err := s.raw.Control(func(fd uintptr) {
		var b [1]byte
		n, _, err := syscall.Recvfrom(int(fd), b[:], syscall.MSG_PEEK)
		closed = n == 0 && err == nil || errors.Is(err, syscall.ECONNRESET)
	})
	return closed || err != nil
}

// cpuTime returns the seconds that the process has spent in the kernel and outside it.
func cpuTime() (system, user float64, ok bool) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Stime.Nano()) / 1e9, float64(usage.Utime.Nano()) / 1e9, err == nil
}
