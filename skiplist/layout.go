package skiplist

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Layout is a copy of a list's shape, for drawing.
type Layout[M any] struct {
	// Width is the most entries that a node holds.
	Width int
	// Levels holds each level's nodes from left to right. Levels[0] has every entry.
	Levels [][]NodeLayout[M]
}

// A NodeLayout describes one node.
type NodeLayout[M any] struct {
	Scores  []float64
	Members []M
	Spans   []int // nil on level 0, where each entry spans only itself
}

// A Step is the part of a search that happens on one level.
type Step struct {
	Level   int
	Node    int // the index in Layout.Levels[Level] of the node that is searched
	Slot    int // where in that node the search drops or ends
	Skipped int // the spans before Slot; over a whole path they add up to the rank
}

// Layout describes every node, in O(n).
func (l *List[M]) Layout() Layout[M] {
	layout := Layout[M]{Width: width, Levels: make([][]NodeLayout[M], l.levels)}
	for level, first := range l.firstNodes() {
		for x := first; x != nil; x = x.next {
			described := NodeLayout[M]{Scores: slices.Clone(x.scores[:x.n]), Members: slices.Clone(x.members[:x.n])}
			if level > 0 {
				described.Spans = slices.Clone(x.down.spans[:x.n])
			}
			layout.Levels[level] = append(layout.Levels[level], described)
		}
	}
	return layout
}

// Path returns the steps of the search for (score, member), top level first,
// and whether it finds that entry. Numbering the nodes takes O(n).
func (l *List[M]) Path(score float64, member M) (steps []Step, found bool) {
	var p path[M]
	found = l.top != nil && l.seek(&p, score, member)
	for level, at := range slices.Backward(p[:l.levels]) {
		step := Step{Level: level, Slot: at.slot, Skipped: at.slot}
		if level > 0 {
			step.Skipped = sum(at.node.down.spans[:at.slot])
		}
		for x := at.node.prev; x != nil; x = x.prev {
			step.Node++
		}
		steps = append(steps, step)
	}
	return steps, found
}

// firstNodes returns the leftmost node of each level.
func (l *List[M]) firstNodes() []*node[M] {
	var p path[M]
	if l.top != nil {
		l.seekRank(&p, 0)
	}
	nodes := make([]*node[M], l.levels)
	for level := range nodes {
		nodes[level] = p[level].node
	}
	return nodes
}

// Check verifies the invariants in O(n), and describes the first that is broken.
func (l *List[M]) Check() error {
	length, heapSize := 0, 0
	var below *node[M] // the next node of the level below that needs an express entry
	for level, first := range l.firstNodes() {
		var prev *node[M]
		for x := first; x != nil; prev, x = x, x.next {
			err := l.checkNode(x, prev)
			if err == nil && level > 0 {
				below, err = l.checkLinks(x, below)
			}
			if err != nil {
				return fmt.Errorf("skiplist: level %d: %w", level, err)
			}
			heapSize += nodeSize[M](level)
			length += x.n * bit(level == 0)
		}
		if below != nil {
			return fmt.Errorf("skiplist: level %d misses a node of the level below", level)
		}
		below = first
	}
	if length != l.length || heapSize != l.heapSize {
		return fmt.Errorf("skiplist: holds %d entries in %d bytes, but records %d in %d", length, heapSize, l.length, l.heapSize)
	}
	return nil
}

func (l *List[M]) checkNode(x, prev *node[M]) error {
	least := minFill
	if x == l.top {
		least = min(l.levels, 2)
	}
	switch {
	case x.n < least || x.n > width:
		return fmt.Errorf("a node holds %d entries", x.n)
	case x.prev != prev:
		return errors.New("a backward link is wrong")
	case prev != nil && !l.less(prev.scores[prev.n-1], prev.members[prev.n-1], x.scores[0], x.members[0]):
		return errors.New("nodes are out of order")
	}
	for i, score := range x.scores {
		if math.IsNaN(score) != (i >= x.n) {
			return fmt.Errorf("slot %d of a node of %d has score %v", i, x.n, score)
		}
		if i > 0 && i < x.n && !l.less(x.scores[i-1], x.members[i-1], score, x.members[i]) {
			return errors.New("entries are out of order")
		}
	}
	return nil
}

// checkLinks matches x's entries with the nodes from below onwards, and
// returns the first node that is left over.
func (l *List[M]) checkLinks(x, below *node[M]) (*node[M], error) {
	for i := range x.n {
		switch {
		case below == nil || x.down.nodes[i] != below:
			return nil, errors.New("a downward link is wrong")
		case x.scores[i] != below.scores[0] || l.compare(x.members[i], below.members[0]) != 0:
			return nil, errors.New("an express entry differs from the first entry under it")
		case x.down.spans[i] != below.span():
			return nil, fmt.Errorf("a span of %d covers %d entries", x.down.spans[i], below.span())
		}
		below = below.next
	}
	return below, nil
}
