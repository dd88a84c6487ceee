// Package hash is the value behind Redis's hash commands: a ziplist of fields
// and values while it is within its [Limits], and a dict from then on.
//
// A Hash copies what it keeps, and a string that it returns never changes. Reads
// never write. Costs are those of the dict; a ziplist takes a pass over its bytes.
package hash

import (
	"iter"
	"math/rand/v2"

	"github.com/redkit/redkit/dict"
	"github.com/redkit/redkit/internal/keyed"
	"github.com/redkit/redkit/ziplist"
)

// Limits are hash-max-ziplist-entries and hash-max-ziplist-value.
type Limits = keyed.Limits

// DefaultLimits returns Redis's defaults.
func DefaultLimits() Limits { return Limits{Entries: 512, Value: 64} }

// Hash maps fields to values. The zero value is empty. Assignment moves a Hash;
// copy it with [Hash.Clone].
type Hash struct {
	store keyed.Store[keyed.Pairs]
}

// FromZiplist returns a hash holding a copy of an encoded ziplist of fields and
// values, converted if it is over the limits. It is safe on any input: the error
// wraps [ziplist.ErrCorrupt], [keyed.ErrUnpaired] or [keyed.ErrDuplicate]. O(n log n).
func FromZiplist(encoded []byte, limits Limits) (Hash, error) {
	var h Hash
	err := h.store.Adopt(encoded, limits)
	return h, err
}

// Len returns the number of fields. O(1).
func (h *Hash) Len() int { return h.store.Len() }

// Shrink frees at once the buckets that the hash has too many of.
func (h *Hash) Shrink() { h.store.Shrink() }

// Contains reports whether field is present. O(1).
func (h *Hash) Contains(field string) bool { return h.store.Contains(field) }

// Get returns the value of field. It allocates only to copy from a ziplist. O(1).
func (h *Hash) Get(field string) (value string, ok bool) { return h.store.Get(field) }

// AppendValue appends the value of field to dst, and allocates nothing else. O(1).
func (h *Hash) AppendValue(dst []byte, field string) (result []byte, ok bool) {
	return h.store.AppendValue(dst, field)
}

// Set stores a value and reports whether field is new. O(1).
func (h *Hash) Set(field, value string, limits Limits) (added bool) {
	return h.store.Put(field, value, limits, nil)
}

// Swap is [Hash.Set] that also returns the value it replaces, in one lookup.
func (h *Hash) Swap(field, value string, limits Limits) (old string, added bool) {
	added = h.store.Put(field, value, limits, &old)
	return old, added
}

// Delete removes field and reports whether it was present. O(1).
func (h *Hash) Delete(field string) bool { return h.store.Remove(field, nil) }

// Take is [Hash.Delete] that also returns the value, in one lookup.
func (h *Hash) Take(field string) (old string, ok bool) {
	ok = h.store.Remove(field, &old)
	return old, ok
}

// Reserve prepares for n fields that are about to be set, as HSET does: if that
// many cannot fit a ziplist, it converts at once to a table of the right size.
// It allocates in proportion to n, so n must not be an unchecked claim.
func (h *Hash) Reserve(n int, limits Limits) {
	if n > limits.Entries {
		h.store.Convert(n, "")
	}
}

// All yields every field and value; a ziplist's come in the order of insertion
// and share one allocation. The hash must not change meanwhile. O(n).
func (h *Hash) All() iter.Seq2[string, string] { return h.store.All() }

// Scan is one step of HSCAN; see [keyed.Store.Scan]. O(count).
func (h *Hash) Scan(cursor uint64, count int, visit func(field, value string)) (next uint64) {
	return h.store.Scan(cursor, count, visit)
}

// Random returns a field and its value, each with the same probability. Expected O(1).
func (h *Hash) Random(rng *rand.Rand) (field, value string, ok bool) { return h.store.Random(rng) }

// Sample yields up to n distinct random fields, as HRANDFIELD with a positive
// count does. The hash must not change meanwhile. Expected O(n).
func (h *Hash) Sample(n int, rng *rand.Rand) iter.Seq2[string, string] { return h.store.Sample(n, rng) }

// Draw yields n random fields that may repeat, as HRANDFIELD with a negative
// count does. The hash must not change meanwhile. Expected O(n).
func (h *Hash) Draw(n int, rng *rand.Rand) iter.Seq2[string, string] { return h.store.Draw(n, rng) }

// Encoding returns "ziplist" or "hashtable".
func (h *Hash) Encoding() string { return h.store.Encoding() }

// Ziplist returns the live ziplist, for reading only, or nil in the other encoding.
func (h *Hash) Ziplist() *ziplist.List { return h.store.Ziplist() }

// Clone returns an independent copy, on which a scan's cursor stays valid. O(n).
func (h *Hash) Clone() Hash { return Hash{h.store.Clone()} }

// HeapSize returns the heap bytes kept alive beyond the Hash itself. O(1).
func (h *Hash) HeapSize() int { return h.store.HeapSize() }

// Check verifies the invariants. O(n log n).
func (h *Hash) Check() error { return h.store.Check() }

// Batch sums up fields that are about to be set.
type Batch = keyed.Batch

// Growth returns an upper bound on what [Hash.HeapSize] gains from [Hash.Reserve]
// for n fields and setting them. The batch has those that the hash does not absorb.
func (h *Hash) Growth(n int, b Batch, limits Limits) int {
	return h.store.Growth(b, n, limits, n > limits.Entries)
}

// Absorbs reports whether setting a field to this value needs no memory. O(1).
func (h *Hash) Absorbs(field, value string, limits Limits) bool {
	return h.store.Absorbs(field, value, limits)
}

// ValueLen returns the length of the value of field, or 0. O(1).
func (h *Hash) ValueLen(field string) int {
	if h.Ziplist() == nil {
		value, _ := h.Get(field)
		return len(value)
	}
	value, _ := h.AppendValue(make([]byte, 0, 64), field)
	return len(value)
}

// Table returns the shape of the dict of fields, or nil in the other encoding. O(n).
func (h *Hash) Table() *dict.Layout[string] { return h.store.Table() }

// Prefetch brings what a run of calls on these fields will need into the processor's cache.
func (h *Hash) Prefetch(fields []string) { h.store.Prefetch(fields) }
