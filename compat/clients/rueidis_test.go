package clients_test

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/server/servertest"
)

func newRueidis(t *testing.T) (*servertest.Server, rueidis.Client) {
	srv := servertest.New(t)
	c, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{srv.Addr()}})
	require.NoError(t, err)
	t.Cleanup(c.Close)
	require.Equal(t, rueidis.ClientModeStandalone, c.Mode())
	return srv, c
}

func TestRueidisTypes(t *testing.T) {
	_, c := newRueidis(t)
	r := c.DoMulti(t.Context(),
		c.B().Set().Key("s").Value("\x00\xff").Build(),
		c.B().Rpush().Key("l").Element("a", "b").Build(),
		c.B().Hset().Key("h").FieldValue().FieldValue("f", "v").Build(),
		c.B().Sadd().Key("set").Member("x").Build(),
		c.B().Zadd().Key("z").ScoreMember().ScoreMember(1.5, "a").Build(),

		c.B().Mget().Key("s", "none").Build(),
		c.B().Lrange().Key("l").Start(0).Stop(-1).Build(),
		c.B().Hgetall().Key("h").Build(),
		c.B().Smembers().Key("set").Build(),
		c.B().Zrange().Key("z").Min("0").Max("-1").Withscores().Build())
	var got []any
	for _, reply := range r {
		got = append(got, must(reply.ToAny()))
	}
	assert.Equal(t, []any{
		"OK", int64(2), int64(1), int64(1), int64(1),
		[]any{"\x00\xff", nil}, []any{"a", "b"}, map[string]any{"f": "v"}, []any{"x"}, []any{[]any{"a", 1.5}},
	}, got)
}

func TestRueidisWatch(t *testing.T) {
	srv, c := newRueidis(t)
	ctx := t.Context()
	own, release := c.Dedicate()
	defer release()
	increment := func() rueidis.RedisResult {
		return own.DoMulti(ctx, c.B().Multi().Build(), c.B().Incr().Key("n").Build(), c.B().Exec().Build())[2]
	}
	require.NoError(t, own.Do(ctx, c.B().Watch().Key("n").Build()).Error())
	must(srv.DB.Do(ctx, "SET", "n", "5"))
	assert.ErrorIs(t, increment().Error(), rueidis.Nil)
	assert.Equal(t, []int64{6}, must(increment().AsIntSlice()))
}

func TestRueidisBlocksAndSubscribes(t *testing.T) {
	srv, c := newRueidis(t)
	ctx, popped := t.Context(), make(chan rueidis.RedisResult, 1)
	go func() { popped <- c.Do(ctx, c.B().Bzpopmin().Key("z").Timeout(0).Build()) }()
	awaitBlocked(t, srv)
	must(c.Do(ctx, c.B().Zadd().Key("z").ScoreMember().ScoreMember(2.5, "a").Build()).AsInt64())
	assert.Equal(t, []any{"z", "a", 2.5}, must((<-popped).ToAny()))

	heard, ended := make(chan rueidis.PubSubMessage, 1), make(chan error, 1)
	go func() {
		ended <- c.Receive(ctx, c.B().Subscribe().Channel("news").Build(), func(m rueidis.PubSubMessage) { heard <- m })
	}()
	require.Eventually(t, func() bool {
		return must(c.Do(ctx, c.B().Publish().Channel("news").Message("hello").Build()).AsInt64()) == 1
	}, time.Minute, time.Millisecond)
	assert.Equal(t, rueidis.PubSubMessage{Channel: "news", Message: "hello"}, <-heard)
	require.NoError(t, c.Do(ctx, c.B().Unsubscribe().Channel("news").Build()).Error())
	assert.NoError(t, <-ended)
}

func TestRueidisCacheIsInvalidated(t *testing.T) {
	srv, c := newRueidis(t)
	ctx := t.Context()
	get := func() rueidis.RedisResult { return c.DoCache(ctx, c.B().Get().Key("k").Cache(), time.Hour) }
	// The hour that the client may cache for outlasts the wait, so only an invalidation ends it.
	awaitCached := func(want string) {
		t.Helper()
		require.Eventually(t, func() bool {
			r := get()
			got, _ := r.ToString()
			return r.IsCacheHit() && got == want
		}, time.Minute, time.Millisecond)
	}
	awaitCached("")
	must(c.Do(ctx, c.B().Set().Key("k").Value("by a client").Build()).ToString())
	awaitCached("by a client")
	must(srv.DB.Do(ctx, "FLUSHALL"))
	awaitCached("")
	must(srv.DB.Do(ctx, "SET", "k", "by the application", "EX", "3600"))
	awaitCached("by the application")
	srv.Advance(2 * time.Hour)
	awaitCached("")

	// A read that races with a write must not stay in the cache.
	for round := range 20 {
		last := strconv.Itoa(round)
		var writer sync.WaitGroup
		writer.Go(func() {
			for range 20 {
				must(srv.DB.Do(ctx, "SET", "k", "stale"))
			}
			must(srv.DB.Do(ctx, "SET", "k", last))
		})
		for range 20 {
			get()
		}
		writer.Wait()
		awaitCached(last)
	}
}
