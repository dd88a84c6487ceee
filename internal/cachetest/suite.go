package cachetest

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/cache"
)

// Run runs the suite on a backend that has no cache's keys.
func Run(t *testing.T, b redkit.Backend) {
	for _, test := range []struct {
		name string
		run  func(*testing.T, *World)
	}{
		{"ThousandMisses", thousandMisses},
		{"ShortTTL", shortTTL},
		{"Cancellation", cancellation},
		{"Failures", failures},
		{"NotFound", notFound},
		{"AnyKey", anyKey},
		{"Unreadable", unreadable},
		{"Stale", stale},
		{"Bulk", bulk},
		{"Invalidation", invalidation},
		{"LateWaiter", lateWaiter},
		{"DeadProcess", deadProcess},
		{"DeleteAgain", deleteAgain},
		{"Guard", guard},
		{"NeverOlder", neverOlder},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, NewWorld(t, b)) })
	}
}

var errSource = errors.New("the source is down")

func thousandMisses(t *testing.T, w *World) {
	var processes []Process
	var answers []<-chan string
	for range 4 {
		p := w.Start(Options{})
		processes, answers = append(processes, p), append(answers, w.Ask(p, "k", 250))
	}
	w.NextLoad().Return("v")
	var loads int64
	for i, p := range processes {
		for range 250 {
			require.Equal(t, "v", <-answers[i])
		}
		loads += p.Stats().Loads
	}
	assert.EqualValues(t, 1, loads)
}

func shortTTL(t *testing.T, w *World) {
	answers := make(chan string)
	for range 2 {
		p := w.Start(Options{TTL: time.Millisecond, Load: Echo})
		for range 50 {
			go func() { answers <- p.Read("k") }()
		}
	}
	for range 100 {
		assert.Equal(t, "=k", <-answers)
	}
}

func cancellation(t *testing.T, w *World) {
	p := w.Start(Options{})
	ctx, cancel := context.WithCancel(t.Context())
	first := make(chan error)
	go func() {
		_, _, err := p.Get(ctx, "k")
		first <- err
	}()
	load, second := w.NextLoad(), w.Ask(p, "k", 1)
	cancel()
	assert.ErrorIs(t, <-first, context.Canceled)
	load.Return("v")
	assert.Equal(t, "v", <-second)
	assert.EqualValues(t, 1, p.Stats().Loads)
}

func failures(t *testing.T, w *World) {
	for want, fail := range map[string]func() (string, bool, error){
		errSource.Error():            func() (string, bool, error) { return "half", true, errSource },
		"the loader panicked: oh":    func() (string, bool, error) { panic("oh") },
		"the loader panicked: <nil>": func() (string, bool, error) { runtime.Goexit(); return "", false, nil },
	} {
		gate := make(chan struct{})
		p := w.Start(Options{Load: func(context.Context, string) (string, bool, error) {
			<-gate
			return fail()
		}})
		answers := w.Ask(p, want, 20)
		close(gate)
		for range 20 {
			assert.Equal(t, fmt.Sprintf("error: cache %q: load %q: %s", t.Name(), want, want), <-answers)
		}
		assert.Empty(t, w.Stored(w.Entry(want)), "neither the error nor the lease stays")
	}

	// Another process does not get the error: it takes its own turn.
	first := w.Ask(w.Start(Options{}), "k", 1)
	load, second := w.NextLoad(), w.Ask(w.Start(Options{}), "k", 1)
	load.Fail(errSource)
	w.NextLoad().Return("v")
	assert.Contains(t, <-first, errSource.Error())
	assert.Equal(t, "v", <-second)
}

func notFound(t *testing.T, w *World) {
	a, b := w.Start(Options{}), w.Start(Options{})
	answer := w.Ask(a, "k", 1)
	w.NextLoad().Fail(nil)
	assert.Equal(t, NotFound, <-answer)
	assert.Equal(t, NotFound, b.Read("k"))
	require.NoError(t, b.Set(t.Context(), "k", ""))
	assert.Empty(t, a.Read("k"), "an empty value is a value")
}

func anyKey(t *testing.T, w *World) {
	keys := []string{"", "{", "}", "{}", "{a}", "{a}b", "}{", "{guard0}", ":x", "x", "\x00\xff\r\n", strings.Repeat("long", 500)}
	a := w.Start(Options{Load: Echo})
	for _, key := range keys {
		assert.Equal(t, "="+key, a.Read(key))
	}
	for _, suffix := range []string{"}", ":", "x"} {
		other := w.Start(Options{Name: t.Name() + suffix, Load: Echo})
		_, err := other.GetMany(t.Context(), keys...)
		require.NoError(t, err)
		assert.EqualValues(t, len(keys), other.Stats().Loads, "it sees nothing of another name's")
	}
	for _, key := range keys {
		assert.Equal(t, "="+key, a.Read(key))
		require.NoError(t, a.Delete(t.Context(), key))
	}
	n := int64(len(keys))
	assert.Equal(t, cache.Stats{Hits: n, Misses: n, Loads: n}, a.Stats())
}

func unreadable(t *testing.T, w *World) {
	p := w.Start(Options{Load: Echo})
	for _, stored := range []string{"x", "plain text", "\x02\x01later", "\x01\x11flag", "\x01\x05cut", "\x01\x09cut"} {
		w.Overwrite(w.Entry("k"), stored)
		assert.Equal(t, "=k", p.Read("k"))
		assert.Equal(t, "\x01\x01=k", w.Stored(w.Entry("k")))
	}

	// A new release of the program has another type under the same name.
	numbers, err := cache.New(w.Backend, cache.Options[int]{Name: t.Name(), TTL: time.Hour,
		Load: func(context.Context, string) (int, bool, error) { return 7, true, nil }})
	require.NoError(t, err)
	defer numbers.Close()
	assert.Equal(t, "7", func() string { n, ok, err := numbers.Get(t.Context(), "k"); return show(fmt.Sprint(n), ok, err) }())
	assert.Equal(t, "7", p.Read("k"))
}

// staleEntry is the stored form of a value whose TTL has just ended.
func (w *World) staleEntry(key, value string) {
	short := w.Start(Options{TTL: time.Millisecond, StaleIfError: time.Hour})
	require.NoError(w.T, short.Set(w.T.Context(), key, value))
	probe := w.Start(Options{StaleIfError: time.Hour, Load: func(context.Context, string) (string, bool, error) { return "", false, errSource }})
	w.Await(func() bool { return probe.Read(key) == value && probe.Stats().Stale > 0 })
}

func stale(t *testing.T, w *World) {
	w.staleEntry("k", "old")
	a, b := w.Start(Options{StaleWhileRefresh: time.Hour}), w.Start(Options{StaleWhileRefresh: time.Hour})
	assert.Equal(t, "old", a.Read("k"))
	refresh := w.NextLoad()
	for range 10 {
		assert.Equal(t, "old", a.Read("k"))
		assert.Equal(t, "old", b.Read("k"))
	}
	refresh.Return("new")
	w.Await(func() bool { return b.Read("k") == "new" })
	assert.EqualValues(t, 1, a.Stats().Loads+b.Stats().Loads)

	// A Delete beats both the stale value and its refresh.
	w.staleEntry("d", "old")
	assert.Equal(t, "old", a.Read("d"))
	refresh = w.NextLoad()
	require.NoError(t, b.Delete(t.Context(), "d"))
	refresh.Return("older")
	w.Await(func() bool { return a.Stats().Discarded == 1 })
	assert.Empty(t, w.Stored(w.Entry("d")))
}

func bulk(t *testing.T, w *World) {
	var sizes []int
	p := w.Start(Options{BatchSize: 10, LoadMany: func(_ context.Context, keys []string) (map[string]string, error) {
		sizes = append(sizes, len(keys))
		if slices.Contains(keys, "24") {
			return nil, errSource
		}
		values := map[string]string{"unasked": "x"}
		for _, key := range keys {
			values[key] = "=" + key
		}
		delete(values, "3")
		return values, nil
	}})
	values, err := p.GetMany(t.Context(), "1", "2", "1")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"1": "=1", "2": "=2"}, values)

	var reported []int
	progress, err := p.Preheat(t.Context(), Numbers(25), func(p cache.Progress) { reported = append(reported, p.Keys) })
	assert.ErrorIs(t, err, errSource)
	assert.Equal(t, cache.Progress{Keys: 25, Cached: 2, Loaded: 17, NotFound: 1, Failed: 5}, progress)
	assert.Equal(t, []int{10, 20, 25}, reported)
	assert.Equal(t, []int{2, 8, 10, 5}, sizes)

	// A batch leaves to another process the key that it is loading.
	theirs := w.Ask(w.Start(Options{}), "theirs", 1)
	load := w.NextLoad()
	go func() {
		w.Await(func() bool { return w.Stored(w.Entry("ours")) == "\x01\x01=ours" })
		load.Return("v")
	}()
	values, err = p.GetMany(t.Context(), "theirs", "ours", "3", "4")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"theirs": <-theirs, "ours": "=ours", "4": "=4"}, values)
}
