package hash

import (
	"errors"
	"iter"
	"math/rand/v2"

	"github.com/redkit/redkit/dict"
	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/alloc"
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
	store store // or, in its place, an overlay
}

type store = keyed.Store[keyed.Pairs]

// fields returns every field, hidden or not.
func (h *Hash) fields() *store {
	if t := h.timed(); t != nil {
		return &t.fields
	}
	return &h.store
}

// FromZiplist returns a hash holding a copy of an encoded ziplist of fields and
// values, converted if it is over the limits. It is safe on any input: the error
// wraps [ziplist.ErrCorrupt], [keyed.ErrUnpaired] or [keyed.ErrDuplicate]. O(n log n).
func FromZiplist(encoded []byte, limits Limits) (Hash, error) {
	var h Hash
	err := h.store.Adopt(encoded, limits)
	return h, err
}

// Len returns the number of fields. O(1), or O(log n) for a view that hides some.
func (h *Hash) Len() int { return h.fields().Len() - h.hidden() }

// Shrink frees at once the buckets that the hash has too many of.
func (h *Hash) Shrink() {
	h.fields().Shrink()
	if t := h.timed(); t != nil {
		t.deadlines.Shrink()
	}
}

// Contains reports whether field is present. O(1).
func (h *Hash) Contains(field string) bool { return !h.Hides(field) && h.fields().Contains(field) }

// Get returns the value of field. It allocates only to copy from a ziplist. O(1).
func (h *Hash) Get(field string) (value string, ok bool) {
	if h.Hides(field) {
		return "", false
	}
	return h.fields().Get(field)
}

// AppendValue appends the value of field to dst, and allocates nothing else. O(1).
func (h *Hash) AppendValue(dst []byte, field string) (result []byte, ok bool) {
	if h.Hides(field) {
		return dst, false
	}
	return h.fields().AppendValue(dst, field)
}

// Set stores a value, with no deadline, and reports whether field is new. O(1).
func (h *Hash) Set(field, value string, limits Limits) (added bool) {
	if h.timed() == nil {
		return h.store.Put(field, value, limits, nil)
	}
	return h.Put(Field{Name: field, Value: value}, limits, nil)
}

// Field is a field with its value and its deadline, which may be [expire.None].
type Field struct {
	Name, Value string
	Deadline    int64
}

// Put stores a field and reports whether it is new. If it is not, and old is not
// nil, *old receives the value and deadline that it had. O(1), or O(log n) with a deadline.
func (h *Hash) Put(f Field, limits Limits, old *Field) (added bool) {
	added = h.fields().Put(f.Name, f.Value, limits, old.value())
	h.replaceDeadline(f.Name, f.Deadline, old)
	return added
}

// Delete removes field and reports whether it was present. O(1), or O(log n) with a deadline.
func (h *Hash) Delete(field string) bool { return h.Take(field, nil) }

// Take is [Hash.Delete] that fills in old as [Hash.Put] does.
func (h *Hash) Take(field string, old *Field) bool {
	found := h.fields().Remove(field, old.value())
	if found {
		h.replaceDeadline(field, expire.None, old)
	}
	return found
}

func (f *Field) value() *string {
	if f == nil {
		return nil
	}
	return &f.Value
}

func (h *Hash) replaceDeadline(field string, deadline int64, old *Field) {
	if deadline != expire.None || h.timed() != nil {
		deadline = h.SetDeadline(field, deadline)
	}
	if old != nil {
		old.Deadline = deadline
	}
}

// Reserve prepares for n fields that are about to be set, as HSET does: if that
// many cannot fit a ziplist, it converts at once to a table of the right size.
// It allocates in proportion to n, so n must not be an unchecked claim.
func (h *Hash) Reserve(n int, limits Limits) {
	if n > limits.Entries {
		h.fields().Convert(n, "")
	}
}

// All yields every field and value; a ziplist's come in the order of insertion
// and share one allocation. The hash must not change meanwhile. O(n).
func (h *Hash) All() iter.Seq2[string, string] {
	return func(yield func(field, value string) bool) {
		for field, value := range h.fields().All() {
			if !h.Hides(field) && !yield(field, value) {
				return
			}
		}
	}
}

// Scan is one step of HSCAN; see [keyed.Store.Scan]. O(count).
func (h *Hash) Scan(cursor uint64, count int, visit func(field, value string)) (next uint64) {
	if !h.IsView() {
		return h.fields().Scan(cursor, count, visit)
	}
	return h.fields().Scan(cursor, count, func(field, value string) {
		if !h.Hides(field) {
			visit(field, value)
		}
	})
}

// Random returns a field and its value, each with the same probability. Expected O(1).
func (h *Hash) Random(rng *rand.Rand) (field, value string, ok bool) {
	if h.IsView() {
		for field, value := range h.drawLive(1, true, rng) {
			return field, value, true
		}
		return "", "", false
	}
	return h.fields().Random(rng)
}

// Sample yields up to n distinct random fields, as HRANDFIELD with a positive
// count does. The hash must not change meanwhile. Expected O(n).
func (h *Hash) Sample(n int, rng *rand.Rand) iter.Seq2[string, string] {
	if h.IsView() {
		return h.drawLive(n, false, rng)
	}
	return h.fields().Sample(n, rng)
}

// Draw yields n random fields that may repeat, as HRANDFIELD with a negative
// count does. The hash must not change meanwhile. Expected O(n).
func (h *Hash) Draw(n int, rng *rand.Rand) iter.Seq2[string, string] {
	if h.IsView() {
		return h.drawLive(n, true, rng)
	}
	return h.fields().Draw(n, rng)
}

// Encoding returns "ziplist" or "hashtable".
func (h *Hash) Encoding() string { return h.fields().Encoding() }

// Ziplist returns the live ziplist of fields and values, for reading only. It
// returns nil in the other encoding, and for a view that hides some of them.
func (h *Hash) Ziplist() *ziplist.List {
	if h.IsView() {
		return nil
	}
	return h.fields().Ziplist()
}

// Clone returns an independent copy, on which a scan's cursor stays valid. That
// of a view is a copy of the hash behind it, with nothing hidden. O(n).
func (h *Hash) Clone() Hash {
	if t := h.timed(); t != nil {
		return timedHash(&timed{t.fields.Clone(), t.deadlines.Clone(), t.soonest}, 0)
	}
	return Hash{h.store.Clone()}
}

// HeapSize returns the heap bytes kept alive beyond the Hash itself. O(1).
func (h *Hash) HeapSize() int {
	if t := h.timed(); t != nil {
		return alloc.Of[timed]() + t.fields.HeapSize() + t.deadlines.HeapSize()
	}
	return h.store.HeapSize()
}

// Check verifies the invariants. O(n log n).
func (h *Hash) Check() error { return errors.Join(h.fields().Check(), h.timed().check()) }

// Batch sums up fields that are about to be set.
type Batch = keyed.Batch

// Growth returns an upper bound on what [Hash.HeapSize] gains from [Hash.Reserve]
// for n fields and setting them. The batch has those that the hash does not absorb.
func (h *Hash) Growth(n int, b Batch, limits Limits) int {
	return h.fields().Growth(b, n, limits, n > limits.Entries)
}

// Absorbs reports whether setting a field to this value needs no memory. O(1).
func (h *Hash) Absorbs(field, value string, limits Limits) bool {
	return !h.Hides(field) && h.fields().Absorbs(field, value, limits)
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
func (h *Hash) Table() *dict.Layout[string] { return h.fields().Table() }

// Prefetch brings what a run of calls on these fields will need into the processor's cache.
func (h *Hash) Prefetch(fields []string) { h.fields().Prefetch(fields) }
