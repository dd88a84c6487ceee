package server

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit/internal/backlog"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/pubsub"
	"github.com/redkit/redkit/resp"
)

// longAgo is a deadline that ends a read or a write at once.
var longAgo = time.Unix(1, 0)

// conn is one client.
type conn struct {
	*dispatch.Session
	server  *Server
	id      int64
	socket  net.Conn
	direct  *directSocket // nil unless the socket is the system's own
	created time.Duration

	ctx       context.Context //nolint:containedctx // It is the connection's lifetime.
	cancel    context.CancelFunc
	dismissed atomic.Bool // no further command runs

	// These belong to the connection's goroutine.
	input
	caller       keyspace.Caller
	tally        tally
	clock        time.Duration // when the last command ended
	waited       time.Duration // how long commands have been blocked in all
	replyStart   int           // where the running command's reply starts in Out
	last         *dispatch.Spec
	replies      replyMode
	scripted     bool // the running command is a script's
	subscription *pubsub.Subscription
	tracker      *tracker
	offer        offer
	roleDue      bool // a REPLICAOF waits for the end of its transaction

	// Only the connection's goroutine sets these.
	trusted     atomic.Bool // it has given the password, or came when there was none
	resp3       atomic.Bool
	subscribed  atomic.Bool
	monitoring  atomic.Bool
	replicating atomic.Bool

	replica atomic.Pointer[backlog.Replica] // set once its sender has attached it

	mu        sync.Mutex // no other lock is taken while it is held
	outbox    outbox
	profile   profile
	waiting   bool                    // a command is blocked, or paused
	interrupt context.CancelCauseFunc // set while a command is blocked
}

func (s *Server) newConn(id int64, socket net.Conn, gone func() bool) *conn {
	c := &conn{server: s, id: id, socket: socket, created: s.uptime()}
	c.source = socket
	transport := socket
	if secure, ok := socket.(*tls.Conn); ok {
		transport = secure.NetConn()
	}
	if tcp, ok := transport.(*net.TCPConn); ok {
		period := time.Duration(s.config.Load().keepAlive) * time.Second
		_ = tcp.SetKeepAliveConfig(net.KeepAliveConfig{Enable: period > 0, Idle: period, Interval: period / 3, Count: 3}) // the first read reports a broken socket
	}
	if direct := newDirectSocket(transport); direct != nil {
		if gone = direct.peerClosed; transport == socket {
			c.direct, c.source = direct, direct
		}
	}
	c.caller.Gone = func() bool { return c.dismissed.Load() || gone != nil && gone() }
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.Session = s.table.NewSession(s.handle.For(&c.caller))
	c.Client, c.Host, c.BeforeWait = c, c, c.beforeWait
	c.tally.shard = s.stats.shardFor(id)
	c.profile.active, c.profile.queued = c.created, -1
	c.trusted.Store(s.config.Load().password == "")
	return c
}

// serve is the connection's goroutine.
func (c *conn) serve() {
	defer c.close()
	for !c.dismissed.Load() {
		c.compact()
		if c.fill() != nil {
			return
		}
		if replica := c.replica.Load(); replica != nil {
			replica.Heard()
		}
		c.holdPushes()
		c.clock = c.server.uptime()
		c.runBuffered()
		c.flush(true)
	}
}

// runBuffered runs every command that has arrived whole.
func (c *conn) runBuffered() {
	for {
		seen := len(c.buf)
		b := batches.Get().(*batch)
		err := c.parse(b)
		if len(b.requests) > 1 {
			b.prefetch(c.Handle())
		}
		for i := 0; i < len(b.requests) && !c.dismissed.Load(); i++ {
			c.process(&b.requests[i])
			if len(c.Out.Buf) > maxBuffer {
				c.flush(false)
			}
		}
		b.release()
		switch {
		case c.dismissed.Load():
			return
		case err == nil:
		case !errors.Is(err, resp.ErrIncomplete):
			c.refuseProtocol(err)
			return
		case len(c.buf) == seen: // or else more came while a command was blocked
			return
		}
	}
}

func (c *conn) refuseProtocol(err error) {
	text := err.Error()
	if !c.authenticated() {
		text = strings.Replace(text, "invalid", "unauthenticated", 1)
	}
	c.Out.Error("ERR " + text)
	c.countError()
	c.dismiss()
}

func (c *conn) authenticated() bool {
	return c.trusted.Load() || c.server.config.Load().password == ""
}

// dismiss ends the connection once its running command has finished and its replies have left.
func (c *conn) dismiss() {
	c.dismissed.Store(true)
	c.cancel()
	_ = c.socket.SetReadDeadline(longAgo) // fails only if it is closed already
}

// kill ends the connection and drops its replies. It does not wait.
func (c *conn) kill() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.abandon()
}

// drop is kill for a client that has broken a rule.
func (c *conn) drop(reason string) {
	c.kill()
	c.logDropped(reason)
}

func (c *conn) logDropped(reason string) {
	c.server.log.Warn("dropped a client", "id", c.id, "address", c.socket.RemoteAddr(), "reason", reason)
}

func (c *conn) close() {
	c.dismiss()
	if !c.replicating.Load() {
		c.server.commanding.Done()
	}
	c.forget()
	if c.finishOutput() {
		c.server.stats.add(outputDisconnections, 1)
		c.logDropped("it is past client-output-buffer-limit")
	}
	c.server.mu.Lock()
	delete(c.server.conns, c.id)
	c.server.mu.Unlock()
	_ = c.socket.Close() // there is nobody to tell
}

// forget undoes whatever the client has registered elsewhere.
func (c *conn) forget() {
	c.LeaveMulti()
	c.stopTracking()
	c.setMonitoring(false)
	if c.subscription != nil {
		c.subscription.Close()
		c.subscription = nil
		c.subscribed.Store(false)
	}
}

// checkTimeouts runs on the server's goroutine.
func (c *conn) checkTimeouts() {
	timeout := time.Duration(c.server.config.Load().timeout) * time.Second
	c.mu.Lock()
	defer c.mu.Unlock()
	c.enforceOutputLimit(0)
	waits := c.outbox.busy || c.waiting || c.subscribed.Load() || c.monitoring.Load() || c.replicating.Load()
	if timeout > 0 && !waits && c.server.uptime()-max(c.profile.active, c.outbox.progress) > timeout {
		c.abandon()
	}
}

// beforeWait sends the replies so far, and reads on while a command is blocked, to notice a disconnection.
func (c *conn) beforeWait(interrupt context.CancelCauseFunc) (after func()) {
	c.mu.Lock()
	c.waiting, c.interrupt = true, interrupt
	c.updateProfile()
	c.mu.Unlock()
	c.flush(true)
	began := c.server.uptime()
	done := make(chan struct{})
	go func() {
		defer close(done)
		var err error
		for err == nil {
			err = c.fill()
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) { // a failed keepalive is a timeout too, of another kind
			c.dismiss()
		}
	}()
	return func() {
		c.takeInterrupt()
		_ = c.socket.SetReadDeadline(longAgo) // on a closed socket the read fails anyway
		<-done
		_ = c.socket.SetReadDeadline(time.Time{})
		c.holdPushes()
		c.waited += c.server.uptime() - began
	}
}

// takeInterrupt marks the client as no longer blocked. If it was, the function ends its command.
func (c *conn) takeInterrupt() (old context.CancelCauseFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	old, c.interrupt = c.interrupt, nil
	return old
}
