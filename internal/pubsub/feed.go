package pubsub

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/glob"
	"github.com/redkit/redkit/internal/keyspace"
)

// Reason is why a key changed. In a filter, several are joined with |.
type Reason uint8

// The reasons for an event.
const (
	Set Reason = 1 << iota
	Deleted
	Expired
	Evicted
	Flushed

	allReasons = Set | Deleted | Expired | Evicted | Flushed
)

func (r Reason) String() string {
	if r == 0 || r&^allReasons != 0 {
		return fmt.Sprintf("Reason(%d)", uint8(r))
	}
	var names []string
	for i, name := range []string{"set", "deleted", "expired", "evicted", "flushed"} {
		if r&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, "|")
}

func reasonFor(c *keyspace.Change) Reason {
	switch {
	case c.Class == keyspace.ClassExpired:
		return Expired
	case c.Class == keyspace.ClassEvicted:
		return Evicted
	case c.Class == keyspace.ClassFlushed:
		return Flushed
	case c.Removed:
		return Deleted
	}
	return Set
}

// Event is one change to a key, or a flush.
type Event struct {
	Reason   Reason
	Database int
	Key      string // empty for a flush
	Name     string // as in Redis's keyspace notifications, such as "hset" or "rename_to"; or "flush"
}

// AllDatabases is a Filter's Database that stands for every one.
const AllDatabases = -1

// Filter chooses events. Those that it leaves out take no room, and are not missed.
type Filter struct {
	Database int
	Reasons  Reason // zero for all
	Match    string // a pattern for the key, or empty; a flush matches any
}

// Feed is a subscription to keyspace events. It is safe for concurrent use.
type Feed struct {
	queue[Event]
	filter Filter
}

// Feed returns a feed that misses no later change. For that it waits for a running transaction to end.
func (b *Broker) Feed(ctx context.Context, filter Filter, limit Buffer) (*Feed, error) {
	const name = "Events"
	if filter.Reasons&^allReasons != 0 {
		return nil, &keyspace.Error{Command: name, Err: fmt.Errorf("%v is not a set of reasons", filter.Reasons)}
	}
	f := &Feed{filter: filter}
	if err := f.init(b, name, limit); err != nil {
		return nil, err
	}
	b.mu.Lock()
	b.feeds = append(b.feeds, f)
	b.listen()
	b.mu.Unlock()
	if err := b.handle.Store().Settle(ctx, name); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *Feed) offer(c *keyspace.Change) {
	reason, want := reasonFor(c), &f.filter
	if (want.Database == c.Database || want.Database == AllDatabases) &&
		(want.Reasons == 0 || want.Reasons&reason != 0) &&
		(want.Match == "" || reason == Flushed || glob.Match(want.Match, c.Key)) {
		f.stage(Event{reason, c.Database, c.Key, c.Event}, len(c.Key))
	}
}

// Close ends the feed, drops what is waiting, and wakes the receivers with ErrUnsubscribed.
func (f *Feed) Close() {
	b := f.broker
	b.mu.Lock()
	defer b.mu.Unlock()
	b.feeds = slices.DeleteFunc(b.feeds, func(other *Feed) bool { return other == f })
	b.listen()
	f.close()
}
