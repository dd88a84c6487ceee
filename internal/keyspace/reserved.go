package keyspace

import "strings"

// ReservedPrefix starts the keys of job queues. No policy evicts them. The rule is the
// keyspace's own so that it holds while a store loads, before any queue is open.
const ReservedPrefix = "redkit:queue:"

func isReserved(key string) bool { return strings.HasPrefix(key, ReservedPrefix) }

// anyFixed reports whether the key, or another, may be one that eviction cannot remove.
func (s *Store) anyFixed(key string) bool {
	return s.settings.mixed || isReserved(key) || s.fixed.keys.Load() != 0
}
