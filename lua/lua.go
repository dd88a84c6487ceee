package lua

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/str"
	"github.com/redkit/redkit/lua/internal/vm"
	"github.com/redkit/redkit/resp"
)

// The causes that are particular to scripts, for errors.Is.
var (
	ErrDisabled = dispatch.ErrNoEngine
	ErrKilled   = errors.New("the script was killed by SCRIPT KILL or FUNCTION KILL")
	ErrMemory   = vm.ErrMemory
)

// Options bound what scripts may use. The zero value has the defaults.
type Options struct {
	// MaxString is the most bytes in a string that a script builds, and in a reply
	// to it or from it. The default is also the most: 512 MiB.
	MaxString int
	// MaxHeapGrowth ends a script with ErrMemory when a collection finds that the live heap has grown by
	// more bytes, and that the script's own values and writes account for as many. The default is 1 GiB.
	MaxHeapGrowth int64
	// CacheBytes bounds the compiled scripts that are kept, on top of MaxMemory. The default is 64 MiB.
	CacheBytes int
	// Logger hears redis.log. The default is slog.Default().
	Logger *slog.Logger
}

// Enable turns scripting on for db's store: for this package's functions, for [redkit.DB.Do]
// and sessions, and for any server of the store, even one that is running. It starts no
// goroutine, and there is nothing to close. A second call on a store is an error.
func Enable(db *redkit.DB, options Options) error {
	if options.MaxString < 0 || options.MaxString > str.MaxLen || options.MaxHeapGrowth < 0 || options.CacheBytes < 0 {
		return errors.New("lua: Enable: no limit may be negative, nor MaxString over 512 MiB")
	}
	options.MaxString = cmp.Or(options.MaxString, str.MaxLen)
	options.MaxHeapGrowth = cmp.Or(options.MaxHeapGrowth, 1<<30)
	options.CacheBytes = cmp.Or(options.CacheBytes, 64<<20)
	options.Logger = cmp.Or(options.Logger, slog.Default())
	inside := bridge.Open(db)
	if err := inside.Handle.Usable("Enable"); err != nil {
		return err
	}
	if !inside.Handle.Store().SetEngine(newEngine(options, inside.Broker)) {
		return errors.New("lua: Enable: scripting is already on for this store")
	}
	return nil
}

// Target is where a script runs. On a DB it is a transaction of its own. In a Tx it is part
// of that transaction, and a rollback undoes it. In a ReadTx it may only read.
type Target interface {
	*redkit.DB | *redkit.Tx | *redkit.ReadTx
}

// Writable is a [Target] whose libraries may be changed.
type Writable interface{ *redkit.DB | *redkit.Tx }

// Eval runs a script, which sees keys as KEYS and args as ARGV. It compiles each source only once.
//
// The result is the reply that a RESP3 client would get: a script's false is a null, and its true is 1. An
// error reply is an error too. If it comes from a command, it wraps that cause, such as redkit.ErrWrongType.
//
// When ctx ends, the script is stopped and undone. If it has written in a Tx, that whole transaction fails.
func Eval[T Target](ctx context.Context, target T, source string, keys []string, args ...string) (resp.Value, error) {
	return runOn(ctx, target, "EVAL", dispatch.Script{Kind: dispatch.BySource, Name: withoutMark(source), Keys: keys, Args: args})
}

// Call is [Eval] for a function that a library has registered.
func Call[T Target](ctx context.Context, target T, function string, keys []string, args ...string) (resp.Value, error) {
	return runOn(ctx, target, "FCALL", dispatch.Script{Kind: dispatch.ByFunction, Name: function, Keys: keys, Args: args})
}

// Load adds a library, whose first line is like "#!lua name=jobs", and returns its name. It
// replaces one of that name. Libraries are part of the data: they are in the log and in snapshots.
func Load[T Writable](ctx context.Context, target T, code string) (library string, err error) {
	reply, err := inSession(target, "FUNCTION LOAD", func(_ *engine, s *dispatch.Session) error {
		return s.Do(ctx, "FUNCTION", "LOAD", "REPLACE", withoutMark(code))
	})
	return reply.Text, err
}

// Delete removes a library. It is an error if there is none of that name.
func Delete[T Writable](ctx context.Context, target T, library string) error {
	_, err := inSession(target, "FUNCTION DELETE", func(_ *engine, s *dispatch.Session) error {
		return s.Do(ctx, "FUNCTION", "DELETE", library)
	})
	return err
}

// withoutMark drops the byte order mark that some editors put in a file. Redis would refuse a library that kept it.
func withoutMark(source string) string { return strings.TrimPrefix(source, "\ufeff") }

func runOn[T Target](ctx context.Context, target T, name string, script dispatch.Script) (resp.Value, error) {
	_, script.ReadOnly = any(target).(*redkit.ReadTx)
	return inSession(target, name, func(e *engine, s *dispatch.Session) error { return e.Run(ctx, s, script) })
}

func handleOf[T Target](target T) (h keyspace.Handle) {
	switch t := any(target).(type) {
	case *redkit.DB:
		h = keyspace.Handle(t.Reads)
	case *redkit.Tx:
		h = keyspace.Handle(t.Reads)
	case *redkit.ReadTx:
		h = keyspace.Handle(t.Reads)
	}
	return h
}

func inSession[T Target](target T, name string, fn func(*engine, *dispatch.Session) error) (resp.Value, error) {
	handle := handleOf(target)
	err := ErrDisabled
	if e, ok := handle.Store().Engine().(*engine); ok {
		s := e.commands().NewSession(handle)
		s.Out.RESP3 = true
		if err = fn(e, s); err == nil {
			return resp.Decode(s.Out.Buf)
		}
	}
	if named, ok := err.(*redkit.Error); ok { //nolint:errorlint // One deeper in is about a command of the script.
		return resp.Value{}, named
	}
	return resp.Value{}, &redkit.Error{Command: name, Err: err}
}
