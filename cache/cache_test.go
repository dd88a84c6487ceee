package cache_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/cache"
	"github.com/redkit/redkit/internal/cachetest"
	"github.com/redkit/redkit/slot"
)

type options = cachetest.Options

var errSource = errors.New("the source is down")

func openDB(t *testing.T, o redkit.Options) *redkit.DB {
	db, err := redkit.Open(o)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// inBubble runs a test on fake time. It fails if a goroutine outlives Close.
func inBubble(t *testing.T, test func(*testing.T, *cachetest.World, *redkit.DB)) {
	synctest.Test(t, func(t *testing.T) {
		db := openDB(t, redkit.Options{})
		test(t, cachetest.NewWorld(t, db), db)
	})
}

func TestSuite(t *testing.T) { cachetest.Run(t, openDB(t, redkit.Options{})) }

func TestBadOptions(t *testing.T) {
	db := openDB(t, redkit.Options{})
	for cause, spoil := range map[string]func(*options){
		"Name is":        func(o *options) { o.Name = "" },
		"contain":        func(o *options) { o.Name = "a{b}" },
		"Load":           func(o *options) { o.Load = nil },
		"TTL":            func(o *options) { o.TTL = 0 },
		"negative":       func(o *options) { o.StaleIfError = -1 },
		"100 years":      func(o *options) { o.TTL = math.MaxInt64 },
		"Lease":          func(o *options) { o.Lease = 1 },
		"Jitter":         func(o *options) { o.Jitter = 1 },
		"MaxLoads":       func(o *options) { o.MaxLoads = -1 },
		"LoadsPerSecond": func(o *options) { o.LoadsPerSecond = math.NaN() },
	} {
		o := options{Name: "c", TTL: time.Hour, Load: cachetest.Echo}
		spoil(&o)
		_, err := cache.New(db, o)
		assert.ErrorIs(t, err, cache.ErrOptions)
		assert.ErrorContains(t, err, cause)
	}
	_, err := cache.New(nil, options{})
	assert.ErrorContains(t, err, "backend")
}

func TestHitAllocatesNothing(t *testing.T) {
	w := cachetest.NewWorld(t, openDB(t, redkit.Options{}))
	for i, stale := range []time.Duration{0, time.Hour} {
		p, key := w.Start(options{Load: cachetest.Echo, StaleWhileRefresh: stale}), fmt.Sprint(i)
		assert.Zero(t, testing.AllocsPerRun(100, func() { p.Read(key) }))
	}
}

func TestStoredFormIsStable(t *testing.T) {
	inBubble(t, func(t *testing.T, w *cachetest.World, _ *redkit.DB) {
		const inOneSecond = "\xe8\xaf\xcf\x6a\xdc\x00\x00\x00" // a bubble starts with the year 2000
		p := w.Start(options{TTL: time.Second, Jitter: -1, StaleWhileRefresh: time.Hour, Lease: time.Second})
		require.NoError(t, p.Set(t.Context(), "dated", "v"))
		assert.Equal(t, "\x01\x05"+inOneSecond+"v", w.Stored("cache:TestStoredFormIsStable{}dated"))

		answer := make(chan string)
		go func() { answer <- p.Read("k") }()
		load, lease := w.NextLoad(), w.Stored(w.Entry("k"))
		assert.Equal(t, "\x01\x08"+lease[2:10]+inOneSecond, lease)
		load.Fail(nil)
		assert.Equal(t, cachetest.NotFound, <-answer)
		assert.Equal(t, "\x01\x02", w.Stored(w.Entry("k")))
	})
}

func TestKeysWithOneTagSpreadOverSlots(t *testing.T) {
	db := openDB(t, redkit.Options{})
	p := cachetest.NewWorld(t, db).Start(options{Load: cachetest.Echo})
	for key := range cachetest.Numbers(100) {
		p.Read("{user}" + key)
	}
	slots := map[int]bool{}
	for name, err := range db.Scan(redkit.ScanOptions{}) {
		require.NoError(t, err)
		slots[slot.Of(name)] = true
	}
	assert.Greater(t, len(slots), 90)
}

func TestCallersShareNoValue(t *testing.T) {
	source := []byte("abc")
	c, err := cache.New(openDB(t, redkit.Options{}), cache.Options[[]byte]{Name: "c", TTL: time.Hour,
		Load: func(context.Context, string) ([]byte, bool, error) { return source, true, nil }})
	require.NoError(t, err)
	defer c.Close()
	for range 3 {
		value, _, err := c.Get(t.Context(), "k")
		require.NoError(t, err)
		require.Equal(t, "abc", string(value))
		value[0], source[1] = 'X', 'Y'
	}
}

func TestCodecErrors(t *testing.T) {
	db := openDB(t, redkit.Options{})
	floats, err := cache.New(db, cache.Options[float64]{Name: "floats", TTL: time.Hour,
		Load: func(context.Context, string) (float64, bool, error) { return math.NaN(), true, nil }})
	require.NoError(t, err)
	defer floats.Close()
	_, _, err = floats.Get(t.Context(), "k")
	assert.ErrorContains(t, err, "encode")
	assert.ErrorContains(t, floats.Set(t.Context(), "k", math.NaN()), "encode")

	// JSON writes this type, but cannot read it back.
	durations, err := cache.New(db, cache.Options[fmt.Stringer]{Name: "durations", TTL: time.Hour,
		Load: func(context.Context, string) (fmt.Stringer, bool, error) { return time.Second, true, nil }})
	require.NoError(t, err)
	defer durations.Close()
	for range 2 {
		_, _, err = durations.Get(t.Context(), "k")
		assert.ErrorContains(t, err, "decode")
	}
}

func TestGetInsideATransaction(t *testing.T) {
	db := openDB(t, redkit.Options{})
	p := cachetest.NewWorld(t, db).Start(options{Load: cachetest.Echo})
	assert.ErrorIs(t, db.Update(t.Context(), func(*redkit.Tx) error {
		_, _, err := p.Get(t.Context(), "k")
		return err
	}), redkit.ErrInTransaction)
}

func TestBackendThatTakesNoLease(t *testing.T) {
	for name, spoil := range map[string]func(*redkit.DB) error{
		"full": func(db *redkit.DB) error {
			return errors.Join(db.Set("big", strings.Repeat("x", 1<<16)), db.SetMaxMemory(1<<15))
		},
		"closed": (*redkit.DB).Close,
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *cachetest.World, db *redkit.DB) {
				require.NoError(t, spoil(db))
				p := w.Start(options{})
				early := w.Ask(p, "k", 1)
				old := w.NextLoad()
				assert.Equal(t, name == "full", w.Start(options{}).Delete(t.Context(), "k") == nil)
				late := w.Ask(p, "k", 100)
				synctest.Wait()
				old.Return("old")
				assert.Equal(t, "old", <-early)
				load := w.NextLoad()
				synctest.Wait()
				load.Return("new")
				for range 100 {
					assert.Equal(t, "new", <-late)
				}
				assert.EqualValues(t, 2, p.Stats().Loads)
				assert.Positive(t, p.Stats().BackendErrors)
			})
		})
	}
}

func TestValueThatDoesNotFit(t *testing.T) {
	w, huge := cachetest.NewWorld(t, openDB(t, redkit.Options{MaxMemory: 1 << 16})), strings.Repeat("x", 1<<17)
	heard := make(chan error, 10)
	p := w.Start(options{OnError: func(err error) { heard <- err },
		Load: func(context.Context, string) (string, bool, error) { return huge, true, nil }})
	assert.Equal(t, huge, p.Read("k"))
	assert.ErrorIs(t, <-heard, redkit.ErrTooLarge)
	assert.Empty(t, w.Stored(w.Entry("k")), "the lease is given back")

	require.NoError(t, p.Set(t.Context(), "k", "old"))
	assert.ErrorIs(t, p.Set(t.Context(), "k", huge), redkit.ErrTooLarge)
	assert.Empty(t, w.Stored(w.Entry("k")), "the old value is not served")

	progress, err := p.Preheat(t.Context(), cachetest.Numbers(2), nil)
	assert.ErrorIs(t, err, redkit.ErrTooLarge)
	assert.Equal(t, cache.Progress{Keys: 2, Failed: 2}, progress)
}

func TestNeverOlderUnderEviction(t *testing.T) {
	db := openDB(t, redkit.Options{MaxKeys: 3, Eviction: redkit.AllKeysRandom})
	w := cachetest.NewWorld(t, db)
	w.Churn(false)
	w.Await(func() bool { return w.Reads() > 5000 })
}

func TestGuardFailsOpen(t *testing.T) {
	db := openDB(t, redkit.Options{})
	w := cachetest.NewWorld(t, db)
	p := w.Start(options{Guard: true, Load: cachetest.Echo})
	build := func(during func() error) error {
		return p.BuildGuard(t.Context(), cache.GuardSize{Keys: 1}, func(yield func(string, error) bool) { yield("listed", during()) })
	}
	shard := func(key string) string { return fmt.Sprintf("cache:%s{guard%d}", t.Name(), slot.CRC16(key)%1024) }

	require.NoError(t, build(func() error {
		w.Overwrite(shard("evicted"), "")
		return p.Delete(t.Context(), "evicted")
	}))
	assert.Equal(t, "=evicted", p.Read("evicted"))

	assert.ErrorIs(t, build(func() error { return errSource }), errSource)
	assert.Equal(t, "=listed", p.Read("listed"))
	assert.Equal(t, cachetest.NotFound, p.Read("other"), "the former guard stays")

	stored := w.Stored(shard("other"))
	for size := range 17 + 81 { // every cut before the filter's end
		w.Overwrite(shard("other"), stored[:size])
		w.Overwrite(w.Entry("other"), "")
		require.Equal(t, "=other", p.Read("other"))
	}

	assert.ErrorIs(t, p.BuildGuard(t.Context(), cache.GuardSize{}, nil), cache.ErrOptions)
	assert.ErrorIs(t, w.Start(options{}).BuildGuard(t.Context(), cache.GuardSize{Keys: 1}, nil), cache.ErrOptions)
}
