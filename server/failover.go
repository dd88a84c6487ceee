package server

import (
	"context"
	"errors"
	"math"
	"net"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit/internal/backlog"
	"github.com/redkit/redkit/internal/dispatch"
)

// failover is a primary's handing over to one of its replicas, with no write lost:
//
//	hold writes ─ freeze the stream ─ a replica acknowledges its last byte ─ PSYNC FAILOVER ─ follow it
type failover struct {
	to      string // an address, or "" for any replica
	force   bool   // at the timeout, hand over to it all the same
	timeout time.Duration

	abort       context.CancelFunc
	handingOver atomic.Bool
	done        chan struct{}
}

func (f *failover) state() string {
	switch {
	case f == nil:
		return "no-failover"
	case f.handingOver.Load():
		return "failover-in-progress"
	}
	return "waiting-for-sync"
}

func addressOf(p backlog.Peer) string { return net.JoinHostPort(p.IP, strconv.Itoa(p.Port)) }

func (f *failover) eligible(p backlog.Peer) bool {
	return p.Port != 0 && !p.Mute && (f.to == "" || f.to == addressOf(p))
}

func parseFailover(r *call) (f *failover, err error) {
	f = &failover{done: make(chan struct{})}
	for i := 1; i < len(r.Args) && err == nil; i++ {
		switch {
		case r.Is(i, "TIMEOUT") && i+1 < len(r.Args) && f.timeout == 0:
			i++
			var millis int64
			if millis, err = r.Int(i); err == nil && millis <= 0 {
				err = dispatch.ReplyError("ERR FAILOVER timeout must be greater than 0")
			}
			f.timeout = time.Duration(min(millis, math.MaxInt32)) * time.Millisecond
		case r.Is(i, "TO") && i+2 < len(r.Args) && f.to == "":
			f.to, err = joinAddress(r.Args[i+1], r.Args[i+2])
			i += 2
		case r.Is(i, "FORCE") && !f.force:
			f.force = true
		default:
			err = dispatch.ErrSyntax
		}
	}
	return f, err
}

func (c *conn) failOver(r *call) error {
	s := c.server
	if len(r.Args) == 2 && r.Is(1, "ABORT") {
		f := s.failover.Load()
		if f == nil {
			return dispatch.ReplyError("ERR No failover in progress.")
		}
		f.abort()
		<-f.done
		return r.ReplyOK(nil)
	}
	f, err := parseFailover(r)
	if err != nil {
		return err
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	switch status := s.backlog.Status(); {
	case s.failover.Load() != nil:
		return dispatch.ReplyError("ERR FAILOVER already in progress.")
	case status.Following:
		return dispatch.ReplyError("ERR FAILOVER is not valid when server is a replica.")
	case len(status.Replicas) == 0:
		return dispatch.ReplyError("ERR FAILOVER requires connected replicas.")
	case f.force && (f.timeout == 0 || f.to == ""):
		return dispatch.ReplyError("ERR FAILOVER with force option requires both a timeout and target HOST and IP.")
	case !slices.ContainsFunc(status.Replicas, func(replica backlog.ReplicaStatus) bool { return replica.Online && f.eligible(replica.Peer) }):
		return dispatch.ReplyError("ERR FAILOVER target HOST and PORT is not a replica.")
	}
	ctx, abort := context.WithCancel(s.stopping)
	f.abort = abort
	s.failover.Store(f)
	err = s.backlog.Freeze()
	s.running.Go(func() {
		defer close(f.done)
		defer s.failover.Store(nil)
		defer abort()
		if err := s.handOver(ctx, f); err != nil {
			s.log.Warn("the failover is abandoned", "reason", errors.Join(err, s.backlog.Promote()))
		}
	})
	return r.ReplyOK(err)
}

func (s *Server) handOver(ctx context.Context, f *failover) error {
	waiting, cancel := context.WithCancel(ctx)
	if f.timeout > 0 {
		defer time.AfterFunc(f.timeout, cancel).Stop()
	}
	defer cancel()
	successor, err := s.backlog.AwaitSuccessor(waiting, f.eligible)
	addr := addressOf(successor)
	switch {
	case err == nil:
	case ctx.Err() != nil || waiting.Err() == nil:
		return err
	case !f.force:
		return errors.New("no replica has caught up within the timeout")
	default:
		addr = f.to
	}

	f.handingOver.Store(true)
	outcome := make(chan error, 1)
	s.changing.Lock()
	err = s.startLink(addr, outcome)
	s.changing.Unlock()
	if err == nil {
		select {
		case err = <-outcome:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if err != nil {
		return err
	}
	s.log.Info("handed over to a replica", "primary", addr)
	return s.notePrimary(s.table.NewSession(s.handle), addr)
}

// takeOver answers the PSYNC FAILOVER of a primary with this ID.
func (c *conn) takeOver(id string) error {
	s := c.server
	switch status := s.backlog.Status(); {
	case !status.Following || s.failover.Load() != nil:
		return dispatch.ReplyError("ERR PSYNC FAILOVER can't be sent to a master.")
	case id != status.ID:
		return dispatch.ReplyError("ERR PSYNC FAILOVER replid must match my replid.")
	}
	if err := s.notePrimary(c.Session, ""); err != nil {
		return err
	}
	return s.takeRole()
}

// awaitFailover holds a write back until it is known who the primary is. It returns false if the client has gone meanwhile.
func (c *conn) awaitFailover(f *failover, s *spec) bool {
	if c.mayWrite(s) {
		after := c.beforeWait(nil)
		select {
		case <-f.done:
		case <-c.ctx.Done():
		}
		after()
		c.clock = c.server.uptime()
	}
	return !c.dismissed.Load()
}
