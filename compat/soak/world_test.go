package soak

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/cache"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/lua"
	"github.com/redkit/redkit/queue"
	"github.com/redkit/redkit/replication"
	"github.com/redkit/redkit/server"
)

const (
	maxMemory = 3 << 20
	patience  = 2 * time.Minute // for whatever must happen

	// Histories flush and swap their databases, so the rest of the load has others.
	churnDB = history.Databases
	booksDB = history.Databases + 1 // the accounts and the queue, which are never evicted
)

var quiet = slog.New(slog.DiscardHandler)

// clock is real time that can be stopped, so that nothing expires between two digests.
type clock struct {
	mu      sync.Mutex
	lost    time.Duration
	stopped time.Time
}

func (c *clock) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped.IsZero() {
		return time.Now().Add(-c.lost)
	}
	return c.stopped.Add(-c.lost)
}

func (c *clock) stop() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped = time.Now()
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.lost, c.stopped = c.lost+time.Since(c.stopped), time.Time{}
	}
}

// node is a store and its directory.
type node struct {
	*redkit.DB
	dir string
}

// world is all that outlives a round, and so can leak.
type world struct {
	t     *testing.T
	clock clock

	primary, replica node
	churn, books     *redkit.DB
	server           *server.Server
	addr             string
	follower         *replication.Follower
	unplugged        sync.Mutex // held while the replica cannot dial
	regular          *client    // stays connected throughout
	queue            *queue.Queue[string]
	cache            *cache.Cache[string]

	names                                  atomic.Int64 // the fresh ones given out
	jobs, rollbacks, cancelled, interrupts atomic.Int64
}

func newWorld(t *testing.T) *world {
	w := &world{t: t}
	w.primary, w.replica = w.openNode(), w.openNode()
	require.NoError(t, lua.Enable(w.primary.DB, lua.Options{CacheBytes: 64 << 10, Logger: quiet}))
	var err error
	w.churn, err = w.primary.Select(churnDB)
	require.NoError(t, err)
	w.books, err = w.primary.Select(booksDB)
	require.NoError(t, err)
	w.serve()
	w.follow()

	w.queue, err = queue.New(t.Context(), w.books, "soak", queue.Options[string]{
		Lease: 200 * time.Millisecond, Remember: 50 * time.Millisecond, MaxAttempts: 1000, Logger: quiet,
		Backoff: func(int) time.Duration { return time.Millisecond },
	})
	require.NoError(t, err)
	w.cache, err = cache.New(w.churn, cache.Options[string]{
		Name: "soak", Load: loadFromSource, TTL: 200 * time.Millisecond, StaleWhileRefresh: 200 * time.Millisecond,
		DeleteAgainAfter: time.Millisecond, LoadTimeout: patience,
	})
	require.NoError(t, err)
	return w
}

func (w *world) openNode() node {
	dir := w.t.TempDir()
	db, err := redkit.Open(redkit.Options{
		MaxMemory: maxMemory, Eviction: redkit.AllKeysAdaptive, Protected: []string{"books:"},
		Dir: dir, Fsync: redkit.FsyncEverySecond, Persistence: redkit.Persistence{RewriteMinSize: 1 << 20},
		Clock: w.clock.now, Logger: quiet,
	})
	require.NoError(w.t, err)
	w.t.Cleanup(func() { assert.NoError(w.t, db.Close()) })
	return node{db, dir}
}

// serve keeps small whatever is bounded, so that it fills during the warm-up.
func (w *world) serve() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(w.t, err)
	w.addr = listener.Addr().String()
	w.server, err = server.New(w.primary.DB, server.Options{Logger: quiet, Settings: map[string]string{
		"repl-backlog-size": "256kb", "notify-keyspace-events": "Exe", "tracking-table-max-keys": "100", "slowlog-max-len": "8",
	}})
	require.NoError(w.t, err)
	go func() { _ = w.server.Serve(listener) }() // the clients notice if it ends early
	w.regular, err = w.dial()
	require.NoError(w.t, err)
}

func (w *world) follow() {
	var err error
	w.follower, err = replication.Follow(w.replica.DB, replication.Options{
		Addr: w.addr, Logger: quiet,
		Dial: func(ctx context.Context, network, addr string) (net.Conn, error) {
			w.unplugged.Lock()
			defer w.unplugged.Unlock()
			return new(net.Dialer).DialContext(ctx, network, addr)
		},
	})
	require.NoError(w.t, err)
}

// shutDown closes everything, and requires that both directories hold what the primary did.
func (w *world) shutDown() {
	defer w.clock.stop()()
	want := w.settle()
	w.cache.Close()
	w.follower.Close()
	w.queue.Close()
	require.NoError(w.t, errors.Join(w.regular.Close(), w.server.Shutdown(w.t.Context()), w.primary.Close(), w.replica.Close()))
	w.requireHolds(w.primary.dir, want, "the primary's directory")
	w.requireHolds(w.replica.dir, want, "the replica's directory")
}

// await polls until pending returns nil.
func (w *world) await(pending func() error) {
	w.t.Helper()
	for began := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		err := pending()
		if err == nil {
			return
		}
		if time.Since(began) > patience {
			require.NoError(w.t, err)
		}
	}
}

// copyDir copies a node's files while no rewrite or save changes them.
func (w *world) copyDir(n node, into string) string {
	dir := filepath.Join(into, "copy")
	require.NoError(w.t, n.Sync(w.t.Context()))
	w.await(func() error {
		before := n.PersistenceStatus()
		require.NoError(w.t, errors.Join(before.LogErr, os.RemoveAll(dir)))
		if before.Rewrite.Running || before.Save.Running {
			return errors.New("a rewrite or a save is running")
		}
		err := os.CopyFS(dir, os.DirFS(n.dir))
		if after := n.PersistenceStatus(); after.Rewrite.Running || after.Rewrite.Completed != before.Rewrite.Completed {
			return errors.New("a rewrite has begun")
		}
		return err
	})
	return dir
}
