package stream

import "math"

// IDs have gaps, so the number of entries between two cannot be computed from them.
// A group counts what it reads instead. An entry that is deleted ahead of the group
// spoils the count, which is then known again only at either end of the stream.

// Lag returns the number of entries that the group has yet to deliver, if that is known without counting them. O(log n).
func (s *Stream) Lag(g *Group) (lag int64, ok bool) {
	at, first := g.position, s.FirstID()
	switch {
	case s.length == 0:
		return 0, true
	case at.LastID.Less(first) && s.counters.MaxDeletedID.Less(first):
		return int64(s.length), true
	case at.EntriesRead == Unknown || s.deletedFrom(at.LastID):
		at.EntriesRead = s.ordinal(at.LastID, first)
	}
	if at.EntriesRead == Unknown {
		return 0, false
	}
	return s.counters.EntriesAdded - at.EntriesRead, true
}

// advance returns the position after the entry that follows a position. First is the oldest entry's ID.
func (s *Stream) advance(at Position, id, first ID) Position {
	if at.EntriesRead == Unknown || at.LastID.Less(first) || s.deletedFrom(at.LastID) {
		return Position{id, s.ordinal(id, first)}
	}
	return Position{id, min(at.EntriesRead, math.MaxInt64-1) + 1}
}

// deletedFrom reports whether an entry at id or after it has been deleted.
func (s *Stream) deletedFrom(id ID) bool {
	return !s.counters.MaxDeletedID.IsZero() && !s.counters.MaxDeletedID.Less(id)
}

// ordinal returns how many entries were ever added up to id, or Unknown. The stream is not empty.
func (s *Stream) ordinal(id, first ID) int64 {
	c := &s.counters
	switch {
	case id == c.LastID:
		return c.EntriesAdded
	case id == first && c.MaxDeletedID.Less(first):
		return c.EntriesAdded - int64(s.length) + 1
	}
	return Unknown
}
