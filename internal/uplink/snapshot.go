package uplink

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/redkit/redkit/internal/backlog"
)

// Snapshot asks for an RDB file of one instant, with no stream after it. The connection is good for nothing else afterwards.
func (c *Conn) Snapshot() (io.Reader, error) {
	if err := c.offer([]string{"capa", "eof"}, []string{"rdb-only", "1"}, []string{"version", valkeyVersion}); err != nil {
		return nil, err
	}
	if err := c.send("SYNC"); err != nil {
		return nil, err
	}
	return c.openSnapshot()
}

// openSnapshot reads the header, which gives the length of a file on the primary's disk, or else the mark that will follow it.
func (c *Conn) openSnapshot() (io.Reader, error) {
	if err := c.skipKeepalives(); err != nil {
		return nil, err
	}
	line, err := c.in.ReadSlice('\n')
	if err != nil {
		return nil, err
	}
	header := strings.TrimSuffix(string(line), "\r\n")
	if mark, ok := strings.CutPrefix(header, "$EOF:"); ok && len(mark) == backlog.IDLen {
		return &marked{in: c.in, mark: []byte(mark)}, nil
	}
	digits, ok := strings.CutPrefix(header, "$")
	if size, err := strconv.ParseInt(digits, 10, 64); ok && err == nil && size >= 0 {
		return io.LimitReader(c.in, size), nil
	}
	return nil, fmt.Errorf("the primary sends %.200q in place of a snapshot", header)
}

// marked reads up to a mark, and takes nothing after it.
type marked struct {
	in   *bufio.Reader
	mark []byte // nil once it has been read
}

func (m *marked) Read(p []byte) (int, error) {
	if m.mark == nil {
		return 0, io.EOF
	}
	if _, err := m.in.Peek(len(m.mark)); err != nil || len(p) == 0 {
		return 0, err
	}
	undecided := len(m.mark) - 1 // the bytes at the end that may start the mark
	window, _ := m.in.Peek(min(m.in.Buffered(), len(p)+undecided))
	n := bytes.Index(window, m.mark)
	switch {
	case n == 0:
		_, _ = m.in.Discard(len(m.mark)) // it is in the buffer
		m.mark = nil
		return 0, io.EOF
	case n < 0:
		n = len(window) - undecided
	}
	return m.in.Read(p[:n])
}
