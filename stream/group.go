package stream

import (
	"iter"
	"strings"

	"github.com/redkit/redkit/internal/alloc"
)

// Unknown stands for a count or a time that there is none of. Redis's files have the same value.
const Unknown = -1

// A Group shares the entries of a stream among its consumers. Its methods only
// read: the stream's methods change it, and must be given only their own groups.
type Group struct {
	name      string
	position  Position
	consumers directory[Consumer]
	pending   idMap[Delivery]
	bytes     int // of the consumers
}

// Position is how far a group has read.
type Position struct {
	LastID      ID    // of the last entry that was delivered
	EntriesRead int64 // how many entries were ever added up to that one, or Unknown
}

// A Consumer is a member of a group.
type Consumer struct {
	name    string
	times   Times
	pending idMap[struct{}]
}

// Times says when a consumer was last heard of, in Unix milliseconds.
type Times struct {
	Seen   int64 // it tried to read or claim
	Active int64 // it was given an entry to acknowledge, or Unknown if it never was
}

// Name returns the group's name.
func (g *Group) Name() string { return g.name }

// Position returns how far the group has read.
func (g *Group) Position() Position { return g.position }

// Consumer returns the consumer with this name, or nil. O(log consumers).
func (g *Group) Consumer(name string) *Consumer { return g.consumers.get(name) }

// ConsumerCount returns the number of consumers. O(1).
func (g *Group) ConsumerCount() int { return g.consumers.len() }

// Consumers yields the consumers in order of name. None may be added or removed meanwhile.
func (g *Group) Consumers() iter.Seq[*Consumer] { return g.consumers.all }

// Name returns the consumer's name.
func (c *Consumer) Name() string { return c.name }

// Times returns when the consumer was last heard of.
func (c *Consumer) Times() Times { return c.times }

func (g *Group) heapSize() int {
	return alloc.Of[Group]() + alloc.Size(len(g.name)) + g.consumers.heapSize() + g.pending.heapSize() + g.bytes
}

func (c *Consumer) heapSize() int {
	return alloc.Of[Consumer]() + alloc.Size(len(c.name)) + c.pending.heapSize()
}

// Group returns the group with this name, or nil. O(log groups).
func (s *Stream) Group(name string) *Group { return s.groups.get(name) }

// GroupCount returns the number of groups. O(1).
func (s *Stream) GroupCount() int { return s.groups.len() }

// Groups yields the groups in order of name. None may be added or removed meanwhile.
func (s *Stream) Groups() iter.Seq[*Group] { return s.groups.all }

// AddGroup makes a group, and returns it with true. If the name is taken, it returns that group and false. O(log groups).
func (s *Stream) AddGroup(name string, at Position) (g *Group, added bool) {
	if g = s.Group(name); g != nil {
		return g, false
	}
	g = &Group{name: strings.Clone(name), position: at}
	s.linkGroup(g)
	return g, true
}

// GroupGrowth returns what adding a group with this name adds to [Stream.HeapSize].
func (s *Stream) GroupGrowth(name string) int {
	return (&Group{name: name}).heapSize() + s.groups.growth()
}

func (s *Stream) linkGroup(g *Group) {
	s.groups.set(g.name, g)
	s.bytes += g.heapSize()
	if s.undo != nil {
		s.undo.add(func(s *Stream) { s.RemoveGroup(g) })
	}
}

// RemoveGroup removes a group, with its consumers and its pending list. O(log groups).
func (s *Stream) RemoveGroup(g *Group) {
	s.groups.set(g.name, nil)
	s.bytes -= g.heapSize()
	if s.undo != nil {
		s.undo.add(func(s *Stream) { s.linkGroup(g) })
	}
}

// SetPosition moves a group, which then delivers the entries after at.LastID. O(1).
func (s *Stream) SetPosition(g *Group, at Position) {
	remember(s, &g.position)
	g.position = at
}

// AddConsumer is [Stream.AddGroup] for a consumer. O(log consumers).
func (s *Stream) AddConsumer(g *Group, name string, times Times) (c *Consumer, added bool) {
	if c = g.Consumer(name); c != nil {
		return c, false
	}
	c = &Consumer{name: strings.Clone(name), times: times}
	s.setConsumer(g, c, true)
	return c, true
}

// RemoveConsumer removes a consumer. What was pending for it is pending no more. O(its pending entries).
func (s *Stream) RemoveConsumer(g *Group, c *Consumer) {
	for c.pending.len > 0 {
		s.Ack(g, c.pending.last())
	}
	s.setConsumer(g, c, false)
}

// setConsumer links or unlinks a consumer that has nothing pending.
func (s *Stream) setConsumer(g *Group, c *Consumer, present bool) {
	s.bytes -= g.heapSize()
	if present {
		g.consumers.set(c.name, c)
		g.bytes += c.heapSize()
	} else {
		g.consumers.set(c.name, nil)
		g.bytes -= c.heapSize()
	}
	s.bytes += g.heapSize()
	if s.undo != nil {
		s.undo.add(func(s *Stream) { s.setConsumer(g, c, !present) })
	}
}

// SetTimes records when a consumer was last heard of. O(1).
func (s *Stream) SetTimes(c *Consumer, times Times) {
	remember(s, &c.times)
	c.times = times
}

func (s *Stream) cloneGroup(g *Group) {
	twin := &Group{name: g.name, position: g.position}
	s.linkGroup(twin)
	owners := make(map[*Consumer]*Consumer, g.ConsumerCount())
	for c := range g.Consumers() {
		owners[c], _ = s.AddConsumer(twin, c.name, c.times)
	}
	for id, d := range g.Pending(ID{}, MaxID()) {
		d.Consumer = owners[d.Consumer]
		s.SetPending(twin, id, d)
	}
}
