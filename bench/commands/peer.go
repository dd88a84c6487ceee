package main

import (
	"bytes"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/resp"
)

// peer is a connection to a server, which takes commands in pipelines.
type peer struct {
	tb     testing.TB
	conn   net.Conn
	buffer []byte
}

func dial(tb testing.TB, addr string) *peer {
	conn, err := new(net.Dialer).DialContext(tb.Context(), "tcp", addr)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, conn.Close()) })
	return &peer{tb: tb, conn: conn, buffer: make([]byte, 1<<20)}
}

// endMark follows each pipeline, so that the client finds its end without parsing.
const endMark = "the end of the pipeline"

// pipeline is commands that are ready to send.
type pipeline []byte

func encode(commands ...[]string) (p pipeline) {
	for _, args := range commands {
		p = resp.AppendCommand(p, args...)
	}
	return resp.AppendCommand(p, "ECHO", endMark)
}

// send returns the bytes of the replies, which last until the next call.
func (p *peer) send(commands pipeline) []byte {
	err := p.conn.SetDeadline(time.Now().Add(time.Minute))
	if err == nil {
		_, err = p.conn.Write(commands)
	}
	filled := 0
	for err == nil && !bytes.HasSuffix(p.buffer[:filled], []byte(endMark+"\r\n")) {
		if filled == len(p.buffer) {
			p.buffer = append(p.buffer, p.buffer...)
		}
		var n int
		n, err = p.conn.Read(p.buffer[filled:])
		filled += n
	}
	require.NoError(p.tb, err)
	return p.buffer[:filled]
}

// ask returns the replies, of which none is an error.
func (p *peer) ask(commands pipeline) (replies []resp.Value) {
	r := resp.NewReader(bytes.NewReader(p.send(commands)))
	for {
		reply, err := r.Read()
		require.NoError(p.tb, err)
		if reply.Text == endMark {
			return replies
		}
		if reply.Kind == resp.Error {
			p.tb.Fatalf("%s answers %.150q with %s", p.conn.RemoteAddr(), commands, reply.Text)
		}
		replies = append(replies, reply)
	}
}

var askStatistics = encode([]string{"INFO", "commandstats"})

// spent returns the time that the server says it has spent in these commands.
func (p *peer) spent(names []string) (total time.Duration) {
	info := string(p.send(askStatistics))
	for _, name := range names {
		if _, line, ok := strings.Cut(info, "cmdstat_"+name+":"); ok {
			var calls, micros int64
			_, err := fmt.Sscanf(line, "calls=%d,usec=%d", &calls, &micros)
			require.NoError(p.tb, err)
			total += time.Duration(micros) * time.Microsecond
		}
	}
	return total
}

// isMiss reports whether a reply says that there was nothing to find or to do.
func isMiss(v resp.Value) bool {
	switch {
	case v.Kind == resp.Integer:
		return v.Int <= 0
	case len(v.Elems) > 0:
		for _, e := range v.Elems {
			if !isMiss(e) {
				return false
			}
		}
		return true
	}
	return v.Text == ""
}

// alike reports whether two replies have the same kinds, counts and integers throughout.
// Strings may differ, as they do where order, time or chance has a part.
func alike(a, b resp.Value) bool {
	if a.Kind != b.Kind || a.Int != b.Int || len(a.Elems) != len(b.Elems) {
		return false
	}
	for i := range a.Elems {
		if !alike(a.Elems[i], b.Elems[i]) {
			return false
		}
	}
	return true
}
