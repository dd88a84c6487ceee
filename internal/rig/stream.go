package rig

import (
	"fmt"

	"github.com/redkit/redkit/stream"
)

// The functions here make the elements of a stream, in the order in which they
// come. Times are left out, as a real server stamps its own when it replays a log.

// StreamCounters is a stream's first element.
func StreamCounters(last, maxDeleted string, added int64) Elem {
	return Elem{Name: "counters", Value: fmt.Sprintln(last, maxDeleted, added)}
}

// StreamEntry is an entry.
func StreamEntry(id string, fields []string) Elem {
	return Elem{Name: id, Value: fmt.Sprintf("%q", fields)}
}

// StreamGroup is a group. Redis 8 bounds the entries that it has read by those added, but only on some paths.
func StreamGroup(name, last string, read, added int64) Elem {
	return Elem{Name: "group " + name, Value: fmt.Sprintln(last, min(read, added))}
}

// StreamPending is an item of the last group's pending list.
func StreamPending(id, consumer string, deliveries int64) Elem {
	return Elem{Name: "pending " + id, Value: fmt.Sprintln(consumer, deliveries)}
}

// StreamConsumer is a consumer of the last group.
func StreamConsumer(name string) Elem { return Elem{Name: "consumer " + name} }

func streamElems(s *stream.Stream) []Elem {
	c := s.Counters()
	all := []Elem{StreamCounters(c.LastID.String(), c.MaxDeletedID.String(), c.EntriesAdded)}
	for e := range s.All() {
		all = append(all, StreamEntry(e.ID.String(), e.AppendFields(nil)))
	}
	for g := range s.Groups() {
		all = append(all, StreamGroup(g.Name(), g.Position().LastID.String(), g.Position().EntriesRead, c.EntriesAdded))
		for id, d := range g.Pending(stream.ID{}, stream.MaxID()) {
			all = append(all, StreamPending(id.String(), d.Consumer.Name(), d.Count))
		}
		for consumer := range g.Consumers() {
			all = append(all, StreamConsumer(consumer.Name()))
		}
	}
	return all
}
