package queue

import (
	"math"
	"math/rand/v2"

	"github.com/redkit/redkit/internal/backend"
)

const (
	// maxDue is how many jobs of each state one claim moves on because their time has come.
	maxDue = maxBatch
	// forgetLate lets finished jobs be removed many at a time, in milliseconds.
	forgetLate = 1000
)

// timed is the states that a job leaves by itself. Lost leases come first, as those jobs have waited longest.
var timed = [...]State{Active, Delayed, Finished}

// claimed is a job as a claim finds it.
type claimed struct {
	id      string
	payload backend.Optional
	record
}

// haul is the outcome of a claiming transaction.
type haul struct {
	jobs []claimed
	dry  bool  // no other job is ready or due
	rest int64 // milliseconds until the next is due, if it is dry
}

// take claims up to n jobs, as the body of a transaction.
func (c *core) take(tx backend.Tx, n int) (h haul, err error) {
	head := backend.Read{Kind: backend.Head, Key: c.keys.index[Ready], Count: n + 1}
	due, err := c.findDue(tx, &head, &h)
	if err != nil {
		return h, err
	}
	l := newLedger(tx, &c.keys, len(head.Values)+len(due[Active])+len(due[Delayed])+len(due[Finished]))
	defer l.recycle()
	for _, id := range head.Values {
		if id.Value != "" {
			l.include(id.Value)
		}
	}
	// A job that is due goes behind those that are ready, so it can be claimed now only if they are too few.
	listed, exhausted := len(l.entries), len(head.Values) < head.Count
	for _, s := range timed {
		for _, z := range due[s] {
			l.include(z.Member)
		}
	}
	candidates := listed
	if exhausted {
		candidates = min(n+1, len(l.entries))
	}
	if len(l.entries) > 0 {
		if err = l.load(candidates); err != nil {
			return h, err
		}
	}

	for _, s := range timed {
		for _, z := range due[s] {
			c.elapse(l.byID[z.Member], s, l.now)
		}
	}
	h.jobs = make([]claimed, 0, min(n, candidates))
	for _, id := range head.Values {
		if len(h.jobs) == n {
			break
		}
		if l.popped++; id.Value != "" {
			e := l.byID[id.Value]
			e.listed &^= 1 << Ready
			c.grant(e, l.now, &h)
		}
	}
	for i := listed; i < candidates && len(h.jobs) < n; i++ {
		c.grant(&l.entries[i], l.now, &h)
	}
	h.dry = exhausted && len(h.jobs) < n && len(due[Active])+len(due[Delayed]) == 0 && len(due[Finished]) < maxDue
	if len(h.jobs) > 0 {
		h.rest = min(h.rest, millis(c.lease))
	}
	l.write()
	return h, nil
}

// findDue reads the head of the ready list too. It takes a second round trip only if something is due.
func (c *core) findDue(tx backend.Tx, head *backend.Read, h *haul) (due [states][]backend.Z, err error) {
	var soonest [len(timed)]backend.Read
	for i, s := range timed {
		soonest[i] = backend.Read{Kind: backend.Lowest, Key: c.keys.index[s], Max: math.MaxInt64, Count: 1}
	}
	if err = tx.Read(head, &soonest[0], &soonest[1], &soonest[2]); err != nil {
		return due, err
	}
	var again []*backend.Read
	h.rest = math.MaxInt32
	for i, s := range timed {
		r := &soonest[i]
		if len(r.Members) == 0 {
			continue
		}
		rest := int64(r.Members[0].Score) - tx.Now()
		if s == Finished {
			rest += forgetLate
		}
		if r.Members = nil; rest > 0 {
			h.rest = min(h.rest, rest)
		} else {
			r.Max, r.Count, again, h.rest = float64(tx.Now()), maxDue, append(again, r), 0
		}
	}
	if len(again) > 0 {
		err = tx.Read(again...)
	}
	for i, s := range timed {
		due[s] = soonest[i].Members
	}
	return due, err
}

// elapse moves on a job that was found due in the index of a state.
func (s *settings) elapse(e *entry, index State, now int64) {
	e.listed |= 1 << index
	switch {
	case e.damage != nil:
		e.quarantine(now)
	case e.state != index || e.at > now:
		e.move(e.state, e.at) // the record is the truth, and puts the index right
	case index == Delayed:
		e.move(Ready, now)
	case index == Active:
		s.fail(e, "the lease ran out", &verdict{}, now)
	default:
		e.move(absent, 0)
	}
}

// grant puts a job under a new lease, if it is ready.
func (s *settings) grant(e *entry, now int64, h *haul) {
	switch {
	case e.damage != nil:
		e.quarantine(now)
	case e.state == Ready:
		e.attempts, e.token = min(e.attempts, math.MaxInt32-1)+1, rand.Uint64()
		e.move(Active, now+millis(s.lease))
		h.jobs = append(h.jobs, claimed{e.id, e.payload, e.record})
	}
}

// quarantine makes a dead letter of a job whose record cannot be read, so that it does not stop the others.
func (e *entry) quarantine(now int64) {
	e.failure, e.damage = e.damage.Error(), nil
	e.move(Dead, now)
}
