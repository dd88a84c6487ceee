package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"
)

// errShutdown is the cause with which a handler's context ends when the grace has run out.
var errShutdown = errors.New("the workers are shutting down")

// WorkOptions configures [Queue.Work].
type WorkOptions struct {
	// Workers is how many jobs run at once: 1 by default.
	Workers int
	// Grace is how long running jobs may go on after Work's context ends: 30 s by default, and none if negative.
	Grace time.Duration
}

// Work runs jobs until ctx ends, then lets the running ones complete, and returns nil.
//
// If the handler returns nil the job is finished. An error or a panic fails it, as [Queue.Fail] does. The
// lease is extended meanwhile. The handler's context has ctx's values, and ends only if the lease is lost
// (its cause is then ErrLeaseLost) or the grace runs out. A job that fails after the grace is released, and
// loses no attempt. Work waits for every handler to return.
//
// It outlasts a backend that is away or is being replaced. If the queue or the backend is closed,
// or is found unsafe, it shuts down in the same way and returns that error.
func (q *Queue[V]) Work(ctx context.Context, options WorkOptions, handle func(ctx context.Context, job Job[V]) error) error {
	if options.Workers < 0 || handle == nil {
		return q.core.wrap("Work", "", errors.New("there must be a handler, and Workers must not be negative"))
	}
	claiming, stop := context.WithCancel(ctx)
	defer stop()
	running, cutOff := context.WithCancelCause(context.WithoutCancel(ctx))
	var graceTimer sync.WaitGroup
	defer graceTimer.Wait()
	defer cutOff(nil)
	graceTimer.Go(func() {
		<-claiming.Done()
		sleep(running, cmp.Or(options.Grace, 30*time.Second))
		cutOff(errShutdown)
	})

	var workers sync.WaitGroup
	var once sync.Once
	var fatal error
	for range max(options.Workers, 1) {
		workers.Go(func() {
			w := worker[V]{q, claiming, running, handle}
			if err := w.work(); err != nil {
				once.Do(func() { fatal = err })
				stop()
			}
		})
	}
	workers.Wait()
	stop()
	return fatal
}

//nolint:containedctx // the two stages of a shutdown
type worker[V any] struct {
	queue    *Queue[V]
	claiming context.Context
	running  context.Context
	handle   func(context.Context, Job[V]) error
}

func (w *worker[V]) work() error {
	for {
		job, err := w.queue.Claim(w.claiming)
		switch {
		case err == nil:
			w.settle(job.Lease, w.run(job))
		case w.claiming.Err() != nil:
			return nil
		case lasts(err):
			return err
		default:
			w.queue.core.complain("queue: workers cannot claim", err)
			sleep(w.claiming, retryPause)
		}
	}
}

// run calls the handler while the lease is kept alive. A quick job costs a timer and no goroutine.
func (w *worker[V]) run(job Job[V]) (err error) {
	ctx, cancel := context.WithCancelCause(w.running)
	stopped := make(chan struct{})
	keeper := time.AfterFunc(w.queue.core.lease/3, func() {
		defer close(stopped)
		if w.keep(ctx, job.Lease) {
			cancel(ErrLeaseLost)
		}
	})
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v\n%s", r, debug.Stack())
			w.queue.core.logger.Error("queue: a handler has panicked", "queue", w.queue.core.name, "job", job.ID, "err", err)
		}
		if cancel(nil); !keeper.Stop() {
			<-stopped
		}
	}()
	return w.handle(ctx, job)
}

// keep extends a lease, of which a third has gone, until ctx ends. It reports whether the lease is
// lost instead: the backend says so, or has not been heard from for as long as the lease lasts.
func (w *worker[V]) keep(ctx context.Context, lease Lease) (lost bool) {
	length := w.queue.core.lease
	ends := time.Now().Add(length - length/3)
	for {
		asked := time.Now()
		bounded, cancel := context.WithDeadline(ctx, ends)
		err := w.queue.Extend(bounded, lease, length)
		cancel()
		rest := min(length/10, retryPause)
		switch {
		case err == nil || errors.Is(err, ErrNotReplicated):
			ends, rest = asked.Add(length), length/3
		case errors.Is(err, ErrLeaseLost) || !time.Now().Before(ends):
			return true
		}
		if !sleep(ctx, rest) {
			return false
		}
	}
}

// settle reports a job's outcome. It tries until the grace ends, as a finish that is lost runs the job again.
func (w *worker[V]) settle(lease Lease, outcome error) {
	q := w.queue
	report := q.Finish
	if outcome != nil && w.running.Err() != nil {
		report = q.Release
	} else if outcome != nil {
		report = func(ctx context.Context, lease Lease) error { return q.Fail(ctx, lease, outcome) }
	}
	err := report(w.running, lease)
	for err != nil && !errors.Is(err, ErrLeaseLost) && !lasts(err) && w.running.Err() == nil {
		q.core.complain("queue: workers cannot report on jobs", err)
		sleep(w.running, retryPause)
		err = report(w.running, lease)
	}
	if err != nil && w.running.Err() != nil {
		last, cancel := context.WithTimeout(context.WithoutCancel(w.running), closeGrace)
		defer cancel()
		err = report(last, lease)
	}
	// With nothing remembered, a job that the handler has finished itself looks like one that is lost.
	if err != nil && (q.core.remember >= 0 || !errors.Is(err, ErrLeaseLost)) {
		q.core.logger.Warn("queue: a job's outcome is not recorded, so it may run again", "queue", q.core.name, "job", lease.ID, "err", err)
	}
}

// complain logs at most once a second, however many workers have the same trouble.
func (c *core) complain(message string, err error) {
	if now := time.Now().Unix(); c.complained.Swap(now) != now {
		c.logger.Warn(message, "queue", c.name, "err", err)
	}
}
