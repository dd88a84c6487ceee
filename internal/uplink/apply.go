package uplink

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/redkit/redkit/internal/backlog"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/durable/aof"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/pubsub"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/resp"
)

const (
	// readSize is how much is read at a time. Each read is followed by one wait for the journal.
	readSize = 64 << 10
	// maxKeptArgs is the most arguments that the applier keeps room for.
	maxKeptArgs = readSize / 4
)

// role is what a command of the stream is to the applier.
type role uint8

const (
	write role = iota
	timedWrite
	selectDatabase
	multi
	exec
	publish
	publishToShard
	getAck
	ignored
)

var controls = [...]struct {
	name string
	role role
	args int // 0 for any number
}{
	{"SELECT", selectDatabase, 2}, {"MULTI", multi, 1}, {"EXEC", exec, 1}, {"PING", ignored, 0},
	{"PUBLISH", publish, 3}, {"SPUBLISH", publishToShard, 3}, {"REPLCONF", getAck, 3},
}

func roleOf(args []string) role {
	if len(args) == 0 {
		return ignored
	}
	name := args[0]
	for i := range controls {
		c := &controls[i]
		if len(name) == len(c.name) && name[0]&^0x20 == c.name[0] && strings.EqualFold(name, c.name) && (c.args == 0 || c.args == len(args)) {
			return c.role
		}
	}
	if backlog.TimesFields(name) {
		return timedWrite
	}
	return write
}

type command struct {
	args []string // views of the buffer
	role role
	end  int64 // the offset after it
}

// applier applies the stream of one session.
//
//	buf:  [ applied | commands[:whole] | an open transaction | an incomplete command ]
//	                ^ at.Offset                              ^ parsed
type applier struct {
	*session
	store    *keyspace.Store
	caller   keyspace.Caller
	replayer *dispatch.Replayer
	at       backlog.Position
	asked    bool // the primary wants an acknowledgement

	parser   resp.Parser
	buf      []byte
	start    int64 // the offset of buf[0]
	parsed   int
	commands []command
	whole    int
	args     []string
	keys     []string
}

func newApplier(s *session) *applier {
	h := s.link.inside.Handle
	a := &applier{
		session: s, store: h.Store(), at: s.from, start: s.from.Offset, buf: make([]byte, 0, 2*readSize),
		parser: resp.Parser{NoInline: true, MaxBulk: math.MaxInt32}, // a RESTORE can be longer than any string
	}
	a.replayer = dispatch.NewReplayer(h.For(&a.caller))
	return a
}

func (a *applier) run() error {
	for {
		room := a.makeRoom()
		n, err := a.conn.in.Read(room)
		if err != nil {
			return err
		}
		now := time.Now()
		a.link.update(func(s *Status) { s.Heard = now })
		a.buf = a.buf[:len(a.buf)+n]
		malformed := a.parse()
		if err := cmp.Or(a.applyWhole(), a.caller.Sync(), malformed); err != nil {
			return err
		}
		if n < len(room) && a.at.Offset == a.start+int64(len(a.buf)) {
			a.link.log.CaughtUp(now)
		}
		if a.acked.Store(new(a.at.Offset)); a.asked {
			a.asked = false
			a.report()
		}
	}
}

// makeRoom drops what has been applied, and returns where to read to.
func (a *applier) makeRoom() []byte {
	applied := int(a.at.Offset - a.start)
	rest, open := a.buf[applied:], len(a.commands) > 0
	switch short := cap(a.buf)-len(a.buf) < readSize; {
	case !open && len(rest) < readSize && cap(a.buf) > 2*readSize,
		short && (open || cap(a.buf)-len(rest) < readSize): // the views of an open transaction keep the old buffer
		a.buf = append(make([]byte, 0, max(2*readSize, len(rest)+max(len(rest)/2, readSize))), rest...)
	case !open && applied > 0:
		a.buf = append(a.buf[:0], rest...)
	default:
		applied = 0
	}
	a.start, a.parsed = a.start+int64(applied), a.parsed-applied
	return a.buf[len(a.buf) : len(a.buf)+readSize]
}

func (a *applier) parse() error {
	for {
		words, n, err := a.parser.Parse(a.buf[a.parsed:])
		if errors.Is(err, resp.ErrIncomplete) {
			return nil
		}
		first := len(a.args)
		for _, word := range words {
			a.args = append(a.args, view.String(word))
		}
		c := command{args: a.args[first:len(a.args):len(a.args)]}
		c.role = roleOf(c.args)
		open := a.whole < len(a.commands)
		if c.role == multi && open || c.role == exec && !open {
			err = errors.New("MULTI and EXEC do not pair up")
		}
		if err != nil {
			return cannotApply(a.start+int64(a.parsed), err)
		}
		a.parsed += n
		c.end = a.start + int64(a.parsed)
		if a.commands = append(a.commands, c); c.role == exec || !open && c.role != multi {
			a.whole = len(a.commands)
		}
	}
}

func cannotApply(offset int64, err error) error {
	return fmt.Errorf("%w: at offset %d: %w", ErrCannotApply, offset, err)
}

// isTransient reports whether an error is the store's, and says nothing against the data.
func isTransient(err error) bool {
	return errors.Is(err, aof.ErrRefused) || errors.Is(err, aof.ErrUnknown) || errors.Is(err, keyspace.ErrClosed)
}

// applyWhole applies the commands that are not in an open transaction.
func (a *applier) applyWhole() error {
	if a.whole == 0 {
		return nil
	}
	for rest := a.commands[:a.whole]; len(rest) > 0; {
		if err := a.store.Apply(func() (err error) { rest, err = a.applyBatch(rest); return err }); err != nil {
			return err
		}
	}
	// What is left gets new headers for its arguments, so that the old ones can be reused.
	open, args := a.commands[a.whole:], a.args[:0]
	if cap(args) > maxKeptArgs {
		a.commands, args = nil, nil
	}
	a.commands, a.whole = a.commands[:0], 0
	for _, c := range open {
		args = append(args, c.args...)
		c.args = args[len(args)-len(c.args) : len(args) : len(args)]
		a.commands = append(a.commands, c)
	}
	clear(a.args[min(len(args), len(a.args)):]) // or they would keep a large buffer alive
	a.args = args
	return nil
}

// applyBatch applies as many commands as are worth fetching together, and returns the rest.
func (a *applier) applyBatch(commands []command) (rest []command, err error) {
	batch := commands[:min(len(commands), keyspace.MaxPrefetch)]
	a.keys = a.keys[:0]
	for i := range batch {
		if c := &batch[i]; c.role == write && len(c.args) > 1 {
			a.keys = append(a.keys, c.args[1])
		}
	}
	h := a.replayer.Handle()
	h.Prefetch(a.keys)
	clear(a.keys) // or they would keep a large buffer alive

	from, done, timed := a.at.Offset, 0, false
	for done < len(batch) {
		last := done
		if commands[done].role == multi {
			for commands[last].role != exec {
				last++
				timed = timed || commands[last].role == timedWrite
			}
			err = a.applyTransaction(commands[done+1 : last])
		} else {
			timed = timed || commands[done].role == timedWrite
			err = a.apply(&commands[done])
		}
		if err != nil && !errors.Is(err, aof.ErrUnknown) { // after which the write has taken effect
			break
		}
		if a.at.Offset, done = commands[last].end, last+1; err != nil {
			break
		}
	}
	if errors.Is(err, dispatch.ErrUncertain) {
		a.link.needsSnapshot = true
		err = fmt.Errorf("a full resync is needed at offset %d: %w", a.at.Offset, err)
	} else if err != nil && !isTransient(err) {
		err = cannotApply(a.at.Offset, err)
	}
	return commands[done:], cmp.Or(a.link.log.Forward(a.buf[from-a.start:a.at.Offset-a.start], a.at, timed), err)
}

func (a *applier) applyTransaction(commands []command) error {
	database := a.at.Database
	err := a.replayer.Atomically(func() error {
		for i := range commands {
			if err := a.apply(&commands[i]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil && !errors.Is(err, aof.ErrUnknown) {
		a.at.Database = database
	}
	return err
}

func (a *applier) apply(c *command) error {
	switch c.role {
	case write, timedWrite:
		return a.replayer.Apply(a.at.Database, c.args)
	case selectDatabase:
		database, err := strconv.Atoi(c.args[1])
		if err != nil || database < 0 || database >= a.store.DatabaseCount() {
			return fmt.Errorf("SELECT %.20q: %w", c.args[1], keyspace.ErrNoDatabase)
		}
		a.at.Database = database
	case publish:
		return a.publish(pubsub.Channel, c)
	case publishToShard:
		return a.publish(pubsub.Shard, c)
	case getAck:
		a.asked = true
	case multi, exec, ignored:
	}
	return nil
}

func (a *applier) publish(kind pubsub.Kind, c *command) error {
	h := a.replayer.Handle()
	_, err := a.link.inside.Broker.Publish(&h, kind, c.args[1], c.args[2])
	return err
}
