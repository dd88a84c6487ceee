package jobs

import (
	"context"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/queuetest"
	"github.com/redkit/redkit/queue"
	"github.com/redkit/redkit/remote"
)

const prefix = "redkit:queue:{q}:"

type options = queuetest.Options

var logged = []string{"--appendonly", "yes", "--repl-diskless-sync-delay", "0"}

func connect(tb testing.TB, o remote.Options) *remote.Client {
	tb.Helper()
	o.Timeout = time.Minute // a loaded machine is no outage
	client, err := remote.Open(o)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, client.Close()) })
	return client
}

func at(s *realserver.Server) remote.Options { return remote.Options{Addrs: []string{s.Addr}} }

func open(t *testing.T, where remote.Options, o options) queuetest.Handle {
	t.Helper()
	return queuetest.Handle{Queue: queuetest.Open(t, connect(t, where), "q", o), T: t}
}

func suite(t *testing.T, where remote.Options) {
	queuetest.Run(t, func(t *testing.T) redkit.Backend { return connect(t, where) })
}

func TestSuite(t *testing.T) {
	for _, product := range realserver.All {
		t.Run(product.Name, func(t *testing.T) {
			t.Parallel()
			where := at(product.Start(t, append(logged, "--requirepass", "secret")...))
			require.ErrorContains(t, connect(t, where).Ping(t.Context()), "NOAUTH")
			where.Password, where.Database = "secret", 2
			suite(t, where)
		})
	}
}

func TestRefusesServerThatCouldLoseJobs(t *testing.T) {
	t.Parallel()
	server := realserver.Redis88.Start(t)
	admin, client := server.Dial(t), connect(t, at(server))
	_, err := queue.New(t.Context(), client, "q", options{})
	require.ErrorIs(t, err, queue.ErrNotDurable)

	admin.Must("CONFIG", "SET", "maxmemory", "100mb")
	for _, policy := range []string{"allkeys-lru", "allkeys-lfu", "allkeys-random"} {
		admin.Must("CONFIG", "SET", "maxmemory-policy", policy)
		_, err = queue.New(t.Context(), client, "q", options{AllowNonDurable: true})
		require.ErrorIs(t, err, queue.ErrEvictable)
		require.ErrorContains(t, err, policy)
	}
	require.Zero(t, admin.Must("DBSIZE").Int)
	admin.Must("CONFIG", "SET", "maxmemory-policy", "volatile-lru")
	open(t, at(server), options{AllowNonDurable: true}).Put("a")
}

func TestFullServerRefusesJobsAndDrains(t *testing.T) {
	for _, product := range realserver.All {
		t.Run(product.Name, func(t *testing.T) {
			t.Parallel()
			ctx, server := t.Context(), product.Start(t, logged...)
			q := open(t, at(server), options{})
			q.Put("a", "b")
			server.Dial(t).Must("CONFIG", "SET", "maxmemory", "1")
			_, err := q.Add(ctx, "c")
			require.ErrorIs(t, err, redkit.ErrOutOfMemory)
			job := q.Take("a")
			require.NoError(t, q.Extend(ctx, job.Lease, time.Hour))
			require.NoError(t, q.Finish(ctx, job.Lease))
			require.NoError(t, q.Fail(ctx, q.Take("b").Lease, queue.RetryAfter(queuetest.Short, err)))
			q.Take("b")
			q.Has(queue.Counts{Active: 1, Finished: 1})
		})
	}
}

func TestWrongTypeChangesNothing(t *testing.T) {
	t.Parallel()
	server := realserver.Redis88.Start(t, logged...)
	admin, q := server.Dial(t), open(t, at(server), options{})
	admin.Must("SET", prefix+"delayed", "text")
	_, err := q.AddWith(t.Context(), "a", queue.AddOptions{Delay: time.Hour})
	require.ErrorIs(t, err, redkit.ErrWrongType)
	require.Zero(t, admin.Must("EXISTS", prefix+"payloads", prefix+"jobs").Int)
}

func replicaOf(t *testing.T, primary *realserver.Server) *realserver.Server {
	host, port, err := net.SplitHostPort(primary.Addr)
	require.NoError(t, err)
	replica := realserver.Redis88.Start(t, append(logged, "--replicaof", host, port)...)
	admin := primary.Dial(t)
	queuetest.Await(t, func() bool {
		admin.Must("INCR", "probe")
		return admin.Must("WAIT", "1", "100").Int == 1
	})
	return replica
}

func TestWaitsForReplicas(t *testing.T) {
	t.Parallel()
	ctx, primary := t.Context(), realserver.Redis88.Start(t, logged...)
	replica := replicaOf(t, primary).Dial(t)
	patient := options{Replicas: 1, ReplicaTimeout: time.Minute}
	q := open(t, at(primary), patient)
	q.Put("a")
	require.EqualValues(t, 1, replica.Must("HEXISTS", prefix+"jobs", "a").Int)

	// The replica stays connected, and has acknowledged everything before this add, but applies nothing more.
	replica.Must("CLIENT", "PAUSE", "600000", "WRITE")
	for range 2 { // the second finds a duplicate, on a connection that has written nothing
		_, err := open(t, at(primary), options{Replicas: 1, ReplicaTimeout: 20 * time.Millisecond}).AddWith(ctx, "b", queue.AddOptions{ID: "b"})
		require.ErrorIs(t, err, queue.ErrNotReplicated)
	}
	replica.Must("CLIENT", "UNPAUSE")
	added, err := q.AddWith(ctx, "b", queue.AddOptions{ID: "b"})
	require.NoError(t, err)
	require.True(t, added.Duplicate)
	require.EqualValues(t, 1, replica.Must("HEXISTS", prefix+"jobs", "b").Int)
}

func TestRidesOutRefusals(t *testing.T) {
	t.Parallel()
	server, other := realserver.Redis88.Start(t, logged...), realserver.Redis88.Start(t)
	where := at(server)
	where.Patience = time.Minute
	admin, q := server.Dial(t), open(t, where, options{})
	other.Dial(t).Must("CONFIG", "SET", "requirepass", "so that no resync replaces the data")
	host, port, err := net.SplitHostPort(other.Addr)
	require.NoError(t, err)

	for code, step := range map[string]struct{ begin, end []string }{
		"NOSCRIPT":   {[]string{"SCRIPT", "FLUSH"}, []string{"PING"}},
		"READONLY":   {[]string{"REPLICAOF", host, port}, []string{"REPLICAOF", "NO", "ONE"}},
		"NOREPLICAS": {[]string{"CONFIG", "SET", "min-replicas-to-write", "1"}, []string{"CONFIG", "SET", "min-replicas-to-write", "0"}},
	} {
		admin.Must("CONFIG", "RESETSTAT")
		admin.Must(step.begin...)
		added := make(chan error)
		go func() {
			_, err := q.AddWith(t.Context(), code, queue.AddOptions{ID: code})
			added <- err
		}()
		queuetest.Await(t, func() bool { return strings.Contains(admin.Must("INFO", "errorstats").Text, code) })
		admin.Must(step.end...)
		require.NoError(t, <-added)
		q.Take(code)
	}
}

// With a handle each, no worker shares a transaction, and all want the head of one list.
func TestRivalProcessesMakeProgress(t *testing.T) {
	t.Parallel()
	const rivals, jobs = 500, 500
	client := connect(t, at(realserver.Redis88.Start(t, logged...)))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var runs [jobs]atomic.Int32
	var all sync.WaitGroup
	for r := range rivals {
		q := queuetest.Open(t, client, "q", options{})
		all.Go(func() {
			for n := r; n < jobs; n += rivals {
				_, err := q.Add(ctx, strconv.Itoa(n))
				assert.NoError(t, err)
			}
			for range jobs / rivals {
				job, err := q.Claim(ctx)
				n, _ := strconv.Atoi(job.Value)
				if assert.NoError(t, err) && assert.NoError(t, q.Finish(ctx, job.Lease)) {
					runs[n].Add(1)
				}
			}
		})
	}
	all.Wait()
	for n := range runs {
		require.EqualValues(t, 1, runs[n].Load(), "job %d", n)
	}
}

func TestSentinel(t *testing.T) {
	t.Parallel()
	primary := realserver.Redis88.Start(t, logged...)
	replicaOf(t, primary)
	sentinels := realserver.Redis88.StartSentinels(t, 3, primary.Addr, 1)
	q := open(t, remote.Options{Addrs: sentinels.Addrs, MasterName: sentinels.Name}, options{Replicas: 1, ReplicaTimeout: time.Minute})
	q.Put("a")
	require.NoError(t, q.Finish(t.Context(), q.Take("a").Lease))
}
