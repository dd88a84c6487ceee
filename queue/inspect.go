package queue

import (
	"context"
	"iter"
	"math"
	"time"

	"github.com/redkit/redkit/internal/backend"
)

// Info describes a job.
type Info[V any] struct {
	ID        string
	State     State
	Value     V     // the zero value once the job is finished
	ValueErr  error // why the value cannot be decoded, or nil
	Attempts  int   // that have begun
	LastError string
	Added     time.Time
	// At is when the job became ready, is due, loses its lease, died or is to be forgotten, by its State.
	At time.Time
}

// Counts is how many jobs are in each state. A job whose delay or lease has run out stays where it is until the next claim.
type Counts struct {
	Ready, Delayed, Active, Dead, Finished int
}

// read runs a transaction that changes nothing.
func (c *core) read(ctx context.Context, fn func(backend.Tx) error) error {
	if err := c.admit(ctx); err != nil {
		return err
	}
	return c.update(ctx, 0, fn)
}

// Counts returns the counts of one instant. For the spool, see [Queue.Spooled]. O(1).
func (q *Queue[V]) Counts(ctx context.Context) (Counts, error) {
	k := &q.core.keys
	all := &backend.Read{Kind: backend.HashLen, Key: k.jobs}
	size := func(s State) *backend.Read { return &backend.Read{Kind: backend.ZSetLen, Key: k.index[s]} }
	delayed, active, dead, finished := size(Delayed), size(Active), size(Dead), size(Finished)
	err := q.core.read(ctx, func(tx backend.Tx) error { return tx.Read(all, delayed, active, dead, finished) })
	if err != nil {
		return Counts{}, q.core.wrap("Counts", "", err)
	}
	ready := all.Len - delayed.Len - active.Len - dead.Len - finished.Len // the list has more than ids
	return Counts{max(0, ready), delayed.Len, active.Len, dead.Len, finished.Len}, nil
}

// Lookup describes a job, or returns false if there is none with this id. It does not look in the spool.
func (q *Queue[V]) Lookup(ctx context.Context, id string) (info Info[V], ok bool, err error) {
	var e *entry
	err = q.core.read(ctx, func(tx backend.Tx) error {
		l := newLedger(tx, &q.core.keys, 1)
		e = l.include(id)
		if err := l.load(1); err != nil {
			return err
		}
		ok = e.known(l.now)
		return e.damage
	})
	if err != nil || !ok {
		return info, false, q.core.wrap("Lookup", id, err)
	}
	return q.describe(e), true, nil
}

func (q *Queue[V]) describe(e *entry) Info[V] {
	info := Info[V]{ID: e.id, State: e.state, Attempts: e.attempts, LastError: e.failure, Added: time.UnixMilli(e.added), At: time.UnixMilli(e.at)}
	if e.state != Finished {
		info.Value, info.ValueErr = q.decode(e.payload)
	}
	return info
}

// DeadLetters yields each job that is dead from the start until its turn, once, oldest first. The loop's body may
// requeue or delete them. The ids are read first, and the values as they are needed. An error is the last thing yielded.
func (q *Queue[V]) DeadLetters(ctx context.Context) iter.Seq2[Info[V], error] {
	const page = 32
	c := q.core
	return func(yield func(Info[V], error) bool) {
		dead := backend.Read{Kind: backend.Lowest, Key: c.keys.index[Dead], Max: math.MaxInt64, Count: math.MaxInt32}
		err := c.read(ctx, func(tx backend.Tx) error { return tx.Read(&dead) })
		for rest := dead.Members; err == nil && len(rest) > 0; rest = rest[min(page, len(rest)):] {
			var l *ledger
			err = c.read(ctx, func(tx backend.Tx) error {
				l = newLedger(tx, &c.keys, page)
				for _, z := range rest[:min(page, len(rest))] {
					l.include(z.Member)
				}
				return l.load(len(l.entries))
			})
			for i := 0; err == nil && i < len(l.entries); i++ {
				if e := &l.entries[i]; e.state == Dead && !yield(q.describe(e), nil) {
					return
				}
			}
		}
		if err != nil {
			yield(Info[V]{}, c.wrap("DeadLetters", "", err))
		}
	}
}
