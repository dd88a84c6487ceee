package queuetest

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/queue"
)

func blocking(f *fixture) {
	producer, consumer := f.open(Options{}), f.open(Options{})
	brief, cancel := context.WithTimeout(f.ctx, Short)
	defer cancel()
	_, err := consumer.Claim(brief)
	require.ErrorIs(f, err, context.DeadlineExceeded)

	for _, delay := range []time.Duration{0, Short} {
		got := make(chan string)
		go func() {
			job, err := consumer.Claim(f.ctx)
			assert.NoError(f, err)
			got <- job.ID
		}()
		consumer.Dry() // which does not wait behind the other
		added, err := producer.AddWith(f.ctx, "", queue.AddOptions{Delay: delay})
		require.NoError(f, err)
		require.Equal(f, added.ID, <-got)
	}
}

func closing(f *fixture) {
	q := f.open(Options{})
	var waiters sync.WaitGroup
	for range 3 {
		waiters.Go(func() {
			_, err := q.Claim(f.ctx)
			assert.ErrorIs(f, err, queue.ErrClosed)
		})
	}
	waiters.Go(func() {
		err := q.Work(f.ctx, queue.WorkOptions{Workers: 2}, func(context.Context, queue.Job[string]) error { return nil })
		assert.ErrorIs(f, err, queue.ErrClosed)
	})
	q.Dry()
	q.Close()
	waiters.Wait()
	_, err := q.Add(f.ctx, "")
	require.ErrorIs(f, err, queue.ErrClosed)
	_, err = q.Counts(f.ctx)
	require.ErrorIs(f, err, queue.ErrClosed)
}

// crowd has 500 producers and 500 workers on five handles. Each job is added twice, and must run once.
func crowd(f *fixture) {
	const handles, each, jobs = 5, 100, 1000
	var runs [jobs]atomic.Int32
	var done, fresh atomic.Int32
	working, stop := context.WithCancel(f.ctx)
	defer stop()
	var all sync.WaitGroup
	for h := range handles {
		q := f.open(Options{})
		all.Go(func() {
			assert.NoError(f, q.Work(working, queue.WorkOptions{Workers: each}, func(_ context.Context, job queue.Job[string]) error {
				n, err := strconv.Atoi(job.Value)
				if runs[n].Add(1); done.Add(1) == jobs {
					stop()
				}
				return err
			}))
		})
		for p := range each {
			all.Go(func() {
				for n := h*each + p; n < 2*jobs; n += handles * each {
					id := strconv.Itoa(n / 2)
					added, err := q.AddWith(f.ctx, id, queue.AddOptions{ID: id, Delay: time.Duration(n%3) * time.Millisecond})
					if assert.NoError(f, err) && !added.Duplicate {
						fresh.Add(1)
					}
				}
			})
		}
	}
	all.Wait()
	require.EqualValues(f, jobs, fresh.Load())
	for n := range runs {
		require.EqualValues(f, 1, runs[n].Load(), "job %d", n)
	}
	f.open(Options{}).Has(queue.Counts{Finished: jobs})
}

// fickleWorkers give up at every point of a claim. No job may be left under a lease that nobody has.
func fickleWorkers(f *fixture) {
	const jobs = 100
	q := f.open(Options{})
	for n := range jobs {
		q.Put(strconv.Itoa(n))
	}
	var finished atomic.Int32
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			for patience := time.Microsecond; finished.Load() < jobs && f.ctx.Err() == nil; patience += patience / 4 {
				ctx, cancel := context.WithTimeout(f.ctx, min(patience, 20*time.Millisecond))
				if job, err := q.Claim(ctx); err == nil {
					assert.Equal(f, 1, job.Attempt)
					assert.NoError(f, q.Finish(f.ctx, job.Lease))
					finished.Add(1)
					patience = time.Microsecond
				}
				cancel()
			}
		})
	}
	workers.Wait()
	q.Has(queue.Counts{Finished: jobs})
}
