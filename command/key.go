package command

import (
	"github.com/redkit/redkit/internal/glob"
	"github.com/redkit/redkit/internal/keyspace"
)

// Type is the type of a key's value, under its Redis name. The command is [Reads.Type].
type Type = keyspace.Type

// The types of value.
const (
	TypeNone   = keyspace.TypeNone // a missing key
	TypeString = keyspace.TypeString
	TypeList   = keyspace.TypeList
	TypeHash   = keyspace.TypeHash
	TypeSet    = keyspace.TypeSet
	TypeZSet   = keyspace.TypeZSet
	TypeStream = keyspace.TypeStream
)

// Del removes keys of any type, and returns how many were there. O(keys).
func (c *Commands) Del(keys ...string) (removed int, err error) {
	var op keyspace.Op
	if err = c.handle().WriteKeys(&op, "DEL", keys); err != nil {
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

// Unlink is [Commands.Del], which already leaves the freeing to the garbage collector.
func (c *Commands) Unlink(keys ...string) (removed int, err error) { return c.Del(keys...) }

// Exists returns how many of the keys are there, counting repeats. It is not an access to them. O(keys).
func (c *Reads) Exists(keys ...string) (found int, err error) {
	var op keyspace.Op
	if err = c.handle().ReadKeys(&op, "EXISTS", keys); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	for _, key := range keys {
		if op.Probe(key) {
			found++
		}
	}
	return found, nil
}

// Touch is [Reads.Exists] that counts as an access, and so keeps the keys from eviction for longer.
func (c *Reads) Touch(keys ...string) (found int, err error) {
	var op keyspace.Op
	if err = c.handle().ReadKeys(&op, "TOUCH", keys); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	for _, key := range keys {
		if op.Touch(key) {
			found++
		}
	}
	return found, nil
}

// Type returns the type of a key's value, or TypeNone for a missing key. O(1).
func (c *Reads) Type(key string) (kind Type, err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, "TYPE", key); err != nil {
		return TypeNone, err
	}
	defer op.Close(&err)
	op.Probe(key)
	return op.Type(key), nil
}

// Keys returns the keys that match a glob pattern, at one instant and in no order.
// O(keys in the database), during which every write waits: prefer [Reads.Scan].
func (c *Reads) Keys(pattern string) (keys []string, err error) {
	var op keyspace.Op
	if err = c.handle().ReadWide(&op, "KEYS"); err != nil {
		return nil, err
	}
	defer op.Close(&err)
	if glob.IsLiteral(pattern) {
		if op.Exists(pattern) {
			keys = []string{pattern}
		}
		return detachKeys(keys), nil
	}
	for r := range op.All() {
		if glob.Match(pattern, r.Key) {
			keys = append(keys, r.Key)
		}
	}
	return detachKeys(keys), nil
}

// RandomKey returns a key, each with the same probability, unless the database is empty. O(1).
func (c *Reads) RandomKey() (key string, ok bool, err error) {
	var op keyspace.Op
	if err = c.handle().ReadWide(&op, "RANDOMKEY"); err != nil {
		return "", false, err
	}
	defer op.Close(&err)
	key, ok = op.RandomKey()
	return key, ok, nil
}
