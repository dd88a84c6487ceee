package command

import "github.com/redkit/redkit/internal/keyspace"

// Del removes keys of any type, and returns how many were there. O(keys).
func (c *Commands) Del(keys ...string) (removed int, err error) {
	var op keyspace.Op
	if err = c.h.WriteKeys(&op, "DEL", keys); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	for _, key := range keys {
		if deleteKey(&op, key) {
			removed++
		}
	}
	return removed, nil
}

// deleteKey removes a key, with its effects, and reports whether it was there.
func deleteKey(op *keyspace.Op, key string) bool {
	if !op.Delete(key) {
		return false
	}
	op.Log("DEL", key)
	op.Notify(key, "del")
	return true
}
