package set

// Fill is [keyed.Store.Fill], for an empty set. That keeps the members' order, even if all are integers.
func (s *Set) Fill(members []string, limits Limits) error {
	return s.store.Fill(members, limits.ziplist())
}
