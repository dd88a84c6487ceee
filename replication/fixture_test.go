package replication_test

import (
	"bytes"
	"context"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/replication"
	"github.com/redkit/redkit/resp"
	"github.com/redkit/redkit/server"
	"github.com/redkit/redkit/server/servertest"
)

// patience only keeps a broken test from hanging.
const patience = 30 * time.Second

var quiet = slog.New(slog.DiscardHandler)

func patiently(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func eventually(t testing.TB, condition func() bool) {
	t.Helper()
	for start := time.Now(); !condition(); time.Sleep(time.Millisecond) {
		require.Less(t, time.Since(start), patience)
	}
}

func open(t testing.TB, options redkit.Options) *redkit.DB {
	options.Logger = quiet
	db, err := redkit.Open(options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func follow(t testing.TB, db *redkit.DB, options replication.Options) *replication.Follower {
	options.Logger = quiet
	f, err := replication.Follow(db, options)
	require.NoError(t, err)
	t.Cleanup(f.Close)
	return f
}

// contents includes dead keys, which a replica has for as long as its primary does.
func contents(t testing.TB, db *redkit.DB) rig.Contents {
	store := bridge.Open(db).Handle.Store()
	require.NoError(t, store.Check())
	dump, err := rig.Dump(store, 0)
	require.NoError(t, err)
	return dump.Contents
}

func get(t testing.TB, db *redkit.DB, key string) string {
	value, _, err := db.Get(key)
	require.NoError(t, err)
	return value
}

type client struct {
	net.Conn
	t       testing.TB
	replies *resp.Reader
}

func wrap(t testing.TB, conn net.Conn) *client {
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	return &client{conn, t, resp.NewReader(conn)}
}

// wire encodes commands, each a line as redis-cli takes it.
func wire(lines ...string) string {
	var b []byte
	for _, line := range lines {
		args, _ := resp.Split([]byte(line))
		b = resp.AppendCommand(b, args...)
	}
	return string(b)
}

func (c *client) write(raw string) {
	c.t.Helper()
	_, err := c.Write([]byte(raw))
	require.NoError(c.t, err)
}

func (c *client) read() resp.Value {
	c.t.Helper()
	v, err := c.replies.Read()
	require.NoError(c.t, err)
	return v
}

func (c *client) do(format string, args ...any) string {
	c.t.Helper()
	c.write(wire(fmt.Sprintf(format, args...)))
	return c.read().String()
}

// node is a server with a client of its own.
type node struct {
	*servertest.Server
	*client
	at string // its host and port, as REPLICAOF takes them
}

func newNode(t testing.TB, store redkit.Options, settings map[string]string) *node {
	s := servertest.NewWith(t, store, server.Options{Settings: settings, Logger: quiet})
	n := &node{Server: s, at: words(s.Addr())}
	n.client = n.dial(t)
	require.Equal(t, `+"PONG"`, n.do("PING")) // so it is listening, and can announce its port
	return n
}

func words(addr string) string { return strings.Replace(addr, ":", " ", 1) }

func (n *node) dial(t testing.TB) *client {
	conn, err := net.Dial("tcp", n.Addr())
	require.NoError(t, err)
	return wrap(t, conn)
}

func (n *node) info(field string) string {
	n.write(wire("INFO replication stats"))
	match := regexp.MustCompile(`(?m)^` + field + `:(.*)\r`).FindStringSubmatch(n.read().Text)
	if match == nil {
		return ""
	}
	return match[1]
}

// acked returns the offset in a replica's line of INFO.
func (n *node) acked(replica string) (offset int64) {
	_, rest, _ := strings.Cut(n.info(replica), "offset=")
	_, _ = fmt.Sscanf(rest, "%d", &offset) // it stays 0 while there is no such replica
	return offset
}

// awaitStep returns once n has all of a primary's stream, which must have stopped growing.
func (n *node) awaitStep(primary *node) {
	n.t.Helper()
	eventually(n.t, func() bool {
		return n.info("master_link_status") == "up" && n.info("master_replid") == primary.info("master_replid") &&
			n.info("master_repl_offset") == primary.info("master_repl_offset")
	})
}

func (n *node) replicate(primary *node) *node {
	n.t.Helper()
	require.Equal(n.t, `+"OK"`, n.do("REPLICAOF %s", primary.at))
	n.awaitStep(primary)
	return n
}

// stage is a primary whose every byte the test writes. Its connections go through memory.
type stage struct {
	t     testing.TB
	dials chan net.Conn
}

func newStage(t testing.TB) *stage { return &stage{t, make(chan net.Conn)} }

func (s *stage) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case s.dials <- far:
		return near, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *stage) follow(db *redkit.DB) *replication.Follower {
	return follow(s.t, db, replication.Options{Addr: "stage", Dial: s.dial})
}

// take is one connection to a stage.
type take struct {
	*client
	psync string
	acked atomic.Int64
}

// accept agrees to everything up to PSYNC, which it leaves unanswered.
func (s *stage) accept() *take {
	c := &take{client: wrap(s.t, <-s.dials)}
	for {
		if c.psync = strings.Join(rig.Leaves(c.read()), " "); strings.HasPrefix(c.psync, "PSYNC") {
			break
		}
		c.write("+OK\r\n")
	}
	c.acked.Store(-1)
	go func() {
		var parser resp.Parser
		for buf := make([]byte, 256); ; { // a pipe keeps writes apart
			n, err := c.Read(buf)
			if err != nil {
				return
			}
			var offset int64
			if args, _, _ := parser.Parse(buf[:n]); len(args) == 3 {
				_, _ = fmt.Sscan(string(args[2]), &offset)
				c.acked.Store(offset)
			}
		}
	}()
	return c
}

var history = strings.Repeat("a", 40)

// snapshot returns an RDB file of what some commands make.
func snapshot(t testing.TB, lines ...string) string {
	db := open(t, redkit.Options{})
	for _, line := range lines {
		_, err := db.Do(t.Context(), strings.Fields(line)...)
		require.NoError(t, err)
	}
	var file bytes.Buffer
	require.NoError(t, db.WriteSnapshot(t.Context(), &file))
	return file.String()
}

func fullResync(file string) string {
	return fmt.Sprintf("\n+FULLRESYNC %s 0\r\n\n$%d\r\n%s", history, len(file), file)
}

// play writes some of the stream, and returns once it has been applied.
func (c *take) play(lines ...string) {
	c.t.Helper()
	eventually(c.t, func() bool { return c.acked.Load() >= 0 })
	stream := wire(append(lines, "REPLCONF GETACK *")...)
	want := c.acked.Load() + int64(len(stream))
	c.write(stream)
	eventually(c.t, func() bool { return c.acked.Load() == want })
}

func trust(certificates ...*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, c := range certificates {
		pool.AddCert(c)
	}
	return pool
}

// growing matches the commands with which a few bytes can rightly ask for half a gigabyte.
var growing = regexp.MustCompile(`(?i)setrange|setbit|bitfield|rand`)
