package skiplist

import "math"

// insertAt puts an entry at the end of p, whose node must have room.
func (l *List[M]) insertAt(p *path[M], score float64, member M) {
	x, i := p[0].node, p[0].slot
	x.open(i, 1)
	x.scores[i], x.members[i] = score, member
	l.settle(p, 1)
}

// deleteAt removes k entries of one node, starting at the end of p.
func (l *List[M]) deleteAt(p *path[M], k int) {
	p[0].node.cut(p[0].slot, k)
	l.settle(p, -k)
	for level := 0; level < l.levels-1 && p[level].node.n < minFill; level++ {
		l.refill(p, level)
	}
	if l.top.n == 0 || l.top.n == 1 && l.levels > 1 {
		l.dropLevel()
	}
}

// settle tells the express lanes that the node at the end of p has gained
// delta entries, and may have a new first one.
func (l *List[M]) settle(p *path[M], delta int) {
	l.length += delta
	newFirst := p[0].slot == 0
	for _, step := range p[1:l.levels] {
		step.node.down.spans[step.slot] += delta
		if newFirst {
			step.node.promote(step.slot)
			newFirst = step.slot == 0
		}
	}
}

// makeRoom takes one step towards freeing a slot in the full node at the end
// of p, and leaves p stale. Sharing with a neighbour comes before splitting,
// which keeps nodes over 80% full in whatever order entries arrive.
func (l *List[M]) makeRoom(p *path[M]) {
	for level := range l.levels - 1 {
		above, i := p[level+1].node, p[level+1].slot
		switch {
		case i > 0 && above.down.nodes[i-1].n <= roomy:
			above.divide(i-1, above.pair(i-1)/2)
		case i+1 < above.n && above.down.nodes[i+1].n <= roomy:
			above.divide(i, above.pair(i)/2)
		case above.n < width:
			l.split(above, i, level)
		default:
			continue // a split needs a slot in the node above
		}
		return
	}
	l.addLevel()
	l.split(l.top, 0, l.levels-2)
}

// split halves the node of the given level that is under above's entry i.
func (l *List[M]) split(above *node[M], i, level int) {
	left, right := above.down.nodes[i], l.newNode(level)
	right.prev, right.next, left.next = left, left.next, right
	if right.next != nil {
		right.next.prev = right
	}
	above.open(i+1, 1)
	above.down.nodes[i+1] = right
	above.divide(i, width/2)
}

// refill merges p's underfull node on a level with a neighbour, or takes
// entries from that neighbour if the two would make a crowded node.
func (l *List[M]) refill(p *path[M], level int) {
	above, i := p[level+1].node, max(p[level+1].slot-1, 0)
	if total := above.pair(i); total > roomy {
		above.divide(i, total/2)
	} else {
		above.divide(i, total)
		left := above.down.nodes[i]
		if left.next = left.next.next; left.next != nil {
			left.next.prev = left
		}
		above.cut(i+1, 1)
		l.heapSize -= nodeSize[M](level)
	}
	// A node that was emptied had no first entry for settle to promote.
	for level++; level+1 < l.levels && p[level].slot == 0; level++ {
		p[level+1].node.promote(p[level+1].slot)
	}
}

func (l *List[M]) addLevel() {
	top := l.newNode(l.levels)
	if l.top != nil {
		top.n, top.down.nodes[0] = 1, l.top
	}
	l.top = top
	l.levels++
}

func (l *List[M]) dropLevel() {
	l.levels--
	l.heapSize -= nodeSize[M](l.levels)
	if l.levels == 0 {
		l.top = nil
	} else {
		l.top = l.top.down.nodes[0]
	}
}

func (l *List[M]) newNode(level int) *node[M] {
	x := new(node[M])
	for i := range x.scores {
		x.scores[i] = math.NaN()
	}
	if level > 0 {
		x.down = new(links[M])
	}
	l.heapSize += nodeSize[M](level)
	return x
}
