package set

import (
	"iter"
	"slices"

	"github.com/redkit/redkit/internal/keyed"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/intset"
)

// Member is one result of set algebra. An intset's stays a number until somebody needs its text.
type Member struct {
	text  string
	n     int64
	isInt bool
}

// canonical returns the form in which equal members are ==.
func (m Member) canonical() Member {
	if n, ok := number.ParseInt(m.text); ok {
		return Member{n: n, isInt: true}
	}
	return m
}

// textList gathers members as strings.
type textList struct {
	members []string
	digits  keyed.Texts
}

func (l *textList) add(m Member) {
	if m.isInt {
		m.text = l.digits.Int(m.n)
	}
	if len(l.members) == cap(l.members) { // doubling copies far less than append's own growth
		l.members = slices.Grow(l.members, max(len(l.members), 16))
	}
	l.members = append(l.members, m.text)
}

// Strings returns the members' texts. O(n).
func Strings(members iter.Seq[Member]) []string {
	var l textList
	for m := range members {
		l.add(m)
	}
	return l.members
}

// Collect returns a set of members that do not repeat, in the most compact
// encoding that the limits allow. O(n log n) for an intset, and otherwise O(n).
func Collect(members iter.Seq[Member], limits Limits) Set {
	var found struct { // the ints count until there are texts
		ints  []int64
		texts textList
	}
	for m := range members {
		if found.texts.members == nil {
			if c := m.canonical(); c.isInt && len(found.ints) < limits.IntsetEntries {
				found.ints = append(slices.Grow(found.ints, 16), c.n)
				continue
			}
			for _, n := range found.ints {
				found.texts.add(Member{n: n, isInt: true})
			}
		}
		found.texts.add(m)
	}
	texts := found.texts.members
	if texts == nil {
		return Set{ints: *intset.New(found.ints...)}
	}
	var s Set
	if !keyed.Pack(&s.store, texts, limits.ziplist()) {
		s.toTable(len(texts), texts[0], limits)
		for _, member := range texts {
			s.Add(member, limits)
		}
	}
	return s
}
