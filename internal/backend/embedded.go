package backend

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/backlog"
	"github.com/redkit/redkit/internal/durable"
	"github.com/redkit/redkit/internal/durable/aof"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/quicklist"
)

// ErrOtherStore is the error of joining a transaction that is not on this backend.
var ErrOtherStore = errors.New("the transaction belongs to another store")

// Uncertain reports whether an Update that failed with err may have made its change even so.
func Uncertain(err error) bool {
	return errors.Is(err, ErrReplyLost) || errors.Is(err, ErrNotReplicated) || errors.Is(err, aof.ErrUnknown)
}

// Embedded is the [Store] of one database in this process.
type Embedded struct {
	// Commands serves hot paths, which can assert this type once and save the dynamic call.
	Commands command.Blocking

	handle    keyspace.Handle
	directory *durable.Directory
	backlog   *backlog.Log
}

// NewEmbedded takes a nil directory for a store that is only in memory.
func NewEmbedded(h keyspace.Handle, directory *durable.Directory, log *backlog.Log) *Embedded {
	return &Embedded{command.On(h), h, directory, log}
}

// Get implements [Store].
func (e *Embedded) Get(_ context.Context, key string) (value string, ok bool, err error) {
	return e.Commands.Get(key)
}

// GetMany implements [Store].
func (e *Embedded) GetMany(_ context.Context, keys []string) (values []Optional, err error) {
	values = make([]Optional, len(keys))
	for i, key := range keys {
		if values[i].Value, values[i].OK, err = e.Commands.Get(key); err != nil {
			return nil, err
		}
	}
	return values, nil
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
		return run.tx.run(e.handle.In(&run.permit), fn)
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

// HandleOf returns the handle of a *redkit.Tx, a type that this package cannot name. Package redkit sets it.
var HandleOf func(tx any) keyspace.Handle

// Join runs fn inside a user's transaction. If a write fails, the earlier ones stand until that rolls back.
func (e *Embedded) Join(h keyspace.Handle, fn func(Tx) error) error {
	if h.Store() != e.handle.Store() {
		return ErrOtherStore
	}
	h, err := h.Select(e.handle.Number())
	if err != nil {
		return err
	}
	return new(embeddedTx).run(h, fn)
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

type embeddedTx struct {
	handle   keyspace.Handle
	commands command.Blocking
	now      int64
	err      error // of the first write that failed
}

func (t *embeddedTx) run(h keyspace.Handle, fn func(Tx) error) (err error) {
	var op keyspace.Op
	if err = h.ReadWide(&op, "Update"); err != nil {
		return err
	}
	*t = embeddedTx{handle: h, commands: command.On(h), now: op.Now()}
	op.Close(&err)
	if err = fn(t); err != nil {
		return err
	}
	return t.err
}

func (t *embeddedTx) Now() int64 { return t.now }

func (t *embeddedTx) Read(reads ...*Read) error {
	for _, r := range reads {
		if err := t.read(r); err != nil {
			return err
		}
	}
	return nil
}

func (t *embeddedTx) read(r *Read) (err error) {
	c := &t.commands
	switch r.Kind {
	case String:
		r.Values = make([]Optional, 1)
		r.Values[0].Value, r.Values[0].OK, err = c.Get(r.Key)
	case Fields, Contents:
		r.Values, err = c.HMGet(r.Key, r.Fields...)
	case Head:
		var head []string
		head, err = c.LRange(r.Key, 0, r.Count-1)
		r.Values = make([]Optional, len(head))
		for i, value := range head {
			r.Values[i] = Optional{Value: value, OK: true}
		}
	case Lowest:
		r.Members, err = c.ZRangeWithScores(r.Key, command.ByScore(math.Inf(-1), r.Max).Limit(r.Offset, r.Count))
	case HashLen:
		r.Len, err = c.HLen(r.Key)
	case ListLen:
		r.Len, err = c.LLen(r.Key)
	case ZSetLen:
		r.Len, err = c.ZCard(r.Key)
	}
	return err
}

// Overdraw borrows the rules of a replay, which is never short of memory. The commit still evicts.
func (t *embeddedTx) Overdraw() { t.commands = command.On(t.handle.Replaying()) }

func (t *embeddedTx) Set(key, value string, ttl time.Duration) {
	switch {
	case t.err != nil:
	case ttl == 0:
		t.err = t.commands.Set(key, value)
	default:
		t.err = t.commands.SetEx(key, value, ttl)
	}
}

func (t *embeddedTx) Del(key string) {
	if t.err == nil {
		_, t.err = t.commands.Del(key)
	}
}

func (t *embeddedTx) HSet(key string, fields ...Field) {
	if t.err == nil && len(fields) > 0 {
		_, t.err = t.commands.HMSet(key, fields...)
	}
}

func (t *embeddedTx) HDel(key string, fields ...string) {
	if t.err == nil && len(fields) > 0 {
		_, t.err = t.commands.HDel(key, fields...)
	}
}

func (t *embeddedTx) RPush(key string, values ...string) {
	if t.err == nil && len(values) > 0 {
		_, t.err = t.commands.RPush(key, values...)
	}
}

func (t *embeddedTx) LPop(key string, n int) {
	if t.err == nil && n > 0 {
		_, t.err = t.commands.LPopN(key, n)
	}
}

func (t *embeddedTx) LRem(key, value string) {
	if t.err == nil {
		_, t.err = t.commands.LRem(key, 1, value)
	}
}

func (t *embeddedTx) ZAdd(key string, members ...Z) {
	if t.err == nil && len(members) > 0 {
		_, t.err = t.commands.ZAdd(key, members...)
	}
}

func (t *embeddedTx) ZRem(key string, members ...string) {
	if t.err == nil && len(members) > 0 {
		_, t.err = t.commands.ZRem(key, members...)
	}
}
