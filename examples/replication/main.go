// This lesson shows what travels from a primary to its replica.
package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/replication"
	"github.com/redkit/redkit/resp"
	"github.com/redkit/redkit/server"
)

var (
	ctx    = context.Background()
	silent = slog.New(slog.DiscardHandler)
)

func main() {
	lesson.Title("replication: one history, in several places", `
		A replica is a copy that keeps itself up to date. It starts from a snapshot,
		and then runs every write that its primary does. Here the lesson itself plays
		the replica, on a bare connection, so that every byte shows.`)
	primary := start()
	defer primary.stop()
	r := &replica{id: "?", offset: -2}
	firstContact(primary, r)
	stream(primary, r)
	backlog(primary, r)
	lostWrite()
	lesson.Section("How ours differs from Redis's", `
		The protocol is the same, so either can follow the other. Redis forks a process
		to write the snapshot; redkit has no fork, and copies a value only when a
		writer reaches it first. Redis can also resume after a restart, from an offset
		in its snapshot. A restarted redkit takes a new snapshot, and serves its old
		data meanwhile.`)
}

func firstContact(primary *node, r *replica) {
	lesson.Section("A snapshot, and a position", `
		The replica has nothing, and says so with a question mark. The primary answers
		with the ID of its history, an offset in it, and a snapshot of that very
		instant.`)
	primary.do("SET visits 41")
	r.connect(primary)
}

func stream(primary *node, r *replica) {
	lesson.Section("The stream", `
		Writes do not travel as they were typed, but as their effects. A replica must
		not roll its own dice, read its own clock or do its own rounding. The offset
		counts bytes.`)
	lesson.Figure()
	lesson.Row("%-24s %6s  %s", "the primary runs", "offset", "the replica receives")
	for _, step := range []struct {
		command string
		effects int
	}{
		{"INCR visits", 2}, {"GET visits", 0}, {"SADD lottery ann", 1}, {"SPOP lottery", 1},
		{"SET session x EX 60", 1}, {"INCRBYFLOAT price 0.1", 1}, {"DEL missing", 0},
	} {
		primary.do(step.command)
		if step.effects == 0 {
			lesson.Row("%-24s %6d  (nothing)", step.command, r.offset)
		}
		for label := step.command; step.effects > 0; step.effects, label = step.effects-1, "" {
			received := r.next()
			lesson.Row("%-24s %6d  %s", label, r.offset, received)
		}
	}
}

func backlog(primary *node, r *replica) {
	lesson.Section("The backlog", `
		The link breaks, and a write is missed. The primary keeps the end of its
		stream, so the replica only has to name the next byte that it needs.`)
	lesson.Check(r.conn.Close())
	primary.do("INCR visits")
	r.connect(primary)
	lesson.Row("primary:  %s", r.next())

	lesson.Say(`
		It breaks again, and this time 2 MB are written. The backlog holds 1 MiB, so
		the byte that the replica asks for is gone, and it has to start over.`)
	lesson.Check(r.conn.Close())
	for range 20 {
		primary.do("SET filler " + strings.Repeat("x", 100_000))
	}
	primary.do("DEL filler")
	r.connect(primary)
	lesson.Check(r.conn.Close())
}

func lostWrite() {
	lesson.Section("What a failover can lose", `
		A primary answers its client without waiting for replicas. If it dies just
		then, the replica that takes over has never seen the write. WAIT is how a
		client finds out.`)
	old, next := start(), start()
	defer old.stop()
	defer next.stop()
	link := lesson.Must(replication.Follow(next.db, replication.Options{Addr: "old:6379", Dial: old.server.Dial, Logger: silent}))
	order := func(name string, patience time.Duration) {
		old.do("RPUSH orders " + name)
		waiting, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		copies, _ := old.db.WaitReplicas(waiting, 1) // the count says it all
		lesson.Row("%-22s replicas that have it: %d", "RPUSH orders "+name, copies)
	}
	lesson.Figure()
	order("tea", time.Minute)
	link.Close()
	lesson.Row("(the link breaks)")
	order("cake", 10*time.Millisecond)
	lesson.Check(replication.Promote(next.db))
	lesson.Row("(the replica is promoted)")
	lesson.Row("%-22s %v", "its orders:", lesson.Must(next.db.LRange("orders", 0, -1)))
}

// node is a store with a server, and a clock that stands still.
type node struct {
	db     *redkit.DB
	server *server.Server
}

func start() *node {
	db := lesson.Must(redkit.Open(redkit.Options{Clock: func() time.Time { return time.UnixMilli(1_800_000_000_000) }}))
	// Without this setting, a PING would join the stream every ten seconds.
	settings := map[string]string{"repl-ping-replica-period": "3600"}
	return &node{db, lesson.Must(server.New(db, server.Options{Logger: silent, Settings: settings}))}
}

func (n *node) do(command string) { lesson.Must(n.db.Do(ctx, strings.Fields(command)...)) }

func (n *node) stop() {
	lesson.Check(n.db.Close())
	lesson.Check(n.server.Shutdown(ctx))
}

// replica keeps only its position.
type replica struct {
	conn   net.Conn
	in     *bufio.Reader
	id     string
	offset int
}

func (r *replica) line() string {
	for {
		if line := strings.TrimSpace(lesson.Must(r.in.ReadString('\n'))); line != "" {
			return line
		}
	}
}

func (r *replica) connect(primary *node) {
	r.conn = lesson.Must(primary.server.Dial(ctx, "", ""))
	r.in = bufio.NewReader(r.conn)
	request := fmt.Sprint("PSYNC ", r.id, " ", r.offset+1)
	lesson.Must(fmt.Fprint(r.conn, request, "\r\n"))
	answer, size := r.line(), int64(0)
	if strings.HasPrefix(answer, "+FULLRESYNC") {
		lesson.Must(fmt.Sscanf(answer+" "+r.line(), "+FULLRESYNC %s %d $%d", &r.id, &r.offset, &size))
		lesson.Must(io.CopyN(io.Discard, r.in, size))
	}
	lesson.Figure()
	lesson.Row("replica:  %s", strings.Replace(request, r.id, "<ID>", 1))
	lesson.Row("primary:  %s", strings.Replace(answer, r.id, "<ID>", 1))
	if size > 0 {
		lesson.Row("primary:  (an RDB file, after its length)")
	}
}

// next returns the next command of the stream.
func (r *replica) next() string {
	var words []string
	for _, word := range lesson.Must(resp.NewReader(r.in).Read()).Elems {
		words = append(words, word.Text)
	}
	r.offset += len(resp.AppendCommand(nil, words...))
	return strings.Join(words, " ")
}
