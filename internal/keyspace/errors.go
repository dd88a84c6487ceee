package keyspace

import (
	"errors"
	"fmt"
)

// The causes of failure that do not depend on the command.
var (
	ErrClosed          = errors.New("the store is closed")
	ErrWrongType       = errors.New("the key holds the wrong kind of value")
	ErrOutOfMemory     = errors.New("the store is full, and eviction cannot make enough room")
	ErrTooLarge        = errors.New("the value is larger than the memory cap")
	ErrTooLong         = errors.New("a key or string is longer than 512 MiB")
	ErrNoDatabase      = errors.New("the database number is out of range")
	ErrInTransaction   = errors.New("the store was called from inside its own transaction: use the Tx")
	ErrTxDone          = errors.New("the transaction has ended")
	ErrConflict        = errors.New("a watched key has changed")
	ErrSnapshotStalled = errors.New("the snapshot's writer is too slow for the changes made meanwhile")
	ErrReadOnly        = errors.New("the store is a replica, and only its primary can change it")
	ErrNoReplicas      = errors.New("too few replicas are in step (min-replicas-to-write)")
	ErrDuplicateKey    = errors.New("the key occurs twice")
)

// Error is a failed command.
type Error struct {
	Command string // its Redis name, such as "HSET"
	Key     string // the key that it was working on, if any
	Err     error  // the cause, for errors.Is
}

func (e *Error) Error() string {
	if e.Key == "" {
		return fmt.Sprintf("redkit: %s: %v", e.Command, e.Err)
	}
	return fmt.Sprintf("redkit: %s %.100q: %v", e.Command, e.Key, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// UncertainError refuses a command that Redis has logged as it was sent, and whose result there cannot be known.
type UncertainError struct {
	What string // the kind of command, and what its result depends on
	Key  string // the only one that it writes
}

func (e *UncertainError) Error() string { return "the result cannot be known of a " + e.What }
