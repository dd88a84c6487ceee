package skiplist

import (
	"slices"
)

// Candidates appends the members that have these scores, as far as one node for each
// score holds them. It descends for many scores a level at a time, so that their cache
// misses overlap: use it ahead of a run of changes to a large list. O(scores * log n).
func (l *List[M]) Candidates(dst []M, scores []float64) []M {
	if l.top == nil {
		return dst
	}
	var room [64]*node[M]
	for scores := range slices.Chunk(scores, len(room)) {
		nodes := room[:len(scores)]
		for i := range nodes {
			nodes[i] = l.top
		}
		for level := l.levels - 1; level > 0; level-- {
			for i, x := range nodes {
				nodes[i] = x.down.nodes[max(x.scores.atMost(scores[i])-1, 0)]
			}
			if level <= coldLevels {
				loadAll(nodes)
			}
		}
		for i, x := range nodes {
			for at := x.scores.atMost(scores[i]) - 1; at >= 0 && x.scores[at] == scores[i]; at-- {
				dst = append(dst, x.members[at])
			}
		}
	}
	return dst
}

// coldLevels is how many levels, from the bottom, are too large to stay in the cache.
const coldLevels = 2

func loadAll[M any](nodes []*node[M]) {
	for _, x := range nodes {
		touch((*[width]float64)(&x.scores))
		touch(&x.members)
	}
	for _, x := range nodes {
		if x.down != nil {
			touch(&x.down.spans)
			touch(&x.down.nodes)
		}
	}
}
