package keyed

import (
	"strconv"

	"github.com/redkit/redkit/dict"
)

// Table returns the shape of the table, with each element's key, or nil for a ziplist.
// A set keeps integers apart from other members, and shows whichever it has more of. O(n).
func (s *Store[S]) Table() *dict.Layout[string] {
	if s.table == nil {
		return nil
	}
	if s.table.ints.Len() > s.table.entries.Len() {
		return new(dict.MapLayout(s.table.ints.Layout(), func(n int64) string { return strconv.FormatInt(n, 10) }))
	}
	return new(dict.MapLayout(s.table.entries.Layout(), entry.key))
}
