package redkit

import (
	"context"
	"errors"
	"fmt"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/backend"
	"github.com/redkit/redkit/internal/backlog"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/durable"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/pubsub"
)

// The aliases keep the embedded fields unexported.
type (
	commands = command.Commands
	blocking = command.Blocking
	provider = backend.Provider
	door     = bridge.Door
)

// DB is a handle on one numbered database of a store. It is safe for concurrent use.
//
// Besides the methods below it has every command: those of [command.Reads],
// [command.Commands] and [command.Blocking]. The package's doc lists them, and this explains one:
//
//	go doc redkit/command XAdd
type DB struct {
	blocking
	handle keyspace.Handle
	*instance
	provider
	door
}

// Backend is where a cache or a queue keeps its data: a [*DB], or a *remote.Client for a
// real Redis. Those are its only implementations, and it has no method for users to call.
type Backend = backend.Backend

// instance is what all handles on a store share.
type instance struct {
	store     *keyspace.Store
	broker    *pubsub.Broker
	backlog   *backlog.Log
	directory *durable.Directory // nil without a Dir
}

// Open returns a handle on database 0 of a new store. Close it when it is no longer
// needed: until then its goroutine keeps it in memory, and keeps a synctest bubble from ending.
//
// With [Options.Dir] it first loads what is there, whether redkit, Redis or Valkey wrote it.
// It cuts off a torn tail that a crash has left. For any other damage it returns a
// [*FileError], and alters nothing.
func Open(options Options) (*DB, error) {
	store, err := options.newStore()
	if err != nil {
		return nil, fmt.Errorf("redkit: Open: %w", err)
	}
	directory, err := options.openDirectory(store)
	if err != nil {
		_ = store.Close()
		return nil, fmt.Errorf("redkit: Open: %w", err)
	}
	handle, _ := store.Handle(0) // every store has one
	store.SetSweeping(true)
	return (&instance{store: store, broker: pubsub.New(store), backlog: backlog.New(store), directory: directory}).newDB(handle), nil
}

func (in *instance) newDB(h keyspace.Handle) *DB {
	return &DB{
		blocking: dispatch.Typed(h),
		handle:   h,
		instance: in,
		provider: backend.Provide(backend.NewEmbedded(h, in.directory, in.backlog)),
		door:     bridge.NewDoor(bridge.Inside{Handle: h, Broker: in.broker, Backlog: in.backlog, Directory: in.directory}),
	}
}

// Select returns a handle on another database of the same store, or ErrNoDatabase.
func (db *DB) Select(number int) (*DB, error) {
	h, err := db.handle.Select(number)
	if err != nil {
		return nil, err
	}
	return db.newDB(h), nil
}

// Close closes the store, for every handle on it. It waits for running commands
// and transactions, fails those that are blocked with ErrClosed, and joins the
// store's goroutines. A long script is stopped and undone. Closing again does nothing.
//
// With a Dir, a nil error means that every write is durable.
func (db *DB) Close() error {
	db.store.StopScripts()
	if db.directory != nil {
		return db.directory.Close()
	}
	if err := db.store.Close(); !errors.Is(err, ErrClosed) {
		return err
	}
	return nil
}

// SetMaxMemory changes [Options.MaxMemory], and evicts down to it if the policy allows.
func (db *DB) SetMaxMemory(bytes int64) error {
	return db.store.Configure(context.Background(), func(s *keyspace.Settings) error {
		s.MaxMemory = bytes
		return nil
	})
}

// SetLimits changes [Options.Limits]. A value converts when it is next written.
func (db *DB) SetLimits(limits Limits) error {
	return db.store.Configure(context.Background(), func(s *keyspace.Settings) error {
		s.Limits = limits.resolve()
		return nil
	})
}
