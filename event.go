package redkit

import (
	"context"
	"iter"

	"github.com/redkit/redkit/internal/pubsub"
)

type (
	// Event is one change: its Reason, Database and Key, and its Name in Redis's
	// keyspace notifications, such as "hset" or "rename_to".
	Event = pubsub.Event

	// Reason is why a key changed. In [EventOptions], several are joined with |.
	Reason = pubsub.Reason
)

// The reasons for an event.
const (
	ReasonSet     = pubsub.Set     // the key was created, or its value or TTL changed
	ReasonDeleted = pubsub.Deleted // a command removed the key, or its last element
	ReasonExpired = pubsub.Expired // its time was up
	ReasonEvicted = pubsub.Evicted // it made room under a cap
	ReasonFlushed = pubsub.Flushed // the whole database was flushed, swapped or loaded; there is no Key
)

// EventOptions chooses events. The zero value means all those of the handle's database.
type EventOptions struct {
	Reasons      Reason // zero for all
	Match        string // a glob for the key; a flush matches any
	AllDatabases bool
	Buffer       Buffer
}

// EventFeed receives keyspace events. Those of one command or transaction arrive
// together, after its commit, or are all missed. It is safe for concurrent use.
// Close it when it is no longer needed: writes are slower while there is one.
type EventFeed struct{ inner *pubsub.Feed }

// Events subscribes to every change from its return on. The context covers only
// the wait for a running transaction to end.
func (db *DB) Events(ctx context.Context, options EventOptions) (*EventFeed, error) {
	filter := pubsub.Filter{Database: db.handle.Number(), Reasons: options.Reasons, Match: options.Match}
	if options.AllDatabases {
		filter.Database = pubsub.AllDatabases
	}
	inner, err := db.broker.Feed(ctx, filter, options.Buffer)
	if err != nil {
		return nil, err
	}
	return &EventFeed{inner}, nil
}

// Receive waits for the next event, with the errors of [Subscription.Receive].
func (f *EventFeed) Receive(ctx context.Context) (Event, error) { return f.inner.Receive(ctx) }

// All yields what Receive returns, as [Subscription.All] does.
func (f *EventFeed) All(ctx context.Context) iter.Seq2[Event, error] {
	return receiveAll(ctx, f.Receive)
}

// Close ends the feed, as [Subscription.Close] does.
func (f *EventFeed) Close() { f.inner.Close() }
