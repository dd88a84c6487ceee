package dispatch

import (
	"errors"
	"strings"

	"github.com/redkit/redkit/internal/keyspace"
)

// Queue is what a session has queued since MULTI.
type Queue struct {
	Flags Flags // those of all its commands
	Bytes int64 // the memory that they take

	commands []queued
	aborted  bool
}

type queued struct {
	spec *Spec
	args []string
}

// Len returns the number of commands.
func (q *Queue) Len() int { return len(q.commands) }

// Abort makes EXEC fail, as a command has been refused. It does nothing to a nil queue.
func (q *Queue) Abort() {
	if q != nil {
		*q = Queue{aborted: true}
	}
}

// Enqueue queues a copy of a command and replies QUEUED. It reports false if the
// command is to run now: outside MULTI, or if it controls the transaction.
func (s *Session) Enqueue(spec *Spec, args []string) bool {
	return s.Queue != nil && s.enqueue(spec, args)
}

func (s *Session) enqueue(spec *Spec, args []string) bool {
	switch spec.Name {
	case "exec", "discard", "multi", "watch", "quit", "reset":
		return false
	}
	s.Out.Simple("QUEUED")
	if q := s.Queue; !q.aborted {
		const perCommand, perArgument = 64, 16 // a slot with its spare room, and a string's header
		q.Bytes += perCommand
		kept := make([]string, len(args))
		for i, arg := range args {
			kept[i] = strings.Clone(arg)
			q.Bytes += int64(len(arg)) + perArgument
		}
		q.commands, q.Flags = append(q.commands, queued{spec, kept}), q.Flags|spec.Flags
	}
	return true
}

// Multi is the handler of MULTI, for the table of an owner that calls [Session.Enqueue].
func Multi(c *Call) error {
	if c.Queue != nil {
		return ReplyError("ERR MULTI calls can not be nested")
	}
	c.Queue = new(Queue)
	return c.ReplyOK(nil)
}

// Discard is the handler of DISCARD.
func Discard(c *Call) error {
	if c.Queue == nil {
		return ReplyError("ERR DISCARD without MULTI")
	}
	c.LeaveMulti()
	return c.ReplyOK(nil)
}

// LeaveMulti drops the queue, and stops watching keys.
func (s *Session) LeaveMulti() {
	s.Queue = nil
	s.Watch.Release()
}

// Exec answers EXEC. It passes each queued command to run, which appends its reply.
func (c *Call) Exec(run func(*Spec, []string)) error {
	q := c.Queue
	if q == nil {
		return ReplyError("ERR EXEC without MULTI")
	}
	defer c.LeaveMulti()
	if q.aborted {
		return ReplyError("EXECABORT Transaction discarded because of previous errors.")
	}
	if err := c.checkTransaction(); err != nil {
		return err
	}
	mode := keyspace.ReadOnly // so that reads go on while a failed disk refuses writes
	if q.Flags.Has(Scripted) {
		mode = keyspace.Abortable
	} else if q.Flags.Has(Write) {
		mode = keyspace.NoRollback
	}
	err := c.Transact(c.ctx, "EXEC", mode, &c.Watch, func() error {
		c.Out.Array(len(q.commands))
		for _, command := range q.commands {
			run(command.spec, command.args)
		}
		return nil
	})
	if errors.Is(err, keyspace.ErrConflict) {
		c.Out.NullArray()
		return nil
	}
	return err
}
