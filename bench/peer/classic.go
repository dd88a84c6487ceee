package peer

import (
	"math/bits"
	"math/rand/v2"
)

const maxHeight = 17

// classic is Pugh's skiplist as Go ports of Redis have it: a node for each pair, a quarter of the
// nodes on each next level, and a width on each link for ranks.
type classic struct {
	head   node
	height int
	rng    *rand.PCG
}

type node struct {
	pair
	links []link
}

type link struct {
	next  *node
	width int // the pairs that following it passes; of no meaning without a next
}

// trail has, for each level, the last node before a pair and how many pairs lie up to that node.
type trail [maxHeight]struct {
	node   *node
	passed int
}

func newClassic() *classic {
	return &classic{head: node{links: make([]link, maxHeight)}, height: 1, rng: rand.NewPCG(1, 2)}
}

func (c *classic) search(p pair, t *trail) {
	at, passed := &c.head, 0
	for level := c.height - 1; level >= 0; level-- {
		for l := at.links[level]; l.next != nil && l.next.less(p); l = at.links[level] {
			at, passed = l.next, passed+l.width
		}
		t[level].node, t[level].passed = at, passed
	}
}

func (c *classic) insert(p pair) {
	n := &node{p, make([]link, 1+bits.TrailingZeros32(uint32(c.rng.Uint64()))/2)}
	c.height = max(c.height, len(n.links))
	var t trail
	c.search(p, &t)
	for level := range c.height {
		from := &t[level].node.links[level]
		from.width++
		if level < len(n.links) {
			width := t[0].passed - t[level].passed + 1
			n.links[level], *from = link{from.next, from.width - width}, link{n, width}
		}
	}
}

func (c *classic) delete(p pair) {
	var t trail
	c.search(p, &t)
	n := t[0].node.links[0].next
	for level := range c.height {
		from := &t[level].node.links[level]
		from.width--
		if from.next == n {
			*from = link{n.links[level].next, from.width + n.links[level].width}
		}
	}
	for c.height > 1 && c.head.links[c.height-1].next == nil {
		c.height--
	}
}

func (c *classic) rank(p pair) int {
	var t trail
	c.search(p, &t)
	return t[0].passed
}

func (c *classic) Range(dst []string, lo, hi int) []string {
	at, passed := &c.head, 0
	for level := c.height - 1; level >= 0; level-- {
		for l := at.links[level]; l.next != nil && passed+l.width <= lo; l = at.links[level] {
			at, passed = l.next, passed+l.width
		}
	}
	for range hi - lo {
		at = at.links[0].next
		dst = append(dst, at.member)
	}
	return dst
}
