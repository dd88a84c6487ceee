package vm

import (
	"errors"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
)

// ErrMemory ends a run during which the heap has grown too much.
var ErrMemory = errors.New("the script uses too much memory")

// heapWatch is as near to a cap on memory as gopher-lua allows. It looks at the whole process,
// and only after a collection, since one instruction can allocate a gigabyte and many nothing.
type heapWatch struct {
	collected *atomic.Bool // apart from the machine, which the runtime must not keep alive
	baseline  int64        // the heap, with its garbage, at the run's first poll; 0 before
}

func (w *heapWatch) arm() {
	w.collected.Store(false)
	runtime.AddCleanup(new([32]byte), func(flag *atomic.Bool) { flag.Store(true) }, w.collected)
}

func (w *heapWatch) check(maxGrowth int64) error {
	if w.baseline == 0 {
		w.baseline = readMetric("/memory/classes/heap/objects:bytes")
	}
	if w.collected.Load() {
		if w.arm(); liveHeap()-w.baseline > maxGrowth {
			return ErrMemory
		}
	}
	return nil
}

// liveHeap returns the bytes that the last collection found in use.
func liveHeap() int64 { return readMetric("/gc/heap/live:bytes") }

func readMetric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
