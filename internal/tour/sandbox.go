package tour

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit/internal/describe"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/layout"
	"github.com/redkit/redkit/resp"
)

// startTime is what every sandbox's clock reads at first, so that lessons can quote deadlines.
var startTime = time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)

// sandbox is a store with no sweeper of its own, so nothing changes between requests.
type sandbox struct {
	name    string
	store   *keyspace.Store
	session *dispatch.Session
	elapsed atomic.Int64 // milliseconds since startTime
	lazy    bool         // DEBUG SLEEP does not sweep
	focus   focus
}

// focus is the key that the last command named, and what it looked at there.
type focus struct {
	key     string
	options layout.Options
	read    []string
}

func newSandbox(name string) (*sandbox, error) {
	s := &sandbox{name: name}
	now := func() time.Time { return startTime.Add(time.Duration(s.elapsed.Load()) * time.Millisecond) }
	store, err := keyspace.New(keyspace.Config{Databases: 1, Clock: now},
		keyspace.Settings{MaxMemory: maxMemory, MaxKeys: maxKeys, Limits: keyspace.DefaultLimits()})
	if err != nil {
		return nil, err
	}
	h, _ := store.Handle(0) // every store has one
	s.store, s.session = store, dispatch.NewTable(s.specs()...).NewSession(h)
	s.session.BeforeWait = func(interrupt context.CancelCauseFunc) func() {
		interrupt(dispatch.Errorf("this would wait for another client, and the tour has none"))
		return func() {}
	}
	return s, nil
}

// exchange is a line and its reply, for the console.
type exchange struct {
	Line   string
	Reply  string
	Failed bool
}

// runLine runs the commands of a line until one fails.
func (s *sandbox) runLine(ctx context.Context, line string) exchange {
	e, count := exchange{Line: line}, 0
	for args, err := range expand(line) {
		if err == nil {
			e.Reply, err = s.runCommand(ctx, args)
		}
		if err != nil {
			e.Reply, e.Failed = "(error) "+cut(err.Error()), true
			break
		}
		count++
	}
	if e.Failed && count > 0 {
		e.Reply = fmt.Sprintf("command %d: %s", count+1, e.Reply)
	} else if count > 1 {
		e.Reply = fmt.Sprintf("%d commands, the last: %s", count, e.Reply)
	}
	return e
}

func (s *sandbox) runCommand(ctx context.Context, args []string) (string, error) {
	if ctx.Err() != nil {
		return "", dispatch.Errorf("the tour stops a request after %v", maxRunTime)
	}
	spec, err := s.session.Table().Resolve(args)
	if err == nil {
		err = s.admit(spec, args)
	}
	if err != nil {
		return "", err
	}
	_ = s.session.Run(ctx, spec, args) // the reply holds any error, in Redis's words
	wire := s.session.Out.Buf
	s.session.Out.Buf = nil
	reply := resp.Value{Kind: resp.Simple, Text: fmt.Sprintf("(a reply of %d bytes, too long to show)", len(wire))}
	if len(wire) <= maxReplyBytes {
		if reply, err = resp.Decode(wire); err != nil {
			return "", err
		}
	}
	if reply.Kind == resp.Error {
		return "", errors.New(reply.Text)
	}
	s.follow(spec, args, reply)
	return cut(format(reply)), nil
}

// follow moves the focus to the first key of a command that has succeeded.
func (s *sandbox) follow(spec *dispatch.Spec, args []string, reply resp.Value) {
	s.focus = focus{key: s.focus.key}
	keys := spec.KeyPositions(args)
	if len(keys) == 0 {
		return
	}
	s.focus.key = args[keys[0]]
	switch spec.Name {
	case "zrank", "zrevrank", "layout":
		if len(args) > 2 {
			s.focus.options = layout.Options{Search: true, Member: args[2]}
			s.focus.read = []string{describe.Text(args[2])}
		}
	case "hget", "hexists", "sismember", "zscore":
		s.focus.read = []string{describe.Text(args[2])}
	case "hscan", "sscan", "zscan":
		step := 2 // a value or a score follows each name
		if spec.Name == "sscan" || strings.EqualFold(args[len(args)-1], "novalues") {
			step = 1
		}
		for i := 0; reply.Kind == resp.Array && i < len(reply.Elems[1].Elems); i += step {
			s.focus.read = append(s.focus.read, describe.Text(reply.Elems[1].Elems[i].Text))
		}
	}
}

// format writes a reply on one line, as the console is narrow.
func format(v resp.Value) string {
	switch v.Kind {
	case resp.Simple:
		return v.Text
	case resp.Integer:
		return "(integer) " + strconv.FormatInt(v.Int, 10)
	case resp.Null, resp.NullArray:
		return "(nil)"
	case resp.Array:
		elems := make([]string, len(v.Elems))
		for i, e := range v.Elems {
			elems[i] = format(e)
		}
		return "[" + strings.Join(elems, ", ") + "]"
	}
	return strconv.Quote(v.Text)
}

func cut(text string) string {
	if len(text) > maxShownReply {
		return strings.ToValidUTF8(text[:maxShownReply], "") + "…"
	}
	return text
}
