package redkit

import (
	"context"
	"sync/atomic"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/pubsub"
)

// Tx is a running transaction. It is valid until its callback returns: after that its methods give ErrTxDone.
//
// Besides the methods below it has every command that does not wait: those of [command.Reads]
// and [command.Commands]. The package's doc lists them, and this explains one:
//
//	go doc redkit/command XAdd
type Tx struct {
	commands
	broker *pubsub.Broker
}

// ReadTx is a running read-only transaction, with the commands of [command.Reads]. A DB and a Tx
// have a Reads too, so a function that only reads can take a *command.Reads and serve all three.
type ReadTx struct{ command.Reads }

func newTx(h keyspace.Handle, b *pubsub.Broker) Tx { return Tx{dispatch.Typed(h).Commands, b} }

// Select returns the same transaction on another database.
func (tx *Tx) Select(number int) (*Tx, error) {
	h, err := selectIn(keyspace.Handle(tx.Reads), number)
	if err != nil {
		return nil, err
	}
	return new(newTx(h, tx.broker)), nil
}

// Select returns the same transaction on another database.
func (tx *ReadTx) Select(number int) (*ReadTx, error) {
	h, err := selectIn(keyspace.Handle(tx.Reads), number)
	if err != nil {
		return nil, err
	}
	return &ReadTx{command.Reads(h)}, nil
}

func selectIn(h keyspace.Handle, number int) (keyspace.Handle, error) {
	if err := h.Usable("SELECT"); err != nil {
		return h, err
	}
	return h.Select(number)
}

// Update runs fn as one transaction, on any keys. It sees its own writes, time
// stands still in it, and nobody sees a part of it. If fn returns an error or
// panics, everything is undone, and Update returns that error or panics too.
//
// Transactions run one at a time, and keep what they touch locked, so fn should
// be quick. The context covers the wait for that turn. Inside fn use tx: a call
// on the DB gives ErrInTransaction. Do not wait there for another goroutine that uses the DB.
//
// Replaced values are kept until the end, on top of MaxMemory.
// Eviction waits for the commit, so a transaction may add at most MaxMemory
// bytes and MaxKeys keys. Past that, its commands fail with ErrOutOfMemory.
func (db *DB) Update(ctx context.Context, fn func(tx *Tx) error) error {
	return db.update(ctx, nil, fn)
}

func (db *DB) update(ctx context.Context, watch *keyspace.Watch, fn func(tx *Tx) error) error {
	var run struct { // one allocation for both
		permit keyspace.Tx
		tx     Tx
	}
	run.tx = newTx(db.handle.In(&run.permit), db.broker)
	return db.handle.Transact(ctx, "Update", keyspace.Rollback, &run.permit, watch, func() error { return fn(&run.tx) })
}

// View is the read-only form of [DB.Update]: all that fn reads is from one state of the store.
func (db *DB) View(ctx context.Context, fn func(tx *ReadTx) error) error {
	var run struct {
		permit keyspace.Tx
		tx     ReadTx
	}
	run.tx.Reads = command.Reads(db.handle.In(&run.permit))
	return db.handle.Transact(ctx, "View", keyspace.ReadOnly, &run.permit, nil, func() error { return fn(&run.tx) })
}

// Watch is an optimistic transaction: it holds no lock while the caller reads and thinks.
type Watch struct {
	db    *DB
	watch keyspace.Watch
	ended atomic.Bool
}

// Watch watches keys, as Redis's WATCH does, for as long as fn runs. There, read
// with the DB, take as long as is needed, and write with [Watch.Update].
func (db *DB) Watch(ctx context.Context, fn func(w *Watch) error, keys ...string) error {
	w := &Watch{db: db}
	if err := db.handle.Watch(ctx, &w.watch, keys...); err != nil {
		return err
	}
	defer w.watch.Release()
	defer w.ended.Store(true)
	return fn(w)
}

// Update is [DB.Update], unless a watched key has been written, removed, evicted
// or flushed, or has expired. Then it returns ErrConflict and does not call fn.
// Its own writes count, for a second Update. Once the Watch has ended it returns ErrTxDone.
func (w *Watch) Update(ctx context.Context, fn func(tx *Tx) error) error {
	return w.db.update(ctx, &w.watch, func(tx *Tx) error {
		if w.ended.Load() { // checked here, as the watch can end while another goroutine waits for its turn
			return &Error{Command: "Update", Err: ErrTxDone}
		}
		return fn(tx)
	})
}
