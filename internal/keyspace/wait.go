package keyspace

import (
	"cmp"
	"container/list"
	"context"
	"errors"
	"iter"
	"strings"
	"sync"
)

var errNoKeys = errors.New("there is no key to wait for")

// Attempt tries to serve a blocking command from one key, and reports whether it did.
type Attempt func(op *Op, key string) (served bool, err error)

// Wait says what a blocking command waits for.
type Wait struct {
	Name string
	Keys []string
	Kind Type

	ReadOnly bool // the attempt changes nothing
	Together bool // one attempt looks at all the keys, so there is only one at first
	OnLoss   bool // there is also an attempt when a key goes, or gets another type
}

// waiter is a blocking command that has found nothing yet.
type waiter struct {
	name    string
	kind    Type
	attempt Attempt
	caller  *Caller
	places  []place       // guarded by the waitList
	lost    chan struct{} // nil without OnLoss; says that a key went outside any transaction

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
	key     string // that a failed attempt was at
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

// first returns the earliest waiter for this type at a key that is not among those to skip, and its
// element. It starts behind the last that was skipped, if that is still queued, so a pass takes O(waiters).
func (l *waitList) first(at location, kind Type, skip map[*waiter]bool, skipped *list.Element) (*waiter, *list.Element) {
	l.mu.Lock()
	defer l.mu.Unlock()
	queue := l.queues[at]
	if queue == nil {
		return nil, nil
	}
	e := queue.Front()
	if skipped != nil && skipped.Next() != nil {
		e = skipped.Next()
	}
	for ; e != nil; e = e.Next() {
		if w, _ := e.Value.(*waiter); (w.kind == kind || w.lost != nil) && !skip[w] {
			return w, e
		}
	}
	return nil, nil
}

// noteLoss tells the waiters who care that the op's key has gone. Outside a
// transaction nobody can be served, so each is woken to start one.
func (op *Op) noteLoss() {
	l, at := &op.store.waiting, location{op.db, op.key}
	l.mu.Lock()
	defer l.mu.Unlock()
	for w := range waitersOnLoss(l.queues[at]) {
		if op.txn != nil {
			op.txn.ready = append(op.txn.ready, location{op.db, strings.Clone(op.key)})
			return
		}
		select {
		case w.lost <- struct{}{}:
		default:
		}
	}
}

func waitersOnLoss(queue *list.List) iter.Seq[*waiter] {
	return func(yield func(*waiter) bool) {
		if queue == nil {
			return
		}
		for e := queue.Front(); e != nil; e = e.Next() {
			if w, _ := e.Value.(*waiter); w.lost != nil && !yield(w) {
				return
			}
		}
	}
}

// BlockedOnLoss returns the number of keys whose removal a command waits for too.
func (s *Store) BlockedOnLoss() (keys int) {
	s.waiting.mu.Lock()
	defer s.waiting.mu.Unlock()
	for _, queue := range s.waiting.queues {
		for range waitersOnLoss(queue) {
			keys++
			break
		}
	}
	return keys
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
	return h.Await(ctx, Wait{Name: name, Keys: keys, Kind: kind}, attempt)
}

// Await is [Handle.Block] with every choice.
func (h *Handle) Await(ctx context.Context, wait Wait, attempt Attempt) (served bool, err error) {
	if len(wait.Keys) == 0 {
		return false, &Error{Command: wait.Name, Err: errNoKeys}
	}
	w, served, err := h.attemptOrQueue(ctx, &wait, attempt)
	if w == nil {
		return served && err == nil, err
	}
	o := h.sleep(ctx, w)
	if o.err == nil {
		o.err = o.receipt.wait()
	}
	if o.err != nil {
		return false, &Error{Command: wait.Name, Key: cmp.Or(o.key, w.places[0].at.key), Err: o.err}
	}
	return true, nil
}

func (h *Handle) sleep(ctx context.Context, w *waiter) outcome {
	for s := h.db.store; ; {
		select {
		case o := <-w.outcome:
			return o
		case <-ctx.Done():
			return s.giveUp(w, ctx.Err())
		case <-s.done:
			return s.giveUp(w, ErrClosed)
		case <-w.lost:
			t, err := s.begin(ctx, false, h.replay)
			if err != nil {
				return s.giveUp(w, err)
			}
			for _, p := range w.places {
				t.ready = append(t.ready, p.at)
			}
			t.commit()
		}
	}
}

func (h *Handle) attemptOrQueue(ctx context.Context, wait *Wait, attempt Attempt) (w *waiter, served bool, err error) {
	op := new(Op)
	if err = h.startWide(ctx, op, wait.Name, !wait.ReadOnly); err != nil {
		return nil, false, err
	}
	defer op.Close(&err)
	if err = op.Confine(wait.Keys...); err != nil {
		return nil, false, err
	}
	for _, key := range wait.Keys {
		if served, err = attempt(op, key); served || err != nil {
			return nil, served, err
		}
		if wait.Together {
			break
		}
	}
	if h.tx == nil {
		w = &waiter{name: wait.Name, kind: wait.Kind, attempt: attempt, caller: h.caller, outcome: make(chan outcome, 1)}
		if wait.OnLoss {
			w.lost = make(chan struct{}, 1)
		}
		op.store.waiting.add(w, op.db, wait.Keys)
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
		var skipped *list.Element
		for {
			*op = t.newOp(at.db)
			w, element := t.store.waiting.first(at, op.Type(at.key), unserved, skipped)
			if w == nil {
				t.absorb(op)
				break
			}
			if !t.serve(op, w, at.key) {
				if unserved == nil {
					unserved = map[*waiter]bool{}
				}
				unserved[w], skipped = true, element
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
	o := outcome{receipt: t.store.publish(&t.effects), err: err}
	if err != nil {
		o.key = strings.Clone(op.key)
	}
	w.outcome <- o
	return true
}
