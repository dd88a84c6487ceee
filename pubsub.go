package redkit

import (
	"context"
	"errors"
	"iter"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/pubsub"
)

type (
	// Message is something that was published: its Channel, its Payload and, for
	// a subscription to a pattern, the Pattern that matched.
	Message = pubsub.Message

	// Buffer bounds what waits for one subscriber: Messages (65,536 by default)
	// and the Bytes of their channels and payloads, or keys (32 MiB by default).
	Buffer = pubsub.Buffer

	// MissedError marks the place where a subscriber's buffer was full. Its
	// Count is how many messages or events were dropped there. Receiving goes on after it.
	MissedError = pubsub.MissedError
)

// ErrUnsubscribed is the cause of errors from a [Subscription] or an [EventFeed] that has been closed.
var ErrUnsubscribed = pubsub.ErrUnsubscribed

// Publish sends a message, and returns how many subscriptions it matched. It
// never waits for them. Channels are the same in all databases. O(patterns + receivers).
func (db *DB) Publish(channel, payload string) (receivers int, err error) {
	return db.broker.Publish(&db.handle, pubsub.Channel, channel, payload)
}

// Publish sends a message when the transaction commits, and never if it rolls
// back. It returns how many subscriptions match now.
func (tx *Tx) Publish(channel, payload string) (receivers int, err error) {
	return tx.broker.Publish((*keyspace.Handle)(&tx.Reads), pubsub.Channel, channel, payload)
}

// Subscription receives a message once for each of its channels and patterns that
// matches, in the order of publishing. It is safe for concurrent use. Close it when it is no longer needed.
type Subscription struct {
	db    *DB
	inner *pubsub.Subscription
}

// SubscribeOptions describes a subscription.
type SubscribeOptions struct {
	Channels []string
	Patterns []string // globs, as for Keys
	Buffer   Buffer
}

// Subscribe subscribes to channels.
func (db *DB) Subscribe(channels ...string) (*Subscription, error) {
	return db.SubscribeWith(SubscribeOptions{Channels: channels})
}

// PSubscribe subscribes to the channels that match patterns.
func (db *DB) PSubscribe(patterns ...string) (*Subscription, error) {
	return db.SubscribeWith(SubscribeOptions{Patterns: patterns})
}

// SubscribeWith subscribes to channels and patterns, or to none for now.
func (db *DB) SubscribeWith(options SubscribeOptions) (*Subscription, error) {
	inner, err := db.broker.Subscribe(options.Buffer)
	if err != nil {
		return nil, err
	}
	s := &Subscription{db, inner}
	if err = s.Subscribe(options.Channels...); err == nil {
		err = s.PSubscribe(options.Patterns...)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Subscribe adds channels.
func (s *Subscription) Subscribe(channels ...string) error { return s.add(pubsub.Channel, channels) }

// PSubscribe adds patterns.
func (s *Subscription) PSubscribe(patterns ...string) error { return s.add(pubsub.Pattern, patterns) }

func (s *Subscription) add(kind pubsub.Kind, names []string) error {
	if err := s.db.handle.Usable("SUBSCRIBE"); err != nil {
		return err
	}
	return s.inner.Add(kind, names...)
}

// Unsubscribe removes channels or, without any, all of them. Messages that are waiting stay.
func (s *Subscription) Unsubscribe(channels ...string) { s.inner.Remove(pubsub.Channel, channels...) }

// PUnsubscribe removes patterns or, without any, all of them. Messages that are waiting stay.
func (s *Subscription) PUnsubscribe(patterns ...string) { s.inner.Remove(pubsub.Pattern, patterns...) }

// Receive waits for the next message, or returns a *[MissedError] in place of those that
// did not fit the buffer. When the store closes, what is waiting comes first, then ErrClosed.
func (s *Subscription) Receive(ctx context.Context) (Message, error) {
	delivery, err := s.inner.Receive(ctx)
	return delivery.Message, err
}

// All yields what Receive returns. It goes on after a *[MissedError], ends after
// any other error, and ends without one when the subscription is closed.
func (s *Subscription) All(ctx context.Context) iter.Seq2[Message, error] {
	return receiveAll(ctx, s.Receive)
}

// Close ends the subscription, drops what is waiting, and wakes its receivers
// with ErrUnsubscribed. Closing again does nothing.
func (s *Subscription) Close() { s.inner.Close() }

func receiveAll[T any](ctx context.Context, receive func(context.Context) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for {
			value, err := receive(ctx)
			_, gap := errors.AsType[*MissedError](err)
			if errors.Is(err, ErrUnsubscribed) || !yield(value, err) || err != nil && !gap {
				return
			}
		}
	}
}
