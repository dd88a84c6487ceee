package redkit

import (
	"context"
	"sync"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/resp"
)

// Reply is what a command by name answers: a Kind of package [resp], and its Text, Int or elements.
type Reply = resp.Value

// Do runs one command by name, with no socket, and returns the reply that Redis
// would send in RESP2. The context ends the wait of a blocking command.
//
// If the command fails, the value is the error reply, with Redis's text, and the error is
// its cause, for errors.Is. SELECT, MULTI, EXEC and DISCARD fail here: they need a [Session].
// The commands of a connection or a server, pub/sub and WATCH among them, are unknown here.
func (db *DB) Do(ctx context.Context, args ...string) (Reply, error) {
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
type Session struct{ session *dispatch.Session }

// NewSession returns a session that starts on this handle's database.
func (db *DB) NewSession() *Session {
	return &Session{sessionCommands().NewSession(db.handle)}
}

var sessionCommands = sync.OnceValue(func() *dispatch.Table {
	exec := func(c *dispatch.Call) error {
		return c.Exec(func(spec *dispatch.Spec, args []string) {
			_ = c.Run(c.Context(), spec, args) // the reply has the error
		})
	}
	return dispatch.NewTable(
		dispatch.Spec{Name: "multi", Arity: 1, Run: dispatch.Multi},
		dispatch.Spec{Name: "exec", Arity: 1, Run: exec},
		dispatch.Spec{Name: "discard", Arity: 1, Run: dispatch.Discard})
})

// Database returns the number of the selected database.
func (s *Session) Database() int { return s.session.Handle().Number() }

// InMulti reports whether commands are being queued for EXEC.
func (s *Session) InMulti() bool { return s.session.Queue != nil }

// Do is [DB.Do] in the session. As in Redis, and unlike [DB.Update], EXEC rolls nothing
// back: a command that fails there is an error in its reply, and no error of Do.
func (s *Session) Do(ctx context.Context, args ...string) (Reply, error) {
	spec, err := s.session.Table().Resolve(args)
	if err != nil {
		s.session.Queue.Abort()
		s.session.Out.Error(err.Error())
	} else if err = s.session.CheckQueued(spec, args); err != nil {
		s.session.Queue.Abort()
		s.session.Out.Error(spec.ErrorText(err))
	} else if !s.session.Enqueue(spec, args) {
		err = s.session.Run(ctx, spec, args)
	}
	return takeReply(s.session, err)
}
