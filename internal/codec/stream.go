package codec

import (
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/str"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/persist"
	"github.com/redkit/redkit/stream"
)

func encodeStream(e *persist.Encoder, s *stream.Stream) {
	c := s.Counters()
	state := persist.StreamState{LastID: persist.StreamID(c.LastID), MaxDeletedID: persist.StreamID(c.MaxDeletedID), EntriesAdded: uint64(c.EntriesAdded)}
	for g := range s.Groups() {
		state.Groups = append(state.Groups, describeGroup(g))
	}
	var pairs []string
	e.Stream(&state, func(yield func(persist.StreamID, []string) bool) {
		for entry := range s.All() {
			if pairs = entry.AppendFields(pairs[:0]); !yield(persist.StreamID(entry.ID), pairs) {
				return
			}
		}
	})
}

func describeGroup(g *stream.Group) persist.StreamGroup {
	at := g.Position()
	to := persist.StreamGroup{Name: g.Name(), LastDelivered: persist.StreamID(at.LastID), EntriesRead: at.EntriesRead}
	indexes := make(map[*stream.Consumer]int, g.ConsumerCount())
	for c := range g.Consumers() {
		indexes[c] = len(to.Consumers)
		to.Consumers = append(to.Consumers, persist.StreamConsumer{Name: c.Name(), Seen: c.Times().Seen, Active: c.Times().Active})
	}
	to.Pending = make([]persist.StreamPending, 0, g.PendingCount())
	for id, d := range g.Pending(stream.ID{}, stream.MaxID()) {
		to.Pending = append(to.Pending, persist.StreamPending{
			ID: persist.StreamID(id), Consumer: indexes[d.Consumer], DeliveredAt: d.Time, Deliveries: uint64(d.Count),
		})
	}
	return to
}

func (d *Decoder) stream(from *persist.Record) (*stream.Stream, error) {
	b, state := stream.Builder{Limits: d.Limits.Stream}, from.Stream
	var pairs []string
	for entry := range from.Entries() {
		pairs = pairs[:0]
		for _, text := range entry.Pairs {
			if len(text) > str.MaxLen {
				return nil, keyspace.ErrTooLong
			}
			pairs = append(pairs, view.String(text))
		}
		if err := b.Add(stream.ID(entry.ID), pairs); err != nil {
			return nil, corrupt(err)
		}
	}
	for i := range state.Groups {
		if err := addGroup(&b, &state.Groups[i]); err != nil {
			return nil, corrupt(err)
		}
	}
	s, err := b.Finish(stream.Counters{
		LastID: stream.ID(state.LastID), MaxDeletedID: stream.ID(state.MaxDeletedID), EntriesAdded: saturated(state.EntriesAdded),
	})
	return &s, corrupt(err)
}

func saturated(n uint64) int64 { return int64(min(n, math.MaxInt64)) }

func addGroup(b *stream.Builder, from *persist.StreamGroup) error {
	g, err := b.AddGroup(from.Name, stream.Position{LastID: stream.ID(from.LastDelivered), EntriesRead: from.EntriesRead})
	if err != nil {
		return err
	}
	consumers := make([]*stream.Consumer, len(from.Consumers))
	for i, c := range from.Consumers {
		if consumers[i], err = b.AddConsumer(g, c.Name, stream.Times{Seen: c.Seen, Active: c.Active}); err != nil {
			return err
		}
	}
	for _, p := range from.Pending {
		delivery := stream.Delivery{Consumer: consumers[p.Consumer], Time: p.DeliveredAt, Count: saturated(p.Deliveries)}
		if err = b.AddPending(g, stream.ID(p.ID), delivery); err != nil {
			return err
		}
	}
	return nil
}

// digestStream leaves out when consumers were seen and active, which no log keeps.
func digestStream(s *stream.Stream, deliveries bool) (d uint64) {
	number := func(n int64) { d = chain(d, uint64(n)) }
	id := func(id stream.ID) { d = chain(chain(d, id.Ms), id.Seq) }
	text := func(text string) { d = chain(d, xxhash.Sum64String(text)) }
	c := s.Counters()
	id(c.LastID)
	id(c.MaxDeletedID)
	number(c.EntriesAdded)
	for entry := range s.All() {
		id(entry.ID)
		for field, value := range entry.Fields() {
			text(field)
			text(value)
		}
	}
	for g := range s.Groups() {
		text(g.Name())
		if id(g.Position().LastID); !deliveries {
			continue
		}
		number(g.Position().EntriesRead)
		for consumer := range g.Consumers() {
			text(consumer.Name())
		}
		for pending, delivery := range g.Pending(stream.ID{}, stream.MaxID()) {
			id(pending)
			text(delivery.Consumer.Name())
			number(delivery.Time)
			number(delivery.Count)
		}
	}
	return d
}
