package keyspace

// The unsafe code here is sound because an entry with the boxed flag is always
// the field of a box, and its state says for ever which type of value that has.

import (
	"strings"
	"unsafe"

	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/internal/hash"
)

// box is one allocation for a value's struct, its entry and its key: an array of
// bytes, or a string for a long key.
type box[V, K any] struct {
	value V
	entry entry
	key   K //nolint:unused // read through entry.behind
}

// boxing is how the values of one Go type go into boxes and are found again.
type boxing struct {
	offset  int // from the start of a box to its entry
	newBox  func(v Value, keyLen int) *entry
	valueOf func(*entry) Value
	assign  func(to, from Value)
}

//nolint:forcetypeassert // callers choose the boxing by the value's type
func boxingOf[V any, P interface {
	*V
	Value
}]() boxing {
	offset := int(unsafe.Offsetof(box[V, string]{}.entry))
	return boxing{
		offset:  offset,
		newBox:  func(v Value, keyLen int) *entry { return newBox(*v.(P), keyLen) },
		valueOf: func(e *entry) Value { return P((*V)(unsafe.Add(unsafe.Pointer(e), -offset))) },
		assign:  func(to, from Value) { *to.(P) = *from.(P) },
	}
}

// keyRoom returns the bytes that a box has for such a key.
func keyRoom(keyLen int) int {
	switch {
	case keyLen >= longKey:
		return int(unsafe.Sizeof(""))
	case keyLen <= 48:
		return max(keyLen+7, 8) &^ 7
	case keyLen <= 64:
		return 64
	case keyLen <= 128:
		return 128
	}
	return 256
}

func newBox[V any](v V, keyLen int) *entry {
	if keyLen >= longKey {
		return entryOf[string](v)
	}
	switch keyRoom(keyLen) {
	case 8:
		return entryOf[[8]byte](v)
	case 16:
		return entryOf[[16]byte](v)
	case 24:
		return entryOf[[24]byte](v)
	case 32:
		return entryOf[[32]byte](v)
	case 40:
		return entryOf[[40]byte](v)
	case 48:
		return entryOf[[48]byte](v)
	case 64:
		return entryOf[[64]byte](v)
	case 128:
		return entryOf[[128]byte](v)
	}
	return entryOf[[256]byte](v)
}

func entryOf[K, V any](v V) *entry { return &(&box[V, K]{value: v}).entry }

// boxSize returns the heap bytes of a box.
func (b *boxing) boxSize(keyLen int) int {
	return alloc.Scanned(b.offset + headerSize + keyRoom(keyLen))
}

// keySize returns the heap bytes of a box and, if it is long, its key.
func (b *boxing) keySize(keyLen int) int {
	if keyLen >= longKey {
		return b.boxSize(keyLen) + alloc.Size(keyLen)
	}
	return b.boxSize(keyLen)
}

// newBoxed moves v into a new entry. From then on the value is the entry's, and v is stale.
func newBoxed(key string, v Value, deadline int64, s state) *entry {
	f := formOf(v)
	e := forms[f].newBox(v, len(key))
	if len(key) >= longKey {
		*(*string)(e.behind(0)) = strings.Clone(key)
	} else {
		copy(unsafe.Slice((*byte)(e.behind(0)), len(key)), key)
	}
	e.init(deadline, s.withForm(f)|boxed|state(min(len(key), longKey)))
	return e
}

// value returns the boxed value, or nil for an inline string.
func (e *entry) value() Value {
	s := e.state()
	if !s.is(boxed) {
		return nil
	}
	return forms[s.form()].valueOf(e)
}

func (s state) isHash() bool { return s&(boxed|textMask) == boxed|state(hashForm)<<textShift }

// timedHash returns the value if it is a hash in which a field has a deadline. Every op asks, so it makes no call.
func (e *entry) timedHash() *hash.Hash {
	const offset = int(unsafe.Offsetof(box[hash.Hash, string]{}.entry))
	if e.state().isHash() {
		return (*hash.Hash)(unsafe.Add(unsafe.Pointer(e), -offset)).IfTimed()
	}
	return nil
}
