package zset

import (
	"math"

	"github.com/redkit/redkit/ziplist"
)

// AddOptions are the flags of ZADD. A write happens only if every condition that is set holds.
type AddOptions struct {
	IfAbsent  bool // NX: never update
	IfPresent bool // XX: never add
	IfGreater bool // GT: update only to a higher score
	IfLess    bool // LT: update only to a lower score
	Increment bool // INCR: add to the member's score, or to 0 if it has none
}

// An Outcome is what a write did.
type Outcome uint8

// The outcomes of [Set.AddWith].
const (
	Skipped   Outcome = iota // a condition did not hold
	Unchanged                // the member already had that score
	Updated
	Added
)

// An AddResult tells enough about a write to reply to it, log it or undo it.
type AddResult struct {
	Outcome  Outcome
	Score    float64 // the member's score now, or 0 if it is absent
	Previous float64 // its score before, or 0 if it was absent
}

// Add gives a member a score, and reports whether the member is new. It fails
// with [ErrNaN] or [ErrTooLarge]. O(log n).
func (s *Set) Add(member string, score float64, limits Limits) (added bool, err error) {
	result, err := s.AddWith(member, score, AddOptions{}, limits)
	return result.Outcome == Added, err
}

// AddWith is [Set.Add] with conditions. An increment also fails with [ErrNaN]
// when it adds opposite infinities. O(log n).
func (s *Set) AddWith(member string, score float64, options AddOptions, limits Limits) (AddResult, error) {
	if err := checkPair(member, score); err != nil {
		return AddResult{}, err
	}
	score = plainZero(score)
	var hash uint64
	if s.large != nil {
		var slot **record
		if slot, hash = s.large.find(member); slot != nil {
			result, err := options.update((*slot).score, score)
			if result.Outcome == Updated {
				s.large.rescore(slot, result.Score)
			}
			return result, err
		}
	} else if p := s.small.find(member); p != ziplist.None {
		result, err := options.update(s.small.score(p), score)
		if result.Outcome == Updated {
			s.small.rescore(p, member, result.Score)
		}
		return result, err
	}

	switch {
	case options.IfPresent:
		return AddResult{}, nil
	case s.large != nil:
		s.large.insert(hash, member, score)
	case limits.allow(s.Len()+1, len(member), int64(s.small.list.Size()+len(member))):
		s.small.insert(s.small.place(member, score), member, score)
	default:
		s.convert(Pair{member, score})
	}
	return AddResult{Outcome: Added, Score: score}, nil
}

// Preview returns what [Set.AddWith] would, and changes nothing. O(1).
func (s *Set) Preview(member string, score float64, options AddOptions) (AddResult, error) {
	if err := checkPair(member, score); err != nil {
		return AddResult{}, err
	}
	if previous, ok := s.Score(member); ok {
		return options.update(previous, plainZero(score))
	}
	if options.IfPresent {
		return AddResult{}, nil
	}
	return AddResult{Outcome: Added, Score: plainZero(score)}, nil
}

// update decides what becomes of a member that has a score already.
func (o AddOptions) update(previous, score float64) (AddResult, error) {
	if o.Increment {
		score += previous
	}
	result := AddResult{Outcome: Skipped, Score: previous, Previous: previous}
	switch {
	case o.IfAbsent, o.IfGreater && score <= previous, o.IfLess && score >= previous:
	case math.IsNaN(score):
		return result, ErrNaN
	case score == previous:
		result.Outcome = Unchanged
	default:
		result.Outcome, result.Score = Updated, score
	}
	return result, nil
}

func checkPair(member string, score float64) error {
	switch {
	case math.IsNaN(score):
		return ErrNaN
	case len(member) > MaxMemberSize:
		return ErrTooLarge
	}
	return nil
}

// plainZero turns -0 into 0, which is all that a ziplist's integers can hold.
func plainZero(score float64) float64 {
	if score == 0 {
		return 0
	}
	return score
}

// Remove takes a member out, and returns the score that it had. O(log n).
func (s *Set) Remove(member string) (score float64, ok bool) {
	if s.large != nil {
		if score, ok = s.large.remove(member); s.Len() == 0 {
			*s = Set{}
		}
	} else if p := s.small.find(member); p != ziplist.None {
		score, ok = s.small.score(p), true
		s.small.list.Delete(p, 2)
	}
	return score, ok
}

// RemoveRange takes out the k members with ranks in [lo, hi), and returns k.
// O(log n) for each skiplist node that it touches, plus O(k).
func (s *Set) RemoveRange(lo, hi int) int {
	lo, hi = s.clamp(lo, hi)
	switch {
	case hi-lo == s.Len():
		*s = Set{}
	case s.large != nil:
		s.large.removeRange(lo, hi)
	default:
		s.small.list.DeleteAt(2*lo, 2*(hi-lo))
	}
	return hi - lo
}

// PopMin takes out the first member. O(log n).
func (s *Set) PopMin() (pair Pair, ok bool) { return s.pop(0) }

// PopMax takes out the last member. O(log n).
func (s *Set) PopMax() (pair Pair, ok bool) { return s.pop(s.Len() - 1) }

func (s *Set) pop(rank int) (Pair, bool) {
	pair, ok := s.At(rank)
	s.RemoveRange(rank, rank+1)
	return pair, ok
}
