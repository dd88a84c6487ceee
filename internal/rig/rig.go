// Package rig runs commands on a store for tests, in this module and in compat:
// it records the journal, lists the contents, and shrinks a history that fails.
package rig

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redkit/redkit/hyperloglog"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/set"
	"github.com/redkit/redkit/quicklist"
	"github.com/redkit/redkit/resp"
	"github.com/redkit/redkit/stream"
	"github.com/redkit/redkit/zset"
)

// Databases is how many a rig has, as Redis does by default.
const Databases = 16

// Encodings is a named choice of encoding limits.
type Encodings struct {
	Name   string
	Limits keyspace.Limits
}

// AllEncodings returns Redis's limits, limits that a few elements cross, and limits that keep nothing compact.
func AllEncodings() []Encodings {
	return []Encodings{
		{"default", keyspace.DefaultLimits()},
		{"small", keyspace.Limits{
			List: quicklist.Options{Fill: 3, CompressDepth: 1},
			Hash: hash.Limits{Entries: 4, Value: 20},
			Set:  set.Limits{IntsetEntries: 5, Entries: 4, Value: 20},
			ZSet: zset.Limits{MaxEntries: 4, MaxValue: 20},

			Stream:      stream.Limits{NodeEntries: 3},
			HyperLogLog: hyperloglog.Limits{SparseBytes: 60},
		}},
		{"none", keyspace.Limits{List: quicklist.Options{Fill: 1}}},
	}
}

// Rig is a store with no sweeper, one session on it, and a journal in memory.
type Rig struct {
	*dispatch.Session
	Store *keyspace.Store

	journal journal
	parser  resp.Parser
	request []byte
}

// New opens a rig. A nil clock is the system's. Close the Store afterwards.
func New(settings keyspace.Settings, clock func() time.Time) (*Rig, error) {
	store, err := keyspace.New(keyspace.Config{Databases: Databases, Clock: clock}, settings)
	if err != nil {
		return nil, err
	}
	h, err := store.Handle(0)
	r := &Rig{Session: dispatch.NewTable().NewSession(h), Store: store}
	if err == nil {
		err = wide(h, func(op *keyspace.Op) error {
			op.SetJournal(&r.journal)
			return nil
		})
	}
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return r, nil
}

func wide(h keyspace.Handle, fn func(*keyspace.Op) error) (err error) {
	var op keyspace.Op
	if err = h.ReadWide(&op, "rig"); err != nil {
		return err
	}
	defer op.Close(&err)
	return fn(&op)
}

// Send runs a command as a server does, on views of a buffer. It then overwrites
// the buffer, so a command that keeps a view corrupts its data for all to see.
// A failed command is a reply of kind Error: the error is for a malformed reply.
func (r *Rig) Send(args ...string) (resp.Value, error) {
	r.request = resp.AppendCommand(r.request[:0], args...)
	parsed, _, err := r.parser.Parse(r.request)
	if err != nil {
		return resp.Value{}, err
	}
	r.Out.Buf = r.Out.Buf[:0]
	failure := r.Do(context.Background(), r.View(parsed)...)
	for i := range r.request {
		r.request[i] = '#'
	}
	reply, err := resp.Decode(r.Out.Buf)
	if err != nil {
		return reply, fmt.Errorf("the reply %.200q is not one value: %w", r.Out.Buf, err)
	}
	if (failure != nil) != (reply.Kind == resp.Error) {
		return reply, fmt.Errorf("the reply %.200v does not go with the handler's result", reply)
	}
	return reply, nil
}

// Logged is a command from the journal.
type Logged struct {
	Database int
	Args     []string
}

func (l Logged) String() string {
	return fmt.Sprintf("%.200v (database %d)", history.Command{Args: l.Args}, l.Database)
}

// TakeLog returns what the journal has received since the last call.
func (r *Rig) TakeLog() []Logged {
	log := r.journal.log
	r.journal.log = nil
	return log
}

// Replay applies another rig's log on a replaying handle.
func (r *Rig) Replay(log []Logged) error {
	for _, l := range log {
		h, err := r.Store.Handle(l.Database)
		if err == nil {
			r.SetHandle(h.Replaying())
			r.Out.Buf = r.Out.Buf[:0]
			err = r.Do(context.Background(), l.Args...)
		}
		if err != nil {
			return fmt.Errorf("replaying %v: %w", l, err)
		}
	}
	return nil
}

type journal struct {
	log []Logged
	err error
}

func (j *journal) Err() error { return j.err }

func (j *journal) Latest() uint64 { return 0 }

func (j *journal) Wait(uint64) error { return j.err }

func (j *journal) Append(e *keyspace.Effects) uint64 {
	for c := range e.Commands() {
		var w resp.Writer
		w.Array(c.Args)
		command, err := resp.Decode(append(w.Buf, c.RESP...))
		j.err = errors.Join(j.err, err)
		j.log = append(j.log, Logged{c.Database, Leaves(command)})
	}
	return 0
}

// Leaves returns the texts of the strings and doubles in a reply, in order, however they nest.
func Leaves(v resp.Value) []string {
	if v.Kind == resp.Bulk || v.Kind == resp.Double {
		return []string{v.Text}
	}
	var texts []string
	for _, e := range v.Elems {
		texts = append(texts, Leaves(e)...)
	}
	return texts
}
