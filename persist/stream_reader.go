package persist

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"
)

// maxNodeExpansion bounds what sharing the master's fields may save, so that a small
// input cannot fill the memory. Under Redis's default limits it is at most 100.
const maxNodeExpansion = 1024

// StreamEntry is one entry of a stream. Its slices are valid until the loop moves on.
type StreamEntry struct {
	ID StreamID
	// Pairs holds a field, its value, the next field, and so on. Integers appear as their decimal text.
	Pairs [][]byte
}

// Entries returns the entries of a stream, in order and once. The reader has
// already checked them all. For any other record there are none.
func (rec *Record) Entries() iter.Seq[StreamEntry] {
	return func(yield func(StreamEntry) bool) {
		r := rec.reader
		nodes, more := r.nodes, rec.Type == Stream
		r.nodes = nil
		for i := 0; i < len(nodes) && more; i++ {
			_ = r.cursor.walk(nodes[i], func(e StreamEntry) bool {
				more = yield(e)
				return more
			})
			nodes[i].data = nil // so that a large stream is not in memory twice
		}
	}
}

// readStream reads a whole stream, because only its end shows whether it is supported.
func (r *Reader) readStream(code byte) {
	src, s := &r.src, new(StreamState)
	span := r.readStreamNodes()
	stated := src.length()
	s.LastID, s.EntriesAdded = src.id(), max(stated, span.length)
	if code >= codeStreamCounted {
		src.id() // the first ID, which the entries show
		s.MaxDeletedID, s.EntriesAdded = src.id(), src.length()
	}
	switch {
	case stated != span.length && src.in == nil: // old servers miscounted, and their files have to open
		src.corrupt(fmt.Errorf("the stream holds %d entries, not the stated %d", span.length, stated))
	case span.last.compare(s.LastID) > 0:
		src.corrupt(fmt.Errorf("entry %v is past the stream's last ID", span.last))
	case s.EntriesAdded < span.length:
		src.corrupt(errors.New("the stream holds more entries than were added"))
	}
	var unmodelled string
	for range src.times {
		g := StreamGroup{Name: src.ownString(), LastDelivered: src.id()}
		if code >= codeStreamCounted {
			g.EntriesRead = int64(src.length())
		} else {
			g.EntriesRead = s.estimateRead(g.LastDelivered, span)
		}
		if released := src.readDeliveries(&g, code); released {
			unmodelled = "stream with NACKed entries"
		}
		s.Groups = append(s.Groups, g)
	}
	if code >= codeStreamProducers && src.skipProducers() {
		unmodelled = "stream with idempotent producers"
	}
	if code < codeStreamActive {
		src.readActiveTimes(s)
	}
	r.record.Stream, r.record.Count = s, span.length
	if unmodelled != "" {
		r.unsupported(unmodelled)
	}
}

func (s *source) id() StreamID { return StreamID{s.length(), s.length()} }

func (s *source) rawID() StreamID { return s.parseRawID(s.take(rawIDSize)) }

func (r *Reader) readStreamNodes() (span streamSpan) {
	src := &r.src
	for range src.times {
		n := streamNode{master: src.parseRawID(src.string()), data: bytes.Clone(src.string())}
		ordered := len(r.nodes) == 0 || n.master.compare(r.nodes[len(r.nodes)-1].master) > 0
		room := maxNodeExpansion * int64(len(n.data))
		err := r.cursor.walk(n, func(e StreamEntry) bool {
			ordered = span.add(e.ID) && ordered
			for _, text := range e.Pairs {
				room -= int64(len(text))
			}
			return true
		})
		switch {
		case err != nil:
			src.corrupt(err)
		case !ordered:
			src.corrupt(errors.New("the stream's IDs are out of order"))
		case room < 0:
			src.corrupt(fmt.Errorf("a stream's node expands past the limit of %d times its size", maxNodeExpansion))
		}
		r.nodes = append(r.nodes, n)
	}
	return span
}

// estimateRead counts the entries up to id, for the first format, which has no
// counter and knows of no deletion. Only at either end is that certain.
func (s *StreamState) estimateRead(id StreamID, span streamSpan) int64 {
	added, trimmed := int64(s.EntriesAdded), int64(s.EntriesAdded-span.length)
	switch {
	case added == 0, id == s.LastID, span.length == 0 && id.compare(s.LastID) < 0:
		return added
	case id.compare(span.first) < 0:
		return trimmed
	case id == span.first && span.length > 0:
		return trimmed + 1
	}
	return UnknownEntriesRead
}

// readDeliveries reads a group's pending entries and consumers, and reports whether XNACK has released any entry.
func (s *source) readDeliveries(g *StreamGroup, code byte) (released bool) {
	const unowned = -1
	for range s.times {
		g.Pending = append(g.Pending, StreamPending{ID: s.rawID(), Consumer: unowned, DeliveredAt: s.int(8), Deliveries: s.length()})
	}
	slices.SortFunc(g.Pending, func(a, b StreamPending) int { return a.ID.compare(b.ID) })
	// A repeated ID is found only once, so its twin stays without an owner.
	owned := 0
	readOwned := func() {
		for range s.times {
			id := s.rawID()
			i, found := slices.BinarySearchFunc(g.Pending, id, func(p StreamPending, id StreamID) int { return p.ID.compare(id) })
			if !found || g.Pending[i].Consumer != unowned {
				s.corrupt(fmt.Errorf("entry %v is not pending in group %.64q, or has two owners", id, g.Name))
				return
			}
			g.Pending[i].Consumer = len(g.Consumers)
			owned++
		}
	}
	for range s.times {
		c := StreamConsumer{Name: s.ownString(), Seen: s.int(8)}
		if c.Active = c.Seen; code >= codeStreamActive {
			c.Active = s.int(8)
		}
		readOwned()
		g.Consumers = append(g.Consumers, c)
	}
	if before := owned; code >= codeStreamReleased {
		readOwned()
		released = owned > before
	}
	if owned != len(g.Pending) {
		s.corrupt(fmt.Errorf("a pending entry of group %.64q has no owner", g.Name))
	}
	return released
}

// skipProducers reads past what XADD IDMP has remembered, and reports whether there is anything.
func (s *source) skipProducers() (inUse bool) {
	s.length() // for how long it remembers
	s.length() // how many for each producer
	for range s.times {
		s.string()
		for range s.times {
			s.string()
			s.id()
			inUse = true
		}
	}
	s.length() // the counts of additions
	s.length() // and of duplicates
	return inUse
}

func (s *source) readActiveTimes(state *StreamState) {
	if !s.accept(string([]byte{codeAux, byte(len(activeTimesAux))}) + activeTimesAux) {
		return
	}
	times := source{buf: s.string()}
	for c := range state.consumers {
		c.Active = times.int(8)
	}
	if times.err != nil || times.pos < len(times.buf) {
		s.corrupt(errors.New("the active times do not match the consumers"))
	}
}
