package keyed

import "slices"

// Fill gives an empty store these entries in one step: keys, or keys and values in turn. There is at least one
// element, and all fit a ziplist, which is converted if it is over the limits. The error wraps [ErrDuplicate]. O(n log n).
func (s *Store[S]) Fill(entries []string, limits Limits) error {
	keys, longest := slices.Grow(make([]string, 0, 32), len(entries)/s.width()), 0 // small ones stay on the stack
	for i, entry := range entries {
		if longest = max(longest, len(entry)); i%s.width() == 0 {
			keys = append(keys, entry)
		}
	}
	if err := checkDistinct(keys); err != nil {
		return err
	}
	if s.list.PushBack(entries...); len(keys) > limits.Entries || longest > limits.Value {
		s.Convert(0, entries[0])
	}
	return nil
}
