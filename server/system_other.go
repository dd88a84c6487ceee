//go:build !unix

package server

import (
	"io"
	"net"
)

// directSocket does not exist on this system, so every reply goes through the outbox's writer.
type directSocket struct{ io.Reader }

func newDirectSocket(net.Conn) *directSocket { return nil }

func (*directSocket) tryWrite([]byte) int { return 0 }
func (*directSocket) peerClosed() bool    { return false }

func cpuTime() (system, user float64, ok bool) { return 0, 0, false }
