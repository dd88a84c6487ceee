package dispatch

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/keyspace"
)

func openSession(tb testing.TB, extra ...Spec) *Session {
	store, err := keyspace.New(keyspace.Config{Databases: 16}, keyspace.Settings{Limits: keyspace.DefaultLimits()})
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, store.Close()) })
	h, err := store.Handle(0)
	require.NoError(tb, err)
	return NewTable(extra...).NewSession(h)
}

// say runs a line of words, and takes all that is in Out, with | for CRLF.
func say(tb testing.TB, s *Session, line string) string {
	err := s.Do(tb.Context(), strings.Fields(line)...)
	out := strings.ReplaceAll(string(s.Out.Buf), "\r\n", "|")
	s.Out.Buf = s.Out.Buf[:0]
	assert.Equal(tb, err != nil, strings.HasPrefix(out, "-") || strings.Contains(out, "|-"), "%s gives %s and %v", line, out, err)
	return out
}

func TestLookup(t *testing.T) {
	table := NewTable()
	for spec := range table.All() {
		assert.Same(t, spec, table.Lookup(strings.ToUpper(spec.Name)))
	}
	for _, name := range []string{"", "g", "gett", "ſelect", "\x07et", strings.Repeat("x", 1<<20)} {
		assert.Nil(t, table.Lookup(name))
	}
}

func TestResolveAndReply(t *testing.T) {
	simple := func(text string) func(*Call) error {
		return func(c *Call) error {
			c.Out.Simple(text)
			return nil
		}
	}
	failing := func(err error) func(*Call) error {
		return func(c *Call) error { return c.ReplyInt(1, &command.Error{Command: "X", Key: "k", Err: err}) }
	}
	s := openSession(t,
		Spec{Name: "box", Arity: -2, Subcommands: []Spec{{Name: "a", Arity: 2, Run: simple("old")}, {Name: "b", Arity: 3, Run: simple("b")}}},
		Spec{Name: "box", Arity: -2, Subcommands: []Spec{{Name: "a", Arity: 2, Run: simple("new")}}},
		Spec{Name: "shared", Arity: 1, Run: failing(command.ErrNoSuchKey)},
		Spec{Name: "own", Arity: 1, Run: failing(command.ErrNoSuchKey), Errors: []ErrorText{{command.ErrNoSuchKey, "NOKEY gone"}}},
		Spec{Name: "life", Arity: 1, Run: failing(command.ErrInvalidTTL)},
		Spec{Name: "odd", Arity: 1, Run: failing(errors.New("two\nlines"))},
	)
	for line, want := range map[string]string{
		"":          "-ERR empty command|",
		"nope a b":  "-ERR unknown command 'nope', with args beginning with: 'a' 'b' |",
		"GeT":       "-ERR wrong number of arguments for 'get' command|",
		"ping a b":  "-ERR wrong number of arguments for 'ping' command|",
		"ping":      "+PONG|",
		"ping a":    "$1|a|",
		"select 16": "-ERR DB index is out of range|",
		"box":       "-ERR wrong number of arguments for 'box' command|",
		"box A":     "+new|",
		"box b 1":   "+b|",
		"box b":     "-ERR wrong number of arguments for 'box|b' command|",
		"box c":     "-ERR unknown subcommand 'c'. Try BOX HELP.|",
		"shared":    "-ERR no such key|",
		"own":       "-NOKEY gone|",
		"life":      "-ERR invalid expire time in 'life' command|",
		"odd":       "-ERR two lines|",
	} {
		assert.Equal(t, want, say(t, s, line), line)
	}
	assert.Less(t, len(say(t, s, strings.Repeat(strings.Repeat("x", 100)+" ", 100))), 400)
	assert.ErrorIs(t, s.Do(t.Context(), "own"), command.ErrNoSuchKey)
	assert.Panics(t, func() { NewTable(Spec{Name: "idle", Arity: 1}) })
}

func TestKeyPositions(t *testing.T) {
	for _, c := range []struct {
		spec Spec
		line string
		want []int
	}{
		{Spec{}, "ping a", nil},
		{Spec{Keys: KeyRange{1, -1, 2}}, "mset a 1 b 2", []int{1, 3}},
		{Spec{Keys: KeyRange{1, -2, 1}}, "blpop a b 0", []int{1, 2}},
		{Spec{FindKeys: CountedKeys(2, 1)}, "zunionstore d 2 a b weights 1 2", []int{1, 3, 4}},
		{Spec{FindKeys: CountedKeys(1)}, "zunion 3 a b", nil},
		{Spec{FindKeys: CountedKeys(1)}, "zunion 9223372036854775807 a", nil},
	} {
		assert.Equal(t, c.want, c.spec.KeyPositions(strings.Fields(c.line)), c.line)
	}
}

// A handler can run other commands in a transaction, as EXEC does. Nothing waits there.
func TestNestedCommands(t *testing.T) {
	s := openSession(t, Spec{Name: "batch", Arity: 2, Run: func(c *Call) error {
		return c.Transact(c.Context(), "EXEC", keyspace.NoRollback, nil, func() error {
			for line := range strings.SplitSeq("select 2,set k v,blpop q 0", ",") {
				require.NoError(t, c.Do(c.Context(), strings.Fields(line)...))
			}
			return echo(c)
		})
	}})
	assert.Equal(t, "+OK|+OK|*-1|$3|end|", say(t, s, "batch end"))
	assert.False(t, s.InTransaction())
	assert.Equal(t, 2, s.Handle().Number())
	assert.Equal(t, "$1|v|", say(t, s, "get k"))
}

func TestBlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openSession(t)
		var sent string
		var during func(context.CancelCauseFunc)
		waits := 0
		s.BeforeWait = func(interrupt context.CancelCauseFunc) func() {
			sent, s.Out.Buf = string(s.Out.Buf), s.Out.Buf[:0]
			during(interrupt)
			return func() { waits++ }
		}

		say(t, s, "rpush q a")
		assert.Equal(t, "*2|$1|q|$1|a|", say(t, s, "blpop q 0"))
		assert.Zero(t, waits, "a command that is served at once does not wait")

		during = func(context.CancelCauseFunc) {}
		start := time.Now()
		s.Out.OK()
		assert.Equal(t, "*-1|", say(t, s, "blpop q 1.4991"))
		assert.Equal(t, 1500*time.Millisecond, time.Since(start))
		assert.Equal(t, "+OK\r\n", sent)

		during = func(context.CancelCauseFunc) { say(t, s.Table().NewSession(s.Handle()), "rpush q b") }
		assert.Equal(t, "*2|$1|q|$1|b|", say(t, s, "blpop q 1e12"))

		during = func(interrupt context.CancelCauseFunc) { interrupt(context.DeadlineExceeded) }
		assert.Equal(t, "*-1|", say(t, s, "blpop q 0"))

		during = func(interrupt context.CancelCauseFunc) { interrupt(ReplyError("UNBLOCKED now")) }
		s.Out.OK()
		assert.Equal(t, "-UNBLOCKED now|", say(t, s, "blpop q 0"))
		assert.Equal(t, 4, waits)

		s.BeforeWait = nil
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorIs(t, s.Do(ctx, "blpop", "q", "5"), context.DeadlineExceeded)
	})
}

func TestBadTimeouts(t *testing.T) {
	s := openSession(t)
	for timeout, want := range map[string]string{
		"x": "not a float or out of range", "-0.5": "negative", "inf": "out of range", "0x7FFFFFFFFFFFFF": "out of range",
	} {
		assert.Equal(t, "-ERR timeout is "+want+"|", say(t, s, "blpop q "+timeout))
	}
}

// rerun returns a function that runs a command as a server does.
func rerun(tb testing.TB, s *Session, words ...string) func() {
	ctx, args := tb.Context(), make([][]byte, len(words))
	for i, word := range words {
		args[i] = []byte(word)
	}
	return func() {
		s.Out.Buf = s.Out.Buf[:0]
		if err := s.Do(ctx, s.View(args)...); err != nil {
			tb.Fatal(err)
		}
	}
}

func TestDispatchDoesNotAllocate(t *testing.T) {
	s := openSession(t)
	say(t, s, "set k v")
	assert.Zero(t, testing.AllocsPerRun(10, rerun(t, s, "GeT", "k")))
}

func BenchmarkDispatchGet(b *testing.B) {
	s := openSession(b)
	say(b, s, "set k v")
	run := rerun(b, s, "GET", "k")
	for b.Loop() {
		run()
	}
}
