package queue

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/redkit/redkit/internal/backend"
)

const (
	// poll is the longest that idle workers go without looking. A new job wakes them at
	// once, so this bounds only how late they learn of another process's leases.
	poll = time.Second
	// blindPoll takes its place while the backend refuses to wait.
	blindPoll = 50 * time.Millisecond
)

// claims is the lane of those who want a job. One transaction claims for all of them, and one wait watches for all.
type claims struct {
	mu       sync.Mutex
	tries    list.List // of *claimant who do not wait for a job to come
	waiters  list.List // and of those who do
	arrivals uint64
	running  bool
	poke     chan struct{} // tells a resting lane to look at its claimants
}

type claimant struct {
	arrival uint64
	answer  chan answer // gets one, as the claimant is taken off its list
}

type answer struct {
	job claimed
	ok  bool
	err error
}

func (s *claims) wake() {
	select {
	case s.poke <- struct{}{}:
	default:
	}
}

// claim returns a job or fails, never both.
func (c *core) claim(ctx context.Context, wait bool) answer {
	if err := c.admit(ctx); err != nil {
		return answer{err: err}
	}
	s := &c.claims
	line := &s.tries
	if wait {
		line = &s.waiters
	}
	me, _ := c.idleClaimants.Get().(*claimant)
	defer c.idleClaimants.Put(me)
	s.mu.Lock()
	if s.running = s.running || c.spawn(c.serveClaims); !s.running {
		s.mu.Unlock()
		return answer{err: ErrClosed}
	}
	s.arrivals++
	me.arrival = s.arrivals
	place := line.PushBack(me)
	s.mu.Unlock()
	if !wait {
		s.wake()
	}

	select {
	case a := <-me.answer:
		return a
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(me.answer) > 0 {
		return <-me.answer
	}
	if line.Remove(place); s.waiters.Len() == 0 {
		s.wake()
	}
	return answer{err: ctx.Err()}
}

func (c *core) serveClaims() {
	s := &c.claims
	var w watch
	defer w.stop()
	for {
		n, latest := s.demand()
		if n == 0 {
			return
		}
		var h haul
		err := ErrClosed
		if c.open.Err() == nil {
			err = c.update(c.ctx, 0, func(tx backend.Tx) (err error) {
				h, err = c.take(tx, n)
				return err
			})
		}
		if err != nil {
			h = haul{}
		}
		unwanted, idle := s.deliver(h, latest, err)
		c.giveBack(unwanted)
		if idle {
			c.rest(&w, min(time.Duration(h.rest)*time.Millisecond, poll))
		}
	}
}

// demand returns how many jobs are wanted, and who came last. If none is, the lane is no longer running.
func (s *claims) demand() (n int, latest uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-s.poke:
	default:
	}
	n = min(s.tries.Len()+s.waiters.Len(), maxBatch)
	s.running = n > 0
	return n, s.arrivals
}

// deliver hands out the jobs. That there are no more, or an error, is news only to those who came before the transaction.
func (s *claims) deliver(h haul, latest uint64, err error) (unwanted []claimed, idle bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, line := range [...]*list.List{&s.tries, &s.waiters} {
		for line.Len() > 0 {
			first, _ := line.Front().Value.(*claimant)
			a := answer{err: err}
			if len(h.jobs) > 0 {
				a, h.jobs = answer{job: h.jobs[0], ok: true}, h.jobs[1:]
			} else if first.arrival > latest || err == nil && (!h.dry || line == &s.waiters) {
				break
			}
			line.Remove(line.Front())
			first.answer <- a
		}
	}
	return h.jobs, h.dry && len(h.jobs) == 0 && s.tries.Len() == 0 && s.waiters.Len() > 0
}

// giveBack releases jobs whose claimants left during the transaction.
func (c *core) giveBack(jobs []claimed) {
	if len(jobs) == 0 {
		return
	}
	changes := make([]*change, len(jobs))
	for i, job := range jobs {
		changes[i] = &change{action: doRelease, id: job.id, token: job.token}
	}
	if err := c.update(c.ctx, 0, func(tx backend.Tx) error { return c.applyAll(tx, changes) }); err != nil {
		c.logger.Warn("queue: jobs that no worker has wait for their leases to end", "queue", c.name, "jobs", len(jobs), "err", err)
	}
}

// watch is a wait on the ready list. It outlasts a rest that ends early, as a server's cannot be interrupted.
type watch struct {
	ended  chan struct{} // nil if there is none
	cancel context.CancelFunc
}

func (w *watch) stop() {
	if w.ended != nil {
		w.cancel()
		<-w.ended
		w.ended = nil
	}
}

// rest returns when there may be a job, or the claimants have changed.
func (c *core) rest(w *watch, most time.Duration) {
	if w.ended == nil {
		ctx, cancel := context.WithCancel(c.open)
		ended := make(chan struct{})
		*w = watch{ended, cancel}
		go func() {
			defer close(ended)
			if c.store.Wait(ctx, c.keys.index[Ready], poll) != nil {
				sleep(ctx, blindPoll) // the next transaction finds out if the error matters
			}
		}()
	}
	select {
	case <-w.ended:
		w.stop()
	case <-time.After(most):
	case <-c.claims.poke:
	}
}
