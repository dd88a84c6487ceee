package stream

import "slices"

// An Undo takes changes back. Making and applying it cost as much as the changes, whatever the stream's size.
type Undo struct {
	steps []func(*Stream)
}

// Record makes the stream note every change in u, until it is called with nil.
func (s *Stream) Record(u *Undo) { s.undo = u }

// Revert stops recording, takes back the changes in u, and empties it. Later changes must have been taken back first.
func (s *Stream) Revert(u *Undo) {
	s.undo = nil
	for _, step := range slices.Backward(u.steps) {
		step(s)
	}
	u.steps = nil
}

func (u *Undo) add(step func(*Stream)) { u.steps = append(u.steps, step) }

// rememberCounters comes before a change to the counters.
func (s *Stream) rememberCounters() {
	if s.undo != nil {
		old := s.counters
		s.undo.add(func(s *Stream) { s.counters = old })
	}
}

// remember comes before a change to a field of a group or a consumer.
func remember[T any](s *Stream, field *T) {
	if s.undo != nil {
		old := *field
		s.undo.add(func(*Stream) { *field = old })
	}
}

// Every change to the nodes is one of the three below, which keep the counts and note the way back.

func (s *Stream) linkNode(n *node) {
	s.nodes.insert(n.base, n)
	s.length += int(n.live)
	s.bytes += n.heapSize()
	if s.undo != nil {
		s.undo.add(func(s *Stream) { s.unlinkNode(n) })
	}
}

func (s *Stream) unlinkNode(n *node) {
	s.nodes.remove(n.base)
	s.length -= int(n.live)
	s.bytes -= n.heapSize()
	if s.undo != nil {
		s.undo.add(func(s *Stream) { s.linkNode(n) })
	}
}

func (s *Stream) editNode(n *node, edit func(*node)) {
	if s.undo != nil {
		old := *n // which keeps its bytes, as no edit overwrites any
		old.shared = true
		s.undo.add(func(s *Stream) { s.editNode(n, func(n *node) { *n = old }) })
	}
	live, room := n.live, cap(n.block)
	edit(n)
	s.length += int(n.live - live)
	s.bytes += cap(n.block) - room
}
