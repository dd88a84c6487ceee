package command

import (
	"slices"
	"strconv"
	"strings"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/view"
)

// Field is a field of a hash, with its value.
type Field struct{ Name, Value string }

// HSet stores a field's value, with no TTL, and reports whether the field is new. A missing key is created. O(1).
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
	if err = c.handle().Write(&op, "HSET", key); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	h, err := keyspace.Get[*hash.Hash](&op, key)
	if err != nil || len(fields) == 0 {
		return 0, err
	}
	return hashPut(&op, key, h, expire.None, "hset", fields...)
}

// HSetNX is [Commands.HSet] if the field is missing, and reports whether it was. O(1).
func (c *Commands) HSetNX(key, field, value string) (added bool, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "HSETNX", key); err != nil {
		return false, err
	}
	defer op.Close(&err)
	h, err := keyspace.Get[*hash.Hash](&op, key)
	if err != nil || h != nil && h.Contains(field) {
		return false, err
	}
	n, err := hashPut(&op, key, h, expire.None, "hset", Field{field, value})
	return n == 1, err
}

// keepDeadlines, in place of a deadline, leaves each field with the one that it has.
const keepDeadlines = -1

// hashPut stores fields with a deadline, and with all effects, in a key's hash, which is nil if the key is missing.
func hashPut(op *keyspace.Op, key string, h *hash.Hash, deadline int64, event string, fields ...Field) (added int, err error) {
	if err = hashReserve(op, key, h, deadline, fields); err != nil {
		return 0, err
	}
	if h != nil && h.IsView() {
		h = hashEdit(op, key, h, fieldNames(fields))
	} else {
		h = editOrCreate(op, key, h)
	}
	if deadline == keepDeadlines && !hashAnyExpires(h, fields) {
		deadline = expire.None // which every Redis can replay
	}
	limits, undoing := op.Limits().Hash, op.Undoing(key)
	before := h.Len()
	h.Reserve(len(fields), limits)
	if op.Logging() {
		hashLogPut(op, key, deadline, len(fields))
	}
	for _, f := range fields {
		if deadline == expire.None && !undoing {
			h.Set(f.Name, f.Value, limits)
		} else {
			hashPutOne(op, key, h, f, deadline)
		}
		op.LogMore(f.Name, f.Value)
	}
	if h.Len() < len(fields) {
		h.Shrink() // a new table is sized for the repeats too
	}
	op.FieldsChanged(key, event)
	return h.Len() - before, nil
}

func hashPutOne(op *keyspace.Op, key string, h *hash.Hash, f Field, deadline int64) {
	if deadline == keepDeadlines {
		deadline = h.Deadline(f.Name)
	}
	put, limits := hash.Field{Name: f.Name, Value: f.Value, Deadline: deadline}, op.Limits().Hash
	if !op.Undoing(key) {
		h.Put(put, limits, nil)
		return
	}
	var old hash.Field
	isNew := h.Put(put, limits, &old)
	hashUndo(op, key, h, f.Name, !isNew, old)
}

func hashAnyExpires(h *hash.Hash, fields []Field) bool {
	for i := 0; i < len(fields) && h.Timed(); i++ {
		if h.Deadline(fields[i].Name) != expire.None {
			return true
		}
	}
	return false
}

func hashLogPut(op *keyspace.Op, key string, deadline int64, fields int) {
	switch deadline {
	case expire.None:
		op.Log("HSET", key)
		return
	case keepDeadlines:
		op.Log("HSETEX", key, "KEEPTTL")
	default:
		op.Log("HSETEX", key, "PXAT")
		op.LogInt(deadline)
	}
	hashLogCount(op, fields)
}

// fieldNames copies the names, or every caller's fields would escape to the heap.
func fieldNames(fields []Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = strings.Clone(f.Name)
	}
	return names
}

// hashEdit returns a key's hash for changing these fields, of which it first removes those that are dead.
func hashEdit(op *keyspace.Op, key string, seen *hash.Hash, fields []string) *hash.Hash {
	var dead []string
	for i := 0; i < len(fields) && seen.IsView(); i++ {
		if seen.Hides(fields[i]) {
			dead = append(dead, strings.Clone(fields[i]))
		}
	}
	h := keyspace.Edit[*hash.Hash](op, key)
	if dead != nil {
		op.ExpiredFields(key, slices.DeleteFunc(dead, func(field string) bool { return !hashTake(op, key, h, field, nil) }))
	}
	return h
}

// hashReserve first takes every field to be new, which needs no lookup. Only if
// there is no room for that does it leave out those that fit where they are.
func hashReserve(op *keyspace.Op, key string, h *hash.Hash, deadline int64, fields []Field) error {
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
	limits, forDeadlines := op.Limits().Hash, 0
	if deadline > 0 {
		forDeadlines = h.DeadlineGrowth(fieldNames(fields), deadline)
	}
	reserve := func(search bool) error {
		var batch hash.Batch
		for _, f := range fields {
			if !search || !h.Absorbs(f.Name, f.Value, limits) {
				batch.Add(f.Name, f.Value)
			}
		}
		return op.Reserve(key, h.Growth(len(fields), batch, limits)+forDeadlines)
	}
	if reserve(false) == nil {
		return nil
	}
	return reserve(true)
}

// hashUndo makes a rollback give a field its old value and deadline, or remove it if it was not there.
func hashUndo(op *keyspace.Op, key string, h *hash.Hash, field string, existed bool, old hash.Field) {
	name, value, deadline := strings.Clone(field), old.Value, old.Deadline
	op.Undo(key, func() {
		if existed { // only a table is undone in place, and it has no limits
			h.Put(hash.Field{Name: name, Value: value, Deadline: deadline}, hash.Limits{}, nil)
		} else {
			h.Delete(name)
		}
	})
}

// hashTake removes a field from a hash that is being edited. If value is not nil, it receives the field's.
func hashTake(op *keyspace.Op, key string, h *hash.Hash, field string, value *Optional) bool {
	undoing := op.Undoing(key)
	if !undoing && value == nil {
		return h.Delete(field)
	}
	var old hash.Field
	found := h.Take(field, &old)
	if found && undoing {
		hashUndo(op, key, h, field, true, old)
	}
	if value != nil {
		*value = Optional{old.Value, found}
	}
	return found
}

// HDel removes fields, and returns how many were there: 0 for a missing key. O(fields).
func (c *Commands) HDel(key string, fields ...string) (removed int, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "HDEL", key); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	h, err := keyspace.Get[*hash.Hash](&op, key)
	return hashDelete(&op, key, h, fields, nil), err
}

// HGetDel is [Reads.HMGet] that also removes the fields. O(fields).
func (c *Commands) HGetDel(key string, fields ...string) (values []Optional, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "HGETDEL", key); err != nil {
		return nil, err
	}
	defer op.Close(&err)
	h, err := keyspace.Get[*hash.Hash](&op, key)
	if err != nil {
		return nil, err
	}
	values = make([]Optional, len(fields))
	hashDelete(&op, key, h, fields, values)
	return values, nil
}

// hashDelete removes fields, with all effects, from a key's hash, which may be nil. It fills in values unless that is nil.
func hashDelete(op *keyspace.Op, key string, h *hash.Hash, fields []string, values []Optional) (removed int) {
	if h == nil {
		return 0
	}
	h = hashEdit(op, key, h, fields)
	for i, field := range fields {
		var value *Optional
		if values != nil {
			value = &values[i]
		}
		if hashTake(op, key, h, field, value) {
			removed++
		}
	}
	if removed > 0 {
		op.Log("HDEL", key)
		op.LogMore(fields...)
		op.FieldsChanged(key, "hdel")
	}
	return removed
}

// HIncrBy adds n to the integer in a field, and returns the sum. The field keeps its TTL.
// A missing key or field counts as 0. It fails with ErrNotInteger or ErrOverflow. O(1).
func (c *Commands) HIncrBy(key, field string, n int64) (sum int64, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "HINCRBY", key); err != nil {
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
	if _, err = hashPut(&op, key, h, keepDeadlines, "hincrby", Field{field, view.String(strconv.AppendInt(text[:0], sum, 10))}); err != nil {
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
	if err = c.handle().Write(&op, "HINCRBYFLOAT", key); err != nil {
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
	if _, err = hashPut(&op, key, h, keepDeadlines, "hincrbyfloat", Field{field, sum}); err != nil {
		return "", err
	}
	return sum, nil
}
