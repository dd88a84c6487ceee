package queue_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/queuetest"
	"github.com/redkit/redkit/queue"
)

type job = queue.Job[string]

// workFor runs workers until a time, and returns how long they took to stop.
func workFor(t *testing.T, q queuetest.Handle, d time.Duration, o queue.WorkOptions, handle func(context.Context, job) error) time.Duration {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	defer cancel()
	start := time.Now()
	require.NoError(t, q.Work(ctx, o, handle))
	return time.Since(start) - d
}

func TestWorkOutcomes(t *testing.T) {
	inBubble(t, options{MaxAttempts: 3}, func(t *testing.T, _ *redkit.DB, q queuetest.Handle) {
		q.Put("fine", "flaky", "panics", "hopeless")
		workFor(t, q, time.Minute, queue.WorkOptions{}, func(_ context.Context, j job) error {
			switch {
			case j.ID == "flaky" && j.Attempt == 1:
				return errBoom
			case j.ID == "panics":
				panic("oops")
			case j.ID == "hopeless":
				return queue.Permanent(errBoom)
			}
			return queue.Permanent(nil)
		})
		q.Has(queue.Counts{Finished: 2, Dead: 2})
		for id, attempts := range map[string]int{"fine": 1, "flaky": 2, "panics": 3, "hopeless": 1} {
			require.Equal(t, attempts, q.Info(id).Attempts, id)
		}
		require.Contains(t, q.Info("panics").LastError, "panic: oops")
	})
}

func TestWorkKeepsLeaseAlive(t *testing.T) {
	inBubble(t, options{Lease: time.Second}, func(t *testing.T, _ *redkit.DB, q queuetest.Handle) {
		q.Put("slow")
		var runs atomic.Int32
		workFor(t, q, time.Minute, queue.WorkOptions{Workers: 2}, func(ctx context.Context, _ job) error {
			runs.Add(1)
			time.Sleep(30 * time.Second)
			return ctx.Err()
		})
		require.EqualValues(t, 1, runs.Load())
		q.Has(queue.Counts{Finished: 1})
	})
}

func TestWorkStopsHandlerThatLostItsLease(t *testing.T) {
	inBubble(t, options{Lease: 3 * time.Second}, func(t *testing.T, db *redkit.DB, q queuetest.Handle) {
		for id, want := range map[string]time.Duration{"deleted": time.Second, "cut off": 3 * time.Second} {
			q.Put(id)
			var cause error
			var after time.Duration
			workFor(t, q, time.Second/2, queue.WorkOptions{}, func(ctx context.Context, _ job) error {
				start := time.Now()
				if id == "deleted" {
					assert.NoError(t, q.Delete(ctx, id))
				} else { // every extension fails meanwhile
					assert.NoError(t, db.Rename(prefix+"jobs", "aside"))
					assert.NoError(t, db.Set(prefix+"jobs", "another type"))
					defer func() { assert.NoError(t, db.Rename("aside", prefix+"jobs")) }()
				}
				<-ctx.Done()
				cause, after = context.Cause(ctx), time.Since(start)
				return nil
			})
			require.ErrorIs(t, cause, queue.ErrLeaseLost)
			require.Equal(t, want, after)
		}
	})
}

func TestWorkShutsDownGracefully(t *testing.T) {
	inBubble(t, options{}, func(t *testing.T, _ *redkit.DB, q queuetest.Handle) {
		q.Put("quick", "endless", "stubborn", "unstarted")
		took := workFor(t, q, time.Second, queue.WorkOptions{Workers: 3, Grace: 10 * time.Second}, func(ctx context.Context, j job) error {
			switch j.ID {
			case "quick":
				time.Sleep(5 * time.Second)
			case "endless":
				<-ctx.Done()
			default:
				time.Sleep(21 * time.Second)
				return nil
			}
			return ctx.Err()
		})
		require.Equal(t, 20*time.Second, took)
		q.Has(queue.Counts{Ready: 2, Finished: 2})
		q.Take("unstarted")
		require.Equal(t, 1, q.Take("endless").Attempt)
	})
}

func TestWorkEndsWithItsStore(t *testing.T) {
	inBubble(t, options{}, func(t *testing.T, db *redkit.DB, q queuetest.Handle) {
		ended := make(chan error)
		go func() {
			ended <- q.Work(t.Context(), queue.WorkOptions{Workers: 3}, func(context.Context, job) error { return nil })
		}()
		synctest.Wait()
		require.NoError(t, db.Close())
		require.ErrorIs(t, <-ended, redkit.ErrClosed)
	})
}
