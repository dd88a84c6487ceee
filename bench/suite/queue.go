package suite

import (
	"github.com/redkit/redkit/bench/harness"
	"github.com/redkit/redkit/bench/workload"
)

// Queue gives values back in the order in which they came.
type Queue interface {
	Push(value string)
	Pop() (value string, ok bool)
}

// Queues measures a queue of steady length. An operation pushes a fresh value and pops the oldest.
func Queues(libraries ...Library[Queue]) harness.Suite {
	s := structureSuite("quicklist", "Queues: a push and a pop")
	s.Full.Values, s.Quick.Values = []int{16, 32}, []int{16, 32}
	return with(s, libraries, func(library Library[Queue], data harness.Data) (harness.Fixture, error) {
		key := workload.Key(0)
		var pushed uint64
		push := func(q Queue) {
			q.Push(workload.Value(key, pushed, data.Value))
			pushed++
		}
		queue, footprint, err := fill(library, Spec{}, data.Size, func(q Queue) {
			for range data.Size {
				push(q)
			}
		})
		var wrong int64
		loop := harness.Loop{Batch: 4 * batch, Step: func(_, n int) {
			for range n {
				oldest := pushed - uint64(data.Size)
				push(queue)
				if value, ok := queue.Pop(); !ok || !workload.Belongs(value, key, data.Value) || workload.Stamp(value) != oldest {
					wrong++
				}
			}
		}}
		return roundFunc(func(r harness.Round) (harness.Sample, error) {
			if r.Index == 0 {
				loop.Age(20 * r.Length)
			}
			sample := loop.Time(r.Length)
			sample.Footprint, sample.Wrong, wrong = footprint, wrong, 0
			return sample, nil
		}), err
	})
}
