package soak

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	duration = flag.Duration("duration", 3*time.Second, "how long the soak lasts, at least")
	seed     = flag.Uint64("seed", 1, "the seed of each actor's choices; their interleaving is the scheduler's")
)

const fewestSamples = 9

func TestSoak(t *testing.T) {
	goroutines := runtime.NumGoroutine()
	w := newWorld(t)
	actors, gauges := w.actors(), w.gauges()
	for i, a := range actors {
		a.Rand = rand.New(rand.NewPCG(*seed, uint64(i)))
	}
	began := time.Now()
	round := func() (samples []int64) {
		w.run(actors, min(*duration/30, 10*time.Second))
		defer w.clock.stop()()
		w.requireAgreement()
		line := ""
		for _, g := range gauges {
			samples = append(samples, g.read())
			line += fmt.Sprintf(", %d %s", samples[len(samples)-1], g.name)
		}
		t.Logf("%v: %d keys%s", time.Since(began).Round(time.Second), w.primary.Stats().Keys, line)
		return samples
	}

	for time.Since(began) < *duration/5 || slices.Contains(slices.Collect(maps.Values(w.events())), 0) {
		require.Less(t, time.Since(began), *duration/5+patience, "the load leaves something out: %v", w.events())
		round()
	}
	t.Log("warmed up")
	for n := 0; n < fewestSamples || time.Since(began) < *duration; n++ {
		for i, sample := range round() {
			gauges[i].samples = append(gauges[i].samples, sample)
		}
	}
	t.Log(w.events())
	for _, g := range gauges {
		early, late, err := g.trend()
		t.Logf("%s: %d early, %d late", g.name, early, late)
		assert.NoError(t, err)
	}

	w.shutDown()
	w.await(func() error {
		if runtime.NumGoroutine() <= goroutines {
			return nil
		}
		stacks := make([]byte, 1<<16)
		return fmt.Errorf("goroutines are left after closing:\n%s", stacks[:runtime.Stack(stacks, true)])
	})
}

// events counts what the soak is meant to make happen.
func (w *world) events() map[string]int64 {
	store, files, link, served := w.primary.Stats(), w.primary.PersistenceStatus(), w.follower.Stats(), w.server.Stats()
	return map[string]int64{
		"evictions": store.Evicted, "expired keys": store.Expired, "expired fields": store.ExpiredFields,
		"rewrites": files.Rewrite.Completed, "saves": files.Save.Completed,
		"full resyncs": max(0, link.FullSyncs-1), "partial resyncs": link.PartialSyncs,
		"connections": served.Connections, "wire commands": served.Commands,
		"rollbacks": w.rollbacks.Load(), "cancelled waits": w.cancelled.Load(), "interrupted snapshots": w.interrupts.Load(),
		"jobs": w.jobs.Load(), "cache loads": w.cache.Stats().Loads,
	}
}

// actor is one kind of load. Its steps are short, and leave nothing running.
type actor struct {
	*rand.Rand
	name string
	rest time.Duration // between steps
	step func(*rand.Rand) error
}

// run is one round: all actors at once, each for a step at least.
func (w *world) run(actors []*actor, length time.Duration) {
	ctx, cancel := context.WithTimeout(w.t.Context(), length)
	defer cancel()
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(w.t, w.work(ctx), "workers") })
	for _, a := range actors {
		running.Go(func() {
			for assert.NoError(w.t, a.step(a.Rand), a.name) {
				select {
				case <-ctx.Done():
					return
				case <-time.After(a.rest):
				}
			}
		})
	}
	hang := time.AfterFunc(length+patience, func() { panic("a round does not end") })
	running.Wait()
	hang.Stop()
	if w.t.Failed() {
		w.t.FailNow()
	}
}
