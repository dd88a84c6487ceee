package server_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/server/servertest"
)

// exec runs commands as a transaction, and checks EXEC's reply.
func (c *client) exec(want string, lines ...string) {
	c.t.Helper()
	c.script(`MULTI -> +"OK"`)
	for _, line := range lines {
		c.script(line + ` -> +"QUEUED"`)
	}
	c.script("EXEC -> " + want)
}

func TestTransactions(t *testing.T) {
	c := dial(t, servertest.New(t))
	c.exec(`*[+"OK" "1" :1 nil :2 "a" "b" :0]`, "SET k 1", "GET k", "DEL k", "GET k", "RPUSH l a b", "LPOP l", "LPOP l", "EXISTS l")
	c.exec(`*[+"OK" -"WRONGTYPE Operation against a key holding the wrong kind of value" :2 *nil]`, "SET k 1", "LPOP k", "INCR k", "BLPOP q 0")
	c.exec(`*[+"OK" *["maxmemory" "1048576"] +"OK" "# Keyspace\r\ndb0:keys=1,expires=0,avg_ttl=0\r\n"]`,
		"CONFIG SET maxmemory 1mb", "CONFIG GET maxmemory", "SELECT 2", "INFO keyspace")
	c.script(`
		GET k -> nil
		EXEC -> -"ERR EXEC without MULTI"
		MULTI -> +"OK"
		MULTI -> -"ERR MULTI calls can not be nested"
		WATCH k -> -"ERR WATCH inside MULTI is not allowed"
		SET k 1 -> +"QUEUED"
		SAVE -> -"ERR Command not allowed inside a transaction"
		EXEC -> -"EXECABORT Transaction discarded because of previous errors."
		MULTI -> +"OK"
		SET k 1 -> +"QUEUED"
		DISCARD -> +"OK"
		GET k -> nil`)
}

func TestWatch(t *testing.T) {
	s := servertest.New(t)
	c := dial(t, s)
	c.script(`WATCH k -> +"OK"`)
	require.NoError(t, s.DB.Set("k", "by the application"))
	c.exec("*nil", "SET k mine")
	c.exec(`*["by the application"]`, "GET k")

	c.script("SET k 5 PX 50 -> +\"OK\"\nWATCH k -> +\"OK\"")
	s.Advance(100 * time.Millisecond)
	c.exec("*nil", "INCR k")
	c.script("EXISTS k -> :0\nSET k 5 PX 50 -> +\"OK\"")
	s.Advance(100 * time.Millisecond)
	c.script(`WATCH k -> +"OK"`)
	c.exec(`*[+"PONG"]`, "PING")
}

func TestTransactionsAreAtomicAcrossConnections(t *testing.T) {
	s := servertest.New(t)
	var clients sync.WaitGroup
	for range 4 {
		c := dialTCP(t, s)
		clients.Go(func() {
			for range 200 {
				c.send("MULTI", "INCR a", "INCR b", "EXEC", "MGET a b")
				c.expect(`+"OK"`, `+"QUEUED"`, `+"QUEUED"`)
				counts, values := c.read().Elems, c.read().Elems
				assert.Equal(t, counts[0], counts[1])
				assert.Equal(t, values[0], values[1])
			}
		})
	}
	clients.Wait()
	dial(t, s).script(`GET a -> "800"`)
}

func TestBlockedClientsAreServedInTurn(t *testing.T) {
	onEach(t, func(t *testing.T, dial dialer) {
		s := servertest.New(t)
		a, b, c := dial(t, s), dial(t, s), dial(t, s)
		a.send("ECHO before", "BLPOP q 0")
		a.expect(`"before"`)
		awaitBlocked(t, s, 1)
		a.send("ECHO meanwhile")
		b.send("BLPOP q 0")
		awaitBlocked(t, s, 2)
		c.exec("*[:1 :1]", "RPUSH q gone", "DEL q")
		c.script("RPUSH t x y -> :2\nRENAME t q -> +\"OK\"")
		a.expect(`*["q" "x"]`, `"meanwhile"`)
		b.expect(`*["q" "y"]`)
		a.script("BLPOP q 0.001 -> *nil")

		id := a.id()
		for reason, reply := range map[string]string{"": "*nil", "ERROR": `-"UNBLOCKED client unblocked via CLIENT UNBLOCK"`} {
			a.send("BZPOPMIN z 0")
			awaitBlocked(t, s, 1)
			c.script("CLIENT UNBLOCK " + id + " " + reason + " -> :1")
			a.expect(reply)
		}
		c.script("CLIENT UNBLOCK " + id + " -> :0")
	})
}

func TestAClientThatHasGoneTakesNoElement(t *testing.T) {
	s := servertest.New(t)
	for i := range 50 {
		c := dial(t, s)
		c.send("BLPOP q 0")
		awaitBlocked(t, s, 1)
		require.NoError(t, c.Close())
		must(s.DB.RPush("q", "z")) // at once, before the server has noticed
		require.Equal(t, 1, must(s.DB.Del("q")), i)
	}
	c := dialTCP(t, s)
	c.send("BLPOP q 0")
	awaitBlocked(t, s, 1)
	require.NoError(t, c.Close())
	eventually(t, func() bool {
		waiters, _ := bridge.Open(s.DB).Handle.Store().Blocked()
		return waiters == 0
	})
}
