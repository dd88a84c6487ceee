package server

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/dispatch"
)

type (
	call = dispatch.Call
	spec = dispatch.Spec
)

// The usual flags of commands that touch no key.
const (
	anytime = dispatch.Loading | dispatch.Stale
	own     = anytime | dispatch.NoScript // concerns the connection
	admin   = own | dispatch.Admin
)

// newTable returns the commands on data, and those that only a server has.
func newTable() *dispatch.Table {
	return dispatch.NewTable(slices.Concat(
		connectionCommands(), clientCommands(), transactionCommands(), pubsubCommands(), configCommands(),
		commandCommands(), infoCommands(), slowlogCommands(), monitorCommands(), persistenceCommands(), replicationCommands())...)
}

// on adapts a handler that needs the connection.
func on(handler func(*conn, *call) error) func(*call) error {
	return func(r *call) error { return handler(r.Client.(*conn), r) }
}

// help returns a HELP subcommand with these lines.
func help(lines ...string) spec {
	return spec{Name: "help", Arity: 2, Flags: anytime, Run: func(r *call) error { return r.ReplyHelp(lines...) }}
}

// replyMode is what CLIENT REPLY sets.
type replyMode uint8

const (
	repliesOn replyMode = iota
	repliesOff
	skipNext
	skipThis
)

// process answers one request from the socket.
func (c *conn) process(r *request) {
	// A paused connection reads on, which one without the password must not.
	if c.server.pause.Load() != nil && r.spec != nil && c.authenticated() && !c.awaitPause(r.spec) {
		return
	}
	if f := c.server.failover.Load(); f != nil && r.spec != nil && c.authenticated() && !c.awaitFailover(f, r.spec) {
		return
	}
	c.takePushes()
	c.replyStart, c.last = len(c.Out.Buf), r.spec
	err := r.err
	if err == nil {
		err = c.refusal(r.spec)
	}
	if err == nil && c.CheckQueued(r.spec, r.args) != nil {
		err = dispatch.ErrCrossSlot
	}
	if err != nil {
		c.reject(r, err)
	} else if !c.Enqueue(r.spec, r.args) {
		c.execute(r.spec, r.args)
	}
	if c.roleDue {
		c.takeDueRole()
	}
	if c.tracker != nil {
		c.tracker.endCommand(c, r.spec)
	}
	if c.replies != repliesOn {
		c.silence(r.spec)
	}
}

func (c *conn) silence(s *spec) {
	if s == nil || !changesSubscriptions(s) { // whose replies are pushes
		c.Out.Buf = c.Out.Buf[:c.replyStart]
	}
	switch c.replies {
	case skipNext:
		c.replies = skipThis
	case skipThis:
		c.replies = repliesOn
	}
}

// refusal returns why the client may not run a command now.
func (c *conn) refusal(s *spec) error {
	switch {
	case !c.authenticated() && !s.Flags.Has(dispatch.NoAuth):
		return dispatch.ReplyError("NOAUTH Authentication required.")
	case c.Queue != nil && s.Flags.Has(dispatch.NoMulti):
		return dispatch.ReplyError("ERR Command not allowed inside a transaction")
	case c.subscribed.Load() && !c.Out.RESP3 && !changesSubscriptions(s) && s.Name != "ping" && s.Name != "quit" && s.Name != "reset":
		return dispatch.Errorf("Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context", s.Name)
	case c.monitoring.Load() && s.Flags.Has(dispatch.Write|dispatch.ReadOnly), c.replicating.Load() && s.Name != "replconf":
		return dispatch.ReplyError("ERR Replica can't interact with the keyspace")
	case c.server.store.RoleRefusal() != nil && !c.replicating.Load():
		return cmp.Or(c.server.roleRefusal(c.flagsOf(s)), c.busy(s))
	}
	return c.busy(s)
}

// flagsOf gives EXEC the flags of what it would run.
func (c *conn) flagsOf(s *spec) dispatch.Flags {
	if c.Queue != nil && s.Name == "exec" {
		return c.Queue.Flags
	}
	return s.Flags
}

func (c *conn) reject(r *request, err error) {
	name := r.args[0]
	if r.spec == nil && (strings.EqualFold(name, "POST") || strings.EqualFold(name, "Host:")) {
		// A web page can make a browser send commands as the body of a request.
		c.drop("it sent an HTTP request")
		return
	}
	s := r.spec
	if s == nil {
		s = c.server.table.Lookup(name)
	}
	if s != nil {
		c.tally.shard.commands[s.ID].rejected.Add(1)
	}
	text := err.Error()
	if s != nil && s.Name == "exec" {
		c.LeaveMulti()
		text = "EXECABORT Transaction discarded because of: " + strings.TrimPrefix(text, "ERR ")
	}
	c.Queue.Abort()
	c.Out.Error(text)
	c.countError()
}

// execute runs a command that has been allowed, from the socket or from a transaction's queue.
func (c *conn) execute(s *spec, args []string) {
	_ = c.perform(s, args) // the reply has the error
}

// perform is execute, and returns the cause of an error reply.
func (c *conn) perform(s *spec, args []string) error {
	if c.tracker != nil {
		c.tracker.beginCommand(c, s, args)
	}
	if c.tally.spec != s {
		c.tally.settle() // so that INFO sees what came before it in a pipeline
	}
	began, waited := c.clock, c.waited
	err := c.Run(c.ctx, s, args)
	if err != nil {
		c.fail(s, err)
	}
	now := c.server.uptime()
	took := now - began - (c.waited - waited)
	c.clock = now
	c.tally.add(s, took)
	if config := c.server.config.Load(); config.slowMicros >= 0 && took.Microseconds() >= config.slowMicros && s.Name != "exec" {
		c.logSlow(s, args, took, config.slowlogLen)
	}
	if monitors := c.server.monitors.Load(); monitors != nil && !s.Flags.Has(dispatch.Scripted) {
		c.feedMonitors(*monitors, s, args)
	}
	return err
}

// fail follows a command whose reply is an error.
func (c *conn) fail(s *spec, err error) {
	if s.Flags.Has(dispatch.Blocking) && !c.InTransaction() && c.caller.Gone() {
		c.Out.Buf = c.Out.Buf[:c.replyStart]
		c.dismiss()
		return
	}
	c.tally.shard.commands[s.ID].failed.Add(1)
	if _, counted := errors.AsType[*dispatch.RelayedError](err); counted {
		return
	}
	if errors.Is(err, redkit.ErrWritesRefused) { // clients know this code for a failed disk
		start := c.lastLine()
		c.Out.Buf = slices.Replace(c.Out.Buf, start, start+len("-ERR"), []byte("-MISCONF")...)
	}
	c.countError()
}
