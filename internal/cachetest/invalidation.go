package cachetest

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/cache"
	"github.com/redkit/redkit/slot"
)

func invalidation(t *testing.T, w *World) {
	a, b := w.Start(Options{}), w.Start(Options{})
	for key, invalidate := range map[string]func(key string) error{
		"Delete here":  func(key string) error { return a.Delete(t.Context(), key) },
		"Delete there": func(key string) error { return b.Delete(t.Context(), key) },
		"eviction":     func(key string) error { w.Overwrite(w.Entry(key), ""); return nil },
		"Set, then eviction": func(key string) error {
			defer w.Overwrite(w.Entry(key), "")
			return b.Set(t.Context(), key, "set")
		},
	} {
		for _, oldEndsFirst := range []bool{true, false} {
			key := fmt.Sprint(key, oldEndsFirst)
			early := w.Ask(a, key, 1)
			old := w.NextLoad()
			require.NoError(t, invalidate(key))
			late := w.Ask(a, key, 1)
			fresh := w.NextLoad()
			if oldEndsFirst {
				old.Return("old")
				assert.Equal(t, "old", <-early, key)
			}
			fresh.Return("new")
			assert.Equal(t, "new", <-late, key)
			if !oldEndsFirst {
				old.Return("old")
				assert.Equal(t, "old", <-early, key)
			}
			assert.Equal(t, "new", b.Read(key), key)
		}
	}
	assert.EqualValues(t, 8, a.Stats().Discarded)

	early := w.Ask(a, "k", 1)
	old := w.NextLoad()
	require.NoError(t, b.Set(t.Context(), "k", "set"))
	assert.Equal(t, "set", a.Read("k"))
	old.Fail(nil)
	assert.Equal(t, NotFound, <-early)
	assert.Equal(t, "set", a.Read("k"))
}

// A process that waits for another's load does not get it after a Delete.
func lateWaiter(t *testing.T, w *World) {
	a, b := w.Start(Options{}), w.Start(Options{})
	early := w.Ask(a, "k", 1)
	old, waiting := w.NextLoad(), w.Ask(b, "k", 1)
	require.NoError(t, a.Delete(t.Context(), "k"))
	late := w.Ask(b, "k", 1)
	old.Return("old")
	w.NextLoad().Return("new")
	assert.Equal(t, []string{"old", "new", "new"}, []string{<-early, <-waiting, <-late})
}

// All that a dead process leaves is its lease, which nobody renews.
func deadProcess(t *testing.T, w *World) {
	dying := w.Start(Options{Lease: 100 * time.Millisecond})
	answer := w.Ask(dying, "k", 1)
	w.NextLoad()
	lease := w.Stored(w.Entry("k"))
	dying.Close()
	assert.Contains(t, <-answer, cache.ErrClosed.Error())
	assert.Empty(t, w.Stored(w.Entry("k")), "Close gives the lease back")

	w.Overwrite(w.Entry("k"), lease)
	assert.Equal(t, "=k", w.Start(Options{Load: Echo}).Read("k"))
}

func deleteAgain(t *testing.T, w *World) {
	writer := w.Start(Options{DeleteAgainAfter: 50 * time.Millisecond})
	reader := w.Start(Options{Load: Counter()})
	w.Await(func() bool { // on a slow machine the second delete may come before the load
		require.NoError(t, writer.Delete(t.Context(), "k"))
		lagging := reader.Read("k")
		for range 100 {
			if time.Sleep(time.Millisecond); reader.Read("k") != lagging {
				return true
			}
		}
		return false
	})
}

func guard(t *testing.T, w *World) {
	a, b := w.Start(Options{Guard: true, Load: Echo}), w.Start(Options{Guard: true, Load: Echo})
	assert.Equal(t, "=early", a.Read("early"), "no guard is built yet")
	var listing iter.Seq2[string, error] = func(yield func(string, error) bool) {
		for key := range Numbers(100) {
			yield(key, nil)
		}
		require.NoError(t, b.Delete(t.Context(), "during"))
	}
	require.NoError(t, a.BuildGuard(t.Context(), cache.GuardSize{Keys: 200}, listing))
	for key := range Numbers(100) {
		assert.Equal(t, "="+key, b.Read(key))
		assert.Equal(t, NotFound, b.Read("-"+key))
	}
	assert.Equal(t, cache.Stats{Misses: 200, Loads: 100, Rejected: 100}, b.Stats())

	require.NoError(t, b.Set(t.Context(), "-1", "set"))
	w.Overwrite(w.Entry("-1"), "")
	require.NoError(t, b.Delete(t.Context(), "-2"))
	w.Overwrite(fmt.Sprintf("cache:%s{guard%d}", t.Name(), slot.CRC16("-3")%1024), "")
	for _, key := range []string{"during", "-1", "-2", "-3"} {
		assert.Equal(t, "="+key, a.Read(key))
	}
}

func neverOlder(_ *testing.T, w *World) {
	stop := w.Churn(false)
	w.Await(func() bool { return w.reads.Load() > 2000 })
	stop()
}

// Reads returns how many values [World.Churn] has checked.
func (w *World) Reads() int64 { return w.reads.Load() }

// Churn has three processes read and invalidate a few keys at random until it is
// stopped. Every Get must succeed, with its own key's value and, unless the backend
// may lose writes, with one no older than the last invalidation that had returned.
func (w *World) Churn(lossy bool) (stop func()) {
	var rows [8]struct {
		writing          sync.Mutex
		version, visible atomic.Int64
	}
	load := func(_ context.Context, key string) (string, bool, error) {
		i, err := strconv.Atoi(key)
		defer runtime.Gosched()
		return fmt.Sprint(i, rows[i].version.Load()), true, err
	}
	var stopped atomic.Bool
	var workers sync.WaitGroup
	ctx := context.WithoutCancel(w.T.Context())
	step := func(p Process, random *rand.Rand) {
		i := random.IntN(len(rows))
		key, row := strconv.Itoa(i), &rows[i]
		if random.IntN(5) == 0 && row.writing.TryLock() {
			defer row.writing.Unlock()
			version := row.version.Add(1)
			if version%3 == 0 && p.Set(ctx, key, fmt.Sprint(i, version)) == nil || p.Delete(ctx, key) == nil {
				row.visible.Store(version)
			}
			return
		}
		floor, value := row.visible.Load(), show(p.Get(ctx, key))
		var owner int
		var version int64
		_, err := fmt.Sscan(value, &owner, &version)
		if !assert.True(w.T, err == nil && owner == i && (lossy || version >= floor), "key %d gave %q after version %d", i, value, floor) {
			time.Sleep(time.Millisecond)
		}
		w.reads.Add(1)
	}
	for n, o := range []Options{{}, {TTL: time.Millisecond, StaleWhileRefresh: time.Hour}, {MaxLoads: 1}} {
		o.Load, o.Lease, o.BackendTimeout = load, 200*time.Millisecond, 200*time.Millisecond
		p := w.Start(o)
		for seed := range uint64(4) {
			random := rand.New(rand.NewPCG(uint64(n), seed))
			workers.Go(func() {
				for !stopped.Load() {
					step(p, random)
				}
			})
		}
	}
	stop = func() {
		stopped.Store(true)
		workers.Wait()
	}
	w.T.Cleanup(stop)
	return stop
}
