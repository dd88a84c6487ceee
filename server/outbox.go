package server

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit/resp"
)

// linger is how long a closing connection waits for its client to take more of its replies.
const linger = 5 * time.Second

// outbox is what a client is yet to be sent. The connection's mutex guards it.
//
// A push is something that answers no command. While commands run, pushes are held,
// and join the replies between two commands. So an invalidation never overtakes the value that it is about.
type outbox struct {
	busy    bool
	held    resp.Writer
	hasHeld atomic.Bool

	backlog  [][]byte // for the writer, which runs only while there is some
	unsent   int64    // the bytes of the backlog, and those that the writer has taken
	writing  bool
	writer   sync.WaitGroup
	progress time.Duration // when the writer last got some bytes out
	softFrom time.Duration // since when it has been past the soft limit, or 0

	closing, broken, overflowed bool
	large                       bool // the last replies needed a spare buffer, so the next may
}

func (c *conn) holdPushes() {
	c.mu.Lock()
	c.outbox.busy, c.waiting = true, false
	if c.outbox.large && len(c.Out.Buf) == 0 {
		c.Out.Buf = takeSpare(0, maxSpare)
	}
	c.outbox.large = false
	c.Out.Limit = int(min(c.outputLimit().hard, math.MaxInt))
	c.mu.Unlock()
}

// takePushes moves the pushes that are held behind the replies so far.
func (c *conn) takePushes() {
	if c.outbox.hasHeld.Load() {
		c.mu.Lock()
		c.moveHeld()
		c.mu.Unlock()
	}
}

func (c *conn) moveHeld() {
	o := &c.outbox
	c.Out.Buf = append(c.Out.Buf, o.held.Buf...)
	o.held.Buf = emptied(o.held.Buf)
	o.hasHeld.Store(false)
}

func emptied(buffer []byte) []byte {
	if cap(buffer) > 2*maxBuffer {
		return nil
	}
	return buffer[:0]
}

// push sends what write writes, from any goroutine. It never waits, and reports whether the client is still there.
func (c *conn) push(write func(*resp.Writer)) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	o := &c.outbox
	if o.broken || o.closing {
		return false
	}
	o.held.RESP3 = c.resp3.Load()
	write(&o.held)
	if o.busy {
		o.hasHeld.Store(true)
		c.enforceOutputLimit(0)
	} else {
		o.held.Buf = c.enqueue(o.held.Buf)
	}
	return true
}

// flush sends the replies, once the writes that they acknowledge are durable. With idle, pushes are no longer held.
func (c *conn) flush(idle bool) {
	c.tally.settle()
	if err := c.caller.Sync(); err != nil {
		// The replies promise what may not be so. A lost connection says truly that the outcome is unknown.
		c.drop(err.Error())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	o := &c.outbox
	if o.hasHeld.Load() {
		c.moveHeld()
	}
	o.busy = !idle
	if c.Out.Overflowed {
		c.overflow()
	}
	c.updateProfile()
	out := c.Out.Buf
	c.replyStart = 0
	c.tally.shard.counters[bytesOut].Add(int64(len(out)))
	if len(out) > 0 && c.direct != nil && !o.writing && !o.broken {
		if n := c.direct.tryWrite(out); n == len(out) {
			out, o.large = out[:0], o.large || n > maxBuffer
		} else {
			out = out[n:]
		}
	}
	if c.Out.Buf = c.enqueue(out); idle && cap(c.Out.Buf) > 2*maxBuffer {
		giveSpare(c.Out.Buf)
		c.Out.Buf = nil
	}
}

// enqueue passes bytes to the writer, and returns an empty buffer for the caller to go on with.
func (c *conn) enqueue(b []byte) []byte {
	o := &c.outbox
	if len(b) == 0 {
		return b
	}
	o.held.Buf = o.held.Buf[:0] // b is what was held, or includes it
	if c.enforceOutputLimit(len(b)); o.broken {
		return nil
	}
	o.unsent += int64(len(b))
	if !o.writing {
		o.writing = true
		o.writer.Go(c.writeBacklog)
	}
	last := len(o.backlog) - 1
	switch {
	case len(b) >= maxBuffer:
		o.backlog = append(o.backlog, b)
		return nil
	case last >= 0 && len(o.backlog[last]) < maxBuffer:
		o.backlog[last] = append(o.backlog[last], b...)
	default:
		o.backlog = append(o.backlog, append([]byte(nil), b...))
	}
	return emptied(b)
}

func (c *conn) writeBacklog() {
	c.mu.Lock()
	defer c.mu.Unlock()
	o := &c.outbox
	var taken []byte
	for !o.broken && len(taken)+len(o.backlog) > 0 {
		if len(taken) == 0 {
			taken, o.backlog[0] = o.backlog[0], nil
			o.backlog = o.backlog[1:]
		}
		if o.closing {
			c.extendLinger()
		}
		c.mu.Unlock()
		n, err := c.socket.Write(taken[:min(len(taken), 4*maxBuffer)])
		c.mu.Lock()
		taken, o.unsent = taken[n:], o.unsent-int64(n)
		o.progress = c.server.uptime()
		if err != nil {
			c.abandon()
		}
	}
	o.writing, o.backlog, o.unsent = false, nil, 0
}

func (c *conn) extendLinger() {
	_ = c.socket.SetWriteDeadline(time.Now().Add(linger)) // on a closed socket the write fails anyway
}

// outputLimit returns the limit of the client's class.
func (c *conn) outputLimit() outputLimit {
	limits := &c.server.config.Load().output
	if c.subscribed.Load() || c.monitoring.Load() {
		return limits[pubsubClients]
	}
	return limits[normalClients]
}

// enforceOutputLimit abandons a client that would have too much unsent, given more bytes.
func (c *conn) enforceOutputLimit(more int) {
	o, limit := &c.outbox, c.outputLimit()
	if !c.authenticated() {
		limit = outputLimit{hard: strangerOutput}
	}
	size := o.unsent + int64(len(o.held.Buf)) + int64(more)
	over := limit.hard > 0 && size > limit.hard
	switch {
	case limit.soft == 0 || size <= limit.soft:
		o.softFrom = 0
	case o.softFrom == 0:
		o.softFrom = c.server.uptime() + 1
	case (c.server.uptime() - o.softFrom).Seconds() > float64(limit.seconds):
		over = true
	}
	if over {
		c.overflow()
	}
}

func (c *conn) overflow() {
	if !c.outbox.broken {
		c.outbox.overflowed = true
		c.abandon()
	}
}

// abandon is kill with the mutex held.
func (c *conn) abandon() {
	o := &c.outbox
	o.broken, o.backlog, o.held.Buf = true, nil, nil
	c.dismiss()
	_ = c.socket.SetWriteDeadline(longAgo) // fails only if it is closed already
}

// finishOutput waits for the backlog to leave, and reports whether the client was dropped for its size.
func (c *conn) finishOutput() (overflowed bool) {
	c.mu.Lock()
	o := &c.outbox
	if o.closing = true; !o.broken {
		c.extendLinger()
	}
	overflowed = o.overflowed
	c.mu.Unlock()
	o.writer.Wait()
	return overflowed
}
