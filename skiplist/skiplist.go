package skiplist

import (
	"cmp"
	"errors"
	"math"
	"strings"

	"github.com/redkit/redkit/internal/alloc"
)

// A write that returns one of these errors leaves the entries as they were.
var (
	ErrNaN      = errors.New("skiplist: score is not a number")
	ErrExists   = errors.New("skiplist: entry already exists")
	ErrNotFound = errors.New("skiplist: no such entry")
	ErrOrder    = errors.New("skiplist: appended entry does not sort after the last")
)

// A List is a set of (score, member) entries in ascending order. Make one with
// [New] or [NewFunc]. Members are stored and returned by assignment, so what
// they point to stays the caller's, and must not change their order.
type List[M any] struct {
	top      *node[M] // nil when empty
	compare  func(a, b M) int
	length   int
	levels   int
	heapSize int
}

// New returns an empty list that breaks ties by the members' natural order.
func New[M cmp.Ordered]() *List[M] {
	// cmp.Compare would pass over two strings up to four times.
	if compare, ok := any(strings.Compare).(func(a, b M) int); ok {
		return NewFunc(compare)
	}
	return NewFunc(cmp.Compare[M])
}

// NewFunc returns an empty list that breaks ties with compare, which follows
// the convention of [cmp.Compare].
func NewFunc[M any](compare func(a, b M) int) *List[M] {
	return &List[M]{compare: compare}
}

// Len returns the number of entries, in O(1).
func (l *List[M]) Len() int { return l.length }

// HeapSize returns the heap bytes of the list's nodes, in O(1). It does not
// count what members point to.
func (l *List[M]) HeapSize() int { return l.heapSize }

// Growth returns an upper bound on what n insertions or updates add to [List.HeapSize]. O(log n).
func (l *List[M]) Growth(n int) int {
	// A write splits at most one node on each level, and no level has more nodes
	// than the one below can keep filled.
	split, whole := 0, 0
	for level, entries := 0, l.length+n; entries > 1 || level == 0; level++ {
		entries = max(entries/minFill, 1)
		split += min(n, entries) * nodeSize[M](level)
		whole += entries * nodeSize[M](level)
	}
	return max(min(split, whole-l.heapSize), 0)
}

// Insert adds an entry in O(log n). It fails with [ErrNaN] or [ErrExists].
func (l *List[M]) Insert(score float64, member M) error {
	if math.IsNaN(score) {
		return ErrNaN
	}
	if l.top == nil {
		l.addLevel()
	}
	var p path[M]
	for !l.seek(&p, score, member) {
		if p[0].node.n < width {
			l.insertAt(&p, score, member)
			return nil
		}
		l.makeRoom(&p)
	}
	return ErrExists
}

// Append adds an entry that sorts after all others, or fails with [ErrNaN] or
// [ErrOrder]. It is the way to load sorted input: it makes one comparison,
// follows the right edge down in O(log n), and leaves nodes nearly full.
func (l *List[M]) Append(score float64, member M) error {
	if l.top == nil || math.IsNaN(score) {
		return l.Insert(score, member)
	}
	var p path[M]
	l.seekEnd(&p)
	if x := p[0].node; !l.less(x.scores[x.n-1], x.members[x.n-1], score, member) {
		return ErrOrder
	}
	for p[0].node.n == width {
		l.makeRoom(&p)
		l.seekEnd(&p)
	}
	l.insertAt(&p, score, member)
	return nil
}

// Update changes an entry's score in O(log n). A move that stays within one
// node needs only one search. It fails with [ErrNaN], with [ErrNotFound], or
// with [ErrExists] if the member also has an entry at the new score.
func (l *List[M]) Update(score float64, member M, newScore float64) error {
	if math.IsNaN(newScore) {
		return ErrNaN
	}
	var p path[M]
	if l.top == nil || !l.seek(&p, score, member) {
		return ErrNotFound
	}
	x, from := p[0].node, p[0].slot
	member = x.members[from]
	if to := x.scores.atMost(newScore); to > 0 && x.scores[to-1] != newScore && (to < x.n || x.next == nil) {
		if to > from {
			to--
			x.copyFrom(from, x, from+1, to+1)
		} else {
			x.copyFrom(to+1, x, to, from)
		}
		x.scores[to], x.members[to] = newScore, member
		l.settle(&p, 0)
		return nil
	}
	l.deleteAt(&p, 1)
	if err := l.Insert(newScore, member); err != nil {
		return errors.Join(err, l.Insert(score, member))
	}
	return nil
}

// Delete removes an entry and reports whether it was there, in O(log n).
func (l *List[M]) Delete(score float64, member M) bool {
	var p path[M]
	if l.top == nil || !l.seek(&p, score, member) {
		return false
	}
	l.deleteAt(&p, 1)
	return true
}

// DeleteRange removes the entries with ranks in [lo, hi) and returns how many
// there were. It takes O(log n) for each node that it touches.
func (l *List[M]) DeleteRange(lo, hi int) int {
	lo, hi = max(lo, 0), min(hi, l.length)
	if lo >= hi {
		return 0
	}
	var p path[M]
	for left := hi - lo; left > 0; {
		l.seekRank(&p, lo)
		k := min(left, p[0].node.n-p[0].slot)
		l.deleteAt(&p, k)
		left -= k
	}
	return hi - lo
}

// Clone returns an independent list with the same entries, in O(n).
func (l *List[M]) Clone() *List[M] {
	clone := *l
	if l.top != nil {
		var last [maxLevels]*node[M]
		clone.top = l.top.clone(last[:l.levels])
	}
	return &clone
}

// clone copies x and all under it. last holds the latest copy on each level up
// to x's own, to which the next copy is linked.
func (x *node[M]) clone(last []*node[M]) *node[M] {
	level := len(last) - 1
	c := new(*x)
	if c.prev = last[level]; c.prev != nil {
		c.prev.next = c
	}
	last[level] = c
	if x.down != nil {
		c.down = new(*x.down)
		for i, below := range x.down.nodes[:x.n] {
			c.down.nodes[i] = below.clone(last[:level])
		}
	}
	return c
}

func (l *List[M]) less(aScore float64, a M, bScore float64, b M) bool {
	return aScore < bScore || aScore == bScore && l.compare(a, b) < 0
}

// nodeSize returns the heap that a node of the given level takes.
func nodeSize[M any](level int) int {
	if level == 0 {
		return alloc.Of[node[M]]()
	}
	return alloc.Of[node[M]]() + alloc.Of[links[M]]()
}
