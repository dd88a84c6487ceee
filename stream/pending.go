package stream

import (
	"iter"
	"math"
)

// A Delivery says who has an entry that is not yet acknowledged.
type Delivery struct {
	Consumer *Consumer
	Time     int64 // of the last delivery, in Unix milliseconds
	Count    int64 // of the deliveries so far
}

// Again returns the delivery to a consumer that follows d.
func (d Delivery) Again(c *Consumer, now int64) Delivery {
	return Delivery{c, now, min(d.Count, math.MaxInt64-1) + 1}
}

// PendingCount returns the length of the group's pending list. O(1).
func (g *Group) PendingCount() int { return g.pending.len }

// LastPending returns the greatest ID in the pending list, or 0-0. O(1).
func (g *Group) LastPending() ID { return g.pending.last() }

// Delivery returns an entry's delivery, if it is pending. O(log pending).
func (g *Group) Delivery(id ID) (Delivery, bool) {
	if d := g.pending.get(id); d != nil {
		return *d, true
	}
	return Delivery{}, false
}

// Pending yields the pending list from lo to hi, both included. It may name
// entries that are gone, and must not change meanwhile. O(log pending) to start.
func (g *Group) Pending(lo, hi ID) iter.Seq2[ID, Delivery] {
	return func(yield func(ID, Delivery) bool) {
		g.pending.ascend(lo, hi, func(id ID, d *Delivery) bool { return yield(id, *d) })
	}
}

// PendingFor is [Group.Pending] for one of the group's consumers. O(log pending) each.
func (g *Group) PendingFor(c *Consumer, lo, hi ID) iter.Seq2[ID, Delivery] {
	return func(yield func(ID, Delivery) bool) {
		c.pending.ascend(lo, hi, func(id ID, _ *struct{}) bool { return yield(id, *g.pending.get(id)) })
	}
}

// PendingCount returns the number of entries that the consumer has not acknowledged. O(1).
func (c *Consumer) PendingCount() int { return c.pending.len }

// SetPending puts an ID on the group's pending list, in place of any delivery that it
// has. The consumer must be one of the group's. The entry need not exist. O(log pending).
func (s *Stream) SetPending(g *Group, id ID, d Delivery) {
	before := g.pending.heapSize()
	old, was := g.pending.put(id, d)
	s.bytes += g.pending.heapSize() - before
	if old.Consumer != d.Consumer {
		if was {
			s.own(g, old.Consumer, id, false)
		}
		s.own(g, d.Consumer, id, true)
	}
	s.rememberPending(g, id, old)
}

// Ack takes an ID off the group's pending list, and reports whether it was there. O(log pending).
func (s *Stream) Ack(g *Group, id ID) bool {
	before := g.pending.heapSize()
	old, was := g.pending.remove(id)
	if was {
		s.bytes += g.pending.heapSize() - before
		s.own(g, old.Consumer, id, false)
		s.rememberPending(g, id, old)
	}
	return was
}

// own keeps a consumer's IDs in step with the group's list.
func (s *Stream) own(g *Group, c *Consumer, id ID, owns bool) {
	before := c.pending.heapSize()
	if owns {
		c.pending.put(id, struct{}{})
	} else {
		c.pending.remove(id)
	}
	growth := c.pending.heapSize() - before
	g.bytes += growth
	s.bytes += growth
}

func (s *Stream) rememberPending(g *Group, id ID, old Delivery) {
	switch {
	case s.undo == nil:
	case old.Consumer == nil:
		s.undo.add(func(s *Stream) { s.Ack(g, id) })
	default:
		s.undo.add(func(s *Stream) { s.SetPending(g, id, old) })
	}
}

// Growth returns the most that [Stream.HeapSize] grows by when the consumer with this name,
// who may be new, is given these entries. Only their IDs count. O(log pending) each.
func (g *Group) Growth(consumer string, entries []Entry) (growth int) {
	c := g.Consumer(consumer)
	if c == nil {
		c = &Consumer{name: consumer}
		growth = c.heapSize() + g.consumers.growth()
	}
	unlisted, unowned, first := 0, 0, MaxID()
	for _, e := range entries {
		d, listed := g.Delivery(e.ID)
		if !listed {
			unlisted++
		}
		if d.Consumer != c {
			unowned++
		}
		if e.ID.Less(first) {
			first = e.ID
		}
	}
	return growth + g.pending.growth(unlisted, first) + c.pending.growth(unowned, first)
}

// Deliver moves a group past entries, which are the next that [Stream.After] yields for its
// position, and makes them pending for a consumer. With a nil consumer they need no acknowledgement.
// O(1) each, unless the group has been moved back.
func (s *Stream) Deliver(g *Group, c *Consumer, entries []Entry, now int64) {
	if len(entries) == 0 {
		return
	}
	at, first := g.position, s.FirstID()
	for i := range entries {
		at = s.advance(at, entries[i].ID, first)
		if c != nil {
			s.SetPending(g, at.LastID, Delivery{c, now, 1})
		}
	}
	s.SetPosition(g, at)
	if c != nil {
		s.SetTimes(c, Times{now, now})
	}
}
