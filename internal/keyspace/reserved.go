package keyspace

// ReservedPrefix starts the keys of job queues. No policy evicts them. The rule is the
// keyspace's own so that it holds while a store loads, before any queue is open.
const ReservedPrefix = "redkit:queue:"

// isReserved compares with a constant, which needs no call.
func isReserved(key string) bool {
	return len(key) >= len(ReservedPrefix) && key[:len(ReservedPrefix)] == ReservedPrefix
}

// anyFixed reports whether the key, or another, may be one that eviction cannot remove.
func (s *Store) anyFixed(key string) bool {
	return s.settings.mixed || isReserved(key) || s.fixed.keys.Load() != 0
}

// Overdraw says whether the later writes of the op's transaction to reserved keys may pass the caps:
// draining a full queue takes a little room first. A script's may once it has written, as all do in Redis.
func (op *Op) Overdraw(allowed bool) { op.txn.overdraws = allowed }

// Reserved counts the reserved keys, and the most that they add to the memory count. The op is wide. O(keys).
func (op *Op) Reserved() (keys int, bytes int64) {
	op.txn.holdAll()
	for _, db := range *op.store.databases.Load() {
		for i := range db.shards {
			for e := range db.shards[i].table.All() {
				if isReserved(e.key()) {
					keys, bytes = keys+1, bytes+int64(e.size())+newKeySlack
				}
			}
		}
	}
	return keys, bytes
}
