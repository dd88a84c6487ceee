package cache

import (
	"context"
	"slices"
)

// flight is this process's one attempt to get a key, which its callers share.
type flight struct {
	key     string
	job     *job
	garbage *answer // what is stored but cannot be decoded, if anything

	// Only the job uses these.
	foreign bool   // another's lease was there at the last look
	token   uint64 // of its own lease, or 0
	blind   error  // why it has no lease

	loading proof // zero until the load begins; guarded by core.mu

	landed chan struct{} // closed once result is set
	result result
}

type result struct {
	answer
	err      error
	proof    proof // the zero value sends every caller round again
	loaded   bool  // by this flight, and not found in the backend
	unstored error
}

// proof shows which callers may have a result: those who cannot have come after
// a Set or Delete that the result misses.
type proof struct {
	began uint64 // the moment before the source or the backend was asked
	token uint64 // of the lease that was held by then, or 0
}

// covers is true if the question was asked after the caller arrived, or if the caller
// has seen the lease still in place, as every Set and Delete destroys it.
func (p proof) covers(arrived, seenToken uint64) bool {
	return p.began > arrived || p.token != 0 && p.token == seenToken
}

// board puts each want on the flight for its key, and starts the flights that are lacking.
func (c *core) board(ctx context.Context, wants []*want, arrived uint64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	now := c.store.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed.Load() {
		return ErrClosed
	}
	var created []*flight
	for _, w := range wants {
		if w.flight = c.flights[w.key]; w.flight == nil || w.flight.overtaken(w, arrived) {
			w.flight = c.newFlight(w, now)
			created = append(created, w.flight)
		}
	}
	for batch := range slices.Chunk(created, c.jobSize()) {
		c.startJob(ctx, batch, false)
	}
	for _, w := range wants {
		w.flight.job.waiters++
	}
	return nil
}

// overtaken reports whether a caller has seen that the flight's lease is gone. If nobody
// can tell, the caller waits the flight out: a failing backend then still
// leaves one load at a time for a key, each for all who came during the last.
func (f *flight) overtaken(w *want, arrived uint64) bool {
	return f.loading.token != 0 && w.blind == nil && !f.loading.covers(arrived, w.seen.token)
}

// leave gives up the jobs that nobody waits for any more, unless they are loading.
func (c *core) leave(wants []*want) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range wants {
		j := w.flight.job
		if j.waiters--; j.waiters == 0 {
			j.abandon()
		}
	}
}

// refresh starts loads for stale keys, as far as the limits allow without
// waiting. A key that is left out gets its chance with its next caller.
func (c *core) refresh(ctx context.Context, wants []*want) {
	if len(wants) == 0 {
		return
	}
	now := c.store.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	wants = slices.DeleteFunc(wants, func(w *want) bool { return c.flights[w.key] != nil })
	for batch := range slices.Chunk(wants, c.jobSize()) {
		if c.closed.Load() || !c.tryAdmit() {
			return
		}
		flights := make([]*flight, len(batch))
		for i, w := range batch {
			flights[i] = c.newFlight(w, now)
		}
		c.startJob(ctx, flights, true)
	}
}

func (c *core) jobSize() int {
	if c.batched {
		return c.batchSize
	}
	return 1
}

// newFlight needs core.mu.
func (c *core) newFlight(w *want, now int64) *flight {
	f := &flight{key: w.key, foreign: w.seen.leased(now), blind: w.blind, landed: make(chan struct{})}
	if w.garbled {
		f.garbage = new(w.seen.answer)
	}
	c.flights[w.key] = f
	return f
}

func (c *core) land(f *flight, r result) {
	c.mu.Lock()
	if c.flights[f.key] == f {
		delete(c.flights, f.key)
	}
	c.mu.Unlock()
	f.result = r
	close(f.landed)
}

func (f *flight) hasLanded() bool {
	select {
	case <-f.landed:
		return true
	default:
		return false
	}
}

// satisfiedBy reports whether what the backend holds makes a load needless.
func (f *flight) satisfiedBy(e *envelope, now int64) bool {
	return e.fresh(now) && (f.garbage == nil || *f.garbage != e.answer)
}
