package redkit

import (
	"context"
	"strings"
	"sync"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/resp"
)

// Do runs one command by name, with no socket, and returns the reply that Redis
// would send in RESP2. The context ends the wait of a blocking command.
//
// If the command fails, the value is the error reply, with Redis's text, and the error is
// its cause, for errors.Is. SELECT, MULTI, EXEC and DISCARD fail here: they need a [Session].
func (db *DB) Do(ctx context.Context, args ...string) (resp.Value, error) {
	if err := db.handle.Usable("Do"); err != nil {
		return resp.Value{Kind: resp.Error, Text: "ERR " + err.Error()}, err
	}
	s := loneCommands().NewSession(db.handle)
	return takeReply(s, s.Do(ctx, args...))
}

var loneCommands = sync.OnceValue(func() *dispatch.Table {
	refuse := func(name string) dispatch.Spec {
		return dispatch.Spec{Name: name, Arity: -1, Run: func(*dispatch.Call) error {
			return dispatch.Errorf("%s needs a Session, as DB.Do keeps nothing between commands", name)
		}}
	}
	return dispatch.NewTable(refuse("SELECT"), refuse("MULTI"), refuse("EXEC"), refuse("DISCARD"))
})

// takeReply empties the session's buffer, which holds the reply of a command that has returned failure.
func takeReply(s *dispatch.Session, failure error) (resp.Value, error) {
	reply, err := resp.Decode(s.Out.Buf)
	s.Out.Buf = nil
	if err != nil {
		return resp.Value{}, err
	}
	return reply, failure
}

// Session runs commands by name as one client's connection would: SELECT lasts, and
// MULTI queues commands for EXEC. It is for one goroutine at a time, and needs no closing.
type Session struct {
	session *dispatch.Session

	queuing bool
	queue   [][]string
	spoiled bool // a command could not be queued
}

// NewSession returns a session that starts on this handle's database.
func (db *DB) NewSession() *Session {
	s := &Session{session: sessionCommands().NewSession(db.handle)}
	s.session.Client = s
	return s
}

var sessionCommands = sync.OnceValue(func() *dispatch.Table {
	control := func(name string, run func(*Session, *dispatch.Call) error) dispatch.Spec {
		return dispatch.Spec{Name: name, Arity: 1, Run: func(c *dispatch.Call) error {
			return run(c.Client.(*Session), c)
		}}
	}
	return dispatch.NewTable(control("multi", (*Session).multi), control("exec", (*Session).exec), control("discard", (*Session).discard))
})

// Database returns the number of the selected database.
func (s *Session) Database() int { return s.session.Handle().Number() }

// InMulti reports whether commands are being queued for EXEC.
func (s *Session) InMulti() bool { return s.queuing }

// Do is [DB.Do] in the session. As in Redis, and unlike [DB.Update], EXEC rolls nothing
// back: a command that fails there is an error in its reply, and no error of Do.
func (s *Session) Do(ctx context.Context, args ...string) (resp.Value, error) {
	spec, err := s.session.Table().Resolve(args)
	switch {
	case err != nil:
		s.spoiled = s.queuing
		s.session.Out.Error(err.Error())
	case s.queuing && spec.Name != "multi" && spec.Name != "exec" && spec.Name != "discard":
		kept := make([]string, len(args))
		for i, arg := range args {
			kept[i] = strings.Clone(arg)
		}
		s.queue = append(s.queue, kept)
		s.session.Out.Simple("QUEUED")
	default:
		err = s.session.Run(ctx, spec, args)
	}
	return takeReply(s.session, err)
}

func (s *Session) multi(c *dispatch.Call) error {
	if s.queuing {
		return dispatch.Errorf("MULTI calls can not be nested")
	}
	s.queuing = true
	return c.ReplyOK(nil)
}

func (s *Session) discard(c *dispatch.Call) error {
	if !s.queuing {
		return dispatch.Errorf("DISCARD without MULTI")
	}
	s.leaveMulti()
	return c.ReplyOK(nil)
}

func (s *Session) leaveMulti() { s.queuing, s.queue, s.spoiled = false, nil, false }

func (s *Session) exec(c *dispatch.Call) error {
	if !s.queuing {
		return dispatch.Errorf("EXEC without MULTI")
	}
	defer s.leaveMulti()
	if s.spoiled {
		return dispatch.ReplyError("EXECABORT Transaction discarded because of previous errors.")
	}
	mode := keyspace.ReadOnly // so that reads go on while a failed disk refuses writes
	for _, args := range s.queue {
		if spec, _ := c.Table().Resolve(args); spec.Flags.Has(dispatch.Write) {
			mode = keyspace.NoRollback
		}
	}
	ctx := c.Context()
	return c.Transact(ctx, "EXEC", mode, nil, func() error {
		c.Out.Array(len(s.queue))
		for _, args := range s.queue {
			_ = c.Do(ctx, args...) // the reply has the error
		}
		return nil
	})
}
