package pubsub

import (
	"slices"
	"strings"
	"sync"

	"github.com/redkit/redkit/internal/glob"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/str"
)

// Kind is a namespace of subscriptions.
type Kind uint8

// The kinds of subscription. Patterns match channels, but not shard channels.
const (
	Channel Kind = iota
	Pattern
	Shard
	kinds
)

// Broker is the pub/sub of one store. Channels are the same in all its databases.
type Broker struct {
	handle keyspace.Handle

	// mu is taken under the store's locks, and is never held while waiting for one.
	mu            sync.Mutex
	subscribers   [kinds]map[string]map[*Subscription]struct{}
	feeds         []*Feed
	observers     []*func([]keyspace.Change)
	notifications Notifications
	touched       []interface{ flush() } // the queues with a share of the current batch
}

// New returns a broker, which becomes the store's listener.
func New(store *keyspace.Store) *Broker {
	b := new(Broker)
	b.handle, _ = store.Handle(0) // every store has one
	for kind := range b.subscribers {
		b.subscribers[kind] = map[string]map[*Subscription]struct{}{}
	}
	b.listen()
	return b
}

// listen tells the store whether anybody wants its changes.
func (b *Broker) listen() {
	b.handle.Store().ListenToBatches(b.hear, len(b.feeds)+len(b.observers) > 0 || b.notifications.active())
}

// Observe adds a listener under the rules of [keyspace.Store.ListenToBatches], until stop is called.
// It runs on the goroutine that made the changes, and must not call the broker.
func (b *Broker) Observe(observer func([]keyspace.Change)) (stop func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.observers = append(b.observers, &observer)
	b.listen()
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.observers = slices.DeleteFunc(b.observers, func(o *func([]keyspace.Change)) bool { return o == &observer })
		b.listen()
	}
}

// hear sends what one op or transaction did.
func (b *Broker) hear(changes []keyspace.Change) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, observer := range b.observers {
		(*observer)(changes)
	}
	for i := range changes {
		switch c := &changes[i]; c.Class {
		case keyspace.ClassMessage:
			b.stage(Channel, c.Key, c.Event)
		case keyspace.ClassShardMessage:
			b.stage(Shard, c.Key, c.Event)
		case keyspace.ClassNew:
			b.notify(c)
		default:
			for _, f := range b.feeds {
				f.offer(c)
			}
			b.notify(c)
		}
	}
	b.flush()
}

// audience calls visit for each set of subscribers that a channel reaches, and returns their number.
func (b *Broker) audience(kind Kind, channel string, visit func(Kind, string, map[*Subscription]struct{})) int {
	direct := b.subscribers[kind][channel]
	visit(kind, "", direct)
	n := len(direct)
	if kind == Channel {
		for pattern, subscribers := range b.subscribers[Pattern] {
			if glob.Match(pattern, channel) {
				visit(Pattern, pattern, subscribers)
				n += len(subscribers)
			}
		}
	}
	return n
}

func (b *Broker) stage(kind Kind, channel, payload string) int {
	return b.audience(kind, channel, func(via Kind, pattern string, subscribers map[*Subscription]struct{}) {
		for s := range subscribers {
			if d := (Delivery{Message{channel, pattern, payload}, via}); s.sink != nil {
				s.sink(d)
			} else {
				s.stage(d, len(channel)+len(payload))
			}
		}
	})
}

func (b *Broker) flush() {
	for _, q := range b.touched {
		q.flush()
	}
	clear(b.touched)
	b.touched = b.touched[:0]
}

// Publish sends a copy of a message to a Channel or a Shard channel, and returns
// how many subscriptions it matches now. Through a transaction's handle it is sent at the commit.
func (b *Broker) Publish(h *keyspace.Handle, kind Kind, channel, payload string) (receivers int, err error) {
	name, class := "PUBLISH", keyspace.ClassMessage
	if kind == Shard {
		name, class = "SPUBLISH", keyspace.ClassShardMessage
	}
	if max(len(channel), len(payload)) > str.MaxLen {
		return 0, &keyspace.Error{Command: name, Err: keyspace.ErrTooLong}
	}
	channel, payload = strings.Clone(channel), strings.Clone(payload)
	if !h.Joins() {
		if err = h.Usable(name); err != nil {
			return 0, err
		}
		h.Store().Relay(name, channel, payload)
		b.mu.Lock()
		defer b.mu.Unlock()
		defer b.flush()
		return b.stage(kind, channel, payload), nil
	}
	var op keyspace.Op
	if err = h.ReadWide(&op, name); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	op.Post(class, channel, payload)
	op.Relay(name, channel, payload)
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.audience(kind, channel, func(Kind, string, map[*Subscription]struct{}) {}), nil
}

// Active returns, sorted, the names of one kind that have a subscriber and match a pattern.
func (b *Broker) Active(kind Kind, pattern string) (names []string) {
	b.mu.Lock()
	for name := range b.subscribers[kind] {
		names = append(names, name)
	}
	b.mu.Unlock()
	names = slices.DeleteFunc(names, func(name string) bool { return !glob.Match(pattern, name) })
	slices.Sort(names)
	return names
}

// Count returns how many names of one kind have a subscriber.
func (b *Broker) Count(kind Kind) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.subscribers[kind])
}

// Subscribers returns how many subscriptions have exactly this name.
func (b *Broker) Subscribers(kind Kind, name string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.subscribers[kind][name])
}
