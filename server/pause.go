package server

import (
	"math"
	"time"

	"github.com/redkit/redkit/internal/dispatch"
)

// pause is a CLIENT PAUSE. It holds back clients only: the application and expiry go on.
type pause struct {
	until    time.Duration
	all      bool          // and not only writes
	replaced chan struct{} // closed by whoever takes it out of Server.pause
}

func (s *Server) replacePause(old, next *pause) bool {
	if !s.pause.CompareAndSwap(old, next) {
		return false
	}
	if old != nil {
		close(old.replaced)
	}
	return true
}

func (c *conn) pauseClients(r *call) error {
	millis, err := r.Int(2)
	switch {
	case len(r.Args) > 4:
		return r.WrongArity()
	case len(r.Args) == 4 && !r.Is(3, "WRITE") && !r.Is(3, "ALL"):
		return dispatch.ReplyError("ERR CLIENT PAUSE mode must be WRITE or ALL")
	case err != nil:
		return dispatch.ReplyError("ERR timeout is not an integer or out of range")
	case millis < 0:
		return dispatch.ReplyError("ERR timeout is negative")
	}
	for s := c.server; ; {
		now := s.uptime()
		next := &pause{now + time.Duration(min(millis, math.MaxInt64/2_000_000))*time.Millisecond, !r.Is(3, "WRITE"), make(chan struct{})}
		old := s.pause.Load()
		if old != nil && old.until > now {
			next.until, next.all = max(next.until, old.until), next.all || old.all
		}
		if s.replacePause(old, next) {
			return r.ReplyOK(nil)
		}
	}
}

func (c *conn) unpauseClients(r *call) error {
	for {
		if c.server.replacePause(c.server.pause.Load(), nil) {
			return r.ReplyOK(nil)
		}
	}
}

// awaitPause returns once a command may run, or false if the client has gone meanwhile.
func (c *conn) awaitPause(s *spec) bool {
	writes := c.mayWrite(s)
	for !c.dismissed.Load() {
		p := c.server.pause.Load()
		if p == nil || !p.all && !writes || c.replicating.Load() {
			return true
		}
		after := c.beforeWait(nil)
		select {
		case <-time.After(p.until - c.server.uptime()):
			c.server.replacePause(p, nil)
		case <-p.replaced:
		case <-c.ctx.Done():
		}
		after()
		c.clock = c.server.uptime()
	}
	return false
}

// mayWrite reports whether a command can add to what replicas are sent.
func (c *conn) mayWrite(s *spec) bool {
	return c.flagsOf(s).Has(dispatch.Write|dispatch.Scripted) && !s.Flags.Has(dispatch.ReadOnly) || s.Name == "pfcount" || s.Name == "publish" || s.Name == "spublish"
}
