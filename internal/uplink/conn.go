package uplink

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/redkit/redkit/resp"
)

// Access is how to reach a server.
type Access struct {
	User, Password string
	TLS            *tls.Config
	Dial           func(ctx context.Context, network, addr string) (net.Conn, error) // nil for a net.Dialer's
	Timeout        time.Duration                                                     // for connecting, and for each read or write
}

// RefusedError is a server's error reply.
type RefusedError struct{ Command, Reply string }

func (e *RefusedError) Error() string {
	return fmt.Sprintf("%s is refused: %.200s", e.Command, e.Reply)
}

// Conn is a connection to a server. One goroutine may write while another reads.
type Conn struct {
	socket  net.Conn
	timeout time.Duration
	in      *bufio.Reader
	broken  error // what a read has failed with
	release func() bool
}

// Connect dials and logs in. The connection ends with ctx.
func (a Access) Connect(ctx context.Context, addr string) (*Conn, error) {
	dial := a.Dial
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	dialing, cancel := context.WithTimeout(ctx, a.Timeout)
	defer cancel()
	socket, err := dial(dialing, "tcp", addr)
	if err != nil {
		return nil, err
	}
	c := &Conn{socket: socket, timeout: a.Timeout, release: context.AfterFunc(ctx, func() { _ = socket.Close() })}
	if a.TLS != nil {
		config := a.TLS.Clone()
		if config.ServerName == "" {
			config.ServerName, _, _ = net.SplitHostPort(addr) // without a name, the handshake says what is wrong
		}
		secure := tls.Client(socket, config)
		c.socket, err = secure, secure.HandshakeContext(dialing)
	}
	c.in = bufio.NewReaderSize((*timedReader)(c), readSize)
	switch {
	case err != nil:
	case a.User != "":
		_, err = c.Do("AUTH", a.User, a.Password)
	case a.Password != "":
		_, err = c.Do("AUTH", a.Password)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close does not wait for the peer.
func (c *Conn) Close() {
	c.release()
	socket := c.socket
	if secure, ok := socket.(*tls.Conn); ok {
		socket = secure.NetConn()
	}
	_ = socket.Close() // there is nobody to tell
}

type timedReader Conn

func (c *timedReader) Read(p []byte) (int, error) {
	_ = c.socket.SetReadDeadline(time.Now().Add(c.timeout)) // on a closed socket the read fails anyway
	n, err := c.socket.Read(p)
	if err != nil {
		c.broken = err
	}
	return n, err
}

func (c *Conn) write(b []byte) error {
	_ = c.socket.SetWriteDeadline(time.Now().Add(c.timeout)) // on a closed socket the write fails anyway
	_, err := c.socket.Write(b)
	return err
}

func (c *Conn) send(args ...string) error { return c.write(resp.AppendCommand(nil, args...)) }

// Do sends a command and reads its reply. An error reply is a [*RefusedError].
func (c *Conn) Do(args ...string) (resp.Value, error) {
	err := c.send(args...)
	if err == nil {
		err = c.skipKeepalives()
	}
	if err != nil {
		return resp.Value{}, err
	}
	reply, err := resp.NewReader(c.in).Read()
	if err == nil && reply.Kind == resp.Error {
		if quote := strings.IndexAny(reply.Text, "'`\""); quote >= 0 && args[0] == "AUTH" {
			reply.Text = strings.TrimSpace(reply.Text[:quote]) // a server that lacks the command quotes the password
		}
		err = &RefusedError{args[0], reply.Text}
	}
	return reply, err
}

// skipKeepalives passes over the newlines that a primary sends while it prepares a snapshot.
func (c *Conn) skipKeepalives() error {
	for {
		b, err := c.in.ReadByte()
		if err != nil {
			return err
		}
		if b != '\n' {
			return c.in.UnreadByte()
		}
	}
}
