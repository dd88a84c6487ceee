// Package set is the value behind Redis's set commands. It has three encodings,
// and converts only in the direction of the arrows:
//
//	intset --- a member that is no integer ---> ziplist
//	   |                                           |
//	   +--- over the Limits ---> hashtable <-------+
//
// A hashtable keeps its integers in a second dict, each in its slot.
//
// A Set copies what it keeps, and a string that it returns never changes. Reads
// never write. Costs are those of the dict; the compact encodings take at most a
// pass over their bytes.
package set

import (
	"errors"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/redkit/redkit/dict"
	"github.com/redkit/redkit/internal/keyed"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/intset"
	"github.com/redkit/redkit/ziplist"
)

// Limits bound the compact encodings.
type Limits struct {
	IntsetEntries int // set-max-intset-entries
	Entries       int // set-max-listpack-entries
	Value         int // set-max-listpack-value
}

// DefaultLimits returns Redis's defaults.
func DefaultLimits() Limits { return Limits{IntsetEntries: 512, Entries: 128, Value: 64} }

func (l Limits) ziplist() keyed.Limits { return keyed.Limits{Entries: l.Entries, Value: l.Value} }

// Set holds distinct strings. The zero value is empty. Assignment moves a Set;
// copy it with [Set.Clone].
type Set struct {
	ints  intset.Set // in use until the store owns memory
	store keyed.Store[keyed.Keys]
}

// FromIntset returns a set holding a copy of an encoded intset, converted if it
// is over the limits. It is safe on any input: the error wraps [intset.ErrCorrupt]. O(n).
func FromIntset(encoded []byte, limits Limits) (Set, error) {
	ints, err := intset.FromBytes(encoded)
	if err != nil {
		return Set{}, err
	}
	s := Set{ints: *ints}
	if s.Len() > limits.IntsetEntries {
		s.toTable(s.Len(), "0", limits)
	}
	return s, nil
}

func (s *Set) isIntset() bool { return s.store.IsZero() }

// Len returns the number of members. O(1).
func (s *Set) Len() int { return s.ints.Len() + s.store.Len() }

// Contains reports whether member is present. O(1).
func (s *Set) Contains(member string) bool {
	if !s.isIntset() {
		return s.store.Contains(member)
	}
	n, ok := number.ParseInt(member)
	return ok && s.ints.Contains(n)
}

// Add inserts member and reports whether it is new. O(1).
func (s *Set) Add(member string, limits Limits) bool {
	if s.isIntset() {
		n, isInt := number.ParseInt(member)
		switch {
		case isInt && (s.Len() < limits.IntsetEntries || s.ints.Contains(n)):
			return s.ints.Add(n)
		case isInt, s.Len() >= limits.Entries, len(member) > limits.Value:
			s.toTable(s.Len()+1, member, limits)
		default:
			s.leaveIntset(limits)
		}
	}
	return s.store.Put(member, "", limits.ziplist(), nil)
}

// Remove deletes member and reports whether it was present. O(1).
func (s *Set) Remove(member string) bool {
	if !s.isIntset() {
		return s.store.Remove(member, nil)
	}
	n, ok := number.ParseInt(member)
	return ok && s.ints.Remove(n)
}

// Reserve prepares for n members that are about to be added, starting with
// first. It picks the encoding as SADD does, and sizes a new table. It allocates
// in proportion to n, so n must not be an unchecked claim.
func (s *Set) Reserve(n int, first string, limits Limits) {
	staysIntset := s.isIntset() && n <= limits.IntsetEntries
	if staysIntset && s.Len() == 0 {
		_, staysIntset = number.ParseInt(first)
	}
	switch {
	case staysIntset:
	case n > limits.Entries, s.ints.Len() > 0:
		s.toTable(n, first, limits)
	case s.isIntset():
		s.store.Ziplist().Reserve(0, len(first))
	}
}

// Shrink frees at once the buckets that the set has too many of.
func (s *Set) Shrink() { s.store.Shrink() }

// toTable converts to a table for n members, of which those to come are like next.
func (s *Set) toTable(n int, next string, limits Limits) {
	if s.ints.Len() > n/2 {
		next = "0"
	}
	s.store.Convert(max(n, s.Len()), next)
	s.leaveIntset(limits)
}

// leaveIntset moves the integers, if there are any, to the store.
func (s *Set) leaveIntset(limits Limits) {
	s.walkInts(keyed.Everything(s.ints.Len()), func(member string) bool {
		return s.store.Put(member, "", limits.ziplist(), nil)
	})
	s.ints = intset.Set{}
}

// walkInts yields the integers that c chooses, as strings from one allocation.
func (s *Set) walkInts(c keyed.Chooser, yield func(string) bool) {
	if c.Done() {
		return
	}
	widest := max(textLen(s.ints.At(0)), textLen(s.ints.At(s.ints.Len()-1)))
	texts := keyed.NewTexts(widest * c.Need())
	for n := range s.ints.All() {
		if c.Take() && (!yield(texts.Int(n)) || c.Done()) {
			return
		}
	}
}

func textLen(n int64) int {
	return len(strconv.AppendInt(make([]byte, 0, number.MaxIntLen), n, 10))
}

// All yields every member: an intset's ascending, a ziplist's in the order of
// insertion, and both from one allocation. The set must not change meanwhile. O(n).
func (s *Set) All() iter.Seq[string] { return s.Sample(math.MaxInt, nil) }

// Scan is one step of SSCAN; see [keyed.Store.Scan]. O(count).
func (s *Set) Scan(cursor uint64, count int, visit func(member string)) (next uint64) {
	if !s.isIntset() {
		return s.store.Scan(cursor, count, func(member, _ string) { visit(member) })
	}
	for member := range s.All() {
		visit(member)
	}
	return 0
}

// Encoding returns "intset", "ziplist" or "hashtable".
func (s *Set) Encoding() string {
	if s.isIntset() {
		return "intset"
	}
	return s.store.Encoding()
}

// Intset returns the live intset, for reading only, or nil in another encoding.
func (s *Set) Intset() *intset.Set {
	if !s.isIntset() {
		return nil
	}
	return &s.ints
}

// Ziplist returns the live ziplist, for reading only, or nil in another encoding.
func (s *Set) Ziplist() *ziplist.List {
	if s.isIntset() {
		return nil
	}
	return s.store.Ziplist()
}

// Clone returns an independent copy, on which a scan's cursor stays valid. O(n).
func (s *Set) Clone() Set { return Set{ints: *s.ints.Clone(), store: s.store.Clone()} }

// HeapSize returns the heap bytes kept alive beyond the Set itself. O(1).
func (s *Set) HeapSize() int { return s.ints.HeapSize() + s.store.HeapSize() }

// Check verifies the invariants. O(n log n).
func (s *Set) Check() error {
	if s.ints.Len() > 0 && !s.isIntset() {
		return errors.New("set has members in two encodings")
	}
	return errors.Join(s.ints.Check(), s.store.Check())
}

// AppendMembers appends what [Set.All] yields to dst. O(n).
func (s *Set) AppendMembers(dst []string) []string {
	return slices.AppendSeq(slices.Grow(dst, s.Len()), s.All())
}

// Table returns the shape of the dict of members, or nil in another encoding. O(n).
func (s *Set) Table() *dict.Layout[string] { return s.store.Table() }

// Prefetch brings what a run of calls on these members will need into the processor's cache.
func (s *Set) Prefetch(members []string) { s.store.Prefetch(members) }
