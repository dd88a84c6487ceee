package stream

// Trim says which of the oldest entries to remove. Make one with [MaxLen] or [MinID]. The zero value removes nothing.
type Trim struct {
	// Approx removes only whole nodes, which is cheaper, and may keep up to a node of entries more.
	Approx bool
	// Limit, if positive, stops before the node that would take the number removed past it.
	Limit int

	by     criterion
	maxLen int
	minID  ID
}

type criterion uint8

const (
	byNothing criterion = iota
	byLength
	byID
)

// MaxLen keeps the newest n entries. A negative n keeps all.
func MaxLen(n int) Trim {
	if n < 0 {
		return Trim{}
	}
	return Trim{by: byLength, maxLen: n}
}

// MinID keeps the entries from id on.
func MinID(id ID) Trim { return Trim{by: byID, minID: id} }

// Roughly returns t with Approx set, which is Redis's "~".
func (t Trim) Roughly() Trim {
	t.Approx = true
	return t
}

// covers reports whether a run of the oldest entries is all to go, given how many would be left and the run's last ID.
func (t *Trim) covers(left int, last ID) bool {
	return t.by == byLength && left >= t.maxLen || t.by == byID && last.Less(t.minID)
}

func (t *Trim) allows(removed int) bool { return t.Limit <= 0 || removed <= t.Limit }

// Trim removes the oldest entries, and returns how many. Pending lists go on
// naming them. O(log n) for each whole node, and O(1) for each other entry.
func (s *Stream) Trim(t Trim) int { return s.TrimFunc(t, nil) }

// TrimFunc is [Stream.Trim] that asks remove, unless that is nil, before it removes each
// entry. It stops after the first node that it could not have removed whole. Remove may change groups.
func (s *Stream) TrimFunc(t Trim, remove func(ID) bool) int {
	before := s.length
	if !t.covers(before-1, ID{}) {
		return 0
	}
	for n := s.nodes.first(); n != nil && t.allows(before-s.length+int(n.live)); n = s.nodes.after(n.base) {
		whole := t.covers(s.length-int(n.live), n.last)
		switch {
		case whole && remove == nil:
			s.unlinkNode(n)
		case whole || !t.Approx:
			s.trimNode(n, &t, remove)
		}
		if !whole {
			break
		}
	}
	return before - s.length
}

func (s *Stream) trimNode(n *node, t *Trim, remove func(ID) bool) {
	var at slot
	// The distance from the end stays the same when an entry before it goes.
	for left := len(n.block) - int(n.start); left > 0; {
		if n.decode(len(n.block)-left, &at); !t.covers(s.length-1, at.id) {
			return
		}
		if left -= at.to - at.from; remove == nil || remove(at.id) {
			s.removeEntry(n, &at)
		}
	}
}
