package queue

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit/internal/backend"
)

const (
	// recheck is how often the backend is examined again: a failover or a CONFIG SET can change it.
	recheck = time.Minute
	// closeGrace is how long Close lets running transactions go on.
	closeGrace = time.Second
)

// core is a queue but for the type of its values.
type core struct {
	settings
	name       string
	keys       keys
	store      backend.Store
	embedded   *backend.Embedded // the same, or nil for a server
	examined   atomic.Pointer[time.Time]
	complained atomic.Int64 // the Unix second of the latest complaint

	// Only adds can be refused for want of memory. Extensions must not wait for replicas, or behind calls that do.
	adds, extensions, others lane
	claims                   claims
	spool                    *spool

	// These are the queue's own, as a channel must not pass from one synctest bubble to another.
	idleCalls, idleClaimants sync.Pool

	// Transactions serve many callers, so they run under the queue's context and not under any of theirs.
	ctx        context.Context //nolint:containedctx // see above
	abort      context.CancelFunc
	open       context.Context //nolint:containedctx // ends when Close begins
	shut       context.CancelFunc
	spawning   sync.RWMutex
	goroutines sync.WaitGroup
}

func newCore(name string, store backend.Store, s settings) *core {
	c := &core{settings: s, name: name, keys: keysOf(name), store: store}
	c.embedded, _ = store.(*backend.Embedded)
	c.ctx, c.abort = context.WithCancel(context.Background())
	c.open, c.shut = context.WithCancel(context.Background())
	c.claims.poke = make(chan struct{}, 1)
	c.idleCalls.New = func() any { return &call{done: make(chan error, 1)} }
	c.idleClaimants.New = func() any { return &claimant{answer: make(chan answer, 1)} }
	return c
}

// spawn runs fn on a goroutine that Close waits for, unless the queue is closed.
func (c *core) spawn(fn func()) bool {
	c.spawning.RLock()
	defer c.spawning.RUnlock()
	if c.open.Err() != nil {
		return false
	}
	c.goroutines.Go(fn)
	return true
}

func (c *core) close() {
	c.spawning.Lock()
	c.shut()
	c.spawning.Unlock()
	defer time.AfterFunc(closeGrace, c.abort).Stop()
	c.goroutines.Wait()
	c.abort()
}

// admit returns why a call cannot begin. One from inside a transaction's callback would wait for itself.
func (c *core) admit(ctx context.Context) error {
	switch {
	case c.open.Err() != nil:
		return ErrClosed
	case ctx.Err() != nil:
		return ctx.Err()
	case c.embedded != nil:
		return c.embedded.Usable()
	}
	return nil
}

func (c *core) wrap(call, id string, err error) error {
	switch {
	case err == nil:
		return nil
	case id == "":
		return fmt.Errorf("queue %s: %s: %w", c.name, call, err)
	}
	return fmt.Errorf("queue %s: %s %.80q: %w", c.name, call, id, err)
}

// examine refuses a backend that could lose jobs, or that holds another format.
func (c *core) examine(ctx context.Context) error {
	facts, err := c.store.Facts(ctx, c.keys.format)
	switch {
	case err != nil:
		return err
	case facts.Evicts != "":
		return fmt.Errorf("%w: it is %s, and must be noeviction or a volatile one", ErrEvictable, facts.Evicts)
	case !facts.Durable && !c.allowNonDurable:
		return fmt.Errorf("%w: give it a Dir or appendonly yes, or set AllowNonDurable", ErrNotDurable)
	}
	if err = c.markFormat(ctx, c.store); err == nil {
		c.examined.Store(new(time.Now()))
	}
	return err
}

func (c *core) markFormat(ctx context.Context, store backend.Store) error {
	return store.Update(ctx, c.scope(0), func(tx backend.Tx) error {
		mark := backend.Read{Kind: backend.String, Key: c.keys.format}
		if err := tx.Read(&mark); err != nil {
			return err
		}
		if found := mark.Values[0]; !found.OK {
			tx.Overdraw()
			tx.Set(c.keys.format, format, 0)
		} else if found.Value != format {
			return fmt.Errorf("%w: it is in format %.20q", ErrFormat, found.Value)
		}
		return nil
	})
}

func (c *core) scope(replicas int) backend.Scope {
	return backend.Scope{Key: c.keys.jobs, Receipts: c.keys.receipts, Replicas: replicas, ReplicaTimeout: c.replicaTimeout}
}

// update runs a transaction, on a backend that has been examined.
func (c *core) update(ctx context.Context, replicas int, fn func(backend.Tx) error) error {
	if c.examined.Load() == nil {
		if err := c.examine(ctx); err != nil {
			return err
		}
	}
	return c.store.Update(ctx, c.scope(replicas), fn)
}

// commit makes the changes in one transaction. A backend that has become unsafe takes no new jobs, but can be drained.
func (c *core) commit(ctx context.Context, changes []*change) error {
	if last := c.examined.Load(); last != nil && changes[0].action == doAdd && time.Since(*last) > recheck {
		if err := c.examine(ctx); err != nil {
			return err
		}
	}
	replicas := c.replicas
	if changes[0].action == doExtend {
		replicas = 0
	}
	return c.update(ctx, replicas, func(tx backend.Tx) error { return c.applyAll(tx, changes) })
}

// sleep reports whether the time has passed with the context still alive.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
