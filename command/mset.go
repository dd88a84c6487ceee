package command

import (
	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/keyspace"
)

// KeyValue is a key with its string.
type KeyValue struct{ Key, Value string }

// Optional is a string that may be missing.
type Optional struct {
	Value string
	OK    bool
}

// MGet returns the strings of several keys at one instant, in their order. A key
// of another type reads as missing. O(keys).
func (c *Reads) MGet(keys ...string) (values []Optional, err error) {
	var op keyspace.Op
	if err = c.handle().ReadKeys(&op, "MGET", keys); err != nil {
		return nil, err
	}
	defer op.Close(&err)
	values = make([]Optional, len(keys))
	for i, key := range keys {
		values[i].Value, values[i].OK, _ = op.Text(key)
	}
	return values, nil
}

// MSet is [Commands.Set] for several keys: all of them at one instant, or none. O(bytes).
func (c *Commands) MSet(pairs ...KeyValue) (err error) {
	var op keyspace.Op
	if err = c.handle().WriteWide(&op, "MSET"); err != nil {
		return err
	}
	defer op.Close(&err)
	if err = keyspace.ConfineEach(&op, pairs, keyOfPair); err != nil {
		return err
	}
	return setTexts(&op, pairs)
}

// MSetNX is [Commands.MSet] if every key is missing, and reports whether they were.
func (c *Commands) MSetNX(pairs ...KeyValue) (stored bool, err error) {
	var op keyspace.Op
	if err = c.handle().WriteWide(&op, "MSETNX"); err != nil {
		return false, err
	}
	defer op.Close(&err)
	if err = keyspace.ConfineEach(&op, pairs, keyOfPair); err != nil {
		return false, err
	}
	for _, pair := range pairs {
		if op.Touch(pair.Key) {
			return false, nil
		}
	}
	err = setTexts(&op, pairs)
	return err == nil, err
}

func keyOfPair(pair KeyValue) string { return pair.Key }

func setTexts(op *keyspace.Op, pairs []KeyValue) error {
	for _, pair := range pairs {
		_, err := totalLen(pair.Key, pair.Value)
		if err == nil && op.Capped() {
			err = op.ReserveText(pair.Key, pair.Value, expire.None)
		}
		if err != nil {
			return err
		}
	}
	for _, pair := range pairs {
		if err := setText(op, pair.Key, pair.Value, expire.None); err != nil {
			return err
		}
	}
	return nil
}
