package bitmap

import "slices"

// Operator is a way to make one bitmap of several.
type Operator string

// The operators, with Redis's names. Each says when a bit of the result is 1.
const (
	And   Operator = "AND"   // it is in every source
	Or    Operator = "OR"    // it is in some source
	Xor   Operator = "XOR"   // it is in an odd number of sources
	Not   Operator = "NOT"   // it is not in the one source
	Diff  Operator = "DIFF"  // it is in the first source and no other
	Diff1 Operator = "DIFF1" // it is in some other source, but not the first
	AndOr Operator = "ANDOR" // it is in the first source and some other
	One   Operator = "ONE"   // it is in exactly one source
)

// Takes reports whether o is an operator that works on n sources.
func (o Operator) Takes(n int) bool {
	switch o {
	case And, Or, Xor, One:
		return n >= 1
	case Not:
		return n == 1
	case Diff, Diff1, AndOr:
		return n >= 2
	}
	return false
}

// chunk is how much of the result is finished at a time, so that it stays in the processor's cache.
const chunk = 4096

// Combine writes the result to dst, which is as long as the longest source, and may be one of them.
func (o Operator) Combine(dst []byte, sources [][]byte) {
	var draft []byte // keeps a chunk until its sources have been read
	if slices.ContainsFunc(sources, func(s []byte) bool { return len(s) > 0 && &s[0] == &dst[0] }) {
		draft = make([]byte, chunk)
	}
	for start := 0; start < len(dst); {
		// A chunk ends where a source does, so each source has all of it or none.
		end := min(start+chunk, len(dst))
		for _, source := range sources {
			if len(source) > start {
				end = min(end, len(source))
			}
		}
		if draft == nil {
			o.combineAt(dst[start:end], start, sources)
		} else {
			o.combineAt(draft[:end-start], start, sources)
			copy(dst[start:end], draft)
		}
		start = end
	}
}

// zeros stands for a source that has ended. Nothing writes to it.
var zeros [chunk]byte

func (o Operator) combineAt(dst []byte, start int, sources [][]byte) {
	part := func(source []byte) []byte {
		if len(source) <= start {
			return zeros[:]
		}
		return source[start:]
	}
	fold := func(g *gate, sources [][]byte) {
		soFar := part(sources[0])
		if len(sources) == 1 {
			copy(dst, soFar)
		}
		for _, source := range sources[1:] {
			g.apply(dst, soFar, part(source))
			soFar = dst
		}
	}
	and, or, xor, andNot := &gate{both: all}, &gate{all, all, all, 0}, &gate{first: all, second: all}, &gate{both: all, first: all}
	first := part(sources[0])
	switch o {
	case And:
		fold(and, sources)
	case Or:
		fold(or, sources)
	case Xor:
		fold(xor, sources)
	case Diff:
		fold(andNot, sources)
	case Not:
		(&gate{first: all, always: all}).apply(dst, first, first)
	case Diff1:
		fold(or, sources[1:])
		andNot.apply(dst, dst, first)
	case AndOr:
		fold(or, sources[1:])
		and.apply(dst, dst, first)
	case One:
		// A bit is in exactly one source if it is in an odd number, and has never been met twice.
		fold(xor, sources[:min(len(sources), 2)])
		if len(sources) <= 2 {
			return
		}
		var twice [chunk]byte
		and.apply(twice[:len(dst)], first, part(sources[1]))
		for i, source := range sources[2:] {
			xor.apply(dst, dst, part(source))
			if last := i == len(sources)-3; !last {
				var again [chunk]byte
				andNot.apply(again[:len(dst)], part(source), dst)
				or.apply(twice[:len(dst)], twice[:], again[:])
			}
		}
		andNot.apply(dst, dst, twice[:])
	}
}
