package stream

import (
	"iter"
	"math"

	"github.com/redkit/redkit/internal/alloc"
)

// A Stream is a log of entries in order of ID, with consumer groups. The zero value is empty and ready for use.
//
// Any number of goroutines may read it while none writes. Assigning it moves it: use [Stream.Clone] for a copy.
type Stream struct {
	nodes    index[node]
	groups   directory[Group]
	counters Counters
	length   int
	bytes    int // of the nodes and the groups
	undo     *Undo
}

// Counters is what a stream remembers of entries that may be gone.
type Counters struct {
	LastID       ID    // the next entry must come after it
	MaxDeletedID ID    // the greatest that [Stream.Delete] has removed; trimming does not count
	EntriesAdded int64 // ever
}

// Limits says when a node is full. Zero means no limit.
type Limits struct {
	NodeEntries int // Redis's stream-node-max-entries
	NodeBytes   int // Redis's stream-node-max-bytes; a larger entry has a node to itself
}

// DefaultLimits returns Redis's limits: 100 entries and 4 KiB.
func DefaultLimits() Limits { return Limits{NodeEntries: 100, NodeBytes: 4096} }

// Len returns the number of entries. O(1).
func (s *Stream) Len() int { return s.length }

// Counters returns the stream's counters. O(1).
func (s *Stream) Counters() Counters { return s.counters }

// LastID returns the ID of the last entry that was added, which may be gone. O(1).
func (s *Stream) LastID() ID { return s.counters.LastID }

// FirstID returns the ID of the oldest entry, or 0-0 if there is none. O(log n).
func (s *Stream) FirstID() ID {
	var first slot
	if n := s.nodes.first(); n != nil {
		n.decode(int(n.start), &first)
	}
	return first.id
}

// SetCounters replaces the counters, as XSETID does, unless they contradict the entries or each other. O(node).
func (s *Stream) SetCounters(c Counters) error {
	if c.LastID.Less(c.MaxDeletedID) {
		return ErrBelowDeleted
	}
	if top, ok := s.Last(); ok && c.LastID.Less(top.ID) {
		return ErrBelowTop
	}
	if c.EntriesAdded < int64(s.length) {
		return ErrBelowLength
	}
	s.rememberCounters()
	s.counters = c
	return nil
}

// NextID returns the ID for an entry that is added at a time, in Unix
// milliseconds. It is past the last ID even if the clock has gone back. O(1).
func (s *Stream) NextID(now int64) (ID, error) {
	if ms := uint64(max(now, 0)); ms > s.counters.LastID.Ms {
		return ID{Ms: ms}, nil
	}
	if id, ok := s.counters.LastID.Next(); ok {
		return id, nil
	}
	return ID{}, ErrExhausted
}

// CheckAdd returns the error that [Stream.Add] would, or else the most that it would add to [Stream.HeapSize]. O(fields).
func (s *Stream) CheckAdd(id ID, fields []string, limits Limits) (growth int, err error) {
	names, values, err := s.admit(id, fields)
	if err != nil {
		return 0, err
	}
	if tail := s.nodes.tail.value; tail != nil && tail.takes(names+values, limits) {
		return max(0, tail.roomFor(names+values+maxHeader)-cap(tail.block)), nil
	}
	return alloc.Of[node]() + alloc.Size(s.nextRoom(names+values)) + s.nodes.growth(1), nil
}

func (s *Stream) admit(id ID, fields []string) (names, values int, err error) {
	switch {
	case s.counters.LastID.Less(id):
		return measure(fields)
	case s.counters.LastID == MaxID():
		return 0, 0, ErrExhausted
	}
	return 0, 0, ErrIDTooSmall
}

// nextRoom returns the room for a new node whose first entry has this many bytes
// of fields. The node before tells how large it will get, which saves growing it.
func (s *Stream) nextRoom(size int) int {
	const mostGuessed = 8 << 10
	size += uvarintSize(uint64(size)<<1) + 2 // both parts of the ID are 0, relative to the node's
	if tail := s.nodes.tail.value; tail != nil && tail.given > 1 && tail.used() <= mostGuessed {
		return max(size, tail.used())
	}
	return size
}

// Add appends an entry, with a copy of its fields: names and values in turn. The
// ID must be past the last, as one from [Stream.NextID] is. O(fields), and O(log n) once a node.
func (s *Stream) Add(id ID, fields []string, limits Limits) error {
	names, values, err := s.admit(id, fields)
	if err != nil {
		return err
	}
	tail := s.nodes.tail.value
	if tail == nil || !tail.takes(names+values, limits) {
		next := newNode(id, fields, s.nextRoom(names+values))
		next.append(id, fields, names, values)
		if tail != nil {
			s.editNode(tail, (*node).fit)
		}
		s.linkNode(next)
	} else {
		s.editNode(tail, func(n *node) { n.append(id, fields, names, values) })
	}
	s.rememberCounters()
	s.counters.LastID = id
	s.counters.EntriesAdded = min(s.counters.EntriesAdded, math.MaxInt64-1) + 1
	return nil
}

// Delete removes an entry, and reports whether it was there. Pending lists go on naming it. O(log n + node).
func (s *Stream) Delete(id ID) bool {
	var at slot
	n := s.find(id, &at)
	if n == nil {
		return false
	}
	s.removeEntry(n, &at)
	if s.counters.MaxDeletedID.Less(id) {
		s.rememberCounters()
		s.counters.MaxDeletedID = id
	}
	return true
}

// removeEntry frees a node with its last entry.
func (s *Stream) removeEntry(n *node, at *slot) {
	if n.live == 1 {
		s.unlinkNode(n)
	} else {
		s.editNode(n, func(n *node) { n.remove(at) })
	}
}

// find returns the node that holds id, or nil.
func (s *Stream) find(id ID, at *slot) *node {
	if n := s.nodes.floor(id); n != nil && n.seek(id, at) && at.id == id {
		return n
	}
	return nil
}

// Get returns the entry with an ID. If there is none, the result has the ID and no fields. O(log n + node).
func (s *Stream) Get(id ID) (Entry, bool) {
	var at slot
	if n := s.find(id, &at); n != nil {
		return n.entry(&at), true
	}
	return Entry{ID: id}, false
}

// Last returns the newest entry. O(node).
func (s *Stream) Last() (Entry, bool) {
	for e := range s.Backward(ID{}, MaxID()) {
		return e, true
	}
	return Entry{}, false
}

// All yields the entries, oldest first. No entry may be added or removed meanwhile.
func (s *Stream) All() iter.Seq[Entry] { return s.Range(ID{}, MaxID()) }

// Range is [Stream.All] from lo to hi, both included. O(log n + node) to start.
func (s *Stream) Range(lo, hi ID) iter.Seq[Entry] {
	return func(yield func(Entry) bool) { s.forward(lo, hi, yield) }
}

// After is [Stream.All] for the entries that come after an ID.
func (s *Stream) After(id ID) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if next, ok := id.Next(); ok {
			s.forward(next, MaxID(), yield)
		}
	}
}

func (s *Stream) forward(lo, hi ID, yield func(Entry) bool) {
	for n := s.nodes.from(lo); n != nil && n.forward(lo, hi, yield); {
		n = s.nodes.after(n.base)
	}
}

// Backward is [Stream.Range], newest first.
func (s *Stream) Backward(lo, hi ID) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for n := s.nodes.floor(hi); n != nil && n.backward(lo, hi, yield); {
			before, _ := n.base.Prev() // no entry has the ID 0-0
			n = s.nodes.floor(before)
		}
	}
}

// HeapSize returns the bytes that the stream keeps alive beyond its own struct. The B-trees' share is an estimate. O(1).
func (s *Stream) HeapSize() int { return s.bytes + s.nodes.heapSize() + s.groups.heapSize() }

// Clone returns an independent copy. It shares the bytes of the entries,
// as they never change, and both streams count them. O(nodes + consumers + pending).
func (s *Stream) Clone() Stream {
	c := Stream{counters: s.counters}
	for _, n := range s.nodes.all {
		twin := new(*n)
		twin.shared = true
		c.linkNode(twin)
	}
	for g := range s.Groups() {
		c.cloneGroup(g)
	}
	return c
}
