package queue

import (
	"context"
	"errors"
	"time"
)

// keeper extends the lease of a worker's job. For a quick job it only sets and stops a timer.
type keeper struct {
	core  *core
	timer *time.Timer
	lease Lease
	lose  context.CancelCauseFunc // tells the handler

	// Its context is not the handler's: one that runs on after the grace still has its job.
	cancel context.CancelFunc
	done   chan struct{}
}

func newKeeper(c *core) *keeper {
	ctx, cancel := context.WithCancel(context.Background())
	k := &keeper{core: c, cancel: cancel, done: make(chan struct{})}
	k.timer = time.AfterFunc(time.Hour, func() {
		defer close(k.done)
		if k.keep(ctx) {
			k.lose(ErrLeaseLost)
		}
	})
	k.timer.Stop()
	return k
}

func (k *keeper) start(lease Lease, lose context.CancelCauseFunc) {
	k.lease, k.lose = lease, lose
	k.timer.Reset(k.core.lease / 3)
}

// stop reports whether the keeper can start again.
func (k *keeper) stop() bool {
	if k.timer.Stop() {
		return true
	}
	k.cancel()
	<-k.done
	return false
}

// keep extends the lease, of which a third has gone, until ctx ends. It reports whether the lease is
// lost instead: the backend says so, or has not been heard from for as long as the lease lasts.
func (k *keeper) keep(ctx context.Context) (lost bool) {
	length := k.core.lease
	ends := time.Now().Add(length - length/3)
	for {
		asked := time.Now()
		bounded, cancel := context.WithDeadline(ctx, ends)
		_, err := k.core.submit(bounded, extension(k.lease, length))
		cancel()
		rest := min(length/10, retryPause)
		switch {
		case err == nil:
			ends, rest = asked.Add(length), length/3
		case errors.Is(err, ErrLeaseLost) || !time.Now().Before(ends):
			return true
		}
		if !sleep(ctx, rest) {
			return false
		}
	}
}
