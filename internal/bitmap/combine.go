package bitmap

import (
	"crypto/subtle"
	"encoding/binary"
)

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

// Combine writes the result to dst, which is as long as the longest source and is none of them.
func (o Operator) Combine(dst []byte, sources [][]byte) {
	for start := 0; start < len(dst); start += chunk {
		o.combineAt(dst[start:min(start+chunk, len(dst))], start, sources)
	}
}

func (o Operator) combineAt(dst []byte, start int, sources [][]byte) {
	part := func(source []byte) []byte { return source[min(start, len(source)):min(start+len(dst), len(source))] }
	first, others := part(sources[0]), sources[1:]
	switch o {
	case And, Or, Xor, Diff:
		clear(dst[copy(dst, first):])
		for _, source := range others {
			o.fold(dst, part(source))
		}
	case Not:
		clear(dst)
		blend(dst, first, all, 0) // dst OR NOT first
	case Diff1, AndOr:
		clear(dst)
		for _, source := range others {
			Or.fold(dst, part(source))
		}
		o.fold(dst, first)
	case One:
		clear(dst)
		var seen, fresh [chunk]byte
		for _, source := range sources {
			// A bit goes on at its first sighting, and off at any later one.
			n := copy(fresh[:], part(source))
			Diff.fold(fresh[:n], seen[:n])
			Diff.fold(dst, part(source))
			Or.fold(dst, fresh[:n])
			Or.fold(seen[:], fresh[:n])
		}
	}
}

// fold combines src, which may be shorter, into dst.
func (o Operator) fold(dst, src []byte) {
	switch o {
	case And, AndOr:
		blend(dst, src, 0, 0)
		clear(dst[len(src):])
	case Or:
		blend(dst, src, all, all)
	case Xor:
		subtle.XORBytes(dst, dst, src)
	default:
		blend(dst, src, 0, all)
	}
}

const all = ^uint64(0)

// blend is AND, with dst flipped by one mask before and after, and src by another.
// With both masks it is OR, by De Morgan's law, and with the second alone it is AND NOT.
func blend(dst, src []byte, flipDst, flipSrc uint64) {
	dst = dst[:len(src)]
	step := func(d, s []byte) {
		binary.LittleEndian.PutUint64(d, (word(d)^flipDst)&(word(s)^flipSrc)^flipDst)
	}
	for ; len(src) >= 32 && len(dst) >= 32; dst, src = dst[32:], src[32:] {
		step(dst, src)
		step(dst[8:], src[8:])
		step(dst[16:], src[16:])
		step(dst[24:], src[24:])
	}
	for i, c := range src {
		dst[i] = (dst[i]^byte(flipDst))&(c^byte(flipSrc)) ^ byte(flipDst)
	}
}
