// This lesson shows a stream's nodes, trimming, and a consumer group that survives a crash.
package main

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/stream"
)

func main() {
	lesson.Title("stream: a log that many can read", `
		A list forgets what is popped. A stream keeps its entries, each under an ID
		that only rises: the time in milliseconds and a sequence number. A reader
		remembers the last ID that it saw, and asks for what came after.`)
	bytes()
	trimming()
	group()
	differences()
}

func add(s *stream.Stream, now int64, limits stream.Limits, fields ...string) {
	lesson.Check(s.Add(lesson.Must(s.NextID(now)), fields, limits))
}

func bytes() {
	lesson.Section("The bytes", `
		Entries that are neighbours have nearly the same ID, and mostly the same field
		names. So a node stores its first ID and its first names once. An entry's header
		is its size (doubled, plus 1 if it brings its own names) and the distance of its
		ID from the node's. Each string follows its length.`)
	var s stream.Stream
	const noon, second = 1_700_000_000_000, 1000
	add(&s, noon, stream.DefaultLimits(), "room", "A", "temp", "21")
	add(&s, noon, stream.DefaultLimits(), "room", "B", "temp", "19")
	add(&s, noon+7, stream.DefaultLimits(), "door", "open")
	add(&s, noon-second, stream.DefaultLimits(), "room", "A", "temp", "22")
	node := s.Layout().Nodes[0]
	lesson.Figure()
	lesson.Row("node %v, names %v", node.Base, node.Names)
	for _, e := range node.Entries {
		lesson.Row("%v   % x | %-30s %v", e.ID, e.Header, fmt.Sprintf("% x", e.Body), e.Fields)
	}
	lesson.Say(`
		The clock had gone back a second when the last entry came. Its ID did not.`)
}

func draw(step string, s *stream.Stream) {
	var nodes []string
	for _, n := range s.Layout().Nodes {
		var ids []string
		for _, e := range n.Entries {
			ids = append(ids, fmt.Sprint(e.ID.Ms))
		}
		nodes = append(nodes, "["+strings.Join(ids, " ")+"]")
	}
	lesson.Row("%-12s %s", step, strings.Join(nodes, " "))
}

func trimming() {
	lesson.Section("Nodes and trimming", `
		A node takes 100 entries or 4 KiB; here it takes four. A tree orders the nodes
		by their first IDs. MAXLEN ~ 7 drops only whole nodes, without looking inside
		them, so it keeps at least seven. MAXLEN 7 has to go on into a node.`)
	var s stream.Stream
	for ms := range int64(14) {
		add(&s, ms+1, stream.Limits{NodeEntries: 4}, "n", "x")
	}
	lesson.Figure()
	draw("14 entries", &s)
	s.Trim(stream.MaxLen(7).Roughly())
	draw("MAXLEN ~ 7", &s)
	s.Trim(stream.MaxLen(7))
	draw("MAXLEN 7", &s)
	s.Delete(stream.ID{Ms: 11})
	draw("XDEL 11", &s)
}

func group() {
	lesson.Section("A consumer group", `
		A group has one position, and hands each entry to one of its consumers. The
		entry is then pending until that consumer acknowledges it. The lag is what
		nobody has been given yet. Pending entries show as ID:consumer*deliveries.`)
	start := time.UnixMilli(1)
	var clock atomic.Pointer[time.Time]
	clock.Store(&start)
	db := lesson.Must(redkit.Open(redkit.Options{Clock: func() time.Time { return *clock.Load() }}))
	defer func() { lesson.Check(db.Close()) }()
	lesson.Check(db.XGroupCreateWith("jobs", "mail", redkit.XPosition{}, redkit.XGroupCreateOptions{MkStream: true}))
	for _, to := range []string{"a", "b", "c", "d", "e"} {
		lesson.Must(db.XAdd("jobs", "to", to))
	}
	show := func(step string) {
		g := lesson.Must(db.XInfoStreamFull("jobs", 0)).Groups[0]
		var pending []string
		for _, p := range g.Pending {
			pending = append(pending, fmt.Sprintf("%v:%s*%d", p.ID, p.Consumer, p.Deliveries))
		}
		lesson.Row("%-16s at %v  lag %d  %s", step, g.Info.Position.After, g.Info.Lag.Value, strings.Join(pending, " "))
	}
	read := func(consumer string) []stream.Entry {
		batches := lesson.Must(db.XReadGroup(redkit.XReader{Group: "mail", Consumer: consumer, Count: 2}, redkit.XNew("jobs")))
		show(consumer + " reads 2")
		return batches[0].Entries
	}
	ack := func(consumer string, entries []stream.Entry) {
		for _, e := range entries {
			lesson.Must(db.XAck("jobs", "mail", e.ID))
		}
		show(consumer + " acknowledges")
	}
	lesson.Figure()
	show("5 jobs")
	read("ann")
	ack("bob", read("bob"))

	lesson.Say(`
		Ann has crashed. With a list her two jobs would be lost. Here they are still
		pending, and after a minute Bob claims whatever has been idle that long. A job
		may then run twice, but none is lost.`)
	clock.Store(new(start.Add(time.Minute)))
	claimed := lesson.Must(db.XAutoClaim("jobs", "mail", "bob", redkit.XAutoClaimOptions{MinIdle: time.Minute}))
	lesson.Figure()
	show("bob claims")
	ack("bob", claimed.Entries)
}

func differences() {
	lesson.Section("How ours differs from Redis's", `
		Redis files its nodes in a radix tree, and marks a deleted entry in place. Ours
		uses a B-tree, and never changes a byte that it has written: XDEL copies the
		node. In return a read hands out views and copies nothing, and a copy of the
		stream, or a transaction's rollback, just keeps the same blocks.`)
	const entries = 100_000
	var s stream.Stream
	for i := range int64(entries) {
		add(&s, i, stream.DefaultLimits(), "room", "A", "temp", "21")
	}
	lesson.Figure()
	lesson.Row("%d entries in %d nodes: %s bytes each", s.Len(), s.NodeCount(), lesson.About(float64(s.HeapSize())/entries))
}
