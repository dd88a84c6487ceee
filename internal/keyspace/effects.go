package keyspace

import (
	"iter"
	"strconv"
	"sync/atomic"

	"github.com/redkit/redkit/resp"
)

// Effects is what an op or a transaction did.
type Effects struct {
	args     []byte // RESP bulk strings
	commands []loggedCommand
	relayed  []byte // whole commands, for replicas only
	relays   int
	changes  []Change
	broken   []*atomic.Bool // the flags of the watches that the changes break

	expiredFields int64
	keptArgs      int // the most bytes of args that are kept for reuse, if more than maxKept
}

type loggedCommand struct{ database, args, start int }

// Command is one command for the journal.
type Command struct {
	Database int
	Args     int    // the name counts as one
	RESP     []byte // the arguments as bulk strings, without the array's header
}

// Len returns the number of commands.
func (e *Effects) Len() int { return len(e.commands) }

// Commands yields the commands in order.
func (e *Effects) Commands() iter.Seq[Command] {
	return func(yield func(Command) bool) {
		for i, c := range e.commands {
			end := len(e.args)
			if i+1 < len(e.commands) {
				end = e.commands[i+1].start
			}
			if !yield(Command{c.database, c.args, e.args[c.start:end]}) {
				return
			}
		}
	}
}

// Encode appends the commands as a log or a replica takes them: several as a transaction, and with
// a SELECT wherever the database differs from *selected, which it updates. Relayed commands are for replicas.
func (e *Effects) Encode(dst []byte, selected *int, withRelayed bool) []byte {
	w, count := resp.Writer{Buf: dst}, e.Len()
	if withRelayed {
		count += e.relays
	}
	if count > 1 {
		w.Buf = resp.AppendCommand(w.Buf, "MULTI")
	}
	for c := range e.Commands() {
		if c.Database != *selected {
			*selected = c.Database
			w.Buf = resp.AppendCommand(w.Buf, "select", strconv.Itoa(c.Database)) // the lower case tells our logs from Redis's
		}
		w.Array(c.Args)
		w.Buf = append(w.Buf, c.RESP...)
	}
	if withRelayed {
		w.Buf = append(w.Buf, e.relayed...)
	}
	if count > 1 {
		w.Buf = resp.AppendCommand(w.Buf, "EXEC")
	}
	return w.Buf
}

// maxKept is the most elements that a buffer keeps for reuse.
const maxKept = 1024

// maxKeptWide is the most bytes of commands that transactions keep room for. They log in bulk, and a store has one such buffer.
const maxKeptWide = 256 << 10

func emptied[T any](buffer []T) []T {
	if cap(buffer) > maxKept {
		return nil
	}
	clear(buffer)
	return buffer[:0]
}

func (e *Effects) isEmpty() bool {
	return len(e.commands)+e.relays+len(e.changes)+len(e.broken) == 0 && e.expiredFields == 0
}

func (e *Effects) reset() {
	if e.args = e.args[:0]; cap(e.args) > max(maxKept, e.keptArgs) {
		e.args = nil
	}
	e.commands = emptied(e.commands)
	e.relayed, e.relays = emptied(e.relayed), 0
	e.changes, e.broken = emptied(e.changes), emptied(e.broken)
	e.expiredFields = 0
}

func (op *Op) effectsBuffer() *Effects {
	if op.effects == nil {
		if op.txn != nil {
			op.effects = &op.txn.effects
			op.effects.keptArgs = maxKeptWide
		} else {
			st := op.stripe()
			if st.effects == nil {
				st.effects = new(Effects)
			}
			op.effects = st.effects
		}
	}
	return op.effects
}

// publish hands effects to the journal, the feed, the watches and the listener, and empties them.
func (s *Store) publish(e *Effects) (r receipt) {
	if e == nil {
		return r
	}
	if len(e.commands) > 0 && s.journal != nil {
		r = receipt{s.journal, s.journal.Append(e)}
	}
	if s.feeding && len(e.commands)+e.relays > 0 {
		(*s.feed.Load()).Append(e)
	}
	addIfAny(&s.sweeper.expiredFields, e.expiredFields)
	for _, flag := range e.broken {
		flag.Store(true)
	}
	if len(e.changes) > 0 {
		(*s.listener.Load())(e.changes)
	}
	e.reset()
	return r
}
