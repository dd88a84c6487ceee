package redkit

import (
	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/keyspace"
)

// Error is a failed command. Its fields are the Command's name, the Key, and the cause, Err.
type Error = command.Error

// The causes of errors that many commands share, for errors.Is.
var (
	ErrWrongType   = command.ErrWrongType   // the key holds another type
	ErrOutOfMemory = command.ErrOutOfMemory // a cap is reached, and the policy cannot evict enough
	ErrTooLarge    = command.ErrTooLarge    // the one value would be larger than MaxMemory
	ErrTooLong     = command.ErrTooLong     // a key or string is longer than 512 MiB
	ErrNoDatabase  = command.ErrNoDatabase  // the database number is out of range
	ErrClosed      = command.ErrClosed      // the store is closed

	ErrNoSuchKey  = command.ErrNoSuchKey  // the command needs a key that exists
	ErrNotInteger = command.ErrNotInteger // the value is not a 64-bit integer
	ErrNotFloat   = command.ErrNotFloat   // the value or argument is not a number
	ErrOverflow   = command.ErrOverflow   // the result would not fit 64 bits
	ErrNaN        = command.ErrNaN        // the result would be NaN or infinite
	ErrInvalidTTL = command.ErrInvalidTTL // a TTL or deadline is not positive, or is out of range
	ErrOutOfRange = command.ErrOutOfRange // an index, offset or count is out of range
	ErrOptions    = command.ErrOptions    // the options contradict each other

	ErrTxDone        = command.ErrTxDone        // a Tx was used after its callback returned
	ErrInTransaction = command.ErrInTransaction // the DB was used inside a transaction's callback
	ErrConflict      = keyspace.ErrConflict     // a watched key has changed

	ErrCrossSlot   = command.ErrCrossSlot   // under ClusterRules, the keys are in different hash slots
	ErrOneDatabase = command.ErrOneDatabase // under ClusterRules, there is only database 0

	ErrReadOnly   = keyspace.ErrReadOnly   // the store follows a primary: see package replication
	ErrNoReplicas = keyspace.ErrNoReplicas // a server's min-replicas-to-write is not met
)
