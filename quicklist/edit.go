package quicklist

import (
	"strings"

	"github.com/redkit/redkit/ziplist"
)

// Insert adds value so that it becomes element i. It reports false, and changes
// nothing, unless 0 <= i <= Len. O(nodes + node size).
func (l *List) Insert(i int, value string) bool {
	switch {
	case i < 0 || i > l.Len():
		return false
	case i == 0:
		l.Push(Front, value)
	case i == l.Len():
		l.Push(Back, value)
	default:
		k, offset := l.seek(i)
		if !l.limits().admit(l.slot(k), value) {
			l.insertBetween(k, offset, newNode(value, l.limits()))
			break
		}
		n := l.takeZiplist(k)
		n.zl.Insert(n.zl.Index(offset), value)
		l.put(k, n)
	}
	return true
}

// insertBetween splits node k at offset, puts middle between the parts, and
// lets the three merge with each other and their neighbours.
func (l *List) insertBetween(k, offset int, middle node) {
	if offset == 0 {
		l.insertNode(k, middle)
		l.compact(k, k+1)
		return
	}
	left := l.takeZiplist(k)
	right := node{zl: left.zl.Split(left.zl.Index(offset))}
	l.put(k, left)
	l.insertNode(k+1, middle)
	l.insertNode(k+2, right)
	l.compact(k, k+3)
}

// Set replaces element i. It reports false, and changes nothing, if there is no
// such element. O(nodes + node size).
func (l *List) Set(i int, value string) bool {
	if i < 0 || i >= l.Len() {
		return false
	}
	k, offset := l.seek(i)
	lim := l.limits()
	if l.slot(k).len() == 1 {
		l.take(k)
		l.put(k, newNode(value, lim))
		l.compact(k, k+1)
		return true
	}
	n := l.takeZiplist(k)
	p := n.zl.Index(offset)
	old, _ := n.zl.Get(p).Text()
	if !lim.oversized(value) && lim.allow(n.size()-len(old)+len(value), n.len()) {
		n.zl.Replace(p, value)
		l.put(k, n)
		l.compact(k, k+1)
		return true
	}
	middle := newNode(value, lim)
	n.zl.Delete(p, 1)
	l.put(k, n)
	if offset == n.len() {
		k, offset = k+1, 0
	}
	l.insertBetween(k, offset, middle)
	return true
}

// Delete removes n elements starting at index i, or as many as there are, and
// returns how many it removed. Nodes that go whole are not decompressed. O(nodes + node size).
func (l *List) Delete(i, n int) int {
	total := l.Len()
	if i < 0 || i >= total || n <= 0 {
		return 0
	}
	n = min(n, total-i)
	first, offset := l.seek(i)
	k, emptied := first, 0
	for left := n; left > 0; k, offset = k+1, 0 {
		part := l.take(k)
		count := min(left, part.len()-offset)
		left -= count
		if count == part.len() {
			emptied++
			continue
		}
		part.decompress()
		part.zl.DeleteAt(offset, count)
		l.put(k, part)
	}
	// A cut at an end merges nothing, or a capped list could split and merge on every push.
	switch {
	case i == 0:
		l.removeSlots(0, emptied)
	case i+n == total:
		l.removeSlots(k-emptied, k)
	default:
		l.compact(first, k)
	}
	l.trimEnds()
	return n
}

// Trim keeps only the elements with indexes from start up to, but not including, stop.
// O(nodes removed + node size).
func (l *List) Trim(start, stop int) {
	l.Delete(max(stop, 0), l.Len())
	l.Delete(0, start)
}

// Remove deletes up to limit elements that equal value, nearest to the given end
// first, and returns how many it deleted. Pass Len for no limit. O(n).
//
// Unless removed is nil, it is told the index that each element has at the moment
// that it goes, so inserting value at those indexes in reverse order restores the
// list. It must not use the list.
func (l *List) Remove(value string, from End, limit int, removed func(i int)) int {
	value = strings.Clone(value) // it may point into a node that is about to change
	var scratch []byte
	nodes, step := l.nodes(), from.step()
	i := from.index(l.Len()) // of the next element to look at
	count, low, high := 0, len(nodes), 0
	// visit accounts for one element and reports whether it is to go.
	visit := func(equal bool) bool {
		if equal {
			count++
			if removed != nil {
				removed(i)
			}
		}
		if !equal || from == Back {
			i += step
		}
		return equal
	}
	for k := from.index(len(nodes)); k >= 0 && k < len(nodes) && count < limit; k += step {
		if _, found := nodes[k].search(value, &scratch); !found {
			i += step * nodes[k].len()
			continue
		}
		low, high = min(low, k), max(high, k+1)
		n := l.take(k)
		if n.plain() {
			visit(true)
			continue
		}
		n.decompress()
		for p := from.pos(&n.zl); p != ziplist.None && count < limit; {
			e, next := from.read(&n.zl, p)
			if visit(e.Equal(value)) {
				if after := n.zl.Delete(p, 1); from == Front {
					next = after
				}
			}
			p = next
		}
		l.put(k, n)
	}
	if count > 0 {
		l.compact(low, high)
		l.trimEnds()
	}
	return count
}
