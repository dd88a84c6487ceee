package command

import (
	"strconv"
	"strings"

	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/view"
)

// Field is a field of a hash, with its value.
type Field struct{ Name, Value string }

// HSet stores a field's value, and reports whether the field is new. A missing key is created. O(1).
func (c *Commands) HSet(key, field, value string) (added bool, err error) {
	n, err := c.HMSet(key, Field{field, value})
	return n == 1, err
}

// HSetBytes is [Commands.HSet] for bytes, which it copies.
func (c *Commands) HSetBytes(key, field, value []byte) (added bool, err error) {
	return c.HSet(view.String(key), view.String(field), view.String(value))
}

// HMSet is [Commands.HSet] for several fields, and returns how many are new. Of
// two with one name the later wins. With none it changes nothing. O(fields).
func (c *Commands) HMSet(key string, fields ...Field) (added int, err error) {
	var op keyspace.Op
	if err = c.h.Write(&op, "HSET", key); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	h, err := keyspace.Get[*hash.Hash](&op, key)
	if err != nil || len(fields) == 0 {
		return 0, err
	}
	return hashPut(&op, key, h, "hset", fields...)
}

// HSetNX is [Commands.HSet] if the field is missing, and reports whether it was. O(1).
func (c *Commands) HSetNX(key, field, value string) (added bool, err error) {
	var op keyspace.Op
	if err = c.h.Write(&op, "HSETNX", key); err != nil {
		return false, err
	}
	defer op.Close(&err)
	h, err := keyspace.Get[*hash.Hash](&op, key)
	if err != nil || h != nil && h.Contains(field) {
		return false, err
	}
	n, err := hashPut(&op, key, h, "hset", Field{field, value})
	return n == 1, err
}

// hashPut stores fields, with all effects, in a key's hash, which is nil if the key is missing.
func hashPut(op *keyspace.Op, key string, h *hash.Hash, event string, fields ...Field) (added int, err error) {
	if err = hashReserve(op, key, h, fields); err != nil {
		return 0, err
	}
	h = editOrCreate(op, key, h)
	limits, undoing := op.Limits().Hash, op.Undoing(key)
	before := h.Len()
	h.Reserve(len(fields), limits)
	op.Log("HSET", key)
	for _, f := range fields {
		if undoing {
			var old hash.Field
			isNew := h.Put(hash.Field{Name: f.Name, Value: f.Value}, limits, &old)
			hashUndo(op, key, h, f.Name, Optional{old.Value, !isNew})
		} else {
			h.Set(f.Name, f.Value, limits)
		}
		op.LogMore(f.Name, f.Value)
	}
	if h.Len() < len(fields) {
		h.Shrink() // a new table is sized for the repeats too
	}
	op.Changed(key, event)
	return h.Len() - before, nil
}

// hashReserve first takes every field to be new, which needs no lookup. Only if
// there is no room for that does it leave out those that fit where they are.
func hashReserve(op *keyspace.Op, key string, h *hash.Hash, fields []Field) error {
	for _, f := range fields {
		if _, err := totalLen(f.Name, f.Value); err != nil {
			return err
		}
	}
	if !op.Capped() {
		return op.Reserve(key, 0)
	}
	if h == nil {
		h = new(hash.Hash)
	}
	limits := op.Limits().Hash
	reserve := func(search bool) error {
		var batch hash.Batch
		for _, f := range fields {
			if !search || !h.Absorbs(f.Name, f.Value, limits) {
				batch.Add(f.Name, f.Value)
			}
		}
		return op.Reserve(key, h.Growth(len(fields), batch, limits))
	}
	if reserve(false) == nil {
		return nil
	}
	return reserve(true)
}

// hashUndo makes a rollback give a field its old value, or remove it if it had none.
func hashUndo(op *keyspace.Op, key string, h *hash.Hash, field string, old Optional) {
	name := strings.Clone(field)
	op.Undo(key, func() {
		if old.OK {
			h.Set(name, old.Value, hash.Limits{}) // only a table is undone in place, and it has no limits
		} else {
			h.Delete(name)
		}
	})
}

// HDel removes fields, and returns how many were there: 0 for a missing key. O(fields).
func (c *Commands) HDel(key string, fields ...string) (removed int, err error) {
	var op keyspace.Op
	if err = c.h.Write(&op, "HDEL", key); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	h, err := keyspace.Get[*hash.Hash](&op, key)
	if h == nil {
		return 0, err
	}
	h = keyspace.Edit[*hash.Hash](&op, key)
	before, undoing := h.Len(), op.Undoing(key)
	for _, field := range fields {
		if !undoing {
			h.Delete(field)
		} else if old := new(hash.Field); h.Take(field, old) {
			hashUndo(&op, key, h, field, Optional{old.Value, true})
		}
	}
	if removed = before - h.Len(); removed > 0 {
		op.Log("HDEL", key)
		op.LogMore(fields...)
		op.Changed(key, "hdel")
	}
	return removed, nil
}

// HIncrBy adds n to the integer in a field, and returns the sum. A missing key
// or field counts as 0. It fails with ErrNotInteger or ErrOverflow. O(1).
func (c *Commands) HIncrBy(key, field string, n int64) (sum int64, err error) {
	var op keyspace.Op
	if err = c.h.Write(&op, "HINCRBY", key); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	h, err := keyspace.Get[*hash.Hash](&op, key)
	if err != nil {
		return 0, err
	}
	text, found := make([]byte, 0, number.MaxIntLen), false
	if h != nil {
		text, found = h.AppendValue(text, field)
	}
	if sum, err = addToInteger(view.String(text), found, n); err != nil {
		return 0, err
	}
	if _, err = hashPut(&op, key, h, "hincrby", Field{field, view.String(strconv.AppendInt(text[:0], sum, 10))}); err != nil {
		return 0, err
	}
	return sum, nil
}

// HIncrByFloat is [Commands.HIncrByDecimal] with float64s. A sum that is stored
// but is too large for a float64 comes back as an infinity.
func (c *Commands) HIncrByFloat(key, field string, n float64) (sum float64, err error) {
	text, err := c.HIncrByDecimal(key, field, strconv.FormatFloat(n, 'g', -1, 64))
	sum, _ = strconv.ParseFloat(text, 64)
	return sum, err
}

// HIncrByDecimal is HINCRBYFLOAT: [Commands.IncrByDecimal] for a field. A missing
// key or field counts as 0. It fails with ErrNotFloat or ErrNaN. O(1).
func (c *Commands) HIncrByDecimal(key, field, n string) (sum string, err error) {
	var op keyspace.Op
	if err = c.h.Write(&op, "HINCRBYFLOAT", key); err != nil {
		return "", err
	}
	defer op.Close(&err)
	h, err := keyspace.Get[*hash.Hash](&op, key)
	if err != nil {
		return "", err
	}
	var old Optional
	if h != nil {
		old.Value, old.OK = h.Get(field)
	}
	if sum, err = addToDecimal(old.Value, old.OK, n); err != nil {
		return "", err
	}
	if _, err = hashPut(&op, key, h, "hincrbyfloat", Field{field, sum}); err != nil {
		return "", err
	}
	return sum, nil
}
