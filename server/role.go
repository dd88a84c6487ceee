package server

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit/internal/backlog"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/uplink"
)

func replicationCommands() []spec {
	const (
		changing = dispatch.Admin | dispatch.NoScript | dispatch.Stale
		syncing  = dispatch.Admin | dispatch.NoScript | dispatch.NoMulti
	)
	return []spec{
		{Name: "replicaof", Arity: 3, Flags: changing, Run: on((*conn).replicaOf)},
		{Name: "slaveof", Arity: 3, Flags: changing, Run: on((*conn).replicaOf)},
		{Name: "failover", Arity: -1, Flags: changing | dispatch.NoMulti, Run: on((*conn).failOver)},
		{Name: "role", Arity: 1, Flags: own | dispatch.Fast, Run: on((*conn).describeRole)},
		{Name: "replconf", Arity: -1, Flags: admin | dispatch.NoMulti, Run: on((*conn).configureReplica)},
		{Name: "psync", Arity: -3, Flags: syncing, Run: on((*conn).psync)},
		{Name: "sync", Arity: 1, Flags: syncing, Run: on((*conn).sync)},
		{Name: "wait", Arity: 3, Flags: dispatch.Blocking, Run: on((*conn).awaitReplicas)},
	}
}

// role is the server's part in replication.
type role struct {
	backlog *backlog.Log
	release func() // undoes backlog.Serve

	// commanding counts the connections that may still write: those that are neither closed nor replicas.
	commanding sync.WaitGroup
	hurried    atomic.Bool // a shutdown does not wait for replicas
	failover   atomic.Pointer[failover]

	changing sync.Mutex   // held through a change of role, and never taken inside a transaction
	link     *uplink.Link // the last that this server has started
}

// upstream describes the link that the store follows by, whoever has started it.
func upstream(status *backlog.Status) uplink.Status {
	if link, ok := status.Link.(*uplink.Link); ok {
		return link.Status()
	}
	return uplink.Status{}
}

func (s *Server) linkIsDown() bool {
	status := s.backlog.Status()
	return hasPrimary(&status) && upstream(&status).State != uplink.Streaming
}

// follows reports whether the store has a living link to this address.
func (s *Server) follows(addr string) bool {
	status := s.backlog.Status()
	link := upstream(&status)
	return hasPrimary(&status) && link.Addr == addr && link.State != uplink.Stopped
}

// roleRefusal returns why the server's part in replication bars a command with these flags.
func (s *Server) roleRefusal(flags dispatch.Flags) error {
	refusal := s.store.RoleRefusal()
	switch {
	case refusal == nil:
	case !s.store.Following() && flags.Has(dispatch.Write):
		return dispatch.ErrNoReplicas
	case flags.Has(dispatch.Write):
		return dispatch.ErrReadOnly
	case s.config.Load().refuseStale && !flags.Has(dispatch.Stale) && s.linkIsDown():
		return dispatch.ReplyError("MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.")
	}
	return nil
}

func (s *Server) notePrimary(session *dispatch.Session, addr string) error {
	return session.Wide("REPLICAOF", func(*keyspace.Op) error {
		c := *s.config.Load()
		c.primary = addr
		s.config.Store(&c)
		return nil
	})
}

// replicaOf changes the setting at once, for a CONFIG REWRITE in the same transaction. The role
// changes when that has ended: the old link cannot stop while it waits for the transaction's locks.
func (c *conn) replicaOf(r *call) error {
	s := c.server
	addr, err := joinAddress(r.Args[1], r.Args[2])
	switch {
	case err != nil:
		return err
	case s.failover.Load() != nil:
		return dispatch.ReplyError("ERR REPLICAOF not allowed while failing over.")
	}
	if err := s.notePrimary(c.Session, addr); err != nil {
		return err
	}
	already := addr != "" && s.follows(addr)
	s.log.Info("a client has named the primary", "primary", cmp.Or(addr, "no one"), "address", c.socket.RemoteAddr())
	if c.InTransaction() {
		c.roleDue = true
	} else if err := s.takeRole(); err != nil {
		return err
	}
	if already {
		c.Out.Simple("OK Already connected to specified master")
		return nil
	}
	return r.ReplyOK(nil)
}

// takeDueRole follows a transaction with a REPLICAOF, whose reply has not left yet.
func (c *conn) takeDueRole() {
	c.roleDue = false
	if err := c.server.takeRole(); err != nil {
		c.drop(err.Error())
	}
}

// takeRole gives the store the role that the setting replicaof says.
func (s *Server) takeRole() error {
	s.changing.Lock()
	defer s.changing.Unlock()
	switch addr := s.config.Load().primary; {
	case addr == "":
		return s.backlog.Promote()
	case s.follows(addr):
		return nil
	default:
		return s.startLink(addr, nil)
	}
}

// startLink is called with the mutex for changes held.
func (s *Server) startLink(addr string, handover chan<- error) (err error) {
	if s.stopping.Err() != nil {
		return ErrClosed
	}
	s.link, err = uplink.Start(bridge.Open(s.db), uplink.Config{Addr: addr, Handover: handover, Logger: s.log, Access: func() uplink.Access {
		c := s.config.Load()
		return uplink.Access{User: c.primaryUser, Password: c.primaryAuth, TLS: c.PrimaryTLS, Timeout: seconds(c.replTimeout)}
	}})
	return err
}

// disconnectPrimary is CLIENT KILL TYPE master.
func (s *Server) disconnectPrimary() int {
	link, ok := s.backlog.Status().Link.(*uplink.Link)
	return bit(ok && link.Disconnect())
}

// leaveReplication is the end of a shutdown: once no client can write, the replicas take the last writes.
func (s *Server) leaveReplication() {
	s.commanding.Wait()
	s.changing.Lock()
	if s.link != nil {
		s.link.Stop()
	}
	s.changing.Unlock()
	if !s.hurried.Load() {
		ctx, cancel := context.WithTimeout(context.Background(), seconds(s.config.Load().shutdownTimeout))
		defer cancel()
		if err := s.backlog.Drain(ctx); errors.Is(err, context.DeadlineExceeded) {
			s.log.Warn("shutting down before every replica has caught up")
		}
	}
	for _, c := range s.clients() {
		c.dismiss()
	}
	s.release()
}

func (c *conn) awaitReplicas(r *call) error {
	s := c.server
	wanted, err := r.Int(1)
	millis, notNumber := r.Int(2)
	switch {
	case s.store.Following():
		return dispatch.ReplyError("ERR WAIT cannot be used with replica instances.")
	case err != nil:
		return err
	case notNumber != nil:
		return dispatch.ReplyError("ERR timeout is not an integer or out of range")
	case millis < 0:
		return dispatch.ReplyError("ERR timeout is negative")
	case r.InTransaction():
		wanted = 0
	}
	return r.BlockFor(time.Duration(min(millis, math.MaxInt64/int64(time.Millisecond)))*time.Millisecond, func(ctx context.Context) (bool, error) {
		acked, err := s.backlog.Wait(ctx, int(max(0, min(wanted, math.MaxInt32))))
		if errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
			err = nil
		}
		return true, r.ReplyInt(acked, err)
	})
}
