package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/backend"
)

// retryPause is the rest between tries at a backend that keeps failing.
const retryPause = 250 * time.Millisecond

// spool is a list of adds in a local store. One leaves it only once the backend has
// acknowledged it, so a crash can forward it twice: its id makes the second a duplicate.
type spool struct {
	core  *core
	db    *redkit.DB
	store backend.Store
	key   string
}

func (c *core) openSpool(ctx context.Context, db *redkit.DB) error {
	s := &spool{c, db, backend.Of(db), c.keys.spool}
	facts, err := s.store.Facts(ctx, s.key)
	switch {
	case err == nil && !facts.Durable:
		err = ErrNotDurable
	case err == nil:
		err = c.markFormat(ctx, s.store)
	}
	if err != nil {
		return fmt.Errorf("the spool: %w", err)
	}
	if _, err = s.attempt(ctx, c.examine); err != nil {
		return err
	}
	c.spool = s
	c.spawn(s.forward)
	return nil
}

// attempt gives the backend a short time, and reports whether that was enough. Its being away is no error.
func (s *spool) attempt(ctx context.Context, fn func(context.Context) error) (done bool, err error) {
	bounded, cancel := context.WithTimeout(ctx, s.core.spoolAfter)
	defer cancel()
	if err = fn(bounded); passes(err) || errors.Is(err, context.DeadlineExceeded) {
		return false, ctx.Err()
	}
	return err == nil, err
}

func (s *spool) add(ctx context.Context, ch change) (added Added, err error) {
	added.ID = ch.id
	if err = s.core.admit(ctx); err != nil {
		return added, err
	}
	waiting, err := s.db.LLen(s.key)
	if err != nil {
		return added, err
	}
	began := s.store.Now()
	if waiting == 0 { // otherwise this job would overtake them
		done, err := s.attempt(ctx, func(ctx context.Context) (err error) {
			added.Duplicate, err = s.core.submit(ctx, ch)
			return err
		})
		if done || err != nil {
			return added, err
		}
	}
	_, err = s.db.RPush(s.key, encodeSpooled(&ch, began))
	return Added{ID: ch.id, Spooled: err == nil}, err
}

// encodeSpooled keeps a delay as a time on the spool's clock, so that it runs on while the job waits.
func encodeSpooled(ch *change, now int64) string {
	when, at := "at", ch.at
	if ch.delay > 0 {
		when, at = "in", now+millis(ch.delay)
	}
	return fmt.Sprintf("%s %d %d %s%s", when, at, len(ch.id), ch.id, ch.text)
}

func parseSpooled(text string, now int64) (*change, error) {
	w := words{rest: text}
	when, at, length := w.next(), int64(w.number(63)), int(w.number(16))
	if w.bad || when != "at" && when != "in" || length == 0 || length > len(w.rest) {
		return nil, fmt.Errorf("%w: the spool's first job is %.80q", ErrFormat, text)
	}
	ch := &change{action: doAdd, id: w.rest[:length], text: w.rest[length:], at: at}
	if when == "in" {
		ch.at, ch.delay = 0, time.UnixMilli(at).Sub(time.UnixMilli(now))
	}
	return ch, nil
}

// forward runs until the queue is closed. It logs once for each run of failures.
func (s *spool) forward() {
	c, failing := s.core, false
	for n := maxBatch; c.open.Err() == nil; {
		err := s.store.Wait(c.open, s.key, time.Hour)
		if err == nil {
			err = s.forwardSome(n)
		}
		switch {
		case err == nil:
			n, failing = min(2*n, maxBatch), false
		case tooLarge(err) && n > 1:
			n /= 2
		case c.open.Err() == nil:
			if !failing {
				c.logger.Warn("queue: jobs wait in the spool", "queue", c.name, "err", err)
			}
			failing = sleep(c.open, retryPause)
		}
	}
}

func (s *spool) forwardSome(n int) error {
	head, err := s.db.LRange(s.key, 0, n-1)
	var changes []*change
	for size := 0; err == nil && len(changes) < len(head) && size < maxBatchBytes; {
		var ch *change
		if ch, err = parseSpooled(head[len(changes)], s.store.Now()); err == nil {
			changes, size = append(changes, ch), size+len(ch.text)
		}
	}
	if len(changes) == 0 {
		return err
	}
	if err = s.core.commit(s.core.ctx, changes); err != nil {
		return err
	}
	return s.drop(head[:len(changes)])
}

// drop removes the jobs that the backend has taken, if they are still at the head: another handle may forward too.
func (s *spool) drop(head []string) error {
	return s.store.Update(s.core.ctx, backend.Scope{}, func(tx backend.Tx) error {
		now := backend.Read{Kind: backend.Head, Key: s.key, Count: len(head)}
		err := tx.Read(&now)
		n := 0
		for n < len(now.Values) && now.Values[n].Value == head[n] {
			n++
		}
		tx.LPop(s.key, n)
		return err
	})
}

// Spooled returns how many jobs wait in [Options.Spool]. It works while the backend is away. O(1).
func (q *Queue[V]) Spooled() (int, error) {
	s := q.core.spool
	if s == nil {
		return 0, nil
	}
	n, err := s.db.LLen(s.key)
	return n, q.core.wrap("Spooled", "", err)
}
