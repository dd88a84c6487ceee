// Package queuetest is the suite that the queue must pass on every backend. It runs on real
// clocks, so a time that must pass is short and is waited for, and one that must not is an hour.
package queuetest

import (
	"context"
	"crypto/rand"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/queue"
)

// Short is a time that a test waits out.
const Short = 5 * time.Millisecond

// Options is those of the suite's queues.
type Options = queue.Options[string]

// Run runs the suite. Each call of connect returns a backend on the same durable store, as another process would have.
func Run(t *testing.T, connect func(t *testing.T) redkit.Backend) {
	for name, test := range map[string]func(*fixture){
		"Order":         order,
		"Duplicates":    duplicates,
		"Forgetting":    forgetting,
		"Delays":        delays,
		"Blocking":      blocking,
		"Leases":        leases,
		"Retries":       retries,
		"DeadLetters":   deadLetters,
		"Deleting":      deleting,
		"Values":        values,
		"Closing":       closing,
		"Crowd":         crowd,
		"FickleWorkers": fickleWorkers,
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			test(&fixture{T: t, ctx: ctx, connect: connect, name: rand.Text()})
		})
	}
}

type fixture struct {
	*testing.T
	ctx     context.Context //nolint:containedctx // the test's
	connect func(*testing.T) redkit.Backend
	name    string
}

// Open returns a quiet queue that is closed when the test ends. Its leases last an hour by default.
func Open[V any](tb testing.TB, b redkit.Backend, name string, options queue.Options[V]) *queue.Queue[V] {
	tb.Helper()
	if options.Lease == 0 {
		options.Lease = time.Hour
	}
	options.Logger = slog.New(slog.DiscardHandler)
	q, err := queue.New(tb.Context(), b, name, options)
	require.NoError(tb, err)
	tb.Cleanup(q.Close)
	return q
}

// Handle is a queue whose failures fail the test.
type Handle struct {
	*queue.Queue[string]
	T *testing.T
}

func (f *fixture) open(options Options) Handle {
	return Handle{Open(f, f.connect(f.T), f.name, options), f.T}
}

// Put adds a new job for each id, with the id as its value.
func (h Handle) Put(ids ...string) {
	h.T.Helper()
	for _, id := range ids {
		added, err := h.AddWith(h.T.Context(), id, queue.AddOptions{ID: id})
		require.NoError(h.T, err)
		require.Equal(h.T, queue.Added{ID: id}, added)
	}
}

// Take waits for the next job, which must be this one.
func (h Handle) Take(id string) queue.Job[string] {
	h.T.Helper()
	ctx, cancel := context.WithTimeout(h.T.Context(), time.Minute)
	defer cancel()
	job, err := h.Claim(ctx)
	require.NoError(h.T, err)
	require.Equal(h.T, id, job.ID)
	require.Equal(h.T, id, job.Value)
	return job
}

// Dry checks that no job can be claimed.
func (h Handle) Dry() {
	h.T.Helper()
	job, ok, err := h.TryClaim(h.T.Context())
	require.NoError(h.T, err)
	require.False(h.T, ok, "claimed %+v", job)
}

// Has checks the counts.
func (h Handle) Has(want queue.Counts) {
	h.T.Helper()
	got, err := h.Counts(h.T.Context())
	require.NoError(h.T, err)
	require.Equal(h.T, want, got)
}

// Info looks up a job that exists.
func (h Handle) Info(id string) queue.Info[string] {
	h.T.Helper()
	info, ok, err := h.Lookup(h.T.Context(), id)
	require.NoError(h.T, err)
	require.True(h.T, ok, "there is no job %s", id)
	return info
}

// Await waits until a condition holds.
func Await(tb testing.TB, condition func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(time.Millisecond) {
		require.True(tb, time.Now().Before(deadline), "the condition never came to hold")
	}
}
