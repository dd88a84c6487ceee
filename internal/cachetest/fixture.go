// Package cachetest is the one suite that package cache passes on every backend.
// Caches of one name stand for processes: they share nothing but the backend.
package cachetest

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/cache"
	"github.com/redkit/redkit/internal/backend"
)

// Options are those of the suite's caches.
type Options = cache.Options[string]

// World is one cache's name on a backend.
type World struct {
	T       *testing.T
	Backend redkit.Backend

	calls chan Call
	reads atomic.Int64
}

// NewWorld names the cache after the test.
func NewWorld(t *testing.T, b redkit.Backend) *World {
	return &World{T: t, Backend: b, calls: make(chan Call)}
}

// Process is one instance of the cache.
type Process struct {
	*cache.Cache[string]
	t *testing.T
}

// Start returns a process that lasts until the test ends. By default its TTL
// is an hour, and its loader waits for the test: see [World.NextLoad].
func (w *World) Start(o Options) Process {
	o.Name, o.TTL, o.Lease = cmp.Or(o.Name, w.T.Name()), cmp.Or(o.TTL, time.Hour), cmp.Or(o.Lease, time.Hour)
	o.BackendTimeout = cmp.Or(o.BackendTimeout, patience)
	if o.Load == nil && o.LoadMany == nil {
		o.Load = w.gatedLoad
	}
	c, err := cache.New(w.Backend, o)
	require.NoError(w.T, err)
	w.T.Cleanup(c.Close)
	return Process{c, w.T}
}

// Call is a load that waits to be told what to do.
type Call struct {
	then chan func() (string, bool, error)
}

// Return ends the load with a value.
func (c Call) Return(value string) {
	c.then <- func() (string, bool, error) { return value, true, nil }
}

// Fail ends the load with an error or, given nil, with "not found".
func (c Call) Fail(err error) { c.then <- func() (string, bool, error) { return "", false, err } }

func (w *World) gatedLoad(ctx context.Context, _ string) (string, bool, error) {
	call := Call{make(chan func() (string, bool, error), 1)}
	for offer := w.calls; ; offer = nil {
		select {
		case offer <- call:
		case then := <-call.then:
			return then()
		case <-ctx.Done():
			return "", false, ctx.Err()
		}
	}
}

const patience = 20 * time.Second

// NextLoad waits for a load to begin.
func (w *World) NextLoad() Call {
	w.T.Helper()
	select {
	case call := <-w.calls:
		return call
	case <-time.After(patience):
		require.FailNow(w.T, "no load began")
		return Call{}
	}
}

// Await waits for a condition.
func (w *World) Await(done func() bool) {
	w.T.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(time.Millisecond) {
		require.True(w.T, time.Now().Before(deadline), "gave up waiting")
	}
}

// Entry returns the backend's key for a key of the cache.
func (w *World) Entry(key string) string { return "cache:" + w.T.Name() + "{}" + key }

// Overwrite changes the backend behind the cache's back. An empty value removes the key, as eviction does.
func (w *World) Overwrite(name, value string) {
	require.NoError(w.T, backend.Of(w.Backend).Update(w.T.Context(), backend.Scope{Key: name}, func(tx backend.Tx) error {
		if value == "" {
			tx.Del(name)
		} else {
			tx.Set(name, value, 0)
		}
		return nil
	}))
}

// Stored returns a string from the backend.
func (w *World) Stored(name string) string {
	values, err := backend.Of(w.Backend).GetMany(w.T.Context(), []string{name})
	require.NoError(w.T, err)
	return values[0].Value
}

// NotFound is how [Process.Read] shows that.
const NotFound = "(not found)"

// Read returns what Get does, as one string.
func (p Process) Read(key string) string { return show(p.Get(p.t.Context(), key)) }

func show(value string, ok bool, err error) string {
	switch {
	case err != nil:
		return fmt.Sprint("error: ", err)
	case !ok:
		return NotFound
	}
	return value
}

// Ask starts n Reads, and returns once each has looked in the backend.
func (w *World) Ask(p Process, key string, n int) <-chan string {
	looked := func() int64 { s := p.Stats(); return s.Hits + s.Misses }
	answers, before := make(chan string, n), looked()
	for range n {
		go func() { answers <- p.Read(key) }()
	}
	w.Await(func() bool { return looked() >= before+int64(n) })
	return answers
}

// Echo is a loader that finds every key, with itself after "=" as its value.
func Echo(_ context.Context, key string) (string, bool, error) { return "=" + key, true, nil }

// Counter returns a loader whose values are 1, 2 and so on.
func Counter() func(context.Context, string) (string, bool, error) {
	var n atomic.Int64
	return func(context.Context, string) (string, bool, error) { return fmt.Sprint(n.Add(1)), true, nil }
}

// Numbers yields "0" to n-1.
func Numbers(n int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; i < n && yield(fmt.Sprint(i)); i++ {
			continue
		}
	}
}
