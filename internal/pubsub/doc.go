// Package pubsub carries published messages and keyspace events to subscribers.
//
//	Publish ─────────────┐             ┌─ queue ─ Subscription.Receive
//	                     ├─ Broker ────┤
//	Store's listener ────┘             └─ queue ─ Feed.Receive
//	(changes, and what a transaction posts)
//
// A sender only copies into queues, so no subscriber's code runs under a lock
// and none is ever waited for. The unit of sending is a batch: one message, or
// all of one command or transaction. A queue takes its share of a batch whole or
// not at all, and where it has dropped some, its receiver gets a [MissedError].
// Batches have one order, which all subscribers see.
//
// The store reports changes only while there is a feed, or notifications are on.
package pubsub
