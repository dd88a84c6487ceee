package remote_test

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/backend"
	"github.com/redkit/redkit/internal/queuetest"
	"github.com/redkit/redkit/lua"
	"github.com/redkit/redkit/queue"
	"github.com/redkit/redkit/remote"
	"github.com/redkit/redkit/server"
)

func TestMain(m *testing.M) {
	logging.Disable()
	m.Run()
}

// serve starts a redkit server under a policy that a Redis would be refused for.
func serve(t *testing.T) (*redkit.DB, remote.Options) {
	return serveStore(t, redkit.Options{Dir: t.TempDir(), Fsync: redkit.FsyncNever, MaxMemory: 1 << 30, Eviction: redkit.AllKeysLRU})
}

func serveStore(t *testing.T, o redkit.Options) (*redkit.DB, remote.Options) {
	db, err := redkit.Open(o)
	require.NoError(t, err)
	require.NoError(t, lua.Enable(db, lua.Options{}))
	srv, err := server.New(db, server.Options{})
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = srv.Serve(listener) }()
	t.Cleanup(func() {
		require.NoError(t, srv.Shutdown(context.WithoutCancel(t.Context())))
		require.NoError(t, db.Close())
	})
	return db, remote.Options{Addrs: []string{listener.Addr().String()}, Timeout: time.Minute}
}

func connect(t *testing.T, o remote.Options) *remote.Client {
	client, err := remote.Open(o)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	return client
}

func TestQueueOnRedkitServer(t *testing.T) {
	db, where := serve(t)
	queuetest.Run(t, func(t *testing.T) redkit.Backend { return connect(t, where) })

	inside := queuetest.Handle{Queue: queuetest.Open(t, db, "q", queuetest.Options{}), T: t}
	outside := queuetest.Handle{Queue: queuetest.Open(t, connect(t, where), "q", queuetest.Options{}), T: t}
	inside.Put("a")
	require.NoError(t, inside.Finish(t.Context(), outside.Take("a").Lease), "both backends have one format")
	require.ErrorContains(t, db.Update(t.Context(), func(tx *redkit.Tx) error {
		_, err := outside.AddIn(tx, "b", queue.AddOptions{})
		return err
	}), "another store")
}

func TestTransactionsAreAtomic(t *testing.T) {
	const rivals = 60
	db, where := serve(t)
	ctx, store := t.Context(), backend.Of(connect(t, where))
	var all sync.WaitGroup
	for range rivals {
		all.Go(func() {
			assert.NoError(t, store.Update(ctx, backend.Scope{Key: "n"}, func(tx backend.Tx) error {
				r := backend.Read{Kind: backend.String, Key: "n"}
				if err := tx.Read(&r); err != nil {
					return err
				}
				n, _ := strconv.Atoi(r.Values[0].Value) // a missing key is 0
				tx.Set("n", strconv.Itoa(n+1), time.Hour)
				return nil
			}))
		})
	}
	all.Wait()
	require.NoError(t, db.Set("empty", ""))
	values, err := store.GetMany(ctx, []string{"missing", "n", "empty"})
	require.NoError(t, err)
	require.Equal(t, []backend.Optional{{}, {Value: strconv.Itoa(rivals), OK: true}, {OK: true}}, values)
	ttl, _, err := db.TTL("n")
	require.NoError(t, err)
	require.Greater(t, ttl, 50*time.Minute)

	_, err = db.RPush("list", "x")
	require.NoError(t, err)
	_, err = store.GetMany(ctx, []string{"n", "list"})
	require.ErrorIs(t, err, redkit.ErrWrongType)
}

func TestServerThatIsAway(t *testing.T) {
	where := remote.Options{Addrs: []string{"127.0.0.1:1"}, Patience: 10 * time.Millisecond}
	where.Dial = func(context.Context, string, string) (net.Conn, error) {
		return nil, &net.OpError{Op: "dial", Err: io.EOF}
	}
	client := connect(t, where)
	require.ErrorIs(t, client.Ping(t.Context()), remote.ErrUnavailable)
	err := backend.Of(client).Update(t.Context(), backend.Scope{Key: "k"}, func(tx backend.Tx) error {
		tx.Del("k")
		return nil
	})
	require.ErrorIs(t, err, remote.ErrUnavailable)
	require.NotErrorIs(t, err, remote.ErrReplyLost, "nothing was sent")
	require.NoError(t, client.Close())
	require.ErrorIs(t, client.Ping(t.Context()), redkit.ErrClosed)

	where.Patience = time.Hour
	brief, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, connect(t, where).Ping(brief), context.DeadlineExceeded)
}

func TestBadOptions(t *testing.T) {
	one := []string{"127.0.0.1:1"}
	for want, o := range map[string]remote.Options{
		"no address":            {},
		"missing port":          {Addrs: []string{"127.0.0.1"}},
		"several Addrs":         {Addrs: append(one, one...)},
		"Cluster or MasterName": {Addrs: one, Cluster: true, MasterName: "m"},
		"only database 0":       {Addrs: one, Cluster: true, Database: 1},
		"negative":              {Addrs: one, Patience: -1},
		"TLS or Dial":           {Addrs: one, TLS: new(tls.Config), Dial: new(net.Dialer).DialContext},
	} {
		_, err := remote.Open(o)
		require.ErrorContains(t, err, want)
	}
}
