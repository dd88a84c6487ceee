package cache_test

import (
	"context"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/cache"
	"github.com/redkit/redkit/internal/cachetest"
)

func slowEcho(ctx context.Context, key string) (string, bool, error) {
	time.Sleep(time.Second)
	return cachetest.Echo(ctx, key)
}

func TestJitter(t *testing.T) {
	inBubble(t, func(t *testing.T, w *cachetest.World, _ *redkit.DB) {
		p := w.Start(options{TTL: 100 * time.Second, Jitter: 0.5, Load: cachetest.Echo})
		_, err := p.Preheat(t.Context(), cachetest.Numbers(400), nil)
		require.NoError(t, err)
		for _, step := range []struct{ wait, left, slack int }{{49, 400, 0}, {26, 200, 70}, {26, 0, 0}} {
			time.Sleep(time.Duration(step.wait) * time.Second)
			left := 0
			for key := range cachetest.Numbers(400) {
				left += min(1, len(w.Stored(w.Entry(key))))
			}
			assert.InDelta(t, step.left, left, float64(step.slack))
		}
	})
}

func TestNotFoundTTL(t *testing.T) {
	for ttl, loads := range map[time.Duration]int64{-1: 5, 0: 2, 30 * time.Second: 3} {
		inBubble(t, func(t *testing.T, w *cachetest.World, _ *redkit.DB) {
			p := w.Start(options{NotFoundTTL: ttl, Load: func(context.Context, string) (string, bool, error) { return "", false, nil }})
			for range 5 {
				assert.Equal(t, cachetest.NotFound, p.Read("k"))
				time.Sleep(25 * time.Second)
			}
			assert.Equal(t, loads, p.Stats().Loads)
		})
	}
}

func TestStaleWindows(t *testing.T) {
	inBubble(t, func(t *testing.T, w *cachetest.World, _ *redkit.DB) {
		p := w.Start(options{TTL: time.Minute, Jitter: -1, StaleWhileRefresh: time.Minute, StaleIfError: 2 * time.Minute,
			Load: func(context.Context, string) (string, bool, error) {
				time.Sleep(time.Second)
				return "", false, errSource
			}})
		require.NoError(t, p.Set(t.Context(), "k", "v"))
		time.Sleep(30 * time.Second)
		for _, want := range []struct {
			value string
			takes time.Duration
			loads int64
		}{{"v", 0, 0}, {"v", 0, 1}, {"v", time.Second, 2}, {`error: cache "TestStaleWindows": load "k": the source is down`, time.Second, 3}} {
			start := time.Now()
			assert.Equal(t, want.value, p.Read("k"))
			assert.Equal(t, want.takes, time.Since(start))
			time.Sleep(time.Minute)
			assert.Equal(t, want.loads, p.Stats().LoadErrors)
		}
	})
}

func TestLimits(t *testing.T) {
	for takes, o := range map[time.Duration]options{
		time.Second:      {},
		4 * time.Second:  {MaxLoads: 3},
		23 * time.Second: {LoadsPerSecond: 0.5},
	} {
		inBubble(t, func(t *testing.T, w *cachetest.World, _ *redkit.DB) {
			o.Load = slowEcho
			start := time.Now()
			values, err := w.Start(o).GetMany(t.Context(), slices.Collect(cachetest.Numbers(12))...)
			require.NoError(t, err)
			assert.Len(t, values, 12)
			assert.Equal(t, takes, time.Since(start))
		})
	}
}

func TestCallersThatGiveUpLeaveNoGoroutines(t *testing.T) {
	inBubble(t, func(t *testing.T, w *cachetest.World, _ *redkit.DB) {
		p := w.Start(options{MaxLoads: 2, Load: slowEcho})
		before := runtime.NumGoroutine()
		for key := range cachetest.Numbers(200) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			_, _, err := p.Get(ctx, key)
			cancel()
			require.ErrorIs(t, err, context.DeadlineExceeded)
		}
		synctest.Wait()
		assert.Less(t, runtime.NumGoroutine(), before+20)
		time.Sleep(time.Minute)
		assert.Equal(t, "=0", p.Read("0"), "a load that had begun was stored")
		assert.EqualValues(t, 2, p.Stats().Loads)
	})
}

func TestRefreshesKeepToTheLimit(t *testing.T) {
	inBubble(t, func(t *testing.T, w *cachetest.World, _ *redkit.DB) {
		p := w.Start(options{TTL: time.Minute, StaleWhileRefresh: time.Hour, MaxLoads: 2, Load: slowEcho})
		for key := range cachetest.Numbers(50) {
			require.NoError(t, p.Set(t.Context(), key, "old"))
		}
		time.Sleep(2 * time.Minute)
		for key := range cachetest.Numbers(50) {
			assert.Equal(t, "old", p.Read(key))
		}
		time.Sleep(time.Minute)
		assert.EqualValues(t, 2, p.Stats().Loads)
	})
}

func TestLeaseIsRenewed(t *testing.T) {
	inBubble(t, func(t *testing.T, w *cachetest.World, _ *redkit.DB) {
		o := options{Lease: 30 * time.Millisecond, Load: slowEcho}
		a, b := w.Start(o), w.Start(o)
		first := w.Ask(a, "k", 1)
		assert.Equal(t, "=k", b.Read("k"))
		assert.Equal(t, "=k", <-first)
		assert.EqualValues(t, 1, a.Stats().Loads+b.Stats().Loads)
	})
}

func TestLoaderThatIgnoresItsContext(t *testing.T) {
	inBubble(t, func(t *testing.T, w *cachetest.World, _ *redkit.DB) {
		p, start := w.Start(options{LoadTimeout: time.Millisecond, Load: slowEcho}), time.Now()
		_, _, err := p.Get(t.Context(), "k")
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, time.Millisecond, time.Since(start))
		p.Close()
		assert.Equal(t, time.Second, time.Since(start))
		assert.Empty(t, w.Stored(w.Entry("k")))
	})
}

func TestClose(t *testing.T) {
	inBubble(t, func(t *testing.T, w *cachetest.World, _ *redkit.DB) {
		p, other := w.Start(options{MaxLoads: 1, DeleteAgainAfter: time.Minute}), w.Start(options{})
		require.NoError(t, p.Delete(t.Context(), "lagging"))
		require.NoError(t, p.Set(t.Context(), "lagging", "v"))
		require.NoError(t, p.Set(t.Context(), "hit", "v"))
		w.Ask(other, "theirs", 1)
		waiting := []<-chan string{w.Ask(p, "loading", 1), w.Ask(p, "queued", 1), w.Ask(p, "theirs", 1)}
		p.Close()
		for _, answer := range waiting {
			assert.Contains(t, <-answer, cache.ErrClosed.Error())
		}
		assert.Empty(t, w.Stored(w.Entry("lagging")), "the second delete has run")
		assert.Contains(t, p.Read("hit"), cache.ErrClosed.Error())
		assert.ErrorIs(t, p.Delete(t.Context(), "k"), cache.ErrClosed)
		_, err := p.Preheat(t.Context(), cachetest.Numbers(1), nil)
		assert.ErrorIs(t, err, cache.ErrClosed)
	})
}
