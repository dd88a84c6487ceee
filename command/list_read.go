package command

import (
	"slices"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/quicklist"
)

// LLen returns the length of a list, or 0 for a missing key. O(1).
func (c *Reads) LLen(key string) (length int, err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, "LLEN", key); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	l, err := keyspace.Get[*quicklist.List](&op, key)
	if l == nil {
		return 0, err
	}
	return l.Len(), nil
}

// LIndex returns the element at an index, where -1 is the last. A missing key
// or element gives ok == false. O(distance from the nearer end).
func (c *Reads) LIndex(key string, index int) (value string, ok bool, err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, "LINDEX", key); err != nil {
		return "", false, err
	}
	defer op.Close(&err)
	l, err := keyspace.Get[*quicklist.List](&op, key)
	if l == nil {
		return "", false, err
	}
	value, ok = l.At(listIndex(index, l.Len()))
	return value, ok, nil
}

// LRange returns the elements from start to stop, both included, where -1 is the
// last. Indexes past an end are clipped, and a missing key has no elements.
// O(distance of start from the nearer end + elements returned).
func (c *Reads) LRange(key string, start, stop int) (values []string, err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, "LRANGE", key); err != nil {
		return nil, err
	}
	defer op.Close(&err)
	l, err := keyspace.Get[*quicklist.List](&op, key)
	if l == nil {
		return nil, err
	}
	lo, hi := listSpan(start, stop, l.Len())
	return listRead(l, Left, lo, hi-lo), nil
}

// LPos returns the index of the first element that equals value. If there is
// none, or the key is missing, ok is false. O(elements up to it).
func (c *Reads) LPos(key, value string) (index int, ok bool, err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, "LPOS", key); err != nil {
		return 0, false, err
	}
	defer op.Close(&err)
	l, err := keyspace.Get[*quicklist.List](&op, key)
	if l == nil {
		return 0, false, err
	}
	index, ok = listFind(l, value)
	return index, ok, nil
}

// LPosOptions are the options of [Reads.LPosWith]. The zero value finds every match.
type LPosOptions struct {
	Rank   int // the match to start at: 2 is the second, and -1 the last, searching leftward; 0 is 1
	Count  int // the most matches to return, or 0 for all
	MaxLen int // the most elements to look at, or 0 for all
}

// LPosWith returns the indexes of the elements that equal value, in the order of
// the search. A missing key has none. A negative Count or MaxLen is ErrOutOfRange. O(elements looked at).
func (c *Reads) LPosWith(key, value string, options LPosOptions) (indexes []int, err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, "LPOS", key); err != nil {
		return nil, err
	}
	defer op.Close(&err)
	if options.Count < 0 || options.MaxLen < 0 {
		return nil, ErrOutOfRange
	}
	l, err := keyspace.Get[*quicklist.List](&op, key)
	if l == nil {
		return nil, err
	}
	from, rank := listDirection(options.Rank, l.Len()+1)
	if options.MaxLen == 0 {
		options.MaxLen = l.Len()
	}
	for i := range l.Find(value, from, options.MaxLen) {
		if rank > 1 {
			rank--
		} else if indexes = append(indexes, i); len(indexes) == options.Count {
			break
		}
	}
	return indexes, nil
}

func listFind(l *quicklist.List, value string) (index int, ok bool) {
	for i := range l.Find(value, Left, l.Len()) {
		return i, true
	}
	return 0, false
}

// listDirection splits a number whose sign picks an end, and clips its size to most.
func listDirection(signed, most int) (from End, n int) {
	if signed < 0 {
		return Right, -max(signed, -most)
	}
	return Left, min(signed, most)
}

// listIndex counts an index from the left. The result may be past either end.
func listIndex(index, length int) int {
	if index < 0 {
		return index + length
	}
	return index
}

// listSpan turns inclusive indexes into the half-open range [lo, hi) within length.
func listSpan(start, stop, length int) (lo, hi int) {
	lo = min(max(listIndex(start, length), 0), length)
	return lo, max(min(listIndex(stop, length), length-1)+1, lo)
}

// listRead returns n elements that exist, nearest to an end first, after skipping some there.
func listRead(l *quicklist.List, from End, skip, n int) []string {
	if from == Left {
		return l.AppendRange(make([]string, 0, n), skip, skip+n)
	}
	values := listRead(l, Left, l.Len()-skip-n, n)
	slices.Reverse(values)
	return values
}
