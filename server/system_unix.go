//go:build unix

package server

import (
	"cmp"
	"errors"
	"io"
	"net"
	"syscall"
)

// directSocket does what net.Conn cannot: it tries a socket without waiting for it.
type directSocket struct {
	raw syscall.RawConn

	reading, writing attempt
}

// attempt carries a read or a write through RawConn, as a closure for each would allocate.
type attempt struct {
	run   func(fd uintptr) (done bool)
	bytes []byte
	n     int
	err   error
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
	r, w := &s.reading, &s.writing
	r.run = func(fd uintptr) bool {
		for r.err = syscall.EINTR; r.err == syscall.EINTR; { //nolint:errorlint // it is not wrapped
			r.n, r.err = readSocket(fd, r.bytes)
		}
		return r.err != syscall.EAGAIN //nolint:errorlint // it is not wrapped
	}
	w.run = func(fd uintptr) bool {
		w.n, w.err = writeSocket(fd, w.bytes)
		return true
	}
	return &s
}

// Read is that of net.Conn, for a buffer that is not empty.
func (s *directSocket) Read(b []byte) (int, error) {
	r := &s.reading
	r.bytes = b
	err := s.raw.Read(r.run)
	if r.bytes = nil; err != nil || r.err != nil || r.n == 0 {
		return 0, cmp.Or(err, r.err, io.EOF)
	}
	return r.n, nil
}

// tryWrite returns how many bytes the socket took at once. An error shows when the rest is written.
func (s *directSocket) tryWrite(b []byte) int {
	w := &s.writing
	w.bytes, w.n = b, 0
	_ = s.raw.Write(w.run)
	w.bytes = nil
	return max(0, w.n)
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
