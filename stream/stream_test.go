package stream

import (
	"encoding/json"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/heaptest"
)

var reading = []string{"sensor", "kitchen", "celsius", "21.5"}

// filled returns a stream with the IDs 1-0 to n-0.
func filled(n int, limits Limits) *Stream {
	s := new(Stream)
	for i := range n {
		if err := s.Add(ID{Ms: uint64(i + 1)}, reading, limits); err != nil {
			panic(err)
		}
	}
	return s
}

func deliver(s *Stream, g *Group, consumer string, n int) {
	c, _ := s.AddConsumer(g, consumer, Times{})
	var entries []Entry
	for e := range s.After(g.Position().LastID) {
		if entries = append(entries, e); len(entries) == n {
			break
		}
	}
	s.Deliver(g, c, entries, 1)
}

func TestID(t *testing.T) {
	for text, want := range map[string]ID{"5": {5, 0}, "5-7": {5, 7}, "18446744073709551615-18446744073709551615": MaxID()} {
		id, err := ParseID(text)
		require.NoError(t, err)
		assert.Equal(t, want, id)
	}
	for _, text := range []string{"", "-", "+", "5-", "-5", "5-x", "1-2-3", " 1", "18446744073709551616"} {
		_, err := ParseID(text)
		require.ErrorIs(t, err, ErrInvalidID, text)
	}
	assert.Len(t, MaxID().String(), MaxIDLen)

	next, _ := ID{1, math.MaxUint64}.Next()
	prev, _ := next.Prev()
	assert.Equal(t, []ID{{2, 0}, {1, math.MaxUint64}}, []ID{next, prev})
	_, hasNext := MaxID().Next()
	_, hasPrev := ID{}.Prev()
	assert.False(t, hasNext || hasPrev)

	var decoded []ID
	encoded, err := json.Marshal([]ID{{3, 4}})
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &decoded))
	assert.Equal(t, `["3-4"] [3-4]`, fmt.Sprintf("%s %v", encoded, decoded))
}

func TestRefusals(t *testing.T) {
	s := filled(3, DefaultLimits())
	before := s.Layout()
	require.ErrorIs(t, s.Add(ID{Ms: 3}, reading, Limits{}), ErrIDTooSmall)
	require.ErrorIs(t, s.Add(ID{Ms: 4}, nil, Limits{}), ErrFields)
	require.ErrorIs(t, s.Add(ID{Ms: 4}, reading[:3], Limits{}), ErrFields)
	require.ErrorIs(t, s.Add(ID{Ms: 4}, slices.Repeat([]string{strings.Repeat("x", 1<<20)}, 1024), Limits{}), ErrTooLarge)
	require.ErrorIs(t, s.Add(ID{Ms: 4}, slices.Repeat([]string{strings.Repeat("x", 1<<20-4)}, 1024), Limits{}), ErrTooLarge, "no file could hold it")
	require.ErrorIs(t, s.SetCounters(Counters{LastID: ID{Ms: 2}, EntriesAdded: 3}), ErrBelowTop)
	require.ErrorIs(t, s.SetCounters(Counters{ID{Ms: 3}, ID{Ms: 4}, 3}), ErrBelowDeleted)
	require.ErrorIs(t, s.SetCounters(Counters{LastID: ID{Ms: 3}, EntriesAdded: 2}), ErrBelowLength)
	assert.Equal(t, before, s.Layout())

	id, err := s.NextID(1) // the clock has gone back
	require.NoError(t, err)
	assert.Equal(t, ID{3, 1}, id)
	require.NoError(t, s.Add(MaxID(), reading, Limits{}))
	_, err = s.NextID(9)
	require.ErrorIs(t, err, ErrExhausted)
	require.ErrorIs(t, s.Add(MaxID(), reading, Limits{}), ErrExhausted)
}

func TestTrim(t *testing.T) {
	limited := MaxLen(0).Roughly()
	limited.Limit = 25
	for _, c := range []struct {
		trim    Trim
		removed int
	}{
		{Trim{}, 0},
		{MaxLen(-1), 0},
		{MaxLen(45), 0},
		{MaxLen(21), 24},
		{MaxLen(21).Roughly(), 20},
		{MaxLen(0).Roughly(), 45},
		{MinID(ID{Ms: 30}), 29},
		{MinID(ID{Ms: 30}).Roughly(), 20},
		{MinID(ID{Ms: 31}).Roughly(), 30},
		{limited, 20},
	} {
		s := filled(45, Limits{NodeEntries: 10})
		assert.Equal(t, c.removed, s.Trim(c.trim), "%+v", c.trim)
		assert.Zero(t, s.Counters().MaxDeletedID)
		require.NoError(t, s.Check())
	}
	s := filled(45, Limits{NodeEntries: 10})
	assert.Equal(t, 12, s.TrimFunc(MinID(ID{Ms: 25}), func(id ID) bool { return id.Ms%2 == 0 }))
	assert.Equal(t, ID{Ms: 1}, s.FirstID())
	require.NoError(t, s.Check())
}

func TestLag(t *testing.T) {
	s := filled(10, DefaultLimits())
	g, _ := s.AddGroup("g", Position{EntriesRead: Unknown})
	lag := func() string { return fmt.Sprint(s.Lag(g)) }
	assert.Equal(t, "10 true", lag())
	deliver(s, g, "c", 2)
	assert.Equal(t, "8 true", lag())
	s.Trim(MaxLen(6))
	assert.Equal(t, "6 true", lag())
	deliver(s, g, "c", 1)
	assert.Equal(t, Position{ID{Ms: 5}, 5}, g.Position())
	s.Delete(ID{Ms: 8})
	assert.Equal(t, "0 false", lag())
	deliver(s, g, "c", 9)
	assert.Equal(t, Position{ID{Ms: 10}, 10}, g.Position())
	assert.Equal(t, "0 true", lag())
}

func TestBuilder(t *testing.T) {
	var b Builder
	require.NoError(t, b.Add(ID{Ms: 2}, reading))
	g, err := b.AddGroup("g", Position{ID{Ms: 2}, 2})
	require.NoError(t, err)
	c, err := b.AddConsumer(g, "c", Times{5, Unknown})
	require.NoError(t, err)
	require.NoError(t, b.AddPending(g, ID{Ms: 1}, Delivery{c, 5, 3}))

	second := func(_ any, err error) error { return err }
	for _, err := range []error{
		b.Add(ID{Ms: 2}, reading),
		second(b.AddGroup("g", Position{})),
		second(b.AddGroup("h", Position{EntriesRead: -2})),
		second(b.AddConsumer(g, "c", Times{})),
		b.AddPending(g, ID{Ms: 1}, Delivery{Consumer: c}),
		b.AddPending(g, ID{Ms: 2}, Delivery{}),
		second(b.Finish(Counters{LastID: ID{Ms: 1}, EntriesAdded: 2})),
	} {
		require.ErrorIs(t, err, ErrCorrupt)
	}
	s, err := b.Finish(Counters{ID{Ms: 2}, ID{Ms: 1}, 2})
	require.NoError(t, err)
	require.NoError(t, s.Check())
	assert.Equal(t, []GroupLayout{{"g", Position{ID{Ms: 2}, 2}, []string{"c"}, []PendingLayout{{ID{Ms: 1}, "c", 5, 3}}}}, s.Layout().Groups)
}

func TestCheckFindsDamage(t *testing.T) {
	for i, damage := range []func(*Stream){
		func(s *Stream) { s.length++ },
		func(s *Stream) { s.nodes.tail.value.live-- },
		func(s *Stream) { s.counters.LastID = ID{} },
		func(s *Stream) { s.Group("g").Consumer("c").pending.remove(ID{Ms: 1}) },
		func(s *Stream) { s.Group("g").pending.get(ID{Ms: 1}).Consumer = nil },
	} {
		s := filled(5, DefaultLimits())
		g, _ := s.AddGroup("g", Position{})
		deliver(s, g, "c", 5)
		damage(s)
		require.ErrorIs(t, s.Check(), ErrCorrupt, i)
	}
}

func TestHeapSize(t *testing.T) {
	withGroup := func(entries, consumers int) *Stream {
		s := filled(entries, DefaultLimits())
		g, _ := s.AddGroup("a group of sixteen", Position{})
		for i := range consumers {
			deliver(s, g, fmt.Sprintf("consumer %07d", i), entries/consumers)
		}
		return s
	}
	for name, c := range map[string]struct {
		copies int
		build  func() *Stream
	}{
		"small":       {2000, func() *Stream { return filled(3, DefaultLimits()) }},
		"a few nodes": {200, func() *Stream { return filled(450, DefaultLimits()) }},
		"large":       {1, func() *Stream { return filled(100_000, DefaultLimits()) }},
		"tiny nodes":  {1, func() *Stream { return filled(10_000, Limits{NodeEntries: 1}) }},
		"small group": {500, func() *Stream { return withGroup(6, 2) }},
		"pending":     {1, func() *Stream { return withGroup(30_000, 10) }},
		"consumers":   {1, func() *Stream { return withGroup(5000, 5000) }},
	} {
		streams, counted := make([]Stream, c.copies), 0
		grown := heaptest.Growth(func() {
			for i := range streams {
				streams[i] = *c.build()
				counted += streams[i].HeapSize()
			}
		})
		runtime.KeepAlive(streams)
		assert.InEpsilon(t, grown, counted, 0.03, name)
	}

	s := withGroup(1000, 3)
	for g := range s.Groups() {
		defer func() {
			s.RemoveGroup(g)
			assert.Zero(t, s.HeapSize())
		}()
	}
	s.Trim(MaxLen(0))
}

func TestUndoFollowsTheChange(t *testing.T) {
	s := filled(10_000, DefaultLimits())
	g, _ := s.AddGroup("g", Position{})
	deliver(s, g, "c", 10_000)
	before := s.Layout()
	var u Undo
	s.Record(&u)
	s.RemoveGroup(g)
	s.Trim(MaxLen(5000))
	assert.Len(t, u.steps, 1+50)
	s.Revert(&u)
	assert.Equal(t, before, s.Layout())
}

func BenchmarkAdd(b *testing.B) {
	for name, trim := range map[string]Trim{"exact": MaxLen(100_000), "approx": MaxLen(100_000).Roughly()} {
		b.Run(name, func(b *testing.B) {
			var s Stream
			for i := int64(0); b.Loop(); i++ {
				id, _ := s.NextID(i >> 10)
				_ = s.Add(id, reading, DefaultLimits())
				s.Trim(trim)
			}
		})
	}
}

func BenchmarkGet(b *testing.B) {
	const n = 1 << 20
	s := filled(n, DefaultLimits())
	for i := uint64(0); b.Loop(); i++ {
		s.Get(ID{Ms: 1 + i*7919%n})
	}
}

func BenchmarkDeliverAndAck(b *testing.B) {
	const n = 1 << 16
	s := filled(n, DefaultLimits())
	entries := slices.Collect(s.All())
	g, _ := s.AddGroup("g", Position{})
	c, _ := s.AddConsumer(g, "c", Times{})
	for i := 0; b.Loop(); i++ {
		s.Deliver(g, c, entries[i%n:][:1], 1)
		s.Ack(g, entries[(i+n-20)%n].ID)
	}
}
