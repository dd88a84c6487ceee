package server_test

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"net"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/server"
	"github.com/redkit/redkit/server/servertest"
)

// pretender is a listener that claims an address, and opens no socket.
type pretender struct {
	ip        string
	accepting chan struct{}
	closed    chan struct{}
	once      sync.Once
}

func pretend(ip string) *pretender {
	return &pretender{ip: ip, accepting: make(chan struct{}), closed: make(chan struct{})}
}

func (p *pretender) Addr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(p.ip)} }

func (p *pretender) Close() error {
	p.once.Do(func() { close(p.closed) })
	return nil
}

func (p *pretender) Accept() (net.Conn, error) {
	close(p.accepting)
	<-p.closed
	return nil, net.ErrClosed
}

func TestOnlyLoopbackWithoutAPassword(t *testing.T) {
	s := servertest.New(t)
	for _, ip := range []string{"0.0.0.0", "::", "192.0.2.1"} {
		require.ErrorIs(t, s.Serve(pretend(ip)), server.ErrExposed)
	}
	c := dial(t, s)
	c.script(`CONFIG SET requirepass secret -> +"OK"`)
	l := pretend("192.0.2.1")
	serve(t, s, l)
	<-l.accepting
	c.script(`
		CONFIG SET maxclients 7 requirepass "" -> -"ERR CONFIG SET failed (possibly related to argument 'requirepass') - listening beyond…
		CONFIG GET maxclients requirepass -> *["maxclients" "10000" "requirepass" "secret"]`)
}

func TestAuthentication(t *testing.T) {
	s := servertest.NewWith(t, redkit.Options{}, server.Options{Password: "secret"})
	c := dial(t, s)
	c.script(`
		GET k -> -"NOAUTH Authentication required."
		HELLO 3 -> -"NOAUTH HELLO must…
		AUTH secre -> -"WRONGPASS…
		AUTH admin secret -> -"WRONGPASS…
		HELLO 3 AUTH default wrong SETNAME x -> -"WRONGPASS…
		MULTI -> -"NOAUTH…`)
	c.send("AUTH secret", "SET k "+strings.Repeat("x", 20_000), "DEL 1 2 3 4 5 6 7 8 9 10 k")
	c.expect(`+"OK"`, `+"OK"`, ":1")
	c.script(`
		RESET -> +"RESET"
		PING -> -"NOAUTH…
		HELLO 2 AUTH default secret -> *["server"…
		ACL WHOAMI -> "default"`)

	for request, reply := range map[string]string{"*11\r\n": "multibulk", "*1\r\n$16385\r\n": "bulk"} {
		c = dial(t, s)
		c.write(request)
		c.expect(`-"ERR Protocol error: unauthenticated ` + reply + ` length"`)
		c.expectClosed()
	}
	c = dial(t, s)
	_, err := io.WriteString(c, strings.Repeat("PING\r\n", 100_000))
	require.Error(t, err, "a stranger cannot pile up replies")
}

func TestPasswordsAreShownNowhere(t *testing.T) {
	var log bytes.Buffer
	s := servertest.NewWith(t, redkit.Options{}, server.Options{
		Logger: slog.New(slog.NewTextHandler(&log, nil)), Settings: map[string]string{"slowlog-log-slower-than": "0"},
	})
	c, monitor := dial(t, s), dial(t, s)
	monitor.script(`MONITOR -> +"OK"`)
	for _, line := range []string{
		"CONFIG SET timeout 0 RequirePass hunter2", "AUTH hunter2", "AUTH default hunter2", "AUTH a b hunter2", "HELLO 2 AUTH default hunter2",
		"HELLO 9 auth default hunter2", "HELLO 2 AUTH hunter2", "CONFIG SET masterauth hunter2", "CONFIG SET requirepas hunter2",
	} {
		c.do(line)
	}
	c.script(`ECHO "the \"end\"\n\xff" -> "the…`)
	var seen string
	for !strings.Contains(seen, "ECHO") {
		seen += monitor.read().Text + "\n"
	}
	assert.Contains(t, seen, `[0 pipe:0] "AUTH" "(redacted)"`+"\n")
	assert.Contains(t, seen, `"ECHO" "the \"end\"\n\xff"`)
	slow := c.do("SLOWLOG GET -1").String()
	assert.Contains(t, slow, `*["CONFIG" "SET" "timeout" "0" "RequirePass" "(redacted)"]`)
	require.NoError(t, s.Shutdown(t.Context()))
	assert.NotContains(t, seen+slow+log.String(), "hunter2")
}

func TestSlowlogIsBounded(t *testing.T) {
	c := dial(t, serverWith(t, map[string]string{"slowlog-log-slower-than": "0", "slowlog-max-len": "2"}))
	c.script("PING -> +\"PONG\"\nPING -> +\"PONG\"\nDEL " + strings.Repeat("k", 130) + strings.Repeat(" k", 40) + " -> :0")
	entries := c.do("SLOWLOG GET").Elems
	require.Len(t, entries, 2)
	args := entries[0].Elems[3].Elems
	require.Len(t, args, 32)
	assert.Equal(t, strings.Repeat("k", 128)+"... (2 more bytes)", args[1].Text)
	assert.Equal(t, "... (11 more arguments)", args[31].Text)
}

func TestHTTPRequestsAreDropped(t *testing.T) {
	s := servertest.New(t)
	for _, head := range []string{"POST / HTTP/1.1\r\n", "GET / HTTP/1.1\r\nHost: localhost\r\n", "PUT / HTTP/1.1\r\nhost: localhost\r\n"} {
		c := dialTCP(t, s)
		c.write(head + "\r\nSET k v\r\n")
		c.expectClosed()
	}
	assert.Zero(t, s.DB.Stats().Keys)
}

func TestMaxClients(t *testing.T) {
	onEach(t, func(t *testing.T, dial dialer) {
		s := serverWith(t, map[string]string{"maxclients": "1"})
		first := dial(t, s)
		first.script(`PING -> +"PONG"`)
		second := dial(t, s)
		second.expect(`-"ERR max number of clients reached"`)
		second.expectClosed()
		assert.Equal(t, "1", first.info("rejected_connections"))
	})
}

func TestRequestLimits(t *testing.T) {
	s := serverWith(t, map[string]string{"proto-max-bulk-len": "2mb", "client-query-buffer-limit": "1mb"})
	c := dial(t, s)
	c.write("*1\r\n$2097153\r\n")
	c.expect(`-"ERR Protocol error: invalid bulk length"`)

	half := strings.Repeat("x", 600_000)
	piece := "*2\r\n$4\r\nECHO\r\n$600000\r\n" + half + "\r\n"
	for _, request := range []string{"*1\r\n$2000000\r\n" + half + half + half, "MULTI\r\n" + strings.Repeat(piece, 4), "BLPOP q 0\r\n" + strings.Repeat(piece, 4)} {
		c = dial(t, s)
		_, _ = io.WriteString(c, request) // which the server may cut short
		_, err := io.ReadAll(c)
		require.NoError(t, err, "%.20q", request)
	}
	assert.Equal(t, "3", dial(t, s).info("client_query_buffer_limit_disconnections"))
}

// Many clients write a whole pipeline before they read, which a server that waits on its writes would deadlock.
func TestRepliesWaitForASlowClient(t *testing.T) {
	onEach(t, func(t *testing.T, dial dialer) {
		const n = 400
		s := servertest.New(t)
		c, value := dial(t, s), strings.Repeat("x", 50_000)
		c.write(strings.Repeat("*2\r\n$4\r\nECHO\r\n$50000\r\n"+value+"\r\nINCR n\r\n", n) + "QUIT\r\n")
		dial(t, s).script(`PING -> +"PONG"`)
		for i := range int64(n) {
			require.Equal(t, value, c.read().Text)
			require.Equal(t, i+1, c.read().Int)
		}
		c.expect(`+"OK"`)
	})
}

func TestOutputLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serverWith(t, map[string]string{"client-output-buffer-limit": "normal 1mb 0 0 pubsub 1mb 100kb 3"})
		big := strings.Repeat("x", 300_000)
		require.NoError(t, s.DB.Set("big", big))
		greedy := dial(t, s)
		greedy.send("GET big", "GET big", "GET big", "GET big", "SET late 1")
		synctest.Wait()
		greedy.expectClosed()
		assert.Zero(t, must(s.DB.Exists("late")))

		greedy = dial(t, s)
		greedy.send("MULTI", "GET big", "GET big", "GET big", "GET big", "GET big", "SET whole 1", "EXEC")
		synctest.Wait()
		greedy.expectClosed()
		assert.Equal(t, 1, must(s.DB.Exists("whole")))

		hard, soft := dial(t, s), dial(t, s)
		hard.script(`SUBSCRIBE hard -> *["subscribe"…`)
		soft.script(`SUBSCRIBE soft -> *["subscribe"…`)
		for _, channel := range []string{"soft", "hard", "hard", "hard", "hard"} {
			assert.Equal(t, 1, must(s.DB.Publish(channel, big)))
		}
		time.Sleep(2 * time.Second)
		assert.Equal(t, 1, s.Stats().Clients)
		time.Sleep(3 * time.Second)
		assert.Equal(t, "4", dial(t, s).info("client_output_buffer_limit_disconnections"))
	})
}

// gatedJournal makes a wait for durability last until the test gives its result.
type gatedJournal struct {
	refusal  error
	appended uint64
	waits    chan uint64
	results  chan error
}

func (j *gatedJournal) Err() error { return j.refusal }

func (j *gatedJournal) Append(*keyspace.Effects) uint64 {
	j.appended++
	return j.appended
}

func (j *gatedJournal) Latest() uint64 { return j.appended }

func (j *gatedJournal) Wait(ticket uint64) error {
	j.waits <- ticket
	return <-j.results
}

func TestAPipelineWaitsOnceAndAcknowledgesOnlyWhatIsDurable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := servertest.New(t)
		j := &gatedJournal{waits: make(chan uint64), results: make(chan error)}
		var op keyspace.Op
		h := bridge.Open(s.DB).Handle
		err := h.ReadWide(&op, "test")
		op.SetJournal(j)
		op.Close(&err)
		require.NoError(t, err)

		c := dial(t, s)
		c.send("SET a 1", "MSET b 1 c 1", "MULTI", "INCR a", "EXEC")
		assert.Equal(t, uint64(3), <-j.waits)
		assert.Zero(t, s.Stats().BytesOut)
		j.results <- nil
		c.expect(`+"OK"`, `+"OK"`, `+"OK"`, `+"QUEUED"`, "*[:2]")

		c.send("SET a 3")
		<-j.waits
		j.results <- errors.New("the disk has failed")
		c.expectClosed()

		j.refusal = redkit.ErrWritesRefused
		dial(t, s).script("SET a 4 -> -\"MISCONF …\nGET b -> \"1\"")
	})
}

// FuzzConnection checks that no bytes crash or wedge the server.
func FuzzConnection(f *testing.F) {
	for _, seed := range []string{
		"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$1\r\nv\r\nGET k\r\n", "*-1\r\n*0\r\n*1\r\n$-5\r\n", "ECHO \"open\r\n",
		"WATCH k\nMULTI\nSUBSCRIBE a\nHELLO 3\nCLIENT TRACKING on BCAST\nINFO\nCONFIG SET maxmemory 1\nBLPOP q 0\nPUBLISH a b\nEXEC\nRESET\n",
		"CLIENT REPLY OFF\nBLPOP q 0.01\nMONITOR\nCOMMAND GETKEYS SORT a STORE b\nCLIENT KILL ID 1 SKIPME no\n",
	} {
		f.Add([]byte(seed))
	}
	dials := regexp.MustCompile(`(?i)replicaof|slaveof|migrate|failover`) // a mutated address could be anybody's
	f.Fuzz(func(t *testing.T, request []byte) {
		if dials.Match(request) {
			return
		}
		synctest.Test(t, func(t *testing.T) {
			s := servertest.NewWith(t, redkit.Options{MaxMemory: 1 << 20}, server.Options{Logger: slog.New(slog.DiscardHandler)})
			c := dial(t, s)
			_, _ = c.Write(request)
			time.Sleep(time.Second)
			require.NoError(t, c.Close())
			synctest.Wait()
			assert.Zero(t, s.Stats().Clients)
			waiters, _ := bridge.Open(s.DB).Handle.Store().Blocked()
			assert.Zero(t, waiters)
		})
	})
}
