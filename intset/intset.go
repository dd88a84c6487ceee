package intset

import (
	"encoding/binary"
	"iter"
	"slices"
	"unsafe"

	"github.com/redkit/redkit/internal/alloc"
)

// Set is a sorted set of integers. The zero value is empty and ready to use.
// Any number of goroutines may read it while none writes. Assignment moves
// a Set; copy it with [Set.Clone].
type Set struct {
	header *[headerSize]byte // the start of the block; nil when empty
}

// New returns the set of the given values, which may repeat. O(n log n).
func New(values ...int64) *Set {
	s := new(Set)
	if len(values) == 0 {
		return s
	}
	sorted := append(make([]int64, 0, 32), values...) // a few stay on the stack
	slices.Sort(sorted)
	sorted = slices.Compact(sorted)
	width := max(widthOf(sorted[0]), widthOf(sorted[len(sorted)-1]))
	s.rebuild(width, len(sorted), slices.Values(sorted))
	return s
}

// Len returns the number of members. O(1).
func (s *Set) Len() int {
	if s.header == nil {
		return 0
	}
	return int(binary.LittleEndian.Uint32(s.header[countOffset:]))
}

// At returns the member with i smaller ones. It panics unless 0 <= i < Len. O(1).
func (s *Set) At(i int) int64 {
	if uint(i) >= uint(s.Len()) {
		panic("intset: index out of range")
	}
	width := s.width()
	return load(s.block()[headerSize+i*width:], width)
}

// Search returns the number of members below v, and whether v is a member. O(log n).
func (s *Set) Search(v int64) (index int, found bool) {
	if s.header == nil {
		return 0, false
	}
	members := s.block()[headerSize:]
	switch s.width() {
	case 2:
		return search[int16](members, v)
	case 4:
		return search[int32](members, v)
	}
	return search[int64](members, v)
}

// search is compiled once for each width. It halves the span without a branch
// on the comparison, which the processor would guess wrong half of the time.
func search[T int16 | int32 | int64](members []byte, v int64) (index int, found bool) {
	width := int(unsafe.Sizeof(T(0)))
	for n := len(members) / width; n > 1; {
		half, less := n/2, 0
		if load(members[(index+half-1)*width:], width) < v {
			less = 1
		}
		index, n = index+half&-less, n-half
	}
	nearest := load(members[index*width:], width)
	if nearest < v {
		index++
	}
	return index, nearest == v
}

// Contains reports whether v is a member. O(log n).
func (s *Set) Contains(v int64) bool {
	_, found := s.Search(v)
	return found
}

// Add inserts v and reports whether it is new. O(n).
func (s *Set) Add(v int64) bool {
	index, found := s.Search(v)
	if found {
		return false
	}
	n, width := s.Len(), max(s.width(), widthOf(v))
	if s.header == nil || width > s.width() { // an upgrade
		s.rebuild(width, n+1, s.All())
	} else {
		s.resize(n + 1)
	}
	gap := s.block()[headerSize+index*width:]
	copy(gap[width:], gap)
	store(gap, width, v)
	return true
}

// Remove deletes v and reports whether it was a member. O(n).
func (s *Set) Remove(v int64) bool {
	index, found := s.Search(v)
	if !found {
		return false
	}
	width := s.width()
	gap := s.block()[headerSize+index*width:]
	copy(gap, gap[width:])
	s.resize(s.Len() - 1)
	return true
}

// All yields the members in ascending order. The set must not change meanwhile.
func (s *Set) All() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		block, width := s.block(), s.width()
		for at := headerSize; at < len(block) && yield(load(block[at:], width)); at += width {
		}
	}
}

// Backward yields the members in descending order. The set must not change meanwhile.
func (s *Set) Backward() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for i := s.Len() - 1; i >= 0 && yield(s.At(i)); i-- {
		}
	}
}

// Clone returns an independent copy. O(n).
func (s *Set) Clone() *Set {
	return &Set{header: cloneBlock(s.block())}
}

// HeapSize returns the heap bytes that the set keeps alive beyond its own struct. O(1).
func (s *Set) HeapSize() int {
	return alloc.Size(len(s.block()))
}

// Layout describes how a [Set] is stored.
type Layout struct {
	Width int // bytes a member
	Len   int // members
	Size  int // bytes of header and members
}

// Layout returns the set's present layout. O(1).
func (s *Set) Layout() Layout {
	return Layout{Width: s.width(), Len: s.Len(), Size: headerSize + s.width()*s.Len()}
}
