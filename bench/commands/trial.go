package main

import (
	"context"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/lua"
	"github.com/redkit/redkit/resp"
	"github.com/redkit/redkit/server"
)

// arena is redkit, served from this process, and Redis.
type arena struct {
	tb           testing.TB
	db           *redkit.DB
	session      *dispatch.Session
	ours, theirs *peer
	containers   map[string]bool // the commands that have subcommands
	names        []string        // of all commands and subcommands
	fills        map[string]pipeline
}

func newArena(tb testing.TB) *arena {
	db, err := redkit.Open(redkit.Options{})
	require.NoError(tb, err)
	require.NoError(tb, lua.Enable(db, lua.Options{}))
	srv, err := server.New(db, server.Options{})
	require.NoError(tb, err)
	l, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	go srv.Serve(l) //nolint:errcheck // the client notices
	tb.Cleanup(func() {
		require.NoError(tb, srv.Shutdown(context.Background()))
		require.NoError(tb, db.Close())
	})
	a := &arena{
		tb: tb, db: db, session: dispatch.NewTable().NewSession(bridge.Open(db).Handle),
		ours: dial(tb, l.Addr().String()), theirs: dial(tb, realserver.Redis88.Start(tb).Addr),
		containers: map[string]bool{}, fills: map[string]pipeline{},
	}
	for _, name := range a.ours.ask(encode([]string{"COMMAND", "LIST"}))[0].Elems {
		a.names = append(a.names, name.Text)
		if container, _, ok := strings.Cut(name.Text, "|"); ok {
			a.containers[container] = true
		}
	}
	return a
}

// namesIn returns the commands of a template, as INFO names them.
func (a *arena) namesIn(template string) (names []string) {
	for text := range strings.SplitSeq(strings.ToLower(template), "; ") {
		words := strings.Fields(text)
		if a.containers[words[0]] && len(words) > 1 {
			words[0] += "|" + words[1]
		}
		names = append(names, words[0])
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// fill returns the commands that make the keys of a fixture afresh.
func (a *arena) fill(name string, s size) pipeline {
	id := name + "/" + s.name
	if a.fills[id] == nil {
		const standIn = "{key}"
		template := scope{size: s, key: standIn}.expand("DEL {key}; " + fixtures[name].fill)
		var commands [][]string
		for place := range s.keys {
			for _, args := range template {
				if at := slices.Index(args, standIn); at >= 0 {
					args = slices.Replace(slices.Clone(args), at, at+1, scope{size: s, place: place}.keyOf(name))
				} else if place > 0 {
					continue
				}
				commands = append(commands, args)
			}
		}
		a.fills[id] = encode(commands...)
	}
	return a.fills[id]
}

// trial is a case at one size, with its data in place on the servers.
type trial struct {
	*arena
	benchCase
	size     size
	batch    int
	commands [][]string
	timed    pipeline
	resets   []pipeline // what brings the data back after a batch
}

func (a *arena) prepare(c benchCase, s size, peers ...*peer) *trial {
	t := &trial{arena: a, benchCase: c, size: s}
	for _, p := range peers {
		p.ask(encode([]string{"FLUSHALL"}, []string{"FUNCTION", "FLUSH"}))
		for _, name := range t.fixtures() {
			p.send(a.fill(name, s))
		}
		p.ask(encode(t.expand(c.setup, 1)...))
	}
	// A batch takes at most about a millisecond and a mebibyte, unless one command does.
	t.setBatch(1)
	batch := s.batch()
	for _, p := range peers {
		bytes := len(t.timed) + len(p.send(t.timed))
		t.reset(p)
		_, once := t.wire(p)
		batch = min(batch, 1+int(time.Millisecond/(once+1)), 1+1<<20/bytes)
	}
	if c.most != nil {
		batch = min(batch, c.most(s))
	}
	t.setBatch(batch)
	return t
}

func (t *trial) fixtures() []string { return fixturesIn(t.run, t.needs) }

func (t *trial) expand(template string, batch int) (commands [][]string) {
	for place := range batch {
		commands = append(commands, scope{size: t.size, place: place, dump: t.dump}.expand(template)...)
	}
	return commands
}

func (t *trial) dump(key string) string {
	payload, _, err := t.db.Dump(key)
	require.NoError(t.tb, err)
	return payload
}

func (t *trial) setBatch(batch int) {
	t.batch, t.commands, t.resets = batch, t.expand(t.run, batch), nil
	t.timed = encode(t.commands...)
	if t.undo == refill {
		for _, name := range t.fixtures() {
			t.resets = append(t.resets, t.fill(name, t.size))
		}
	} else if t.undo != "" {
		t.resets = append(t.resets, encode(t.expand(t.undo, batch)...))
	}
}

func (t *trial) reset(p *peer) {
	for _, commands := range t.resets {
		p.send(commands)
	}
}

// check fails unless both servers give a batch the same sort of replies, and none is an error
// or a miss. It returns the number of keys and the length of each fixture.
func (t *trial) check() (lengths []resp.Value) {
	ours, theirs := t.ours.ask(t.timed), t.theirs.ask(t.timed)
	require.Len(t.tb, ours, len(theirs), t.run)
	for i, reply := range ours {
		same := alike(reply, theirs[i]) || t.traits&varies != 0 && reply.Kind == theirs[i].Kind
		if !same || t.traits&mayBeZero == 0 && (isMiss(reply) || isMiss(theirs[i])) {
			t.tb.Fatalf("%s, %s: redkit answers %.200s, and Redis %.200s", t.run, t.size.name, reply, theirs[i])
		}
	}
	t.reset(t.ours)
	t.reset(t.theirs)
	questions := [][]string{{"DBSIZE"}}
	for _, name := range t.fixtures() {
		questions = append(questions, t.expand(fixtures[name].length+" {"+name+"}", t.size.keys)...)
	}
	lengths = t.ours.ask(encode(questions...))
	require.Equal(t.tb, t.theirs.ask(encode(questions...)), lengths, "%s, %s: the data differs", t.run, t.size.name)
	return lengths
}

// wire returns how long a batch takes as one pipeline, and the part of it that the server calls execution.
func (t *trial) wire(p *peer) (whole, execution time.Duration) {
	names := t.namesIn(t.run)
	before := p.spent(names)
	start := time.Now()
	p.send(t.timed)
	whole = time.Since(start)
	execution = p.spent(names) - before
	t.reset(p)
	return whole, execution
}

// inTable reports whether the case can run with no server.
func (t *trial) inTable() bool {
	_, err := t.session.Table().Resolve(t.commands[0])
	return err == nil && len(t.commands) == t.batch
}

// execute times what Redis's statistics do: from parsed arguments to a reply in a buffer, with one reading of the clock.
func (t *trial) execute() (took time.Duration) {
	spec, err := t.session.Table().Resolve(t.commands[0])
	ctx, start := t.tb.Context(), time.Now()
	for i := 0; i < len(t.commands) && err == nil; i++ {
		err = t.session.Run(ctx, spec, t.commands[i])
		took = time.Since(start)
	}
	require.NoError(t.tb, err, t.run)
	t.session.Out.Buf = t.session.Out.Buf[:0]
	return took
}

func (t *trial) callTyped() time.Duration {
	var err error
	start := time.Now()
	for i := 0; i < len(t.commands) && err == nil; i++ {
		err = t.typed(t.db, t.commands[i])
	}
	took := time.Since(start)
	require.NoError(t.tb, err, "%s, %s: the typed call", t.run, t.size.name)
	return took
}

// result is nanoseconds a command, or 0 for a way that the case lacks.
type result struct {
	benchCase
	size                      size
	typed, execution, wire    float64
	redisExecution, redisWire float64
	allocated                 float64 // bytes, in execution
}

const rounds = 3

// measure gives each way of running the case turns of about this length, and returns the medians of their means.
func (t *trial) measure(turn time.Duration) result {
	before := t.check()
	var typed, execution, wire, redisExecution, redisWire []float64
	inProcess := func(run func() time.Duration) float64 {
		mean, _ := t.repeat(turn, func() (time.Duration, time.Duration) {
			defer t.reset(t.ours)
			return run(), 0
		})
		return mean
	}
	for range rounds {
		whole, part := t.repeat(turn, func() (time.Duration, time.Duration) { return t.wire(t.theirs) })
		redisWire, redisExecution = append(redisWire, whole), append(redisExecution, part)
		whole, part = t.repeat(turn, func() (time.Duration, time.Duration) { return t.wire(t.ours) })
		if t.inTable() {
			part = inProcess(t.execute)
		}
		wire, execution = append(wire, whole), append(execution, part)
		if t.typed != nil {
			typed = append(typed, inProcess(t.callTyped))
		}
	}
	r := result{t.benchCase, t.size, median(typed), median(execution), median(wire), median(redisExecution), median(redisWire), t.allocated()}
	require.Equal(t.tb, before, t.check(), "%s, %s: the data is not steady", t.run, t.size.name)
	return r
}

func (t *trial) repeat(turn time.Duration, batch func() (a, b time.Duration)) (meanA, meanB float64) {
	count := 0.0
	for start := time.Now(); count == 0 || time.Since(start) < turn; count += float64(t.batch) {
		a, b := batch()
		meanA, meanB = meanA+float64(a), meanB+float64(b)
	}
	return meanA / count, meanB / count
}

func (t *trial) allocated() float64 {
	if !t.inTable() {
		return 0
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	t.execute()
	runtime.ReadMemStats(&after)
	t.reset(t.ours)
	return float64(after.TotalAlloc-before.TotalAlloc) / float64(t.batch)
}

func median(samples []float64) float64 {
	if len(samples) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}
