package stream

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

type modelEntry struct {
	ID     ID
	Fields []string
}

// model is a stream with one group, in plain slices and maps.
type model struct {
	entries  []modelEntry
	counters Counters
	position ID
	pending  map[ID]PendingLayout
}

func (m model) clone() model {
	m.entries, m.pending = slices.Clone(m.entries), maps.Clone(m.pending)
	return m
}

func (m *model) between(lo, hi ID) (found []modelEntry) {
	for _, e := range m.entries {
		if !e.ID.Less(lo) && !hi.Less(e.ID) {
			found = append(found, e)
		}
	}
	return found
}

func collect(entries func(func(Entry) bool)) (all []modelEntry) {
	for e := range entries {
		all = append(all, modelEntry{e.ID, e.AppendFields(nil)})
	}
	return all
}

func sameEntries(a, b []modelEntry) bool {
	return slices.EqualFunc(a, b, func(a, b modelEntry) bool { return a.ID == b.ID && slices.Equal(a.Fields, b.Fields) })
}

func (m *model) verify(t *testing.T, s *Stream) {
	t.Helper()
	require.NoError(t, s.Check())
	require.True(t, sameEntries(m.entries, collect(s.All())))
	require.Equal(t, m.counters, s.Counters())
	g := s.Layout().Groups[0]
	require.Equal(t, m.position, g.Position.LastID)
	want := slices.SortedFunc(maps.Values(m.pending), func(a, b PendingLayout) int { return a.ID.Compare(b.ID) })
	require.True(t, slices.Equal(want, g.Pending))
}

// machine turns bytes into changes to a stream and its model.
type machine struct {
	*testing.T
	program []byte
	limits  Limits
	s       Stream
	m       model

	undo   Undo
	before *model // as of when recording began
	views  []Entry
	viewed []modelEntry
}

func (x *machine) next() int {
	if len(x.program) == 0 {
		return 0
	}
	b := x.program[0]
	x.program = x.program[1:]
	return int(b)
}

// id is mostly that of an entry.
func (x *machine) id() ID {
	n := x.next()
	if n%8 == 0 || len(x.m.entries) == 0 {
		return ID{x.m.counters.LastID.Ms * uint64(n) / 240, uint64(n % 3)}
	}
	return x.m.entries[n*len(x.m.entries)/256].ID
}

// within checks that a change grows the stream by no more than was said.
func (x *machine) within(growth int, change func()) {
	before := x.s.HeapSize()
	change()
	require.LessOrEqual(x, x.s.HeapSize()-before, growth)
}

func (x *machine) add() {
	n, id := x.next(), x.m.counters.LastID
	if id.Seq++; n%3 == 0 {
		id = ID{id.Ms + 1 + uint64(n/200*300), uint64(n % 5)}
	}
	fields := [][]string{{"a", "1"}, {"a", ""}, {"b", "2"}, {"", ""}, {"a", "1", "a", "2"}, {"a", strings.Repeat("x", n)}}[n%6]
	growth, err := x.s.CheckAdd(id, fields, x.limits)
	require.NoError(x, err)
	x.within(growth, func() { require.NoError(x, x.s.Add(id, fields, x.limits)) })
	x.m.entries = append(x.m.entries, modelEntry{id, fields})
	x.m.counters.LastID = id
	x.m.counters.EntriesAdded++
	e, _ := x.s.Get(id)
	x.views, x.viewed = append(x.views, e), append(x.viewed, modelEntry{id, fields})
}

func (x *machine) delete() {
	id := x.id()
	there := len(x.m.between(id, id)) == 1
	x.within(0, func() { require.Equal(x, there, x.s.Delete(id)) })
	x.m.entries = slices.DeleteFunc(x.m.entries, func(e modelEntry) bool { return e.ID == id })
	if there && x.m.counters.MaxDeletedID.Less(id) {
		x.m.counters.MaxDeletedID = id
	}
}

func (x *machine) trim() {
	id, n := x.id(), x.next()
	keep := len(x.m.between(id, MaxID()))
	trim := [...]Trim{MinID(id), MaxLen(keep)}[n%2]
	trim.Approx = n%4 > 1
	removed := x.s.Trim(trim)
	if trim.Approx {
		require.GreaterOrEqual(x, x.s.Len(), keep)
	} else {
		require.Equal(x, keep, x.s.Len())
	}
	x.m.entries = x.m.entries[removed:]
}

func (x *machine) read() {
	lo, hi := x.id(), x.id()
	want := x.m.between(lo, hi)
	require.True(x, sameEntries(want, collect(x.s.Range(lo, hi))))
	slices.Reverse(want)
	require.True(x, sameEntries(want, collect(x.s.Backward(lo, hi))))
}

// give runs a change that makes entries pending for a consumer.
func (x *machine) give(entries []Entry, count int64, change func(*Group, *Consumer)) {
	g, name := x.s.Group("g"), string(rune('a'+x.next()%3))
	x.within(g.Growth(name, entries), func() {
		c, _ := x.s.AddConsumer(g, name, Times{})
		change(g, c)
	})
	for _, e := range entries {
		x.m.pending[e.ID] = PendingLayout{e.ID, name, 7, count}
	}
}

func (x *machine) deliver() {
	entries := slices.Collect(x.s.After(x.m.position))
	entries = entries[:min(len(entries), x.next())]
	x.give(entries, 1, func(g *Group, c *Consumer) { x.s.Deliver(g, c, entries, 7) })
	if len(entries) > 0 {
		x.m.position = entries[len(entries)-1].ID
	}
}

func (x *machine) claim() {
	entries := []Entry{{ID: x.id()}, {ID: x.id()}, {ID: x.id()}}
	x.give(entries, 2, func(g *Group, c *Consumer) {
		for _, e := range entries {
			x.s.SetPending(g, e.ID, Delivery{c, 7, 2})
		}
	})
}

func (x *machine) ack() {
	for _, e := range x.m.between(x.id(), x.id()) {
		_, pending := x.m.pending[e.ID]
		x.within(0, func() { require.Equal(x, pending, x.s.Ack(x.s.Group("g"), e.ID)) })
		delete(x.m.pending, e.ID)
	}
}

func (x *machine) regroup() {
	g := x.s.Group("g")
	switch n := x.next(); {
	case n < 16:
		x.s.RemoveGroup(g)
		x.within(x.s.GroupGrowth("g"), func() { x.s.AddGroup("g", Position{x.m.position, Unknown}) })
		clear(x.m.pending)
	case n < 64 && g.Consumer("a") != nil:
		x.s.RemoveConsumer(g, g.Consumer("a"))
		maps.DeleteFunc(x.m.pending, func(_ ID, p PendingLayout) bool { return p.Consumer == "a" })
	default:
		x.m.position = x.id()
		x.s.SetPosition(g, Position{x.m.position, Unknown})
	}
}

func (x *machine) recordOrRevert() {
	if x.before == nil {
		x.before = new(x.m.clone())
		x.s.Record(&x.undo)
		return
	}
	x.s.Revert(&x.undo)
	x.m, x.before = *x.before, nil
	x.m.verify(x.T, &x.s)
}

// fork changes a clone and the stream in different ways, which neither may see of the other.
func (x *machine) fork() {
	twin := machine{T: x.T, program: []byte{9, 77, 200, 1}, limits: x.limits, s: x.s.Clone(), m: x.m.clone()}
	x.add()
	twin.add()
	twin.delete()
	twin.deliver()
	twin.m.verify(x.T, &twin.s)
	x.m.verify(x.T, &x.s)
}

func run(t *testing.T, program []byte) {
	x := &machine{T: t, program: program, m: model{pending: map[ID]PendingLayout{}}}
	x.limits = [...]Limits{DefaultLimits(), {NodeEntries: 1}, {NodeEntries: 4}, {NodeBytes: 100}, {}}[x.next()%5]
	x.s.AddGroup("g", Position{})
	burst := func() {
		for range 20 {
			x.add()
		}
	}
	steps := []func(){x.add, burst, burst, x.delete, x.delete, x.read, x.deliver, x.deliver, x.claim, x.claim, x.regroup}
	rare := []func(){x.trim, x.ack, x.ack, x.recordOrRevert, x.recordOrRevert, x.fork}
	for len(x.program) > 0 {
		if n := x.next(); n < 220 {
			steps[n%len(steps)]()
		} else {
			rare[n%len(rare)]()
		}
	}
	x.m.verify(t, &x.s)
	require.True(t, sameEntries(x.viewed, collect(slices.Values(x.views))), "an entry that was handed out has changed")
}

func randomProgram(seed uint64, n int) []byte {
	rng, program := rand.New(rand.NewPCG(seed, 0)), make([]byte, n)
	for i := range program {
		program[i] = byte(rng.Uint32())
	}
	program[0] = byte(seed)
	return program
}

func FuzzModel(f *testing.F) {
	for seed := range uint64(5) {
		f.Add(randomProgram(seed, 200))
	}
	f.Fuzz(func(t *testing.T, program []byte) { run(t, program[:min(len(program), 2000)]) })
}

func TestRandomPrograms(t *testing.T) {
	for seed := range uint64(15) {
		t.Logf("seed %d", seed)
		run(t, randomProgram(seed, cmp.Or(int(seed%3)*1500, 600)))
	}
}
