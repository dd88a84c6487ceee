package server_test

import (
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/server"
	"github.com/redkit/redkit/server/servertest"
)

func allocated() uint64 {
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return m.TotalAlloc
}

// Each request is small, and names one value 500 times, for a reply of 100 MB.
func TestTheOutputLimitHoldsInsideOneReply(t *testing.T) {
	onEach(t, func(t *testing.T, dial dialer) {
		s := serverWith(t, map[string]string{"client-output-buffer-limit": "normal 1mb 0 0"})
		c, big := dial(t, s), strings.Repeat("x", 200_000)
		for _, write := range []string{"SET k ", "SET grown ", "APPEND grown ", "HSET h f ", "SADD s ", "ZADD z 1 ", "RPUSH l "} {
			c.do(write + big)
		}
		c.do("RPUSH indexes" + strings.Repeat(" k", 500))
		for _, request := range []string{
			"MGET" + strings.Repeat(" k", 500), "MGET" + strings.Repeat(" grown", 500), "HMGET h" + strings.Repeat(" f", 500),
			"SRANDMEMBER s -500", "HRANDFIELD h -500 WITHVALUES", "ZRANDMEMBER z -500",
			"SORT indexes BY nosort GET *", "SORT l BY nosort" + strings.Repeat(" GET #", 500),
			"MULTI\n" + strings.Repeat("GET k\n", 500) + "EXEC",
		} {
			c, before := dial(t, s), allocated()
			c.write(request + "\n")
			got, err := io.ReadAll(c)
			require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
			assert.Less(t, len(got), len(big), "%.20q: no part of a cut reply leaves", request)
			assert.Less(t, (allocated()-before)>>20, uint64(20), "%.20q", request)
		}
	})
}

func TestTheTimeoutTellsADeafClientFromASlowOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serverWith(t, map[string]string{"timeout": "5"})
		require.NoError(t, s.DB.Set("big", strings.Repeat("x", 1<<20)))
		deaf, slow := dial(t, s), dial(t, s)
		deaf.send("GET big")
		slow.send("GET big")
		for range 16 {
			time.Sleep(time.Second)
			_, err := io.CopyN(io.Discard, slow, 1<<16)
			require.NoError(t, err)
		}
		assert.Equal(t, 1, s.Stats().Clients)
	})
}

// vanishing is a listener with one connection, which ends as it does when keepalive probes go unanswered.
type vanishing struct {
	*pretender
	socket net.Conn
	handed bool
}

func (l *vanishing) Accept() (net.Conn, error) {
	if l.handed {
		return l.pretender.Accept()
	}
	l.handed = true
	return timingOut{l.socket}, nil
}

type timingOut struct{ net.Conn }

func (c timingOut) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	if errors.Is(err, io.EOF) {
		err = &net.OpError{Op: "read", Err: syscall.ETIMEDOUT}
	}
	return n, err
}

func TestKeepaliveEndsABlockedClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := servertest.New(t)
		near, far := net.Pipe()
		go s.Serve(&vanishing{pretender: pretend("127.0.0.1"), socket: far}) //nolint:errcheck // it ends with the test
		wrap(t, near, nil).send("BLPOP q 0")
		synctest.Wait()
		require.Equal(t, 1, s.Stats().BlockedClients)
		require.NoError(t, near.Close())
		synctest.Wait()
		dial(t, s).script("RPUSH q job -> :1 \n LLEN q -> :1")
	})
}

// A paused connection reads on, which before AUTH would take it past the limits.
func TestAPauseHoldsNoStranger(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := servertest.NewWith(t, redkit.Options{}, server.Options{Password: "secret"})
		dial(t, s).script("AUTH secret -> +\"OK\" \n CLIENT PAUSE 9000 -> +\"OK\"")
		stranger := dial(t, s)
		n, err := io.WriteString(stranger, "PING\n"+strings.Repeat("x", 4<<20))
		require.Error(t, err)
		assert.Less(t, n, 1<<20)
	})
}

// Real clients write first, and through memory a write waits for its reader.
func TestAClientTooManyHearsWhy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serverWith(t, map[string]string{"maxclients": "1"})
		dial(t, s)
		dial(t, s).script(`HELLO 3 -> -"ERR max number of clients reached"`)
	})
}

func TestQueuedCommandsCountWhatTheyTake(t *testing.T) {
	s := serverWith(t, map[string]string{"client-query-buffer-limit": "1mb"})
	c := dial(t, s)
	_, _ = io.WriteString(c, "MULTI\n"+strings.Repeat("PING\n", 30_000)+"QUIT\n") // 2 MB of queue; the server cuts it short
	_, err := io.ReadAll(c)
	require.NoError(t, err)
	assert.Equal(t, "1", dial(t, s).info("client_query_buffer_limit_disconnections"))
}

// Clients of every kind come, work and vanish while the server or its store ends.
func TestEndingUnderLoad(t *testing.T) {
	requests := []string{
		"BLPOP never 0", "BLMOVE q q LEFT RIGHT 0\nPING", "RPUSH q x\nBLPOP q 0", "SUBSCRIBE c", "PSUBSCRIBE *", "PUBLISH c x", "MONITOR",
		"HELLO 3\nCLIENT TRACKING ON\nGET k", "HELLO 3\nCLIENT TRACKING ON BCAST", "WATCH k\nMULTI\nINCR k\nEXEC", "WATCH k\nMULTI\nINCR k",
		"CLIENT LIST\nINFO all", "CLIENT KILL TYPE pubsub", "CLIENT PAUSE 1\nPING", "CONFIG SET timeout 99", "BGSAVE\nBGREWRITEAOF", "SAVE", "RESET", "*2\r\n$3\r\nGET",
	}
	onEach(t, func(t *testing.T, dial dialer) {
		for _, storeFirst := range []bool{false, true} {
			before := runtime.NumGoroutine()
			s := servertest.NewWith(t, redkit.Options{Dir: t.TempDir(), Fsync: redkit.FsyncNever},
				server.Options{Settings: map[string]string{"notify-keyspace-events": "KEA"}})
			var clients sync.WaitGroup
			for i := range 6 * len(requests) {
				c := dial(t, s)
				clients.Go(func() {
					_, _ = io.WriteString(c, strings.Repeat(requests[i%len(requests)]+"\n", 5)) // the server may have gone
					if i%5 == 0 {
						_ = c.Close()
					}
					_, err := io.Copy(io.Discard, c)
					assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
				})
			}
			if storeFirst {
				require.NoError(t, s.DB.Close())
				<-s.Done()
			}
			require.NoError(t, s.Shutdown(t.Context()))
			clients.Wait()
			require.NoError(t, s.DB.Close())
			eventually(t, func() bool { return runtime.NumGoroutine() <= before })
		}
	})
}
