package command

import (
	"iter"
	"maps"
	"math/rand/v2"
	"strings"

	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/view"
)

// HGet returns a field's value, or false if the key or the field is missing. O(1).
func (c *Reads) HGet(key, field string) (value string, ok bool, err error) {
	err = readCollection(c, "HGET", key, func(h *hash.Hash) { value, ok = h.Get(field) })
	return value, ok, err
}

// AppendHGet is [Reads.HGet] for bytes: it appends the value to dst, and allocates nothing else.
func (c *Reads) AppendHGet(dst, key, field []byte) (result []byte, ok bool, err error) {
	err = readCollection(c, "HGET", view.String(key), func(h *hash.Hash) { dst, ok = h.AppendValue(dst, view.String(field)) })
	return dst, ok, err
}

// HMGet returns the values of fields, in their order. A missing key has none of them. O(fields).
func (c *Reads) HMGet(key string, fields ...string) (values []Optional, err error) {
	err = readCollection(c, "HMGET", key, func(h *hash.Hash) { values = hashValues(h, fields) })
	if values == nil && err == nil {
		values = hashValues(nil, fields)
	}
	return values, err
}

// hashValues looks fields up in a hash, which may be nil.
func hashValues(h *hash.Hash, fields []string) []Optional {
	values := make([]Optional, len(fields))
	for i := 0; i < len(fields) && h != nil; i++ {
		values[i].Value, values[i].OK = h.Get(fields[i])
	}
	return values
}

// HExists reports whether a field is there: false for a missing key. O(1).
func (c *Reads) HExists(key, field string) (ok bool, err error) {
	err = readCollection(c, "HEXISTS", key, func(h *hash.Hash) { ok = h.Contains(field) })
	return ok, err
}

// HLen returns the number of fields: 0 for a missing key. O(1).
func (c *Reads) HLen(key string) (n int, err error) {
	err = readCollection(c, "HLEN", key, func(h *hash.Hash) { n = h.Len() })
	return n, err
}

// HStrLen returns the length of a field's value: 0 if the key or the field is missing. O(1).
func (c *Reads) HStrLen(key, field string) (n int, err error) {
	err = readCollection(c, "HSTRLEN", key, func(h *hash.Hash) { n = h.ValueLen(field) })
	return n, err
}

// HGetAll returns a hash as a new map, which is empty for a missing key. O(n).
func (c *Reads) HGetAll(key string) (fields map[string]string, err error) {
	err = readCollection(c, "HGETALL", key, func(h *hash.Hash) {
		fields = make(map[string]string, h.Len())
		maps.Insert(fields, h.All())
	})
	if fields == nil && err == nil {
		fields = map[string]string{}
	}
	return fields, err
}

// HFields is [Reads.HGetAll] as a slice, which is cheaper. A small hash's fields
// come in the order of insertion, and a large one's in no order.
func (c *Reads) HFields(key string) (fields []Field, err error) {
	err = readCollection(c, "HGETALL", key, func(h *hash.Hash) { fields = collectFields(h.Len(), h.All()) })
	return fields, err
}

func collectFields(n int, all iter.Seq2[string, string]) []Field {
	fields := make([]Field, 0, n)
	for name, value := range all {
		fields = append(fields, Field{name, value})
	}
	return fields
}

// HKeys returns the names of [Reads.HFields]: none for a missing key. O(n).
func (c *Reads) HKeys(key string) (names []string, err error) {
	return c.hashColumn("HKEYS", key, false)
}

// HVals returns the values of [Reads.HFields]: none for a missing key. O(n).
func (c *Reads) HVals(key string) (values []string, err error) {
	return c.hashColumn("HVALS", key, true)
}

// longValue is the most that a returned name keeps alive, as a table stores it in one block with its value.
const longValue = 256

func (c *Reads) hashColumn(name, key string, values bool) (column []string, err error) {
	err = readCollection(c, name, key, func(h *hash.Hash) {
		column = make([]string, 0, h.Len())
		for text, value := range h.All() {
			if values {
				text = value
			} else if len(value) > longValue {
				text = strings.Clone(text)
			}
			column = append(column, text)
		}
	})
	return column, err
}

// HRandField returns a field, each with the same probability, or false for a missing key. O(1).
func (c *Reads) HRandField(key string) (field Field, ok bool, err error) {
	err = pickRandom(c, "HRANDFIELD", key, 1, func(h *hash.Hash, _ int, _ bool, rng *rand.Rand) {
		field.Name, field.Value, ok = h.Random(rng)
	})
	return field, ok, err
}

// HRandFieldN returns up to count distinct random fields, whose order is not
// random, and none for a missing key. A negative count asks for exactly -count
// that may repeat; past [MaxRandomRepeats] it is ErrOutOfRange. O(count).
func (c *Reads) HRandFieldN(key string, count int) (fields []Field, err error) {
	err = pickRandom(c, "HRANDFIELD", key, count, func(h *hash.Hash, n int, repeats bool, rng *rand.Rand) {
		if repeats {
			fields = collectFields(n, h.Draw(n, rng))
		} else {
			fields = collectFields(n, h.Sample(n, rng))
		}
	})
	return fields, err
}

// HScan yields the fields of a hash, in no order, and none for a missing key. The
// loop body may write. A field that is there throughout comes at least once. O(n)
// in all, in short steps.
func (c *Reads) HScan(key string, options ScanOptions) iter.Seq2[Field, error] {
	return scanAll(options, func(cursor uint64, options ScanOptions) ([]Field, uint64, error) {
		return c.HScanPage(key, cursor, options)
	})
}

// HScanPage is one step of [Reads.HScan]. Start with cursor 0, and go on until
// next is 0. A small hash comes whole. O(Count).
func (c *Reads) HScanPage(key string, cursor uint64, options ScanOptions) (fields []Field, next uint64, err error) {
	err = scanCollection(c, "HSCAN", key, &options, func(h *hash.Hash, count, room int) {
		fields = make([]Field, 0, room)
		next = h.Scan(cursor, count, func(name, value string) {
			if options.matches(name) {
				fields = append(fields, Field{name, value})
			}
		})
	})
	return fields, next, err
}
