package persist

import (
	"fmt"
	"iter"
	"strconv"

	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/intset"
	"github.com/redkit/redkit/ziplist"
)

// node is a checked ziplist, listpack, intset or zipmap, or one bare element.
type node struct {
	encoding Encoding
	entries  int // 0 once the node is used up

	data    []byte // borrowed from the source, as is ziplist
	ziplist ziplist.List
	intset  *intset.Set
}

// entry is one string or integer of a node.
type entry struct {
	bytes []byte
	int   int64
	isInt bool
}

func (e entry) text(digits *[number.MaxIntLen]byte) []byte {
	if e.isInt {
		return strconv.AppendInt(digits[:0], e.int, 10)
	}
	return e.bytes[:len(e.bytes):len(e.bytes)]
}

// open checks data and counts its entries.
func (n *node) open(encoding Encoding, data []byte) (err error) {
	n.encoding, n.data, n.entries = encoding, data, 0
	switch encoding {
	case Ziplist:
		n.ziplist, err = ziplist.Borrow(data)
		n.entries = n.ziplist.Len()
	case Intset:
		if n.intset, err = intset.FromBytes(data); err == nil {
			n.entries = n.intset.Len()
		}
	default:
		err = n.walk(func(entry) bool {
			n.entries++
			return true
		})
	}
	return err
}

// walk passes each entry to yield, until that returns false.
// It cannot fail on a node that has been opened.
func (n *node) walk(yield func(entry) bool) error {
	switch n.encoding {
	case Listpack:
		return walkListpack(n.data, yield)
	case Zipmap:
		return walkZipmap(n.data, yield)
	case Ziplist:
		for item := range n.ziplist.All() {
			var e entry
			if e.int, e.isInt = item.Int(); !e.isInt {
				e.bytes, _ = item.Text()
			}
			if !yield(e) {
				break
			}
		}
	case Intset:
		for v := range n.intset.All() {
			if !yield(entry{int: v, isInt: true}) {
				break
			}
		}
	case Plain:
		yield(entry{bytes: n.data})
	}
	return nil
}

// Ziplists returns the nodes of a collection whose Encoding is [Ziplist], for a
// caller that keeps ziplists and so need not take them apart. A list may have
// many, other types have one, and none is empty. The caller owns them.
// An error is the last thing yielded.
//
// A hash's entries are field, value, and so on. A sorted set's are member,
// score, and so on, and every score is a number. Neither repeats nor the order
// of a sorted set's members are checked.
func (rec *Record) Ziplists() iter.Seq2[ziplist.List, error] {
	return func(yield func(ziplist.List, error) bool) {
		if err := rec.reader.ziplists(yield); err != nil {
			yield(ziplist.List{}, err)
		}
	}
}

func (r *Reader) ziplists(yield func(ziplist.List, error) bool) error {
	if r.record.Encoding != Ziplist {
		return fmt.Errorf("persist: Ziplists called on a record whose encoding is %v", r.record.Encoding)
	}
	c := &r.value
	for r.nextNode() {
		if c.typ == SortedSet {
			r.eachInNode(discard) // checks the scores
		}
		c.node.entries = 0
		if r.src.err == nil && !yield(c.node.ziplist.Clone(), nil) {
			return nil
		}
	}
	return r.failure()
}

// Intset returns the members of a set whose Encoding is [Intset]. The caller
// owns the result. For any other record, or one already read, ok is false.
func (rec *Record) Intset() (set *intset.Set, ok bool) {
	n := &rec.reader.value.node
	if rec.Encoding != Intset || n.entries == 0 {
		return nil, false
	}
	n.entries = 0
	return n.intset, true
}
