package main

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/bench/harness"
)

const (
	tail       = 0.9999
	targetTail = time.Millisecond
)

// stall times each write of one writer that never rests, beside a job and beside garbage collections.
func (b *bench) stall() {
	b.printf("\nOne writer among %d keys, in ms\n\tbeside\twrites\t99.99%%\tlongest of each round", b.keys)
	save := b.stallBeside("no log", snapshotsOnly(b.TempDir()), "saves", (*redkit.DB).Save)
	rewrite := b.stallBeside("FsyncEverySecond", logging(b.TempDir(), redkit.FsyncEverySecond), "rewrites", (*redkit.DB).Rewrite)
	b.judge(max(save, rewrite) < targetTail, "99.99% under "+targetTail.String()+" beside saves and rewrites")
}

// stallBeside returns the tail of the latencies beside the job. The collections get as much time as it takes.
func (b *bench) stallBeside(mode string, options redkit.Options, name string, job func(*redkit.DB, context.Context) error) time.Duration {
	db := b.filled(options)
	b.must(db.Sync(b.Context()))
	var besideJob, besideCollector latencies
	for range b.rounds {
		runtime.GC()
		took := b.writeDuring(db, &besideJob, func() { b.must(job(db, b.Context())) })
		b.writeDuring(db, &besideCollector, func() {
			for start := time.Now(); time.Since(start) < took; {
				runtime.GC()
			}
		})
	}
	b.must(db.Close())
	b.printLatencies(mode, name, besideJob)
	b.printLatencies(mode, "collections", besideCollector)
	return harness.Sum(besideJob...).Latency.Quantile(tail)
}

// latencies has a sample for each round.
type latencies []harness.Sample

func (b *bench) printLatencies(mode, beside string, rounds latencies) {
	var longest []float64
	for _, round := range rounds {
		longest = append(longest, milliseconds(round.Latency.Quantile(1)))
	}
	slices.Sort(longest)
	total := harness.Sum(rounds...)
	b.printf("%s\t%s\t%d\t%.3f\t%.1f", mode, beside, total.Ops, milliseconds(total.Latency.Quantile(tail)), longest)
}

// writeDuring overwrites random keys for as long as a job takes, and returns that time.
func (b *bench) writeDuring(db *redkit.DB, rounds *latencies, job func()) time.Duration {
	var (
		stop   atomic.Bool
		writer sync.WaitGroup
		err    error
	)
	sample, started := harness.Sample{Latency: harness.Histogram{}}, make(chan struct{})
	writer.Go(func() {
		var k key
		value := make([]byte, valueSize)
		for close(started); !stop.Load() && err == nil; sample.Ops++ {
			key := k.of(rand.IntN(b.keys))
			sample.Latency.Add(timed(func() { err = db.SetBytes(key, value) }))
		}
	})
	<-started
	took := timed(job)
	stop.Store(true)
	writer.Wait()
	b.must(err)
	*rounds = append(*rounds, sample)
	return took
}
