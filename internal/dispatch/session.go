package dispatch

import (
	"context"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/resp"
)

// Session runs one client's commands in order. It is for one goroutine at a time.
type Session struct {
	DB  command.Blocking // the typed commands, on the session's database and transaction
	Out resp.Writer      // the replies, which the owner sends and cuts back

	// BeforeWait, if set, runs when a blocking command is about to wait, with no
	// lock held. A server sends Out there, and starts to watch the socket. To end
	// the wait, it calls interrupt: with context.DeadlineExceeded the command times
	// out, and with another cause it fails. The function that it returns runs after the wait.
	BeforeWait func(interrupt context.CancelCauseFunc) (after func())

	// Client is for the handlers that a higher package adds, to find their own state.
	Client any
	// Host, if set, runs the commands of the session's scripts.
	Host Host

	Queue *Queue // nil outside MULTI
	Watch keyspace.Watch

	table  *Table
	handle keyspace.Handle
	call   Call
	args   []string
}

// Call is one running command.
type Call struct {
	*Session
	Args []string // the name comes first; valid until the handler returns
	Spec *Spec

	ctx   context.Context //nolint:containedctx // It lasts for one command, and spares every handler a parameter.
	start int             // where the reply starts in Out
}

// NewSession returns a session that speaks RESP2. The handle may be replaying, or in a transaction.
func (t *Table) NewSession(h keyspace.Handle) *Session {
	s := &Session{table: t}
	s.SetHandle(h)
	return s
}

// Table returns the session's commands.
func (s *Session) Table() *Table { return s.table }

// Handle returns where the session's commands run. SELECT changes it.
func (s *Session) Handle() keyspace.Handle { return s.handle }

// SetHandle moves the session to another database, or into or out of a transaction.
func (s *Session) SetHandle(h keyspace.Handle) { s.handle, s.DB = h, Typed(h) }

// Typed returns the commands that run on a handle.
func Typed(h keyspace.Handle) (c command.Blocking) {
	c.Reads = command.Reads(h)
	return c
}

// InTransaction reports whether the session's commands join a transaction, and so never wait.
func (s *Session) InTransaction() bool { return s.handle != s.handle.In(nil) }

// Do runs a command and appends exactly one reply to Out. If that is an error
// reply, Do returns its cause. Only a command that waits looks at ctx.
// A handler may call Do, as EXEC's does.
func (s *Session) Do(ctx context.Context, args ...string) error {
	spec, err := s.table.Resolve(args)
	if err != nil {
		s.Out.Error(err.Error())
		return err
	}
	return s.Run(ctx, spec, args)
}

// Run is [Session.Do] for a command that [Table.Resolve] has accepted.
func (s *Session) Run(ctx context.Context, spec *Spec, args []string) error {
	outer := s.call
	s.call = Call{Session: s, Args: args, Spec: spec, ctx: ctx, start: len(s.Out.Buf)}
	err := spec.Run(&s.call)
	if err != nil {
		s.Out.Buf = s.Out.Buf[:s.call.start]
		s.Out.Error(spec.errorText(err))
	}
	s.call = outer
	return err
}

// maxKeptArgs is the most arguments that a session keeps room for between commands.
const maxKeptArgs = 1024

// View returns a parser's arguments as strings, without copying their bytes.
// They are valid until the next call, or until the bytes change.
func (s *Session) View(args [][]byte) []string {
	if cap(s.args) > maxKeptArgs {
		s.args = nil
	}
	s.args = s.args[:0]
	for _, arg := range args {
		s.args = append(s.args, view.String(arg))
	}
	return s.args
}

// Transact runs fn with the session inside one transaction, as
// [keyspace.Handle.Transact] does. If it is in one already, fn joins that.
// A SELECT inside fn outlasts the transaction, as in MULTI.
func (s *Session) Transact(ctx context.Context, name string, mode keyspace.Mode, watch *keyspace.Watch, fn func() error) error {
	if s.InTransaction() {
		return fn()
	}
	var tx keyspace.Tx
	outside := s.handle
	s.SetHandle(outside.In(&tx))
	defer func() { s.SetHandle(s.handle.In(nil)) }()
	return outside.Transact(ctx, name, mode, &tx, watch, fn)
}

// Context returns the context that the command was run with.
func (c *Call) Context() context.Context { return c.ctx }
