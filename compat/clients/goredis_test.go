package clients_test

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/server"
	"github.com/redkit/redkit/server/servertest"
)

// must panics where a test cannot go on, so that a reply can be used in place.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func awaitBlocked(t *testing.T, srv *servertest.Server) {
	require.Eventually(t, func() bool { return srv.Stats().BlockedClients == 1 }, time.Minute, time.Millisecond)
}

func withGoRedis(t *testing.T, test func(*testing.T, *servertest.Server, *redis.Client)) {
	for name, options := range map[string]func(*servertest.Server) *redis.Options{
		"tcp":    func(srv *servertest.Server) *redis.Options { return &redis.Options{Addr: srv.Addr()} },
		"memory": func(srv *servertest.Server) *redis.Options { return &redis.Options{Dialer: srv.Dial} },
	} {
		t.Run(name, func(t *testing.T) {
			srv := servertest.New(t)
			c := redis.NewClient(options(srv))
			test(t, srv, c)
			assert.NoError(t, c.Close())
		})
	}
}

func TestGoRedisTypes(t *testing.T) {
	withGoRedis(t, func(t *testing.T, srv *servertest.Server, c *redis.Client) {
		ctx := t.Context()
		must(c.Set(ctx, "s", "\x00\xff\r\n", time.Minute).Result())
		assert.Equal(t, []any{"\x00\xff\r\n", nil}, must(c.MGet(ctx, "s", "none").Result()))
		assert.ErrorContains(t, c.LPush(ctx, "s", 1).Err(), "WRONGTYPE")
		srv.Advance(20 * time.Second)
		assert.Equal(t, 40*time.Second, must(c.TTL(ctx, "s").Result()))
		srv.Advance(time.Minute)
		assert.ErrorIs(t, c.Get(ctx, "s").Err(), redis.Nil)

		must(c.RPush(ctx, "l", "a", "b", "c").Result())
		assert.Equal(t, []string{"c", "b"}, must(c.RPopCount(ctx, "l", 2).Result()))
		must(c.HSet(ctx, "h", "f", 1).Result())
		assert.Equal(t, 1.5, must(c.HIncrByFloat(ctx, "h", "f", 0.5).Result()))
		assert.Equal(t, map[string]string{"f": "1.5"}, must(c.HGetAll(ctx, "h").Result()))
		must(c.SAdd(ctx, "set", "x", 2).Result())
		assert.ElementsMatch(t, []string{"x", "2"}, must(c.SMembers(ctx, "set").Result()))
		board := []redis.Z{{Score: -1.5, Member: "a"}, {Score: 1e100, Member: "b"}}
		must(c.ZAdd(ctx, "z", board...).Result())
		assert.Equal(t, board, must(c.ZRangeWithScores(ctx, "z", 0, -1).Result()))

		// The typed methods take either protocol's shapes, and Do shows which came.
		assert.Equal(t, map[any]any{"f": "1.5"}, must(c.Do(ctx, "HGETALL", "h").Result()))
		assert.Equal(t, []any{[]any{"a", -1.5}}, must(c.Do(ctx, "ZRANGE", "z", 0, 0, "WITHSCORES").Result()))

		assert.True(t, must(c.Command(ctx).Result())["get"].ReadOnly)
		assert.Equal(t, 3, must(c.ClientInfo(ctx).Result()).Resp)
		assert.Equal(t, "master", must(c.InfoMap(ctx).Result())["Replication"]["role"])
	})
}

// The pipeline is far larger than any buffer, and go-redis reads nothing until it is sent.
func TestGoRedisPipeline(t *testing.T) {
	withGoRedis(t, func(t *testing.T, _ *servertest.Server, c *redis.Client) {
		const n = 5000
		ctx, pipe := t.Context(), c.Pipeline()
		for i := range n {
			pipe.IncrBy(ctx, "key:"+strconv.Itoa(i), int64(i))
		}
		for i, reply := range must(pipe.Exec(ctx)) {
			require.EqualValues(t, i, reply.(*redis.IntCmd).Val())
		}
		seen := map[string]bool{}
		for key := range c.Scan(ctx, 0, "key:*", 500).Iterator().Vals(ctx) {
			seen[key] = true
		}
		assert.Len(t, seen, n)
	})
}

func TestGoRedisWatchLosesNoUpdate(t *testing.T) {
	withGoRedis(t, func(t *testing.T, _ *servertest.Server, c *redis.Client) {
		ctx := t.Context()
		must(c.Set(ctx, "n", 0, 0).Result())
		increment := func(meanwhile func()) error {
			return c.Watch(ctx, func(tx *redis.Tx) error {
				n := must(tx.Get(ctx, "n").Int())
				meanwhile()
				_, err := tx.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Set(ctx, "n", n+1, 0).Err() })
				return err
			}, "n")
		}
		require.ErrorIs(t, increment(func() { c.Set(ctx, "n", 100, 0) }), redis.TxFailedErr)
		var workers sync.WaitGroup
		for range 4 {
			workers.Go(func() {
				for done := 0; done < 25; {
					if err := increment(func() {}); err == nil {
						done++
					} else if !assert.ErrorIs(t, err, redis.TxFailedErr) {
						return
					}
				}
			})
		}
		workers.Wait()
		assert.Equal(t, 200, must(c.Get(ctx, "n").Int()))
	})
}

func TestGoRedisBlocksAndSubscribes(t *testing.T) {
	withGoRedis(t, func(t *testing.T, srv *servertest.Server, c *redis.Client) {
		ctx, popped := t.Context(), make(chan []string, 1)
		go func() { popped <- c.BLPop(ctx, 0, "jobs").Val() }()
		awaitBlocked(t, srv)
		must(srv.DB.Do(ctx, "RPUSH", "jobs", "one"))
		assert.Equal(t, []string{"jobs", "one"}, <-popped)

		sub := c.PSubscribe(ctx, "news.*")
		assert.Equal(t, &redis.Subscription{Kind: "psubscribe", Channel: "news.*", Count: 1}, must(sub.Receive(ctx)))
		assert.EqualValues(t, 1, must(c.Publish(ctx, "news.a", "hello").Result()))
		assert.Equal(t, &redis.Message{Pattern: "news.*", Channel: "news.a", Payload: "hello"}, <-sub.Channel())
		assert.NoError(t, sub.Close())
	})
}

func TestGoRedisLogsIn(t *testing.T) {
	srv := servertest.NewWith(t, redkit.Options{}, server.Options{Password: "secret"})
	ping := func(password string) error {
		c := redis.NewClient(&redis.Options{Dialer: srv.Dial, Password: password, DB: 3})
		defer c.Close() //nolint:errcheck // the ping tells
		return c.Ping(t.Context()).Err()
	}
	assert.NoError(t, ping("secret"))
	assert.ErrorContains(t, ping("wrong"), "WRONGPASS")
	assert.ErrorContains(t, ping(""), "NOAUTH")
}
