package dict

import (
	"hash/maphash"
	"iter"
	"math/rand/v2"

	"github.com/cespare/xxhash/v2"
)

// Item is a key and its value.
type Item[K comparable, V any] struct {
	Key   K
	Value V
}

// Dict maps keys to values. The zero value is empty and hashes with a random
// seed, so it is safe with keys that strangers choose. Any number of goroutines
// may read a Dict, as long as none writes. A Dict must not be copied: use [Dict.Clone].
type Dict[K comparable, V any] struct {
	hasher hasher[K]
	writes uint64 // lets an iteration notice that its loop body wrote
	table  Table[Item[K, V]]
}

type hasher[K comparable] struct {
	seed   maphash.Seed
	custom func(K) uint64
}

func (h hasher[K]) hash(key K) uint64 {
	if h.custom != nil {
		// The multiplication spreads a hash that varies only in its low bits.
		return h.custom(key) * 0x9e3779b97f4a7c15
	}
	return maphash.Comparable(h.seed, key)
}

// WithHasher returns an empty Dict that hashes keys with the given function.
func WithHasher[K comparable, V any](hash func(K) uint64) *Dict[K, V] {
	return &Dict[K, V]{hasher: hasher[K]{custom: hash}}
}

// StableHash gives the same hash in every process, and so the same layout and
// order. Keys can be chosen to collide under it: use it for keys that you trust.
func StableHash(key string) uint64 { return xxhash.Sum64String(key) }

func (d *Dict[K, V]) init() {
	d.hasher.seed = maphash.MakeSeed()
	h := d.hasher
	d.table.Init(func(item *Item[K, V]) uint64 { return h.hash(item.Key) })
}

// find returns a key's hash, and its bucket and slot if it is present. It is
// [Table.Find] without the cost of a callback.
func (d *Dict[K, V]) find(key K) (hash uint64, b *bucket[Item[K, V]], slot int) {
	if d.hasher.custom == nil { // spares the usual case a call
		hash = maphash.Comparable(d.hasher.seed, key)
	} else {
		hash = d.hasher.hash(key)
	}
	for b = d.table.head(hash); b != nil; b = b.next {
		for m := matches(b.tags, hash); m != 0; m &= m - 1 {
			if slot = firstSlot(m); b.slots[slot].Key == key {
				return hash, b, slot
			}
		}
	}
	return hash, nil, 0
}

// Len returns the number of keys.
func (d *Dict[K, V]) Len() int { return d.table.Len() }

// Get returns the value of a key. O(1).
func (d *Dict[K, V]) Get(key K) (value V, ok bool) {
	if d.table.len == 0 {
		return value, false
	}
	if _, b, slot := d.find(key); b != nil {
		return b.slots[slot].Value, true
	}
	return value, false
}

// Set stores a value and reports whether the key is new. It panics on a key
// that is not equal to itself, such as NaN, which could never be found. O(1).
func (d *Dict[K, V]) Set(key K, value V) (added bool) {
	if d.table.hash == nil {
		d.init()
	}
	d.writes++
	hash, b, slot := d.find(key)
	if b != nil {
		b.slots[slot].Value = value
		return false
	}
	if same := key; same != key {
		panic("dict: key is not equal to itself")
	}
	d.table.Insert(hash, Item[K, V]{key, value})
	return true
}

// Delete removes a key and returns the value that it had. O(1).
func (d *Dict[K, V]) Delete(key K) (value V, ok bool) {
	if d.table.len == 0 {
		return value, false
	}
	hash, b, slot := d.find(key)
	if b == nil {
		return value, false
	}
	d.writes++
	value = b.slots[slot].Value
	d.table.removeAt(hash, b, slot)
	return value, true
}

// Clear removes every key. O(1).
func (d *Dict[K, V]) Clear() {
	d.writes++
	d.table.Clear()
}

// All yields every key with its value. As with a Go map, the loop body may
// write: a key that it deletes is not yielded afterwards, and a key that it adds
// may or may not be. O(n).
func (d *Dict[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		items := make([]Item[K, V], 0, 2*bucketSlots)
		for cursor, more := uint64(0), true; more; more = cursor != 0 {
			items, cursor = d.Scan(items[:0], cursor)
			writes := d.writes
			for _, item := range items {
				present := true
				if d.writes != writes {
					item.Value, present = d.Get(item.Key)
				}
				if present && !yield(item.Key, item.Value) {
					return
				}
			}
		}
	}
}

// Scan appends the next few items to dst. See [Table.Scan] for the cursor and its guarantee.
func (d *Dict[K, V]) Scan(dst []Item[K, V], cursor uint64) (items []Item[K, V], next uint64) {
	return d.table.Scan(dst, cursor)
}

// Random returns an item, each with the same probability. Expected O(1).
func (d *Dict[K, V]) Random(rng *rand.Rand) (item Item[K, V], ok bool) { return d.table.Random(rng) }

// Reserve sizes an empty Dict for n keys.
func (d *Dict[K, V]) Reserve(n int) { d.table.Reserve(n) }

// Hold holds resizing back, or allows it again. See [Table.Hold].
func (d *Dict[K, V]) Hold(held bool) { d.table.Hold(held) }

// Rehash does one step of resizing and reports whether there was anything to do.
func (d *Dict[K, V]) Rehash() bool { return d.table.Rehash() }

// Clone returns a copy whose keys and values are assigned from the original's. O(n).
func (d *Dict[K, V]) Clone() *Dict[K, V] {
	c := &Dict[K, V]{hasher: d.hasher}
	c.table.CopyFrom(&d.table)
	return c
}

// HeapSize returns the bytes of the buckets, without whatever keys and values point to. O(1).
func (d *Dict[K, V]) HeapSize() int { return d.table.HeapSize() }

// Check verifies the invariants. O(n).
func (d *Dict[K, V]) Check() error { return d.table.Check() }

// Layout describes the arrays as they are now. O(n).
func (d *Dict[K, V]) Layout() Layout[Item[K, V]] { return d.table.Layout() }
