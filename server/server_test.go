package server_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"expvar"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/server"
	"github.com/redkit/redkit/server/servertest"
)

func TestProtocols(t *testing.T) {
	onEach(t, func(t *testing.T, dial dialer) {
		s := servertest.New(t)
		c := dial(t, s)
		c.write("SET a 'one two'\r\n\r\nset b \"\\x41\"\nMGET a b\r\n*2\r\n$3\r\nGET")
		c.expect(`+"OK"`, `+"OK"`, `*["one two" "A"]`)
		c.write("\r\n$1\r\nb\r\n")
		c.expect(`"A"`)
		c.script(`
			HSET h f v -> :1
			HGETALL h -> *["f" "v"]
			HELLO 4 -> -"NOPROTO…
			HELLO 3 SETNAME me -> %["server" "redis" "version" "7.2.0" "proto" :3 "id" :1 "mode" "standalone" "role" "master" "modules" *[]]
			HGETALL h -> %["f" "v"]
			CLIENT GETNAME -> "me"
			SELECT 1 -> +"OK"
			RESET -> +"RESET"
			HGETALL h -> *["f" "v"]
			CLIENT GETNAME -> nil
			CLUSTER INFO -> -"ERR This instance has cluster support disabled"
			CLIENT MAINT_NOTIFICATIONS on -> -"ERR unknown subcommand…
			CLIENT REPLY SKIP
			INCR n
			INCR n -> :2
			CLIENT REPLY OFF
			INCR n
			CLIENT REPLY ON -> +"OK"
			FUNCTION FLUSH -> +"OK"
			FUNCTION LIST WITHCODE -> *[]
			SET t v EX 10 -> +"OK"`)
		s.Advance(11 * time.Second)
		c.script(`GET t -> nil`)
		c.write("PING\r\n*1\r\n$x\r\nPING\r\n")
		c.expect(`+"PONG"`, `-"ERR Protocol error: invalid bulk length"`)
		c.expectClosed()

		c = dial(t, s)
		c.send("QUIT", "SET late 1")
		c.expect(`+"OK"`)
		c.expectClosed()
		dial(t, s).script(`EXISTS late -> :0`)
	})
}

func serve(t *testing.T, s *servertest.Server, l net.Listener) {
	done := make(chan error, 1)
	go func() { done <- s.Serve(l) }()
	t.Cleanup(func() {
		require.NoError(t, s.Shutdown(context.WithoutCancel(t.Context())))
		require.ErrorIs(t, <-done, server.ErrClosed)
	})
}

func exercise(t *testing.T, s *servertest.Server, c *client) {
	c.send("BLPOP q 0", "PING")
	awaitBlocked(t, s, 1)
	_, err := s.DB.RPush("q", "x")
	require.NoError(t, err)
	c.expect(`*["q" "x"]`, `+"PONG"`)
	c.script(`ECHO again -> "again"`)
}

func TestUnixSocket(t *testing.T) {
	s := servertest.New(t)
	dir, err := os.MkdirTemp("", "s") //nolint:usetesting // a socket's path has to be short
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	l, err := net.Listen("unix", filepath.Join(dir, "s"))
	require.NoError(t, err)
	serve(t, s, l)
	conn, err := net.Dial("unix", l.Addr().String())
	exercise(t, s, wrap(t, conn, err))
}

func TestTLS(t *testing.T) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	certificate, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(certificate)

	s := servertest.New(t)
	l, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}})
	require.NoError(t, err)
	serve(t, s, l)
	conn, err := tls.Dial("tcp", l.Addr().String(), &tls.Config{RootCAs: roots})
	exercise(t, s, wrap(t, conn, err))
}

// The bubble fails the test if a goroutine is left.
func TestShutdownLeavesNothingRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := servertest.New(t)
		idle, blocked, subscriber, deaf := dial(t, s), dial(t, s), dial(t, s), dial(t, s)
		blocked.send("BLPOP q 0")
		subscriber.script(`SUBSCRIBE c -> *["subscribe" "c" :1]`)
		deaf.send("PING")
		synctest.Wait()

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, s.Shutdown(ctx), context.DeadlineExceeded, "one client takes no reply")
		for _, c := range []*client{idle, blocked, subscriber, deaf} {
			synctest.Wait()
			c.expectClosed()
		}
		_, err := s.Dial(t.Context(), "", "")
		require.ErrorIs(t, err, server.ErrClosed)
		require.NoError(t, s.DB.Set("still", "open"))
	})
}

func TestClosingTheStoreEndsTheServer(t *testing.T) {
	s := servertest.New(t)
	c := dial(t, s)
	require.NoError(t, s.DB.Close())
	<-s.Done()
	c.expectClosed()
}

func TestIdleTimeoutAndPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serverWith(t, map[string]string{"timeout": "5"})
		idle, subscriber, c := dial(t, s), dial(t, s), dial(t, s)
		subscriber.script(`SUBSCRIBE c -> *["subscribe" "c" :1]`)
		start := time.Now()
		c.script(`
			CLIENT PAUSE 8000 WRITE -> +"OK"
			GET k -> nil`)
		assert.Zero(t, time.Since(start))
		c.script(`SET k v -> +"OK"`)
		assert.Equal(t, 8*time.Second, time.Since(start))
		idle.expectClosed()
		subscriber.script(`PING -> *["pong" ""]`)

		c.script(`CLIENT PAUSE 8000 WRITE -> +"OK"`)
		c.send("DEL k")
		synctest.Wait()
		dial(t, s).script(`
			EXISTS k -> :1
			CLIENT UNPAUSE -> +"OK"`)
		c.expect(":1")
		assert.Equal(t, 8*time.Second, time.Since(start))
	})
}

func heapAndStacks() int64 {
	runtime.GC()
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc + m.StackInuse)
}

func TestManyConnectionsTakeLittleMemory(t *testing.T) {
	const n = 5000
	s := servertest.New(t)
	before := heapAndStacks()
	conns := make([]net.Conn, n)
	for i := range conns {
		c := dial(t, s)
		c.script(`SET k v -> +"OK"`)
		c.write("*2\r\n$3\r\nGET\r\n$500000000\r\nonly this much arrives")
		c.replies, conns[i] = nil, c.Conn
	}
	each := (heapAndStacks() - before) / n
	t.Logf("%d bytes a connection, the client's end included", each)
	assert.Less(t, each, int64(32<<10))
	assert.Equal(t, n, s.Stats().Clients)
}

func TestStats(t *testing.T) {
	s := servertest.New(t)
	c := dial(t, s)
	c.send("SET k v", "GET k", "GET k", "LPOP k", "GET", "NOPE")
	c.expect(`+"OK"`, `"v"`, `"v"`, `-"WRONGTYPE…`, `-"ERR wrong number…`, `-"ERR unknown…`)

	var published expvar.Var = s.Var()
	var stats server.Stats
	require.NoError(t, json.Unmarshal([]byte(published.String()), &stats))
	assert.Equal(t, server.Stats{Store: s.DB.Stats(), Clients: 1, Connections: 1, Commands: 4, ErrorReplies: 3, BytesIn: 115, BytesOut: stats.BytesOut}, stats)
	assert.Greater(t, stats.BytesOut, int64(100))

	assert.Regexp(t, `^calls=2,.*rejected_calls=1,failed_calls=0$`, c.info("cmdstat_get"))
	assert.Regexp(t, `^calls=1,.*rejected_calls=0,failed_calls=1$`, c.info("cmdstat_lpop"))
	assert.Equal(t, "count=2", c.info("errorstat_ERR"))
	assert.Equal(t, "keys=1,expires=0,avg_ttl=0", c.info("db0"))
	assert.Equal(t, "2", c.info("keyspace_hits"))
	c.script(`CONFIG RESETSTAT -> +"OK"`)
	assert.Equal(t, "0", c.info("keyspace_hits"))
	assert.NotContains(t, c.do("INFO all").Text, "cmdstat_get")
	assert.Equal(t, "# Cluster\r\ncluster_enabled:0\r\n", c.do("INFO CLUSTER").Text)
}

func TestDescribingCommandsAndClients(t *testing.T) {
	s := servertest.New(t)
	c, other := dialTCP(t, s), dialTCP(t, s)
	c.script(`
		COMMAND INFO get nope -> *[*["get" :2 *[+"readonly" +"fast"] :1 :1 :1 *[+"@read" +"@fast"] *[] *[] *[]] nil]
		COMMAND GETKEYS zunionstore d 2 a b -> *["d" "a" "b"]
		COMMAND GETKEYS ping -> -"ERR The command has no key arguments"
		COMMAND LIST FILTERBY PATTERN slowlog|?e? -> *["slowlog|get" "slowlog|len"]
		CLIENT SETNAME "a b" -> -"ERR Client names cannot contain…
		MEMORY STATS -> *["total.allocated" :…`)
	assert.Len(t, c.do("COMMAND").Elems, int(c.do("COMMAND COUNT").Int))
	assert.Equal(t, s.Now().Unix(), must(time.ParseDuration(c.do("TIME").Elems[0].Text+"s")).Milliseconds()/1000)

	other.script(`
		CLIENT SETINFO lib-name mine -> +"OK"
		SELECT 3 -> +"OK"`)
	id := other.id()
	other.send("BLPOP q 0")
	awaitBlocked(t, s, 1)
	assert.Regexp(t, `^id=`+id+` addr=`+other.LocalAddr().String()+` .* flags=b db=3 .* cmd=blpop .* lib-name=mine `, c.do("CLIENT LIST ID "+id).Text)
	assert.Equal(t, 2, strings.Count(c.do("CLIENT LIST").Text, "\n"))
	c.script(`
		CLIENT KILL TYPE pubsub -> :0
		CLIENT KILL TYPE normal -> :1
		CLIENT KILL ` + c.LocalAddr().String() + ` -> +"OK"`)
	other.expectClosed()
	c.expectClosed()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestSavingAndRewriting(t *testing.T) {
	dial(t, servertest.New(t)).script(`
		SAVE -> -"ERR the store does not keep…
		BGSAVE -> -"ERR the store does not keep…
		BGREWRITEAOF -> -"ERR the store does not keep…
		CONFIG SET save "1 1" -> -"ERR CONFIG SET failed (possibly related to argument 'save')…`)

	dir := t.TempDir()
	s := servertest.NewWith(t, redkit.Options{Dir: dir}, server.Options{})
	c := dial(t, s)
	c.script(`SET k v -> +"OK"`)
	assert.Equal(t, "1", c.info("rdb_changes_since_last_save"))
	c.script(`SAVE -> +"OK"`)
	assert.FileExists(t, filepath.Join(dir, "dump.rdb"))
	assert.Equal(t, "0", c.info("rdb_changes_since_last_save"))

	c.script("RPUSH a x -> :1\nLMOVE a b LEFT LEFT -> \"x\"\nLPOP b -> \"x\"")
	assert.Equal(t, "3", c.info("rdb_changes_since_last_save"), "a move is one change, as is a pop that removes its key")

	s.Advance(time.Hour)
	c.script(`
		MULTI -> +"OK"
		BGSAVE -> +"QUEUED"
		BGSAVE -> +"QUEUED"
		BGREWRITEAOF -> +"QUEUED"
		EXEC -> *[+"Background saving started" -"ERR Background save already in progress" +"Background append only file rewriting started"]`)
	eventually(t, func() bool { return c.info("rdb_bgsave_in_progress")+c.info("aof_rewrite_in_progress") == "00" })
	assert.Equal(t, "2", c.info("rdb_saves"))
	assert.Equal(t, "1", c.info("aof_rewrites"))
	assert.Equal(t, s.Now().Unix(), c.do("LASTSAVE").Int)
}

func TestShutdownCommand(t *testing.T) {
	for _, tc := range []struct {
		rules, command string
		saved          bool
	}{{"60 1", "SHUTDOWN", true}, {"60 1", "SHUTDOWN NOSAVE", false}, {"", "SHUTDOWN", false}, {"", "SHUTDOWN SAVE NOW", true}} {
		dir, config := t.TempDir(), server.DefaultConfig()
		must(config.Set("dir", dir))
		must(config.Set("save", tc.rules))
		db := must(redkit.Open(config.StoreOptions()))
		srv := must(config.NewServer(db, slog.New(slog.DiscardHandler)))
		conn, err := srv.Dial(t.Context(), "", "")
		c := wrap(t, conn, err)
		c.send("SET k v", tc.command)
		c.expect(`+"OK"`)
		c.expectClosed()
		<-srv.Done()
		require.NoError(t, srv.Shutdown(t.Context()))
		require.NoError(t, db.Close())

		db = must(redkit.Open(config.StoreOptions()))
		assert.Equal(t, tc.saved, must(db.Exists("k")) == 1, tc)
		require.NoError(t, db.Close())
	}
}
