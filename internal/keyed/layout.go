package keyed

import "github.com/redkit/redkit/dict"

// Table returns the shape of the table, with each element's key, or nil for a ziplist. O(n).
func (s *Store[S]) Table() *dict.Layout[string] {
	if s.table == nil {
		return nil
	}
	return new(dict.MapLayout(s.table.entries.Layout(), entry.key))
}
