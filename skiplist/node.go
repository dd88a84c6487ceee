package skiplist

import (
	"math"
	"runtime"
)

const (
	// width makes a node of one-word members exactly 512 bytes: a size class
	// of the allocator, and the largest that carries no header.
	width = 30
	// minFill is the fewest entries that a node below the top may hold.
	minFill = width / 3
	// roomy is the most that a node may hold and still take a full
	// neighbour's surplus, or be the result of a merge. The gap to width keeps
	// alternating inserts and deletes from splitting and merging by turns.
	roomy = width - 4
	// maxLevels is enough for 2 * minFill^11 entries, which is terabytes.
	maxLevels = 12
)

// A node is a run of entries on one level.
type node[M any] struct {
	n          int
	down       *links[M] // nil on level 0
	scores     scores
	members    [width]M
	prev, next *node[M]
}

// links ties each entry of an express node to a node of the level below.
type links[M any] struct {
	spans [width]int
	nodes [width]*node[M]
}

// scores is ascending. Unused slots hold NaN, which is not at most anything,
// so a search needs no length.
type scores [width]float64

// atMost counts the scores that are not above x. It picks one of six groups
// and counts within it. Unlike a binary search, it has no branch to mispredict
// and asks for all its cache lines at once.
func (s *scores) atMost(x float64) (i int) {
	if !math.IsNaN(s[5]) { // the top node often has only one group
		i = 5 * (bit(s[4] <= x) + bit(s[9] <= x) + bit(s[14] <= x) + bit(s[19] <= x) + bit(s[24] <= x))
	}
	g := (*[5]float64)(s[i:])
	return i + bit(g[0] <= x) + bit(g[1] <= x) + bit(g[2] <= x) + bit(g[3] <= x) + bit(g[4] <= x)
}

// runStart returns the first slot with the same score as slot i.
func (s *scores) runStart(i int) int {
	for i > 0 && s[i-1] == s[i] {
		i--
	}
	return i
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// prefetch touches each cache line of x that a search may want after the
// scores, so that all the misses overlap. Go has no prefetch instruction, but
// it keeps a load whose result must stay alive.
func (x *node[M]) prefetch() {
	if x.down == nil {
		touch(&x.members)
	} else {
		touch(&x.down.nodes)
	}
}

func touch[T any](a *[width]T) {
	runtime.KeepAlive(a[0])
	runtime.KeepAlive(a[8])
	runtime.KeepAlive(a[16])
	runtime.KeepAlive(a[24])
}

// sum adds up spans.
func sum(spans []int) (total int) {
	for _, span := range spans {
		total += span
	}
	return total
}

// breakTie bisects the slots [lo, hi), whose scores are equal. It returns the
// first slot that sorts after member, and whether the one before holds it.
func (x *node[M]) breakTie(lo, hi int, member M, compare func(a, b M) int) (int, bool) {
	for lo < hi {
		mid := int(uint(lo+hi) / 2)
		switch order := compare(x.members[mid], member); {
		case order < 0:
			lo = mid + 1
		case order > 0:
			hi = mid
		default:
			return mid + 1, true
		}
	}
	return lo, false
}

// span returns the number of level-0 entries in or under x.
func (x *node[M]) span() int {
	if x.down == nil {
		return x.n
	}
	return sum(x.down.spans[:x.n])
}

// copyFrom overwrites the slots from at onwards with src's slots [lo, hi).
func (x *node[M]) copyFrom(at int, src *node[M], lo, hi int) {
	copy(x.scores[at:], src.scores[lo:hi])
	copy(x.members[at:], src.members[lo:hi])
	if x.down != nil {
		copy(x.down.spans[at:], src.down.spans[lo:hi])
		copy(x.down.nodes[at:], src.down.nodes[lo:hi])
	}
}

// open makes a gap of k slots at i, for the caller to fill.
func (x *node[M]) open(i, k int) {
	if i < x.n {
		x.copyFrom(i+k, x, i, x.n)
	}
	x.n += k
}

// cut removes k slots at i, and lets go of what they pointed to.
func (x *node[M]) cut(i, k int) {
	x.copyFrom(i, x, i+k, x.n)
	var none M
	for range k {
		x.n--
		x.scores[x.n], x.members[x.n] = math.NaN(), none
		if x.down != nil {
			x.down.nodes[x.n] = nil
		}
	}
}

// promote makes express entry i repeat the first entry of the node under it.
func (x *node[M]) promote(i int) {
	below := x.down.nodes[i]
	x.scores[i], x.members[i] = below.scores[0], below.members[0]
}

// divide moves entries between the nodes under express entries i and i+1,
// until the left one holds keep of them.
func (x *node[M]) divide(i, keep int) {
	left, right := x.down.nodes[i], x.down.nodes[i+1]
	if had := left.n; keep > had {
		left.open(had, keep-had)
		left.copyFrom(had, right, 0, keep-had)
		right.cut(0, keep-had)
	} else {
		right.open(0, had-keep)
		right.copyFrom(0, left, keep, had)
		left.cut(keep, had-keep)
	}
	x.down.spans[i], x.down.spans[i+1] = left.span(), right.span()
	x.promote(i)
	x.promote(i + 1)
}

// pair returns how many entries the nodes under i and i+1 hold together.
func (x *node[M]) pair(i int) int {
	return x.down.nodes[i].n + x.down.nodes[i+1].n
}
