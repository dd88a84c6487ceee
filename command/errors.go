package command

import (
	"errors"

	"github.com/redkit/redkit/internal/keyspace"
)

// Error is a failed command. Its fields are the Command's name, the Key, and the cause, Err.
type Error = keyspace.Error

// The causes that any command can have.
var (
	ErrWrongType     = keyspace.ErrWrongType     // the key holds another type
	ErrOutOfMemory   = keyspace.ErrOutOfMemory   // a cap is reached, and the policy cannot evict enough
	ErrTooLarge      = keyspace.ErrTooLarge      // the one value would be larger than MaxMemory
	ErrTooLong       = keyspace.ErrTooLong       // a key or string is longer than 512 MiB
	ErrNoDatabase    = keyspace.ErrNoDatabase    // the database number is out of range
	ErrClosed        = keyspace.ErrClosed        // the store is closed
	ErrTxDone        = keyspace.ErrTxDone        // a Tx was used after its callback returned
	ErrInTransaction = keyspace.ErrInTransaction // the DB was used inside a transaction's callback
	ErrCrossSlot     = keyspace.ErrCrossSlot     // under ClusterRules, the keys are in different hash slots
	ErrOneDatabase   = keyspace.ErrOneDatabase   // under ClusterRules, there is only database 0
)

// The causes that several families of commands share.
var (
	ErrNoSuchKey  = errors.New("no such key")
	ErrNotInteger = errors.New("the value is not a 64-bit integer")
	ErrNotFloat   = errors.New("the value is not a valid float")
	ErrOverflow   = errors.New("the result would overflow a 64-bit integer")
	ErrNaN        = errors.New("the result would be NaN or infinite")
	ErrInvalidTTL = errors.New("the TTL or deadline is not positive, or is out of range")
	ErrOutOfRange = errors.New("an index, offset or count is out of range")
	ErrOptions    = errors.New("the options contradict each other")
)
