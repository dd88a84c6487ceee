package backend

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/backlog"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/durable"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/quicklist"
)

// ErrOtherStore is the error of joining a transaction that is not on this backend.
var ErrOtherStore = errors.New("the transaction belongs to another store")

// Embedded is the [Store] of one database in this process.
type Embedded struct {
	commands  command.Blocking
	handle    keyspace.Handle
	directory *durable.Directory
	backlog   *backlog.Log
}

// NewEmbedded takes a nil directory for a store that is only in memory.
func NewEmbedded(h keyspace.Handle, directory *durable.Directory, log *backlog.Log) *Embedded {
	return &Embedded{dispatch.Typed(h), h, directory, log}
}

// GetMany implements [Store].
func (e *Embedded) GetMany(_ context.Context, keys []string) (values []Optional, err error) {
	values = make([]Optional, len(keys))
	for i, key := range keys {
		if values[i].Value, values[i].OK, err = e.commands.Get(key); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Glance returns a key's string if that takes no lock, and else "". The key may be on the caller's stack.
func (e *Embedded) Glance(key string) string {
	text, _, _ := e.handle.TryText(key)
	return text
}

// Now implements [Store].
func (e *Embedded) Now() int64 { return e.handle.Store().Now() }

// Usable returns why the calling goroutine must not wait for another to
// run an Update: the store is closed, or the caller is inside a transaction.
func (e *Embedded) Usable() error { return e.handle.Usable("Update") }

// Update implements [Store].
func (e *Embedded) Update(ctx context.Context, scope Scope, fn func(Tx) error) error {
	var run struct { // one allocation for both
		permit keyspace.Tx
		tx     embeddedTx
	}
	err := e.handle.Transact(ctx, "Update", keyspace.Rollback, &run.permit, nil, func() error {
		return run.tx.run(e.handle.In(&run.permit), true, fn)
	})
	if err != nil || scope.Replicas == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, scope.ReplicaTimeout)
	defer cancel()
	confirmed, err := e.backlog.Wait(ctx, scope.Replicas)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%w: %d of %d", ErrNotReplicated, confirmed, scope.Replicas)
	case err != nil:
		return fmt.Errorf("%w: %w", ErrNotReplicated, err)
	}
	return nil
}

// Join runs fn inside a user's transaction. If a write finds no room, the earlier ones stand until that rolls back.
func (e *Embedded) Join(tx command.Reads, fn func(Tx) error) error {
	h := keyspace.Handle(tx)
	if h.Store() != e.handle.Store() {
		return ErrOtherStore
	}
	h, err := h.Select(e.handle.Number())
	if err != nil {
		return err
	}
	return new(embeddedTx).run(h, false, fn)
}

// Wait implements [Store].
func (e *Embedded) Wait(ctx context.Context, list string, timeout time.Duration) error {
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, err := e.handle.Block(bounded, "Wait", []string{list}, keyspace.TypeList, func(op *keyspace.Op, key string) (bool, error) {
		found, err := keyspace.Get[*quicklist.List](op, key)
		return found != nil, err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return ctx.Err()
	}
	return err
}

// Facts implements [Store]. No policy evicts a reserved key here.
func (e *Embedded) Facts(context.Context, string) (Facts, error) {
	return Facts{Durable: e.directory != nil && e.directory.Status().Logging}, e.Usable()
}
