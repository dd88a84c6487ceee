package stream

import "slices"

// NodeCount returns the number of nodes. O(1).
func (s *Stream) NodeCount() int { return s.nodes.len() }

// A Layout is a copy of a stream's shape, for drawing.
type Layout struct {
	Counters Counters
	Nodes    []NodeLayout // all but the last are in the B-tree
	Groups   []GroupLayout
}

// NodeLayout describes a node. Its block has the names, Trimmed bytes, the entries and Spare bytes.
type NodeLayout struct {
	Base           ID
	Names          []string
	Entries        []EntryLayout
	Trimmed, Spare int
}

// EntryLayout describes an entry.
type EntryLayout struct {
	ID           ID
	Fields       []string // names and values in turn
	OwnNames     bool     // its names differ from the node's, so the body has them
	Header, Body []byte
}

// GroupLayout describes a group.
type GroupLayout struct {
	Name      string
	Position  Position
	Consumers []string
	Pending   []PendingLayout
}

// PendingLayout describes an item of a pending list.
type PendingLayout struct {
	ID          ID
	Consumer    string
	Time, Count int64
}

// Layout describes the stream as it is stored now. O(n).
func (s *Stream) Layout() Layout {
	l := Layout{Counters: s.counters}
	for _, n := range s.nodes.all {
		l.Nodes = append(l.Nodes, n.layout())
	}
	for g := range s.Groups() {
		group := GroupLayout{Name: g.name, Position: g.position}
		for c := range g.Consumers() {
			group.Consumers = append(group.Consumers, c.name)
		}
		for id, d := range g.Pending(ID{}, MaxID()) {
			group.Pending = append(group.Pending, PendingLayout{id, d.Consumer.name, d.Time, d.Count})
		}
		l.Groups = append(l.Groups, group)
	}
	return l
}

func (n *node) layout() NodeLayout {
	l := NodeLayout{Base: n.base, Trimmed: int(n.start - n.names), Spare: cap(n.block) - len(n.block)}
	for names := string(n.block[:n.names]); names != ""; {
		var name string
		name, names = cutText(names)
		l.Names = append(l.Names, name)
	}
	for s := (slot{to: int(n.start)}); s.to < len(n.block); {
		n.decode(s.to, &s)
		header, body := slices.Clone(n.block[s.from:s.body]), slices.Clone(n.block[s.body:s.to])
		l.Entries = append(l.Entries, EntryLayout{s.id, n.entry(&s).AppendFields(nil), s.ownNames, header, body})
	}
	return l
}
