package zset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/ziplist"
)

// Build returns the set of the given pairs, much faster than adding each. It
// sorts pairs in place and keeps no reference to them. It fails with [ErrNaN],
// [ErrTooLarge] or [ErrDuplicate]. O(n) if pairs is in ascending or descending
// order, else O(n log n).
func Build(pairs []Pair, limits Limits) (Set, error) {
	for i, pair := range pairs {
		if err := checkPair(pair.Member, pair.Score); err != nil {
			return Set{}, fmt.Errorf("%w: pair %d", err, i)
		}
	}
	slices.SortFunc(pairs, Compare)
	if !limits.allowAll(pairs) {
		return buildIndexed(pairs)
	}
	if err := checkDistinct(pairs); err != nil {
		return Set{}, err
	}
	var s Set
	for _, pair := range pairs {
		s.small.insert(ziplist.None, pair.Member, pair.Score)
	}
	return s, nil
}

// FromZiplist returns the set that an RDB file stores as the ziplist b, indexed
// if it is past the limits. It is safe on any input, and keeps no reference to
// b. Every error wraps [ErrCorrupt]. O(len(b)).
func FromZiplist(b []byte, limits Limits) (s Set, err error) {
	defer func() {
		if err != nil {
			s, err = Set{}, fmt.Errorf("%w: %w", ErrCorrupt, err)
		}
	}()
	if s.small.list, err = ziplist.FromBytes(b); err != nil {
		return s, err
	}
	pairs, err := s.small.checkedPairs()
	switch {
	case err != nil:
		return s, err
	case limits.allowAll(pairs):
		return s, checkDistinct(pairs)
	}
	return buildIndexed(pairs)
}

// Ziplist returns a packed set as Redis encodes it, or false if the set is
// indexed. The bytes belong to the set: do not change them, or keep them after
// the set changes. O(1).
func (s *Set) Ziplist() (b []byte, ok bool) {
	if s.large != nil {
		return nil, false
	}
	return s.small.list.Bytes(), true
}

// convert makes a packed set indexed, with one more member.
func (s *Set) convert(extra Pair) {
	pairs, err := s.small.checkedPairs()
	must(err)
	*s, err = Build(append(pairs, extra), Limits{})
	must(err)
}

// buildIndexed takes pairs that are in order.
func buildIndexed(pairs []Pair) (Set, error) {
	if len(pairs) == 0 {
		return Set{}, nil
	}
	x := newIndexed(len(pairs))
	for _, pair := range pairs {
		r := x.newRecord(pair.Member, plainZero(pair.Score))
		if x.order.Append(r.score, r) != nil {
			return Set{}, duplicate(pair.Member)
		}
		x.recordBytes += r.heapSize()
	}
	// In a short loop of their own, the table's cache misses overlap.
	for _, r := range x.order.All() {
		slot, hash := x.find(r.member())
		if slot != nil {
			return Set{}, duplicate(r.member())
		}
		x.table.Insert(hash, r)
	}
	return Set{large: x}, nil
}

// checkedPairs decodes a list that may have come from outside, and checks all
// but that members are distinct. The members borrow the list's bytes.
func (z *packed) checkedPairs() ([]Pair, error) {
	if z.list.Len()%2 != 0 {
		return nil, fmt.Errorf("member %d has no score", z.len())
	}
	pairs := make([]Pair, 0, z.len()+1)
	for member, score := range z.list.Pairs() {
		text, isText := member.Text()
		pair := Pair{view.String(text), decodeScore(score)}
		if !isText {
			pair.Member = member.String()
		}
		if err := checkPair(pair.Member, pair.Score); err != nil {
			return nil, fmt.Errorf("%w: pair %d", err, len(pairs))
		}
		if len(pairs) > 0 && Compare(pairs[len(pairs)-1], pair) > 0 {
			return nil, fmt.Errorf("member %d is out of order", len(pairs))
		}
		pairs = append(pairs, pair)
	}
	return pairs, nil
}

func (l Limits) allowAll(pairs []Pair) bool {
	longest, total := 0, int64(0)
	for _, pair := range pairs {
		longest, total = max(longest, len(pair.Member)), total+int64(len(pair.Member))
	}
	return l.allow(len(pairs), longest, total)
}

func checkDistinct(pairs []Pair) error {
	seen := make(map[string]struct{}, len(pairs))
	for i, pair := range pairs {
		if seen[pair.Member] = struct{}{}; len(seen) == i {
			return duplicate(pair.Member)
		}
	}
	return nil
}

func duplicate(member string) error {
	return fmt.Errorf("%w: %.64q", ErrDuplicate, member)
}

// Compare orders pairs as a set does: by score, and then by member.
func Compare(a, b Pair) int {
	switch {
	case a.Score < b.Score:
		return -1
	case a.Score > b.Score:
		return 1
	}
	return strings.Compare(a.Member, b.Member)
}
