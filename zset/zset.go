package zset

import (
	"errors"

	"github.com/redkit/redkit/ziplist"
)

// MaxMemberSize is the length of the longest member, as in Redis.
const MaxMemberSize = 512 << 20

// A call that returns one of these errors changes no set.
var (
	ErrNaN       = errors.New("zset: score is not a number")
	ErrTooLarge  = errors.New("zset: member is longer than 512 MiB")
	ErrDuplicate = errors.New("zset: member is repeated")
	ErrCorrupt   = errors.New("zset: corrupt")
)

// A Set is a sorted set. The zero value is empty. Assigning a Set moves it; use
// [Set.Clone] for a second one.
//
// A Set copies the members that it keeps, and a member that it returns never
// changes. Any number of goroutines may read a Set while none writes.
type Set struct {
	small packed
	large *indexed // nil while the set is packed
}

// A Pair is a member and its score.
type Pair struct {
	Member string
	Score  float64
}

// Limits say how large a set may grow and stay packed. With the zero value, no set does.
type Limits struct {
	MaxEntries int // members; Redis's zset-max-listpack-entries
	MaxValue   int // bytes in a member; Redis's zset-max-listpack-value
}

// DefaultLimits returns Redis's limits: 128 members of 64 bytes.
func DefaultLimits() Limits { return Limits{MaxEntries: 128, MaxValue: 64} }

// allow reports whether n members may be packed, given the length of the
// longest and a bound on the length of all.
func (l Limits) allow(n, longest int, total int64) bool {
	return n <= l.MaxEntries && longest <= l.MaxValue && total+packedOverhead*int64(n) < ziplist.MaxSize
}

// An Encoding names the way that a set is stored.
type Encoding string

// The encodings, by their names in Redis 6.
const (
	Ziplist  Encoding = "ziplist"
	Skiplist Encoding = "skiplist"
)

// Encoding returns the way that the set is stored now. O(1).
func (s *Set) Encoding() Encoding {
	if s.large != nil {
		return Skiplist
	}
	return Ziplist
}

// Len returns the number of members. O(1).
func (s *Set) Len() int {
	if s.large != nil {
		return s.large.order.Len()
	}
	return s.small.len()
}

// Score returns a member's score. O(1).
func (s *Set) Score(member string) (score float64, ok bool) {
	if s.large != nil {
		if slot, _ := s.large.find(member); slot != nil {
			return (*slot).score, true
		}
	} else if p := s.small.find(member); p != ziplist.None {
		return s.small.score(p), true
	}
	return 0, false
}

// Rank returns the number of members before a member. Counted from the highest
// score, its rank is Len()-1-rank. O(log n).
func (s *Set) Rank(member string) (rank int, ok bool) {
	rank, _, ok = s.RankAndScore(member)
	return rank, ok
}

// RankAndScore is [Set.Rank] and [Set.Score] in one search.
func (s *Set) RankAndScore(member string) (rank int, score float64, ok bool) {
	if s.large != nil {
		if slot, _ := s.large.find(member); slot != nil {
			rank, ok = s.large.order.Rank((*slot).score, *slot)
			return rank, (*slot).score, ok
		}
	} else if p := s.small.find(member); p != ziplist.None {
		return s.small.rank(p), s.small.score(p), true
	}
	return 0, 0, false
}

// At returns the member with the given rank. O(log n).
func (s *Set) At(rank int) (pair Pair, ok bool) {
	for member, score := range s.Ascend(rank, rank+1) {
		return Pair{member, score}, true
	}
	return Pair{}, false
}

// Scan appends a few members to dst, and returns the cursor to go on from.
// A scan starts with cursor 0 and is over when 0 comes back. The set may change
// between calls: a member that is present throughout comes at least once.
// A packed set comes whole, whatever the cursor. O(1).
func (s *Set) Scan(dst []Pair, cursor uint64) (pairs []Pair, next uint64) {
	if s.large == nil {
		return s.AppendPairs(dst, 0, s.Len(), false), 0
	}
	var buf [16]*record
	records, next := s.large.table.Scan(buf[:0], cursor)
	for _, r := range records {
		dst = append(dst, Pair{r.member(), r.score})
	}
	return dst, next
}

// Clone returns an independent copy. O(n), but it copies nodes and buckets
// whole and shares the members' bytes.
func (s *Set) Clone() Set {
	if s.large != nil {
		return Set{large: s.large.clone()}
	}
	return Set{small: packed{s.small.list.Clone()}}
}

// HeapSize returns the heap bytes that the set keeps alive beyond its own
// struct, including any that it shares with a clone. O(1).
func (s *Set) HeapSize() int {
	if s.large != nil {
		return s.large.heapSize()
	}
	return s.small.list.HeapSize()
}
