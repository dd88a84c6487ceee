package skiplist

import "sort"

// A path is the way from the top to one slot of level 0, indexed by level.
type path[M any] [maxLevels]struct {
	node *node[M]
	slot int
}

// seek fills p with the way to an entry, or to the slot where it would go.
// The list must not be empty.
func (l *List[M]) seek(p *path[M], score float64, member M) (found bool) {
	x := l.top
	for level := l.levels - 1; ; level-- {
		x.prefetch()
		var i int
		switch {
		case found:
			i = 1 // an entry found in an express lane starts each node under it
		case x.scores[0] == score && x.scores[x.n-1] == score:
			i, found = x.breakTie(0, x.n, member, l.compare)
		default:
			if i = x.scores.atMost(score); i > 0 && x.scores[i-1] == score {
				i, found = x.breakTie(x.scores.runStart(i-1), i, member, l.compare)
			}
		}
		if level == 0 {
			p[0].node, p[0].slot = x, i-bit(found)
			return found
		}
		i = max(i-1, 0)
		p[level].node, p[level].slot = x, i
		x = x.down.nodes[i]
	}
}

// seekRank fills p with the way to a rank in [0, Len).
func (l *List[M]) seekRank(p *path[M], rank int) {
	x := l.top
	for level := l.levels - 1; level > 0; level-- {
		i, spans := 0, &x.down.spans
		for ; rank >= spans[i]; i++ {
			rank -= spans[i]
		}
		p[level].node, p[level].slot = x, i
		x = x.down.nodes[i]
	}
	p[0].node, p[0].slot = x, rank
}

// seekEnd fills p with the way to the slot after the last entry.
func (l *List[M]) seekEnd(p *path[M]) {
	x := l.top
	for level := l.levels - 1; level > 0; level-- {
		p[level].node, p[level].slot = x, x.n-1
		x = x.down.nodes[x.n-1]
	}
	p[0].node, p[0].slot = x, x.n
}

// locate returns the node and slot of a rank in [0, Len).
func (l *List[M]) locate(rank int) (*node[M], int) {
	var p path[M]
	l.seekRank(&p, rank)
	return p[0].node, p[0].slot
}

// Rank returns the number of entries before (score, member), and whether that
// entry is in the list. It takes O(log n).
func (l *List[M]) Rank(score float64, member M) (rank int, found bool) {
	if l.top == nil {
		return 0, false
	}
	var p path[M]
	found = l.seek(&p, score, member)
	for _, step := range p[1:l.levels] {
		rank += sum(step.node.down.spans[:step.slot])
	}
	return rank + p[0].slot, found
}

// At returns the entry with the given rank, in O(log n).
func (l *List[M]) At(rank int) (score float64, member M, ok bool) {
	if rank < 0 || rank >= l.length {
		return 0, member, false
	}
	x, i := l.locate(rank)
	return x.scores[i], x.members[i], true
}

// Search returns the rank of the first entry for which reached is true, or Len
// if there is none. As with [sort.Search], reached must be false for some
// prefix of the list and true for the rest. It is called O(log n) times.
func (l *List[M]) Search(reached func(score float64, member M) bool) int {
	return l.count(func(x *node[M]) int {
		return sort.Search(x.n, func(i int) bool { return reached(x.scores[i], x.members[i]) })
	})
}

// count returns the length of a prefix of the list. inNode tells how many of
// a node's entries belong to that prefix.
func (l *List[M]) count(inNode func(*node[M]) int) (rank int) {
	for x := l.top; x != nil; {
		x.prefetch()
		i := inNode(x)
		if i == 0 || x.down == nil {
			return rank + i
		}
		rank += sum(x.down.spans[:i-1])
		x = x.down.nodes[i-1]
	}
	return 0
}
