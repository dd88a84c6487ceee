package soak

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// gauge is a quantity that must not grow.
type gauge struct {
	name    string
	slack   int64 // what it may rise by all the same
	read    func() int64
	samples []int64
}

func (w *world) gauges() []*gauge {
	return []*gauge{
		// This comes before any collection, which would close forgotten files.
		{name: "open files", slack: 1, read: func() int64 {
			files, err := os.ReadDir("/dev/fd")
			require.NoError(w.t, err)
			return int64(len(files))
		}},
		{name: "goroutines", slack: 1, read: func() int64 { return int64(runtime.NumGoroutine()) }},
		// The data is capped. Leaving it out makes a small leak show.
		{name: "KiB of heap beside the data", slack: 768, read: func() int64 {
			runtime.GC()
			runtime.GC() // which empties the pools
			var m runtime.MemStats
			runtime.ReadMemStats(&m)
			return (int64(m.HeapAlloc) - w.primary.Stats().Memory - w.replica.Stats().Memory) >> 10
		}},
		{name: "files on disk", slack: 2, read: func() int64 { return w.sumOverFiles(func(fs.FileInfo) int64 { return 1 }) }},
		// Each log swings between its base and twice that.
		{name: "KiB on disk", slack: 3 * maxMemory >> 10, read: func() int64 { return w.sumOverFiles(fs.FileInfo.Size) >> 10 }},
	}
}

func (w *world) sumOverFiles(measure func(fs.FileInfo) int64) (sum int64) {
	for _, dir := range []string{w.primary.dir, w.replica.dir} {
		require.NoError(w.t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
			if err == nil && !info.IsDir() {
				sum += measure(info)
			}
			if errors.Is(err, fs.ErrNotExist) { // a rewrite has removed it
				return nil
			}
			return err
		}))
	}
	return sum
}

// trend returns the median of the first third of the samples, the lower quartile of the last, and an
// error if that is growth. Buffers come and go, but a leak lifts the low samples too.
func (g *gauge) trend() (early, late int64, err error) {
	sorted := func(samples []int64) []int64 { return slices.Sorted(slices.Values(samples)) }
	third := len(g.samples) / 3
	early, late = sorted(g.samples[:third])[third/2], sorted(g.samples[len(g.samples)-third:])[third/4]
	if late > early+g.slack {
		err = fmt.Errorf("%s grew from %d to %d: %v", g.name, early, late, g.samples)
	}
	return early, late, err
}

func TestGaugeTellsGrowthFromSpikes(t *testing.T) {
	_, _, err := (&gauge{slack: 1, samples: []int64{5, 0, 5, 90, 5, 5, 6, 90, 6}}).trend()
	assert.NoError(t, err)
	_, _, err = (&gauge{name: "files", slack: 1, samples: []int64{5, 90, 5, 6, 6, 6, 7, 8, 7}}).trend()
	assert.ErrorContains(t, err, "files grew from 5 to 7")
}
