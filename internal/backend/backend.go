// Package backend is the one narrow interface on which packages cache and queue are
// written. [Embedded] implements it on a store in this process, and package remote on a server.
package backend

import (
	"context"
	"errors"
	"time"

	"github.com/redkit/redkit/command"
)

// Backend is what users pass around. Only a type that embeds a [Provider] can be one.
type Backend interface{ store() Store }

// Provider makes the type that embeds it a [Backend], and adds nothing to that type's API.
type Provider struct{ s Store }

func (p Provider) store() Store { return p.s }

// Provide returns the Provider of a Store.
func Provide(s Store) Provider { return Provider{s} }

// Of returns the Store behind a Backend.
func Of(b Backend) Store { return b.store() }

// The causes of errors that come of a network, for errors.Is.
var (
	ErrUnavailable   = errors.New("the server is unavailable")
	ErrReplyLost     = errors.New("the reply was lost, so the change may or may not have been made")
	ErrNotReplicated = errors.New("the change was made, but too few replicas have confirmed it")
)

// Optional is a string that may be missing.
type Optional = command.Optional

// Store is safe for concurrent use. Times are Unix milliseconds on the backend's clock.
type Store interface {
	// GetMany returns the string at each key, of any slots, pipelined. It is not atomic.
	GetMany(ctx context.Context, keys []string) ([]Optional, error)
	// Now costs no round trip, so for a server it is an estimate. A lease needs [Tx.Now].
	Now() int64

	// Update runs fn as one transaction, and returns fn's error as it is. After an
	// error nothing has changed, unless it is ErrReplyLost, ErrNotReplicated or a disk's failure.
	//
	// A server runs fn again whenever what it has read changes before the commit, so
	// fn must start afresh each time. In this process fn runs once, under the store's
	// locks: it must be quick, and must not use the Store.
	Update(ctx context.Context, scope Scope, fn func(Tx) error) error
	// Wait returns once the list at a key has an element, or after the timeout, and takes nothing.
	Wait(ctx context.Context, list string, timeout time.Duration) error

	// Facts describes whatever holds the key.
	Facts(ctx context.Context, key string) (Facts, error)
}

// Scope says where a transaction runs, and how sure its outcome must be.
type Scope struct {
	// Key is any key of the hash slot that all the transaction's keys are in.
	Key string
	// Receipts is a key of that slot, in which a server notes recent commits, so that one whose
	// reply is lost can be sent again and still be applied once. Without it that is ErrReplyLost.
	Receipts string
	// Replicas is how many replicas must have the outcome, even one that changed
	// nothing, before Update succeeds. On a server it needs Receipts.
	Replicas int
	// ReplicaTimeout bounds the wait for them.
	ReplicaTimeout time.Duration
}

// Facts says what can make a backend lose keys.
type Facts struct {
	// Evicts names the policy under which a reserved key with no TTL can be evicted, or is "".
	Evicts string
	// Durable is set if writes go to a log, and so outlive the process.
	Durable bool
}

// Tx is a transaction: first its reads, then its writes. No read may follow a write.
// A write returns nothing: if one fails, so does the transaction. No call takes more than 3,000 elements.
// A write keeps its slice until the commit. A Set must be its transaction's only write.
// Add to a key before removing from it: while a slot migrates, a key that a transaction has emptied cannot be touched again.
type Tx interface {
	// Read fills in the reads, from one state of the store and in one round trip.
	Read(reads ...*Read) error
	// Now is the time of the first Read, which may have no arguments, and must have come before.
	Now() int64

	// Set stores a string. The TTL is rounded up to a millisecond, and 0 means none.
	Set(key, value string, ttl time.Duration)
	Del(key string)
	HSet(key string, fields ...Field)
	HDel(key string, fields ...string)
	RPush(key string, values ...string)
	// LPop drops n elements from the head.
	LPop(key string, n int)
	// LRem drops the first element that equals value.
	LRem(key, value string)
	ZAdd(key string, members ...Z)
	ZRem(key string, members ...string)

	// Overdraw comes before the writes, which must be to a queue's keys, and lets them pass the memory cap: draining a full
	// queue takes a little room first. Without it a server checks only the first, so make that the largest. There it needs Receipts.
	Overdraw()
}

// Field is a hash's field and its value.
type Field = command.Field

// Z is a sorted set's member and its score.
type Z = command.Z

// Kind is what a [Read] asks for.
type Kind uint8

// The first three kinds are checked: a transaction commits only if what they found still holds.
// The others are hints, which on a server may be out of date by then.
const (
	String Kind = iota // the string at Key, in Values[0]
	Fields             // the hash's Fields, in Values
	Head               // up to Count elements of a list, in Values. More may have been appended by the commit.

	Lowest   // up to Count members of a sorted set that score at most Max, in Members
	HashLen  // in Len
	ListLen  // in Len
	ZSetLen  // in Len
	Contents // as Fields, but unchecked: for large values that a checked read vouches for
)

// Read is a question about one key, and its answer.
type Read struct {
	Kind   Kind
	Key    string
	Fields []string // at least one
	Count  int      // Count is at least 1
	Max    float64

	Values  []Optional
	Members []Z
	Len     int
}
