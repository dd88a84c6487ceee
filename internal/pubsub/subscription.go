package pubsub

import (
	"maps"
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/keyspace"
)

// Message is something that was published.
type Message struct {
	Channel string
	Pattern string // the pattern that matched, for a subscription to one
	Payload string
}

// Delivery is a message, with the kind of name through which it came.
type Delivery struct {
	Message
	Via Kind
}

// Subscription receives a message once for each of its names that matches. It is safe for concurrent use.
type Subscription struct {
	queue[Delivery]
	names [kinds]map[string]struct{} // guarded by the broker's mutex
	sink  func(Delivery)             // if set, it takes the place of the queue
}

// Subscribe returns a subscription that has no names yet.
func (b *Broker) Subscribe(limit Buffer) (*Subscription, error) {
	s := new(Subscription)
	if err := s.init(b, "SUBSCRIBE", limit); err != nil {
		return nil, err
	}
	return s, nil
}

// SubscribeInto is [Broker.Subscribe] for a subscriber with a buffer of its own, such as
// a connection. The sink runs under locks, so it must only copy.
func (b *Broker) SubscribeInto(sink func(Delivery)) *Subscription {
	s, _ := b.Subscribe(Buffer{}) // the default limits are valid
	s.sink = sink
	return s
}

// Add subscribes to names, at one instant.
func (s *Subscription) Add(kind Kind, names ...string) error {
	b := s.broker
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.closed {
		return &keyspace.Error{Command: "SUBSCRIBE", Err: ErrUnsubscribed}
	}
	if s.names[kind] == nil {
		s.names[kind] = map[string]struct{}{}
	}
	for _, name := range names {
		name = strings.Clone(name)
		if b.subscribers[kind][name] == nil {
			b.subscribers[kind][name] = map[*Subscription]struct{}{}
		}
		b.subscribers[kind][name][s], s.names[kind][name] = struct{}{}, struct{}{}
	}
	return nil
}

// Remove unsubscribes from names or, without any, from all of that kind. Messages that are waiting stay.
func (s *Subscription) Remove(kind Kind, names ...string) {
	s.broker.mu.Lock()
	defer s.broker.mu.Unlock()
	s.remove(kind, names)
}

func (s *Subscription) remove(kind Kind, names []string) {
	if len(names) == 0 {
		names = slices.Collect(maps.Keys(s.names[kind]))
	}
	all := s.broker.subscribers[kind]
	for _, name := range names {
		delete(s.names[kind], name)
		if delete(all[name], s); len(all[name]) == 0 {
			delete(all, name)
		}
	}
}

// Names returns the subscription's names of one kind, sorted.
func (s *Subscription) Names(kind Kind) []string {
	s.broker.mu.Lock()
	defer s.broker.mu.Unlock()
	return slices.Sorted(maps.Keys(s.names[kind]))
}

// Count returns how many names of one kind the subscription has.
func (s *Subscription) Count(kind Kind) int {
	s.broker.mu.Lock()
	defer s.broker.mu.Unlock()
	return len(s.names[kind])
}

// Close unsubscribes from everything, drops what is waiting, and wakes the receivers with ErrUnsubscribed.
func (s *Subscription) Close() {
	s.broker.mu.Lock()
	defer s.broker.mu.Unlock()
	for kind := range kinds {
		s.remove(kind, nil)
	}
	s.close()
}
