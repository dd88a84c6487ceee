package main

import (
	"strconv"

	"github.com/redkit/redkit/persist"
)

// array writes a JSON array, whose items write does.
func array[T any](w jsonWriter, items []T, write func(T)) {
	w.raw("[")
	for i, item := range items {
		if i > 0 {
			w.raw(",")
		}
		write(item)
	}
	w.raw("]")
}

func (w jsonWriter) id(id persist.StreamID) { w.raw(`"` + id.String() + `"`) }

func (w jsonWriter) uint(n uint64) { w.rawBytes(strconv.AppendUint(w.AvailableBuffer(), n, 10)) }

func exportStream(w jsonWriter, r *persist.Record) {
	w.raw(`{"entries":[`)
	separator := "["
	for e := range r.Entries() {
		w.raw(separator)
		separator = ",["
		w.id(e.ID)
		w.raw(",")
		array(w, e.Pairs, w.bytes)
		w.raw("]")
	}
	w.raw(`],"last_id":`)
	w.id(r.Stream.LastID)
	w.raw(`,"max_deleted_id":`)
	w.id(r.Stream.MaxDeletedID)
	w.raw(`,"entries_added":`)
	w.uint(r.Stream.EntriesAdded)
	w.raw(`,"groups":`)
	array(w, r.Stream.Groups, func(g persist.StreamGroup) { exportGroup(w, &g) })
	w.raw("}")
}

func exportGroup(w jsonWriter, g *persist.StreamGroup) {
	w.raw(`{"name":`)
	w.bytes([]byte(g.Name))
	w.raw(`,"last_delivered_id":`)
	w.id(g.LastDelivered)
	if g.EntriesRead != persist.UnknownEntriesRead {
		w.raw(`,"entries_read":`)
		w.int(g.EntriesRead)
	}
	w.raw(`,"consumers":`)
	array(w, g.Consumers, func(c persist.StreamConsumer) {
		w.raw(`{"name":`)
		w.bytes([]byte(c.Name))
		w.raw(`,"seen_ms":`)
		w.int(c.Seen)
		w.raw(`,"active_ms":`)
		w.int(c.Active)
		w.raw("}")
	})
	w.raw(`,"pending":`)
	array(w, g.Pending, func(p persist.StreamPending) {
		w.raw(`{"id":`)
		w.id(p.ID)
		w.raw(`,"consumer":`)
		w.bytes([]byte(g.Consumers[p.Consumer].Name))
		w.raw(`,"delivered_ms":`)
		w.int(p.DeliveredAt)
		w.raw(`,"deliveries":`)
		w.uint(p.Deliveries)
		w.raw("}")
	})
	w.raw("}")
}
