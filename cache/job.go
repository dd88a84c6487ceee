package cache

import (
	"context"
	"runtime/debug"
	"slices"
	"time"
)

// job is the goroutine that takes flights to their end: one, or a batch for LoadMany.
type job struct {
	waiters int                // guarded by core.mu
	abandon context.CancelFunc // ends its waiting, but no load
	stop    context.CancelFunc // ends both
}

// A job that waits for another process looks again after these pauses, doubling.
const (
	firstPause = time.Millisecond
	lastPause  = 50 * time.Millisecond
)

// startJob needs core.mu. A refresh has been admitted already, and never waits.
func (c *core) startJob(caller context.Context, flights []*flight, refresh bool) {
	j := new(job)
	ctx, stop := context.WithCancel(context.WithoutCancel(caller))
	wanted, abandon := context.WithCancel(ctx)
	j.stop, j.abandon = stop, abandon
	c.jobs[j] = struct{}{}
	for _, f := range flights {
		f.job = j
	}
	c.work.Go(func() {
		if refresh {
			c.attempt(ctx, flights, true)
		} else {
			c.pursue(ctx, wanted, slices.Clone(flights))
		}
		for _, f := range flights {
			if !f.hasLanded() {
				c.land(f, result{})
			}
		}
		stop()
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.jobs, j)
	})
}

// pursue loads the keys that nobody else is loading, and watches the others.
func (c *core) pursue(ctx, wanted context.Context, flights []*flight) {
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		free := slices.DeleteFunc(slices.Clone(flights), func(f *flight) bool { return f.foreign })
		if len(free) > 0 {
			if !c.admit(wanted) {
				return
			}
			c.attempt(ctx, free, false)
		}
		if flights = slices.DeleteFunc(flights, (*flight).hasLanded); len(flights) == 0 {
			return
		}
		select {
		case <-time.After(pause):
		case <-wanted.Done():
			return
		}
		c.poll(wanted, flights)
		flights = slices.DeleteFunc(flights, (*flight).hasLanded)
	}
}

func (c *core) poll(ctx context.Context, flights []*flight) {
	began := c.moment.Add(1)
	stored, err := c.read(ctx, len(flights), func(i int) string { return c.prefix + flights[i].key })
	if ctx.Err() != nil {
		return
	}
	c.tolerate("read", flights[0].key, err)
	now := c.store.Now()
	for i, f := range flights {
		e := open(stored[i].Value)
		if f.satisfiedBy(&e, now) {
			c.land(f, result{answer: e.answer, proof: proof{began: began}})
		}
		f.foreign, f.blind = e.leased(now), err
	}
}

// admit waits for a seat, and then for the rate to allow a load.
func (c *core) admit(ctx context.Context) bool {
	select {
	case c.seats <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	return c.keepSeatIf(c.pace.Wait(ctx) == nil)
}

func (c *core) tryAdmit() bool {
	select {
	case c.seats <- struct{}{}:
		return c.keepSeatIf(c.pace.Allow())
	default:
		return false
	}
}

func (c *core) keepSeatIf(keep bool) bool {
	if !keep {
		<-c.seats
	}
	return keep
}

// attempt takes leases, loads and stores, and gives up the seat. A refresh
// loads only under a lease, as nobody wants a result that cannot be stored.
func (c *core) attempt(ctx context.Context, flights []*flight, refresh bool) {
	c.each(len(flights), func(i int) { c.claim(ctx, flights[i]) })
	flights = slices.DeleteFunc(slices.Clone(flights), func(f *flight) bool {
		return f.foreign || f.hasLanded() || refresh && f.token == 0
	})
	if !c.keepSeatIf(len(flights) > 0) {
		return
	}
	c.mu.Lock()
	began := c.moment.Add(1)
	for _, f := range flights {
		f.loading = proof{began, f.token}
	}
	c.mu.Unlock()

	answers, err := c.supervise(ctx, flights)
	if err != nil {
		answers = make([]answer, len(flights))
		if ctx.Err() != nil {
			err = ErrClosed
		} else {
			c.counts.loadErrors.Add(1)
			c.report(c.fail("load", flights[0].key, err))
		}
	}
	c.each(len(flights), func(i int) {
		f := flights[i]
		unstored := c.settle(ctx, f, answers[i])
		c.land(f, result{answer: answers[i], err: err, proof: f.loading, loaded: true, unstored: unstored})
	})
}

// supervise runs the loader, and renews the leases meanwhile. A loader that ignores
// its context holds up no caller, but keeps its seat, so that they cannot pile up.
func (c *core) supervise(ctx context.Context, flights []*flight) ([]answer, error) {
	keys := make([]string, len(flights))
	for i, f := range flights {
		keys[i] = f.key
	}
	ctx, cancel := context.WithTimeout(ctx, c.loadTimeout)
	defer cancel()

	var answers []answer
	var err error
	done := make(chan struct{})
	c.counts.loads.Add(1)
	c.work.Go(func() {
		defer func() {
			if answers == nil && err == nil {
				err = &PanicError{recover(), debug.Stack()}
			}
			<-c.seats
			close(done)
		}()
		answers, err = c.load(ctx, keys)
	})

	renewal := time.NewTicker(c.leaseTime / renewals)
	defer renewal.Stop()
	for expired := false; ; {
		select {
		case <-done:
			return answers, err
		default:
			if expired {
				return nil, ctx.Err()
			}
		}
		select {
		case <-done:
		case <-ctx.Done():
			expired = true
		case <-renewal.C:
			c.each(len(flights), func(i int) { c.renew(ctx, flights[i]) })
		}
	}
}
