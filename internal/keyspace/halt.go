package keyspace

import (
	"context"
	"math"

	"github.com/redkit/redkit/internal/lock"
)

// A transaction holds every stripe by halting the store, which spares it 128 locked
// instructions. It raises a flag, and then locks only the stripes that it finds busy.
// Everybody else locks a stripe and then looks at the flag, so one of the two sees the other.

func (t *txn) holdAll() {
	if t.held == math.MaxUint64 {
		return
	}
	s := t.store
	s.halt.Lock()
	s.halted.Store(true)
	for i := range s.stripes {
		if s.stripes[i].mu.Busy() {
			t.hold(i)
		}
	}
	t.held = math.MaxUint64
}

// resume ends a halt, if there is one. The caller holds the wide mutex.
func (s *Store) resume() {
	if s.halted.Load() {
		s.halted.Store(false)
		s.halt.Unlock()
	}
}

// lockStripe is how anybody but the transaction takes a stripe.
func (s *Store) lockStripe(mu *lock.Mutex) {
	if mu.Lock(); s.halted.Load() {
		_ = s.outwaitHalt(context.Background(), mu) // only a context can fail it
	}
}

// lockStripeContext is lockStripe that can return the context's error, without the stripe.
func (s *Store) lockStripeContext(ctx context.Context, mu *lock.Mutex) error {
	if err := mu.LockContext(ctx); err != nil {
		return err
	}
	return s.outwaitHalt(ctx, mu)
}

// tryStripe is lockStripe that gives up on a busy stripe.
func (s *Store) tryStripe(mu *lock.Mutex) bool {
	ok := mu.TryLock()
	if ok && s.halted.Load() {
		mu.Unlock()
		return false
	}
	return ok
}

// outwaitHalt lets go of a stripe for as long as the store is halted.
func (s *Store) outwaitHalt(ctx context.Context, mu *lock.Mutex) error {
	for s.halted.Load() {
		mu.Unlock()
		if err := s.halt.LockContext(ctx); err != nil {
			return err
		}
		// Trying before the next halt can begin keeps a run of them from starving the caller.
		// Waiting here could deadlock, as the stripe's holder may want to halt.
		ok := mu.TryLock()
		s.halt.Unlock()
		if ok {
			return nil
		}
		if err := mu.LockContext(ctx); err != nil {
			return err
		}
	}
	return nil
}
