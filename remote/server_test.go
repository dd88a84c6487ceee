package remote_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/cache"
	"github.com/redkit/redkit/internal/backend"
	"github.com/redkit/redkit/internal/cachetest"
	"github.com/redkit/redkit/internal/queuetest"
	"github.com/redkit/redkit/lua"
	"github.com/redkit/redkit/remote"
	"github.com/redkit/redkit/replication"
	"github.com/redkit/redkit/server"
)

func TestFullRedkitServerReopensAndDrains(t *testing.T) {
	o := redkit.Options{Dir: t.TempDir(), Fsync: redkit.FsyncNever, MaxMemory: 64 << 10}
	start := func() (*redkit.DB, queuetest.Handle) {
		db, where := serveStore(t, o)
		return db, queuetest.Handle{Queue: queuetest.Open(t, connect(t, where), "q", queuetest.Options{Remember: -1}), T: t}
	}
	db, q := start()
	jobs := q.Overfill()
	_, err := db.Do(t.Context(), "EVAL", "redis.call('DEL', 'k') return redis.call('SET', 'k', 'v')", "0")
	require.ErrorContains(t, err, "OOM", "only a queue's keys pass the cap")
	require.NoError(t, db.Close())
	_, q = start()
	q.Drain(jobs)
}

func TestCacheGoesByTheServersClock(t *testing.T) {
	for _, skew := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		var now atomic.Int64
		now.Store(time.Now().Add(skew).UnixMilli())
		_, where := serveStore(t, redkit.Options{Clock: func() time.Time { return time.UnixMilli(now.Load()) }})
		process := func() *cache.Cache[string] {
			c, err := cache.New(connect(t, where), cache.Options[string]{
				Name: "c", TTL: time.Hour, StaleIfError: time.Hour, BackendTimeout: time.Minute, Load: cachetest.Echo,
			})
			require.NoError(t, err)
			t.Cleanup(c.Close)
			return c
		}
		require.NoError(t, process().Set(t.Context(), "k", "set"))
		for _, want := range []string{"set", "=k"} {
			value, _, err := process().Get(t.Context(), "k")
			require.NoError(t, err)
			require.Equal(t, want, value)
			now.Add((90 * time.Minute).Milliseconds())
		}
	}
}

func TestTLSAndPassword(t *testing.T) {
	web := httptest.NewTLSServer(nil) // only for its certificate, which names loopback
	web.Close()
	db, err := redkit.Open(redkit.Options{})
	require.NoError(t, err)
	require.NoError(t, lua.Enable(db, lua.Options{}))
	srv, err := server.New(db, server.Options{Password: "secret"})
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = srv.Serve(tls.NewListener(listener, &tls.Config{Certificates: web.TLS.Certificates})) }()
	t.Cleanup(func() { require.NoError(t, errors.Join(srv.Shutdown(context.WithoutCancel(t.Context())), db.Close())) })

	where := remote.Options{Addrs: []string{listener.Addr().String()}, Timeout: time.Minute, Patience: time.Hour}
	where.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	require.ErrorAs(t, connect(t, where).Ping(t.Context()), new(*tls.CertificateVerificationError))
	where.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	where.TLS.RootCAs.AddCert(web.Certificate())
	for password, want := range map[string]string{"": "NOAUTH", "guess": "WRONGPASS"} {
		where.Password = password
		require.ErrorContains(t, connect(t, where).Ping(t.Context()), want)
	}
	where.User, where.Password = "default", "secret"
	client := connect(t, where)
	q := queuetest.Handle{Queue: queuetest.Open(t, client, "q", queuetest.Options{AllowNonDurable: true}), T: t}
	q.Put("a")
	require.NoError(t, backend.Of(client).Wait(t.Context(), "redkit:queue:{q}:ready", time.Minute), "waits have their own connections")
	q.Take("a")
	require.NoError(t, client.Close())
	require.ErrorIs(t, backend.Of(client).Wait(t.Context(), "list", time.Minute), redkit.ErrClosed)
}

func TestEmbeddedQueueWaitsForItsReplica(t *testing.T) {
	primary, where := serve(t)
	replica, err := redkit.Open(redkit.Options{})
	require.NoError(t, err)
	link, err := replication.Follow(replica, replication.Options{Addr: where.Addrs[0]})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, replica.Close()) })
	t.Cleanup(link.Close)
	q := queuetest.Handle{Queue: queuetest.Open(t, primary, "q", queuetest.Options{Replicas: 1, ReplicaTimeout: time.Minute}), T: t}
	replicated := func() string {
		record, _, err := replica.HGet("redkit:queue:{q}:jobs", "a")
		require.NoError(t, err)
		return record
	}
	q.Put("a")
	require.Contains(t, replicated(), "ready")
	require.NoError(t, q.Finish(t.Context(), q.Take("a").Lease))
	require.Contains(t, replicated(), "finished")
}
