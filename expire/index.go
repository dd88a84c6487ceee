package expire

import (
	"iter"
	"math"
	"math/bits"
	"unsafe"

	"github.com/google/btree"

	"github.com/redkit/redkit/internal/alloc"
)

const (
	// The index is cut anew, to keysPerRange, when ranges leave these limits.
	keysPerRange    = 12
	maxKeysPerRange = 24
	minKeysPerRange = 3

	nearMillis     = 32
	regroupsPerPop = 64
	treeDegree     = 8
)

// Index finds the keys that are due, by their hashes. The zero value is empty.
// It is not safe for concurrent use.
type Index struct {
	// links holds the ranges and then the groups. A group heads a circular
	// list of its ranges.
	links  []link
	ranges int32
	free   int32 // a list of unused groups, or 0
	groups *btree.BTreeG[group]
}

type link struct {
	time       int64 // a range's bound, or a group's time
	prev, next int32
}

type group struct {
	time int64
	link int32
}

// Range is the hashes from Lo to Hi, both included.
type Range struct{ Lo, Hi uint64 }

func (x *Index) rangeOf(hash uint64) int32 { return int32((hash >> 32) * uint64(x.ranges) >> 32) }

func (x *Index) hashesOf(i int32) Range {
	span := uint64(math.MaxUint64) >> bits.TrailingZeros32(uint32(x.ranges))
	lo := uint64(i) * (span + 1)
	return Range{lo, lo + span}
}

// Add notes the deadline of the key with this hash, and reports whether that
// lowered a bound, in which case [Index.Next] may have changed. It need not be
// called when a key's deadline only moves later, or when a key goes. O(1).
func (x *Index) Add(hash uint64, deadline, now int64) (lowered bool) {
	if x.ranges == 0 {
		if deadline == None {
			return false
		}
		x.cut(1)
	}
	i := x.rangeOf(hash)
	if !Sooner(deadline, x.links[i].time) {
		return false
	}
	x.unlink(i)
	x.file(i, deadline, now)
	return true
}

// Fit tells the index how many keys share the hashes, with or without a
// deadline, so that ranges stay small. Call it whenever that number changes. It
// is O(1), but for one pass over the ranges each time the number has doubled.
func (x *Index) Fit(keys int) {
	n := int(x.ranges)
	if n != 0 && (keys > n*maxKeysPerRange || keys <= (n-1)*minKeysPerRange) {
		x.recut(keys)
	}
}

// recut keeps the groups' times, so it searches the tree for none of the ranges.
func (x *Index) recut(keys int) {
	old := *x
	*x = Index{}
	if keys == 0 {
		return
	}
	x.cut(1 << max(0, bits.Len(uint(keys/keysPerRange))-1))
	old.groups.Ascend(func(from group) bool {
		var to group
		for i := old.links[from.link].next; i != from.link; i = old.links[i].next {
			r, bound := old.hashesOf(i), old.links[i].time
			for j := x.rangeOf(r.Lo); j <= x.rangeOf(r.Hi); j++ {
				if l := &x.links[j]; l.time != None { // merged with a range that is looked at no later
					l.time = min(l.time, bound)
					continue
				}
				if to.link == 0 {
					to = x.newGroup(from.time)
				}
				x.join(j, bound, to)
			}
		}
		return true
	})
}

func (x *Index) cut(ranges int32) {
	x.ranges = ranges
	x.links = make([]link, ranges, ranges+min(ranges, 64))
	x.groups = btree.NewWithFreeListG(treeDegree, func(a, b group) bool { return a.time < b.time }, btree.NewFreeListG[group](0))
}

// groupTime is when to look at a bound again: just after a near one, and well before a far one.
func groupTime(bound, now int64) int64 {
	if bound <= now+nearMillis {
		return bound + 1
	}
	return bound &^ (1<<(bits.Len64(uint64(bound-now))-3) - 1)
}

func (x *Index) file(i int32, bound, now int64) {
	time := groupTime(bound, now)
	g, ok := x.groups.Get(group{time: time})
	if !ok {
		g = x.newGroup(time)
	}
	x.join(i, bound, g)
}

func (x *Index) join(i int32, bound int64, g group) {
	head := &x.links[g.link]
	x.links[i] = link{time: bound, prev: g.link, next: head.next}
	x.links[head.next].prev = i
	head.next = i
}

func (x *Index) newGroup(time int64) group {
	g := group{time, x.free}
	if x.free != 0 {
		x.free = x.links[x.free].next
	} else {
		g.link = int32(len(x.links))
		x.links = append(x.links, link{})
	}
	x.links[g.link] = link{time: time, prev: g.link, next: g.link}
	x.groups.ReplaceOrInsert(g)
	return g
}

// unlink takes a range out of its group, if it has one, and drops a group that is left empty.
func (x *Index) unlink(i int32) {
	l := x.links[i]
	if l.time == None {
		return
	}
	x.links[i].time = None
	x.links[l.prev].next, x.links[l.next].prev = l.next, l.prev
	if l.prev == l.next {
		x.groups.Delete(group{time: x.links[l.prev].time})
		x.links[l.prev].next, x.free = x.free, l.prev
	}
}

// Next returns the time at which [Index.Pop] next has work, or None. O(1).
func (x *Index) Next() int64 {
	if x.ranges == 0 {
		return None
	}
	g, _ := x.groups.Min()
	return g.time
}

// HasWork reports whether [Index.Next] has come. O(1).
func (x *Index) HasWork(now int64) bool {
	next := x.Next()
	return next != None && next <= now
}

// Due yields the ranges that may hold dead keys, and unlike [Index.Pop] changes
// nothing. It takes time in proportion to the work that Pop has.
func (x *Index) Due(now int64) iter.Seq[Range] {
	return func(yield func(Range) bool) {
		if x.ranges == 0 {
			return
		}
		x.groups.Ascend(func(g group) bool {
			for i := x.links[g.link].next; i != g.link && g.time <= now; i = x.links[i].next {
				if Passed(x.links[i].time, now) && !yield(x.hashesOf(i)) {
					return false
				}
			}
			return g.time <= now
		})
	}
}

// Pop returns a range that may hold dead keys, and forgets its bound. The
// caller removes the dead keys, and passes the deadlines of the others to
// [Index.Add]. Pop does bounded work, so it can return false with more to do:
// go on while [Index.HasWork].
func (x *Index) Pop(now int64) (r Range, ok bool) {
	for range regroupsPerPop {
		if !x.HasWork(now) {
			break
		}
		g, _ := x.groups.Min()
		i := x.links[g.link].next
		bound := x.links[i].time
		x.unlink(i)
		if Passed(bound, now) {
			return x.hashesOf(i), true
		}
		x.file(i, bound, now)
	}
	return r, false
}

// HeapSize returns the bytes that the index keeps alive. The B-tree's share is an estimate. O(1).
func (x *Index) HeapSize() int {
	if x.ranges == 0 {
		return 0
	}
	const tree, eachGroup = 128, 32
	return alloc.Size(cap(x.links)*int(unsafe.Sizeof(link{}))) + tree + eachGroup*x.groups.Len()
}
