package queue

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/redkit/redkit/internal/backend"
)

// action is what a caller wants done to one job.
type action uint8

const (
	doAdd action = iota
	doExtend
	doFinish
	doFail
	doRelease
	doRequeue
	doDelete
)

// change is an action with its arguments and, after a transaction, its outcome.
type change struct {
	action  action
	id      string
	token   uint64
	text    string        // the payload of an add, or the cause of a failure
	delay   time.Duration // of an add or an extension
	at      int64         // when an add is due, if it is not by a delay
	verdict *verdict

	refusal   error // which leaves the others in its transaction unharmed
	duplicate bool  // the add or the finish had been made before
}

func extension(lease Lease, length time.Duration) change {
	return change{action: doExtend, id: lease.ID, token: lease.Token, delay: length}
}

func failure(lease Lease, cause error) change {
	ch := change{action: doFail, id: lease.ID, token: lease.Token}
	if cause != nil {
		ch.text = clip(cause.Error())
		ch.verdict, _ = errors.AsType[*verdict](cause)
	}
	return ch
}

func clip(cause string) string { return cause[:min(len(cause), maxFailure)] }

// applyAll makes the changes in order, as the body of a transaction.
func (c *core) applyAll(tx backend.Tx, changes []*change) error {
	l := newLedger(tx, &c.keys, len(changes))
	defer l.recycle()
	entries := make([]*entry, len(changes))
	for i, ch := range changes {
		entries[i] = l.include(ch.id)
	}
	if err := l.load(0); err != nil {
		return err
	}
	for i, ch := range changes {
		ch.duplicate = false
		ch.refusal = c.apply(ch, entries[i], l.now)
	}
	l.write()
	return nil
}

// apply is the transitions that callers ask for. Those that time makes are in [settings.elapse].
func (s *settings) apply(ch *change, e *entry, now int64) error {
	switch {
	case ch.action == doDelete && e.damage != nil:
		e.listed, e.damage = 1<<states-1, nil
		e.move(absent, 0)
		return nil
	case ch.action == doAdd && e.damage != nil:
		ch.duplicate = true // a refusal would hold up a spool for good
		return nil
	case e.damage != nil:
		return e.damage
	case ch.action == doAdd:
		if ch.duplicate = e.known(now); !ch.duplicate {
			e.record = record{added: now, token: rand.Uint64()}
			e.payload, e.fresh = backend.Optional{Value: ch.text, OK: true}, true
			e.schedule(max(ch.at, now+millis(ch.delay)), now)
		}
		return nil
	case ch.action == doRequeue || ch.action == doDelete:
		return e.administer(ch.action, now)
	case e.token != ch.token:
		return ErrLeaseLost
	case e.state == Finished && ch.action == doFinish:
		ch.duplicate = true
		return nil
	case e.state != Active:
		return ErrLeaseLost
	}

	switch ch.action { //nolint:exhaustive // the others have returned
	case doExtend:
		e.move(Active, now+millis(ch.delay))
	case doRelease:
		e.attempts--
		e.move(Ready, now)
	case doFail:
		s.fail(e, ch.text, ch.verdict, now)
	case doFinish:
		if e.move(Finished, now+millis(s.remember)); s.remember < 0 {
			e.move(absent, 0)
		}
	}
	return nil
}

// known reports whether there is such a job. One that is to be forgotten is gone, even before a claim removes it.
func (r *record) known(now int64) bool {
	return r.state != absent && (r.state != Finished || r.at > now)
}

func (e *entry) schedule(due, now int64) {
	if due > now {
		e.move(Delayed, due)
	} else {
		e.move(Ready, now)
	}
}

func (e *entry) administer(a action, now int64) error {
	switch {
	case !e.known(now):
		return ErrNotFound
	case a == doDelete:
		e.move(absent, 0)
	case e.state != Dead:
		return ErrNotDead
	default:
		e.attempts = 0
		e.move(Ready, now)
	}
	return nil
}

// fail ends an attempt. Without a verdict, the retry comes after the backoff.
func (s *settings) fail(e *entry, cause string, v *verdict, now int64) {
	e.failure = cause
	switch {
	case e.attempts >= s.maxAttempts || v != nil && v.permanent:
		e.move(Dead, now)
	case v != nil:
		e.schedule(now+millis(v.delay), now)
	default:
		delay, err := s.retryDelay(e.attempts)
		if err != nil {
			e.failure = clip(cause + "\nBackoff: " + err.Error())
		}
		e.schedule(now+millis(delay), now)
	}
}
