package vm

import (
	"errors"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
)

// ErrMemory ends a run that holds too much memory.
var ErrMemory = errors.New("the script uses too much memory")

// heapWatch is as near to a cap on memory as gopher-lua allows, which counts none. A run cannot hold more than the process
// has gained meanwhile, and that is cheap to read after each collection. Only if it is too much does the watch ask whose it is:
//
//	the run's share = what Go functions have made for it + what it can reach + what the machine's owner keeps for it
//
// Strings are counted as they are made, since a short one may keep a long one alive unseen.
type heapWatch struct {
	collected *atomic.Bool // apart from the machine, which the runtime must not keep alive
	heapUse
}

// heapUse starts anew with each run.
type heapUse struct {
	collections int
	baseline    int64 // the heap that is not the run's: with its garbage at the first poll, and 0 before
	made        int64 // since the last collection
	survivors   int64 // the most that may be left of what was made before it
}

func (w *heapWatch) arm() {
	w.collected.Store(false)
	runtime.AddCleanup(new([32]byte), func(flag *atomic.Bool) { flag.Store(true) }, w.collected)
}

// Made counts bytes that a Go function allocates for the run, and the work of that.
func (c Call) Made(bytes int) {
	c.M.heap.made += int64(bytes)
	c.Work(1 + bytes/bytesPerStep)
}

func (m *Machine) checkHeap() error {
	w := &m.heap
	if w.baseline == 0 {
		w.baseline = readMetric("/memory/classes/heap/objects:bytes")
	}
	if !w.collected.Load() {
		return nil
	}
	w.arm()
	growth := liveHeap() - w.baseline
	w.collections, w.survivors, w.made = w.collections+1, min(w.survivors, max(0, growth))+w.made, 0
	if growth <= m.MaxGrowth {
		return nil
	}
	share := w.survivors + m.Kept()
	reached, err := weigh(m, m.MaxGrowth-share, m.Poll)
	if share += reached; err == nil && share > m.MaxGrowth {
		return ErrMemory
	}
	w.baseline += growth - share // the rest is others', and no cause to weigh again
	return err
}

// liveHeap returns the bytes that the last collection found in use.
func liveHeap() int64 { return readMetric("/gc/heap/live:bytes") }

func readMetric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
