package keyspace

import (
	"time"

	"github.com/redkit/redkit/resp"
)

// Feed is the second consumer of effects, beside the journal: the stream to replicas.
// Its methods run under locks, so they must not wait, nor call the store.
type Feed interface {
	// Append takes the commands and messages of one op or transaction, after the journal has. It must not keep e.
	Append(e *Effects)
	// Replaced says that the contents have been replaced by a load, which no command describes.
	Replaced()
	// Lag returns [Stats.Lag].
	Lag() time.Duration
}

// SetRole attaches a feed, or none, and says whether the store follows a primary. The op is wide.
//
// A store that follows changes only through replaying handles, and feeds no effects. Any other
// write fails with ErrReadOnly, as does each command that is blocked when it starts to follow. It hides
// dead keys and never removes one, and it evicts nothing: its primary decides both.
func (op *Op) SetRole(feed Feed, following bool) {
	s := op.store
	op.txn.holdAll()
	if feed == nil {
		s.feed.Store(nil)
	} else {
		s.feed.Store(&feed)
	}
	was := s.following.Swap(following)
	s.feeding = feed != nil && !following
	switch {
	case following && !was:
		s.failWaiters(ErrReadOnly)
	case was && !following:
		op.txn.wrote = true // which evicts down to the caps
		s.sweeper.signal()
	}
}

// Following reports whether the store follows a primary. That cannot change during an op.
func (s *Store) Following() bool { return s.following.Load() }

// Hides reports whether the op must treat what is dead as missing, and yet leave it in place.
func (op *Op) Hides() bool { return op.store.Following() && !op.replay }

// LackReplicas makes writes fail with ErrNoReplicas, or lets them in again.
// A transaction that has written is not interrupted.
func (s *Store) LackReplicas(lacks bool) { s.lacksReplicas.Store(lacks) }

// RoleRefusal returns why the store's part in replication bars writes now, or nil.
func (s *Store) RoleRefusal() error {
	switch {
	case s.following.Load():
		return ErrReadOnly
	case s.lacksReplicas.Load():
		return ErrNoReplicas
	}
	return nil
}

// Apply runs fn, which applies some of a primary's commands and records how far it has
// got. No snapshot marks its instant meanwhile, so a snapshot and that record agree.
func (s *Store) Apply(fn func() error) error {
	s.applying.Lock()
	defer s.applying.Unlock()
	return fn()
}

// Relay sends replicas a command that changes no key, such as PUBLISH. The journal does not get it.
func (s *Store) Relay(args ...string) {
	if feed := s.feed.Load(); feed != nil && !s.Following() {
		(*feed).Append(&Effects{relayed: resp.AppendCommand(nil, args...), relays: 1})
	}
}

// Relay is [Store.Relay] if the op's transaction commits.
func (op *Op) Relay(args ...string) {
	if op.store.feeding {
		e := op.effectsBuffer()
		e.relayed, e.relays = resp.AppendCommand(e.relayed, args...), e.relays+1
	}
}

// failWaiters ends every blocked command. The caller holds every lock.
func (s *Store) failWaiters(cause error) {
	for w := s.waiting.someone(); w != nil; w = s.waiting.someone() {
		w.mu.Lock()
		if !w.settled {
			w.settled = true
			s.waiting.remove(w)
			w.outcome <- outcome{err: cause}
		}
		w.mu.Unlock()
	}
}

// someone returns one of the waiters, or nil.
func (l *waitList) someone() *waiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, queue := range l.queues {
		w, _ := queue.Front().Value.(*waiter)
		return w
	}
	return nil
}
