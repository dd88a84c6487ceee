package keyspace

import (
	"container/list"
	"context"
	"errors"
	"strings"
	"sync"
)

var errNoKeys = errors.New("there is no key to wait for")

// Attempt tries to serve a blocking command from one key, and reports whether it did.
type Attempt func(op *Op, key string) (served bool, err error)

// waiter is a blocking command that has found nothing yet.
type waiter struct {
	name    string
	kind    Type
	attempt Attempt
	caller  *Caller
	places  []place // guarded by the waitList

	// mu decides between being served and giving up: whichever sets settled first stands.
	mu      sync.Mutex
	settled bool
	outcome chan outcome
}

type place struct {
	at      location
	element *list.Element
}

type outcome struct {
	receipt receipt
	err     error
}

// waitList holds a queue of waiters for each key. No other lock is taken while its own is held.
type waitList struct {
	mu      sync.Mutex
	queues  map[location]*list.List
	waiters int
}

func (l *waitList) has(at location) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.queues[at] != nil
}

func (l *waitList) appendKeys(dst []location, db *Database) []location {
	l.mu.Lock()
	defer l.mu.Unlock()
	for at := range l.queues {
		if at.db == db {
			dst = append(dst, at)
		}
	}
	return dst
}

func (at location) stripe() *stripe {
	s := at.db.store
	return &s.stripes[stripeOf(s.hash(at.key))]
}

func (l *waitList) add(w *waiter, db *Database, keys []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queues == nil {
		l.queues = map[location]*list.List{}
	}
	for _, key := range keys {
		at := location{db, strings.Clone(key)}
		if l.queues[at] == nil {
			l.queues[at] = list.New()
			at.stripe().waiters.Add(1)
		}
		w.places = append(w.places, place{at, l.queues[at].PushBack(w)})
	}
	l.waiters++
}

func (l *waitList) remove(w *waiter) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range w.places {
		queue := l.queues[p.at]
		if queue.Remove(p.element); queue.Len() == 0 {
			delete(l.queues, p.at)
			p.at.stripe().waiters.Add(-1)
		}
	}
	if l.waiters--; l.waiters == 0 {
		l.queues = nil
	}
}

// first returns the earliest waiter for this type at a key that is not among those to skip.
func (l *waitList) first(at location, kind Type, skip map[*waiter]bool) *waiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	if queue := l.queues[at]; queue != nil {
		for e := queue.Front(); e != nil; e = e.Next() {
			if w, _ := e.Value.(*waiter); w.kind == kind && !skip[w] {
				return w
			}
		}
	}
	return nil
}

// Blocked returns the number of waiting commands, and of the keys that they wait for.
func (s *Store) Blocked() (waiters, keys int) {
	s.waiting.mu.Lock()
	defer s.waiting.mu.Unlock()
	return s.waiting.waiters, len(s.waiting.queues)
}

// Block calls attempt on each key in turn. If none serves, it waits until a
// command leaves a value of the given type at one of them. That command then
// calls attempt, for its waiters in their order of arrival, before anybody else
// can take the value. Block is served or fails, never both.
//
// Inside a transaction nothing can arrive, so it returns false rather than wait.
func (h *Handle) Block(ctx context.Context, name string, keys []string, kind Type, attempt Attempt) (served bool, err error) {
	if len(keys) == 0 {
		return false, &Error{Command: name, Err: errNoKeys}
	}
	w, served, err := h.attemptOrQueue(ctx, name, keys, kind, attempt)
	if w == nil {
		return served && err == nil, err
	}
	s := h.db.store
	var o outcome
	select {
	case o = <-w.outcome:
	case <-ctx.Done():
		o = s.giveUp(w, ctx.Err())
	case <-s.done:
		o = s.giveUp(w, ErrClosed)
	}
	if o.err == nil {
		o.err = o.receipt.wait()
	}
	if o.err != nil {
		return false, &Error{Command: name, Key: w.places[0].at.key, Err: o.err}
	}
	return true, nil
}

func (h *Handle) attemptOrQueue(ctx context.Context, name string, keys []string, kind Type, attempt Attempt) (w *waiter, served bool, err error) {
	op := new(Op)
	if err = h.startWide(ctx, op, name, true); err != nil {
		return nil, false, err
	}
	defer op.Close(&err)
	for _, key := range keys {
		if served, err = attempt(op, key); served || err != nil {
			return nil, served, err
		}
	}
	if h.tx == nil {
		w = &waiter{name: name, kind: kind, attempt: attempt, caller: h.caller, outcome: make(chan outcome, 1)}
		op.store.waiting.add(w, op.db, keys)
	}
	return w, false, nil
}

// giveUp withdraws a waiter, unless it has been served: then that outcome stands, and nothing is lost.
func (s *Store) giveUp(w *waiter, cause error) outcome {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.settled {
		return <-w.outcome
	}
	w.settled = true
	s.waiting.remove(w)
	return outcome{err: cause}
}

// serveWaiters runs after the transaction's own effects are published. Serving one key can make another ready.
func (t *txn) serveWaiters() {
	op := new(Op)
	for i := 0; i < len(t.ready); i++ { //nolint:intrange // the slice grows meanwhile
		at := t.ready[i]
		var unserved map[*waiter]bool
		for {
			*op = t.newOp(at.db)
			w := t.store.waiting.first(at, op.Type(at.key), unserved)
			if w == nil {
				t.absorb(op)
				break
			}
			if !t.serve(op, w, at.key) {
				if unserved == nil {
					unserved = map[*waiter]bool{}
				}
				unserved[w] = true
			}
		}
	}
	t.store.publish(&t.effects)
}

// serve reports whether w has left its queues.
func (t *txn) serve(op *Op, w *waiter, key string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer t.absorb(op)
	if w.settled {
		return true
	}
	op.name = w.name
	served, err := false, context.Canceled
	if !w.caller.isGone() {
		served, err = w.attempt(op, key)
	}
	if !served && err == nil {
		return false
	}
	w.settled = true
	t.store.waiting.remove(w)
	w.outcome <- outcome{t.store.publish(&t.effects), err}
	return true
}
