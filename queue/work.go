package queue

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

var (
	// errShutdown is the cause with which a handler's context ends when the grace has run out.
	errShutdown = errors.New("the workers are shutting down")
	errGoexit   = errors.New("the handler ended its goroutine")
)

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
// lease is extended until it returns. Its context has ctx's values, and ends earlier only if the lease is lost
// (the cause is then ErrLeaseLost) or the grace runs out. A job that fails after the grace is released, and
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
	var start func()
	start = func() {
		workers.Go(func() {
			exited := true
			defer func() {
				if exited { // by a handler's runtime.Goexit, which nothing can stop
					start()
				}
			}()
			err := (&worker[V]{queue: q, handle: handle}).work(claiming, running)
			if exited = false; err != nil {
				once.Do(func() { fatal = err })
				stop()
			}
		})
	}
	for range max(options.Workers, 1) {
		start()
	}
	workers.Wait()
	stop()
	return fatal
}

type worker[V any] struct {
	queue  *Queue[V]
	handle func(context.Context, Job[V]) error
	keeper *keeper // nil before the first job, and after one that it had to keep
}

func (w *worker[V]) work(claiming, running context.Context) error {
	// With contexts of their own, workers do not contend for the locks of those that they share.
	claiming, stopClaiming := context.WithCancel(claiming)
	defer stopClaiming()
	running, stopRunning := context.WithCancel(running)
	defer stopRunning()
	for {
		job, err := w.queue.Claim(claiming)
		switch {
		case err == nil:
			w.run(running, job)
		case claiming.Err() != nil:
			return nil
		case lasts(err):
			return err
		default:
			w.queue.core.complain("queue: workers cannot claim", err)
			sleep(claiming, retryPause)
		}
	}
}

// run calls the handler while the lease is kept alive, and reports the outcome however it ends.
func (w *worker[V]) run(running context.Context, job Job[V]) {
	c := w.queue.core
	ctx, cancel := context.WithCancelCause(running)
	if w.keeper == nil {
		w.keeper = newKeeper(c)
	}
	w.keeper.start(job.Lease, cancel)
	outcome := change{action: doFail, id: job.ID, token: job.Token, text: errGoexit.Error()}
	defer func() {
		if r := recover(); r != nil {
			err := panicError(r)
			outcome = failure(job.Lease, err)
			c.logger.Error("queue: a handler has panicked", "queue", c.name, "job", job.ID, "err", err)
		}
		if cancel(nil); !w.keeper.stop() {
			w.keeper = nil
		}
		c.settle(running, outcome)
	}()
	if err := w.handle(ctx, job); err != nil {
		outcome = failure(job.Lease, err) // which can panic too, on a nil pointer in the error
	} else {
		outcome.action, outcome.text = doFinish, ""
	}
}

// settle reports a job's outcome. It tries until the grace ends, as a finish that is lost runs the job again.
func (c *core) settle(running context.Context, outcome change) {
	if outcome.action == doFail && running.Err() != nil {
		outcome.action = doRelease
	}
	_, err := c.submit(running, outcome)
	for err != nil && !errors.Is(err, ErrLeaseLost) && !lasts(err) && running.Err() == nil {
		c.complain("queue: workers cannot report on jobs", err)
		sleep(running, retryPause)
		_, err = c.submit(running, outcome)
	}
	if err != nil && running.Err() != nil {
		last, cancel := context.WithTimeout(context.WithoutCancel(running), closeGrace)
		defer cancel()
		_, err = c.submit(last, outcome)
	}
	// With nothing remembered, a job that the handler has finished itself looks like one that is lost.
	if err != nil && (c.remember >= 0 || !errors.Is(err, ErrLeaseLost)) {
		c.logger.Warn("queue: a job's outcome is not recorded, so it may run again", "queue", c.name, "job", outcome.id, "err", err)
	}
}

// complain logs at most once a second, however many workers have the same trouble.
func (c *core) complain(message string, err error) {
	if now := time.Now().Unix(); c.complained.Swap(now) != now {
		c.logger.Warn(message, "queue", c.name, "err", err)
	}
}
