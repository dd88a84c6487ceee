package server_test

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/resp"
	"github.com/redkit/redkit/server/servertest"
)

func TestPubSub(t *testing.T) {
	onEach(t, func(t *testing.T, dial dialer) {
		s := servertest.New(t)
		sub, pub := dial(t, s), dial(t, s)
		embedded := must(s.DB.Subscribe("a"))
		defer embedded.Close()
		sub.script(`
			SUBSCRIBE a b -> *["subscribe" "a" :1] -> *["subscribe" "b" :2]
			PSUBSCRIBE a* -> *["psubscribe" "a*" :3]
			SSUBSCRIBE a -> *["ssubscribe" "a" :1]
			GET k -> -"ERR Can't execute 'get'…
			PING x -> *["pong" "x"]`)
		pub.script(`
			PUBLISH a one -> :3
			SPUBLISH a two -> :1
			PUBSUB CHANNELS -> *["a" "b"]
			PUBSUB NUMSUB a c -> *["a" :2 "c" :0]
			PUBSUB NUMPAT -> :1`)
		assert.Equal(t, redkit.Message{Channel: "a", Payload: "one"}, must(embedded.Receive(t.Context())))
		must(s.DB.Publish("b", "three"))
		sub.expect(`*["message" "a" "one"]`, `*["pmessage" "a*" "a" "one"]`, `*["smessage" "a" "two"]`, `*["message" "b" "three"]`)
		sub.script(`
			UNSUBSCRIBE -> *["unsubscribe" "a" :2] -> *["unsubscribe" "b" :1]
			UNSUBSCRIBE -> *["unsubscribe" nil :1]
			RESET -> +"RESET"
			HELLO 3 -> %…
			SUBSCRIBE c -> >["subscribe" "c" :1]`)
		sub.exec(`*[:1 +"PONG"] -> >["message" "c" "own"]`, "PUBLISH c own", "PING")
		pub.script(`PUBSUB NUMPAT -> :0`)
	})
}

func TestNoMessageOutsideItsSubscription(t *testing.T) {
	s := servertest.New(t)
	c := dialTCP(t, s)
	stop := make(chan struct{})
	var publisher sync.WaitGroup
	defer publisher.Wait()
	defer close(stop)
	publisher.Go(func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(time.Microsecond):
				must(s.DB.Publish("c", "x"))
			}
		}
	})
	for range 200 {
		c.script(`SUBSCRIBE c -> *["subscribe" "c" :1]`)
		c.send("UNSUBSCRIBE c", "PING")
		for kind := "message"; kind == "message"; {
			kind = c.read().Elems[0].Text
		}
		c.expect(`+"PONG"`)
	}
}

func TestKeyspaceNotifications(t *testing.T) {
	s := servertest.New(t)
	sub, c := dial(t, s), dial(t, s)
	sub.script(`PSUBSCRIBE * -> *["psubscribe"…`)
	c.script(`
		CONFIG SET notify-keyspace-events nKA -> +"OK"
		CONFIG GET notify-keyspace-events -> *["notify-keyspace-events" "AnK"]
		RPUSH l a -> :1
		RPUSH l b -> :2`)
	must(s.DB.Expire("l", time.Second))
	s.Advance(2 * time.Second)
	for _, event := range []string{"new", "rpush", "rpush", "expire", "expired"} {
		sub.expect(`*["pmessage" "*" "__keyspace@0__:l" "` + event + `"]`)
	}
}

func tracked(t *testing.T, s *servertest.Server, options string) *client {
	c := dial(t, s)
	c.script("HELLO 3 -> %…\nCLIENT TRACKING ON " + options + ` -> +"OK"`)
	return c
}

// expectInvalidated checks what has been pushed so far.
func (c *client) expectInvalidated(keys ...string) {
	c.t.Helper()
	c.send("PING")
	for _, key := range keys {
		c.expect(`>["invalidate" ` + key + `]`)
	}
	c.expect(`+"PONG"`)
}

func TestTrackingModes(t *testing.T) {
	s := servertest.New(t)
	plain, optIn, optOut, noLoop := tracked(t, s, ""), tracked(t, s, "OPTIN"), tracked(t, s, "OPTOUT"), tracked(t, s, "NOLOOP")
	broadcast, writer := tracked(t, s, "BCAST PREFIX a PREFIX c"), dial(t, s)
	plain.script("MGET a b -> *[nil nil]")
	optIn.script(`CLIENT CACHING YES -> +"OK"`)
	optIn.exec("*[:-2 nil]", "PTTL x", "GET a")
	optIn.script("GET b -> nil")
	optOut.script("CLIENT CACHING NO -> +\"OK\"\nGET a -> nil\nGET b -> nil")
	noLoop.script("MGET a own -> *[nil nil]")
	noLoop.exec("*[:1]", "INCR own")
	writer.script("MSET a 1 b 1 ab 1 -> +\"OK\"\nDEL b -> :1")
	plain.expectInvalidated(`*["a"]`, `*["b"]`)
	optIn.expectInvalidated(`*["a"]`)
	optOut.expectInvalidated(`*["b"]`)
	noLoop.expectInvalidated(`*["a"]`)
	broadcast.expectInvalidated(`*["a" "ab"]`)

	noLoop.script("SET t v EX 1 -> +\"OK\"\nGET t -> \"v\"")
	s.Advance(time.Hour)
	noLoop.expect(`>["invalidate" *["t"]]`)
	broadcast.script(`
		CLIENT TRACKING ON BCAST PREFIX ax -> -"ERR Prefix 'ax' overlaps with an existing prefix 'a'…
		CLIENT TRACKING ON -> -"ERR You can't switch BCAST…
		CLIENT TRACKINGINFO -> %["flags" ~["on" "bcast"] "redirect" :0 "prefixes" *["a" "c"]]
		CLIENT TRACKING OFF -> +"OK"
		CLIENT GETREDIR -> :-1`)
	writer.script("SELECT 1 -> +\"OK\"\nFLUSHALL -> +\"OK\"\nCONFIG SET tracking-table-max-keys 1 -> +\"OK\"")
	plain.expectInvalidated("nil")
	broadcast.expectInvalidated()
	plain.script(`MGET x y -> *[nil nil] -> >["invalidate" *["…`)
	assert.Equal(t, "1", writer.info("tracking_total_keys"))
}

func TestTrackingRedirect(t *testing.T) {
	s := servertest.New(t)
	listener := dial(t, s)
	id := listener.id()
	listener.script(`SUBSCRIBE __redis__:invalidate -> *["subscribe"…`)
	c := tracked(t, s, "REDIRECT "+id)
	c.script("GET k -> nil\nINCR k -> :1")
	listener.expect(`*["message" "__redis__:invalidate" *["k"]]`)
	c.script("CLIENT KILL ID " + id + " -> :1\nGET k -> \"1\"\nINCR k -> :2 -> >[\"tracking-redir-broken\" :" + id + "]")
}

// A client caches what it reads, until it is told. Once the writer stops, the cache must be empty or right.
func TestTrackingNeverLeavesAStaleValue(t *testing.T) {
	s := servertest.New(t)
	c := tracked(t, s, "")
	for round := range 500 {
		value := strconv.Itoa(round)
		var writer sync.WaitGroup
		writer.Go(func() {
			for range round % 50 * 20 {
				s.DB.Stats()
			}
			assert.NoError(t, s.DB.Set("k", value))
		})
		c.send("GET k")
		writer.Wait()
		c.send("PING")
		cached := value
		for v := c.read(); v.Kind != resp.Simple; v = c.read() {
			if cached = v.Text; v.Kind == resp.Push {
				cached = value
			}
		}
		require.Equal(t, value, cached)
	}
}
