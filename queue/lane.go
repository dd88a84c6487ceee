package queue

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/redkit/redkit"
)

// One transaction takes at most this many calls, and stops taking more at this many bytes of payload.
const (
	maxBatch      = 256
	maxBatchBytes = 1 << 20
)

// lane combines concurrent calls: those that arrive during one transaction all go into the next.
// So the goroutines of a process never conflict with each other, and share an fsync and its round trips.
type lane struct {
	mu      sync.Mutex
	pending []*call
	running bool // a goroutine is draining the lane
}

// call is a change whose caller waits. The lane owns it until it has sent on done.
type call struct {
	change
	ctx  context.Context //nolint:containedctx // tells whether the caller still waits
	done chan error
}

// submit makes a change. If the context ends first, the change may still be made, but only if it has begun.
func (c *core) submit(ctx context.Context, ch change) (duplicate bool, err error) {
	if err = c.admit(ctx); err != nil {
		return false, err
	}
	var l *lane
	switch ch.action {
	case doAdd:
		l = &c.adds
	case doExtend:
		l = &c.extensions
	default:
		l = &c.others
	}
	call, _ := c.idleCalls.Get().(*call)
	call.change, call.ctx = ch, ctx
	l.mu.Lock()
	if l.running = l.running || c.spawn(func() { c.drain(l) }); !l.running {
		l.mu.Unlock()
		return false, ErrClosed
	}
	l.pending = append(l.pending, call)
	l.mu.Unlock()

	select {
	case err = <-call.done:
		duplicate, call.change, call.ctx = call.duplicate, change{}, nil
		c.idleCalls.Put(call)
		return duplicate, err
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func (c *core) drain(l *lane) {
	for batch := l.next(); batch != nil; batch = l.next() {
		if err := c.run(batch); passes(err) && !errors.Is(err, ErrNotReplicated) {
			l.refuse(err)
		}
	}
}

// next returns the oldest calls that are still wanted. If there are none, the lane is no longer running.
func (l *lane) next() (batch []*call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	taken, size := 0, 0
	for ; taken < len(l.pending) && len(batch) < maxBatch && size < maxBatchBytes; taken++ {
		if call := l.pending[taken]; call.ctx.Err() == nil {
			add(&batch, min(len(l.pending), maxBatch), call)
			size += len(call.text)
		}
	}
	clear(l.pending[:taken])
	l.pending, l.running = l.pending[taken:], batch != nil
	return batch
}

// refuse fails the waiting calls, which would otherwise try the backend's patience one batch after another.
func (l *lane) refuse(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, call := range l.pending {
		call.done <- cause
	}
	l.pending = nil
}

// run commits a batch and answers its calls. It halves one that does not fit, so that a large job fails alone.
func (c *core) run(batch []*call) error {
	changes := make([]*change, len(batch))
	for i, call := range batch {
		changes[i] = &call.change
	}
	err := c.commit(c.ctx, changes)
	if half := len(batch) / 2; half > 0 && tooLarge(err) {
		return errors.Join(c.run(batch[:half]), c.run(batch[half:]))
	}
	if err != nil && c.ctx.Err() != nil {
		err = errors.Join(ErrClosed, err)
	}
	for _, call := range batch {
		call.done <- cmp.Or(err, call.refusal)
	}
	return err
}

func tooLarge(err error) bool {
	return errors.Is(err, redkit.ErrOutOfMemory) || errors.Is(err, redkit.ErrTooLarge)
}
