package zset

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/redkit/redkit/dict"
	"github.com/redkit/redkit/skiplist"
)

// A Layout is a copy of a set's shape, for drawing. Only the fields of its
// encoding are filled in.
type Layout struct {
	Encoding Encoding
	Ziplist  []byte
	Skiplist skiplist.Layout[string]
	Dict     dict.Layout[string]
}

// Layout describes the set as it is stored now. O(n).
func (s *Set) Layout() Layout {
	if b, ok := s.Ziplist(); ok {
		return Layout{Encoding: Ziplist, Ziplist: slices.Clone(b)}
	}
	order, table := s.large.order.Layout(), s.large.table.Layout()
	members := func(records []*record) []string { return mapSlice(records, (*record).member) }
	node := func(n skiplist.NodeLayout[*record]) skiplist.NodeLayout[string] {
		return skiplist.NodeLayout[string]{Scores: n.Scores, Members: members(n.Members), Spans: n.Spans}
	}
	level := func(nodes []skiplist.NodeLayout[*record]) []skiplist.NodeLayout[string] { return mapSlice(nodes, node) }
	return Layout{
		Encoding: Skiplist,
		Skiplist: skiplist.Layout[string]{Width: order.Width, Levels: mapSlice(order.Levels, level)},
		Dict:     dict.MapLayout(table, (*record).member),
	}
}

// Path returns the steps of the skiplist's search for a member, top level first.
// It returns nil if the set is packed or lacks the member. O(n).
func (s *Set) Path(member string) (steps []skiplist.Step) {
	if s.large != nil {
		if slot, _ := s.large.find(member); slot != nil {
			steps, _ = s.large.order.Path((*slot).score, *slot)
		}
	}
	return steps
}

func mapSlice[A, B any](from []A, f func(A) B) (to []B) {
	for _, a := range from {
		to = append(to, f(a))
	}
	return to
}

// Check verifies the invariants, and describes the first that is broken. O(n).
func (s *Set) Check() error {
	if s.large != nil {
		return s.large.check()
	}
	if err := s.small.list.Check(); err != nil {
		return err
	}
	pairs, err := s.small.checkedPairs()
	return cmp.Or(err, checkDistinct(pairs))
}

func (x *indexed) check() error {
	if err := cmp.Or(x.order.Check(), x.table.Check()); err != nil {
		return err
	}
	if x.order.Len() != x.table.Len() || x.order.Len() == 0 {
		return fmt.Errorf("%w: %d members in the skiplist, %d in the dict", ErrCorrupt, x.order.Len(), x.table.Len())
	}
	size := 0
	for score, r := range x.order.All() {
		if slot, _ := x.find(r.member()); slot == nil || *slot != r || r.score != score {
			return fmt.Errorf("%w: the skiplist and the dict disagree on %.64q", ErrCorrupt, r.member())
		}
		size += r.heapSize()
	}
	if size != x.recordBytes {
		return fmt.Errorf("%w: records take %d bytes, not %d", ErrCorrupt, size, x.recordBytes)
	}
	return nil
}
