package persist

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
)

// A stream's node is a master ID and a listpack of these items:
//
//	live  deleted  n  field...  0          the master's fields, then for each entry either
//	flags  ms  seq  value...  size         if it has those same fields, or
//	flags  ms  seq  n  field value...  size
//
// An entry's ms and seq are differences from the master ID. Its size counts its other items.
type streamNode struct {
	master StreamID
	data   []byte
}

// The flags of a stream's entry.
const (
	entryDeleted    = 1
	entrySameFields = 2
)

var errStreamNode = errors.New("a stream's node is malformed")

// nodeCursor takes a stream's nodes apart, and keeps its buffers from one to the next.
type nodeCursor struct {
	all    []entry
	rest   []entry
	bad    bool
	pairs  [][]byte
	digits []byte
}

func (c *nodeCursor) take(n int64) []entry {
	if n < 0 || n > int64(len(c.rest)) {
		c.bad, c.rest = true, nil
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *nodeCursor) int() int64 {
	if item := c.take(1); len(item) == 1 && item[0].isInt {
		return item[0].int
	}
	c.bad = true
	return 0
}

func (c *nodeCursor) push(item entry) {
	if start := len(c.digits); item.isInt {
		c.digits = strconv.AppendInt(c.digits, item.int, 10)
		item.bytes = c.digits[start:]
	}
	c.pairs = append(c.pairs, slices.Clip(item.bytes))
}

// walk checks a node and passes each live entry to yield, until that returns false.
func (c *nodeCursor) walk(n streamNode, yield func(StreamEntry) bool) error {
	c.all = c.all[:0]
	err := walkListpack(n.data, func(item entry) bool {
		c.all = append(c.all, item)
		return true
	})
	c.rest, c.bad = c.all, err != nil
	live, deleted, master := c.int(), c.int(), c.take(c.int())
	for end := c.int(); end == 0 && !c.bad; {
		if len(c.rest) == 0 {
			if live == 0 && deleted == 0 {
				return nil
			}
			break
		}
		switch id, flags := c.readEntry(n.master, master); {
		case c.bad:
		case flags&entryDeleted != 0:
			deleted--
		case !yield(StreamEntry{id, c.pairs}):
			return nil
		default:
			live--
		}
	}
	return cmp.Or(err, errStreamNode)
}

// readEntry leaves the entry's fields and values in c.pairs.
func (c *nodeCursor) readEntry(base StreamID, master []entry) (id StreamID, flags int64) {
	had := len(c.rest)
	c.pairs, c.digits = c.pairs[:0], c.digits[:0]
	flags, id = c.int(), StreamID{base.Ms + uint64(c.int()), base.Seq + uint64(c.int())}
	if flags&entrySameFields != 0 {
		for i, value := range c.take(int64(len(master))) {
			c.push(master[i])
			c.push(value)
		}
	} else {
		n := c.int()
		c.bad = c.bad || n < 0 || n > int64(len(c.rest))
		for _, item := range c.take(2 * n) {
			c.push(item)
		}
	}
	used := had - len(c.rest)
	c.bad = c.int() != int64(used) || c.bad || len(c.pairs) == 0 || id.compare(base) < 0
	return id, flags
}
