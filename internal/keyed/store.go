// Package keyed is what hashes and sets share: distinct keys, each with a value
// or without, in a ziplist while they are few and short and in a dict after that.
//
//	ziplist   [key value key value ...]   one block, searched from the front
//	table     bucket -> entry             one small immutable block a key
//	          bucket                      a set's integers, in the slots themselves
//
// A store converts at most once, and never back. Every string that it returns
// stays unchanged for ever: a table's are views of its entries, and a ziplist's
// are copies. Reads never write, so any number may run at once.
package keyed

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/redkit/redkit/ziplist"
)

// Shape says how many ziplist entries an element takes. It is a type, so that a
// zero Store knows its shape and the compiler sees a constant.
type Shape interface{ Keys | Pairs }

type (
	// Keys is the shape of a set. Its values are all empty.
	Keys [1]struct{}
	// Pairs is the shape of a hash.
	Pairs [2]struct{}
)

// Limits bound the ziplist encoding.
type Limits struct {
	Entries int // most elements
	Value   int // most bytes in a key or a value
}

// The errors of [Store.Adopt], besides [ziplist.ErrCorrupt].
var (
	ErrDuplicate = errors.New("repeated field or member")
	ErrUnpaired  = errors.New("field without a value")
)

// maxPairOverhead is at least what a ziplist adds to the bytes of a key and a value.
const maxPairOverhead = 32

// Store holds the elements. The zero value is an empty ziplist.
type Store[S Shape] struct {
	list  ziplist.List
	table *table // nil while the list is in use
}

func (*Store[S]) width() int {
	var shape S
	return len(shape)
}

// IsZero reports whether the store is an empty ziplist that owns no memory.
func (s *Store[S]) IsZero() bool { return *s == Store[S]{} }

// Len returns the number of elements. O(1).
func (s *Store[S]) Len() int {
	if s.table != nil {
		return s.table.len()
	}
	return s.list.Len() / s.width()
}

// Encoding returns "ziplist" or "hashtable".
func (s *Store[S]) Encoding() string {
	if s.table != nil {
		return "hashtable"
	}
	return "ziplist"
}

// Ziplist returns the list, for reading only, or nil once the store has converted.
func (s *Store[S]) Ziplist() *ziplist.List {
	if s.table != nil {
		return nil
	}
	return &s.list
}

// HeapSize returns the heap bytes kept alive beyond the Store itself. O(1).
func (s *Store[S]) HeapSize() int {
	if s.table != nil {
		return s.table.heapSize()
	}
	return s.list.HeapSize()
}

// Clone returns an independent copy, on which a scan's cursor stays valid. The
// two share a table's entries, which never change, and each counts them. O(n).
func (s *Store[S]) Clone() Store[S] {
	if s.table != nil {
		return Store[S]{table: s.table.clone()}
	}
	return Store[S]{list: s.list.Clone()}
}

func (s *Store[S]) find(key string) ziplist.Pos {
	return s.list.Find(s.list.First(), key, s.width()-1)
}

// valueAfter returns the value of the key at p.
func (s *Store[S]) valueAfter(p ziplist.Pos) ziplist.Entry {
	if s.width() == 1 {
		return ziplist.TextEntry(nil)
	}
	return s.list.Get(s.list.Next(p))
}

// Contains reports whether key is present. It does not allocate.
func (s *Store[S]) Contains(key string) bool {
	if s.table != nil {
		_, ok := s.table.get(key)
		return ok
	}
	return s.find(key) != ziplist.None
}

// Get returns the value of key. Only a ziplist's value needs an allocation.
func (s *Store[S]) Get(key string) (value string, ok bool) {
	if s.table != nil {
		return s.table.get(key)
	}
	if p := s.find(key); p != ziplist.None {
		return s.valueAfter(p).String(), true
	}
	return "", false
}

// AppendValue appends the value of key to dst.
func (s *Store[S]) AppendValue(dst []byte, key string) (result []byte, ok bool) {
	if s.table != nil {
		value, found := s.Get(key)
		return append(dst, value...), found
	}
	if p := s.find(key); p != ziplist.None {
		return s.valueAfter(p).AppendTo(dst), true
	}
	return dst, false
}

// Put stores a copy of an element and reports whether its key is new. If it is
// not, and old is not nil, *old receives the value that was replaced.
func (s *Store[S]) Put(key, value string, limits Limits, old *string) (added bool) {
	if s.table != nil {
		return s.table.put(key, value, old)
	}
	p := s.find(key)
	added = p == ziplist.None
	switch {
	case !added && s.width() == 1:
	case added && s.Len() >= limits.Entries,
		max(len(key), len(value)) > limits.Value,
		len(key)+len(value) > ziplist.MaxSize-maxPairOverhead-s.list.Size():
		s.Convert(s.Len()+1, key)
		s.table.put(key, value, old)
	case added:
		s.list.PushBack([]string{key, value}[:s.width()]...)
	default:
		p = s.list.Next(p)
		if old != nil {
			*old = s.list.Get(p).String()
		}
		s.list.Replace(p, value)
	}
	return added
}

// Pack fills an empty store of keys with distinct ones in one step, and reports whether they fit a ziplist. O(their size).
func Pack(s *Store[Keys], keys []string, limits Limits) bool {
	room := ziplist.MaxSize - s.list.Size()
	for _, key := range keys {
		if room -= len(key) + maxPairOverhead; room < 0 || len(key) > limits.Value {
			return false
		}
	}
	if len(keys) > limits.Entries {
		return false
	}
	s.list.PushBack(keys...)
	return true
}

// Remove deletes key and reports whether it was present. If it was, and old is
// not nil, *old receives its value.
func (s *Store[S]) Remove(key string, old *string) bool {
	if s.table != nil {
		return s.table.remove(key, old)
	}
	p := s.find(key)
	if p == ziplist.None {
		return false
	}
	if old != nil {
		*old = s.valueAfter(p).String()
	}
	s.list.Delete(p, s.width())
	return true
}

// Convert moves a ziplist's elements to a table sized for at least n, taking
// their keys to be integers if typical is one. It does nothing to a table. O(n).
func (s *Store[S]) Convert(n int, typical string) {
	if s.table != nil {
		return
	}
	t := newTable(s.width() == 1, max(n, s.Len()), typical)
	for key, value := range s.All() {
		t.put(key, value, nil)
	}
	*s = Store[S]{table: t}
}

// All yields every element. The store must not change meanwhile. The strings
// from a ziplist share an allocation about as large as the list. O(n).
func (s *Store[S]) All() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) { s.walk(Everything(s.Len()), yield) }
}

// walk yields the elements that c chooses.
func (s *Store[S]) walk(c Chooser, yield func(key, value string) bool) {
	if c.Done() {
		return
	}
	if s.table != nil {
		s.table.walk(c, yield)
		return
	}
	texts := NewTexts((s.list.Size()/s.Len() + 1) * c.need)
	for p := s.list.First(); !c.Done(); {
		var key ziplist.Entry
		value := ziplist.TextEntry(nil)
		if key, p = s.list.Read(p); s.width() == 2 {
			value, p = s.list.Read(p)
		}
		if c.Take() && !yield(texts.entry(key), texts.entry(value)) {
			return
		}
	}
}

// Scan visits about count elements from cursor on, and returns the cursor to go
// on from. A scan starts and ends at 0, and visits every element that is present
// throughout. A ziplist is visited whole, whatever the cursor.
func (s *Store[S]) Scan(cursor uint64, count int, visit func(key, value string)) uint64 {
	if s.table != nil {
		return s.table.scan(cursor, count, visit)
	}
	for key, value := range s.All() {
		visit(key, value)
	}
	return 0
}

// Adopt replaces the contents with a copy of an encoded ziplist, converting it
// if it is over the limits. It is safe on any input, and changes nothing when it
// fails. O(n log n).
func (s *Store[S]) Adopt(encoded []byte, limits Limits) error {
	list, err := ziplist.FromBytes(encoded)
	if err != nil {
		return err
	}
	adopted := Store[S]{list: list}
	longest, err := adopted.checkElements()
	if err != nil {
		return err
	}
	if adopted.Len() > limits.Entries || longest > limits.Value {
		adopted.Convert(0, list.Get(list.First()).String())
	}
	*s = adopted
	return nil
}

// Check verifies the invariants. O(n log n).
func (s *Store[S]) Check() error {
	var err error
	if s.table != nil {
		err = s.table.check()
	} else {
		err = s.list.Check()
	}
	if err == nil {
		_, err = s.checkElements()
	}
	return err
}

// checkElements verifies that the elements are whole and distinct, and returns
// the length of the longest key or value.
func (s *Store[S]) checkElements() (longest int, err error) {
	if s.list.Len()%s.width() != 0 {
		return 0, ErrUnpaired
	}
	keys := slices.Grow(make([]string, 0, 32), s.Len()) // small ones stay on the stack
	s.walk(Everything(s.Len()), func(key, value string) bool {
		keys, longest = append(keys, key), max(longest, len(key), len(value))
		return true
	})
	return longest, checkDistinct(keys)
}

// checkDistinct sorts keys.
func checkDistinct(keys []string) error {
	slices.Sort(keys)
	for i := 1; i < len(keys); i++ {
		if keys[i] == keys[i-1] {
			return fmt.Errorf("%w: %.64q", ErrDuplicate, keys[i])
		}
	}
	return nil
}
