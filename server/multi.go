package server

import (
	"errors"
	"strings"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
)

func transactionCommands() []spec {
	return []spec{
		{Name: "multi", Arity: 1, Flags: own | dispatch.Fast, Run: on((*conn).beginMulti)},
		{Name: "exec", Arity: 1, Flags: own, Run: on((*conn).exec)},
		{Name: "discard", Arity: 1, Flags: own | dispatch.Fast, Run: on((*conn).discard)},
		{Name: "watch", Arity: -2, Flags: own | dispatch.Fast, Keys: dispatch.AllKeys, Run: on((*conn).watchKeys)},
		{Name: "unwatch", Arity: 1, Flags: own | dispatch.Fast, Run: on((*conn).unwatch)},
	}
}

// transaction is what a client has queued since MULTI.
type transaction struct {
	queued  []request
	flags   dispatch.Flags // of all of them
	bytes   int64
	aborted bool
}

func (t *transaction) abort() { *t = transaction{aborted: true} }

// controlsTransaction reports whether a command runs at once after MULTI.
func controlsTransaction(s *spec) bool {
	switch s.Name {
	case "exec", "discard", "multi", "watch", "quit", "reset":
		return true
	}
	return false
}

func (c *conn) queue(r *request) {
	c.Out.Simple("QUEUED")
	t := c.multi
	if t.aborted {
		return
	}
	const perCommand, perArgument = 64, 16 // a request with its spare room, and a string's header
	t.bytes += perCommand
	args := make([]string, len(r.args))
	for i, arg := range r.args {
		args[i] = strings.Clone(arg)
		t.bytes += int64(len(arg)) + perArgument
	}
	t.queued, t.flags = append(t.queued, request{args: args, spec: r.spec}), t.flags|r.spec.Flags
}

func (c *conn) endTransaction() {
	c.multi = nil
	c.watch.Release()
}

func (c *conn) beginMulti(r *call) error {
	if c.multi != nil {
		return dispatch.ReplyError("ERR MULTI calls can not be nested")
	}
	c.multi = new(transaction)
	return r.ReplyOK(nil)
}

func (c *conn) discard(r *call) error {
	if c.multi == nil {
		return dispatch.ReplyError("ERR DISCARD without MULTI")
	}
	c.endTransaction()
	return r.ReplyOK(nil)
}

func (c *conn) exec(r *call) error {
	t := c.multi
	if t == nil {
		return dispatch.ReplyError("ERR EXEC without MULTI")
	}
	defer c.endTransaction()
	if t.aborted {
		return dispatch.ReplyError("EXECABORT Transaction discarded because of previous errors.")
	}
	err := c.Transact(r.Context(), "EXEC", keyspace.NoRollback, &c.watch, func() error {
		c.Out.Array(len(t.queued))
		for _, q := range t.queued {
			c.execute(q.spec, q.args)
		}
		return nil
	})
	if errors.Is(err, keyspace.ErrConflict) {
		c.Out.NullArray()
		return nil
	}
	return err
}

func (c *conn) watchKeys(r *call) error {
	if c.multi != nil {
		return dispatch.ReplyError("ERR WATCH inside MULTI is not allowed")
	}
	h := c.Handle()
	return r.ReplyOK(h.Watch(r.Context(), &c.watch, r.Args[1:]...))
}

func (c *conn) unwatch(r *call) error {
	c.watch.Release()
	return r.ReplyOK(nil)
}
