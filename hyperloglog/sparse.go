package hyperloglog

import (
	"encoding/binary"
	"errors"
	"iter"
	"slices"
)

// The three kinds of run. Ranks and lengths are stored less one.
const (
	longZeroTag = 0x40 // 01llllll llllllll; with neither tag, 00llllll is a short run of zeros
	valueTag    = 0x80 // 1rrrrrll

	maxShortZeros = 64
	maxValueRun   = 4
	maxSparseRank = 32
)

// errOutgrown says that a change needs the dense encoding.
var errOutgrown = errors.New("the sparse encoding is outgrown")

// run is neighbouring registers of one rank.
type run struct {
	rank   uint8
	length int
	size   int // its bytes, which are 0 if it is cut short
}

func readRun(b []byte) run {
	if len(b) == 0 || len(b) == 1 && b[0]&(valueTag|longZeroTag) == longZeroTag {
		return run{}
	}
	return wholeRun(b, 0)
}

// wholeRun reads a run that is not cut short. It is small enough to be inlined.
func wholeRun(b []byte, at int) run {
	first := int(b[at])
	if first >= valueTag {
		return run{uint8(first>>2&(maxSparseRank-1) + 1), first&(maxValueRun-1) + 1, 1}
	}
	if first < longZeroTag {
		return run{0, first + 1, 1}
	}
	return run{0, (first-longZeroTag)<<8 + int(b[at+1]) + 1, 2}
}

// appendRun appends nothing for a length of 0.
func appendRun(b []byte, rank uint8, length int) []byte {
	switch {
	case length == 0:
		return b
	case rank > 0:
		return append(b, valueTag|(rank-1)<<2|byte(length-1))
	case length <= maxShortZeros:
		return append(b, byte(length-1))
	}
	return append(b, longZeroTag|byte((length-1)>>8), byte(length-1))
}

// checkRuns verifies that the last register ends the last run.
func checkRuns(sparse []byte) error {
	if r, at, _, before := seek(sparse, Registers-1); before+1 != r.length || at+r.size != len(sparse) {
		return ErrCorrupt
	}
	return nil
}

// allRuns yields runs that have been checked, each with its first register.
func allRuns(sparse []byte) iter.Seq2[int, run] {
	return func(yield func(int, run) bool) {
		for first, at := 0, 0; at < len(sparse); {
			r := wholeRun(sparse, at)
			if !yield(first, r) {
				return
			}
			first, at = first+r.length, at+r.size
		}
	}
}

// seek finds the run that holds a register: where it starts, where the run before
// it does, and how many of its registers come first. With no such run, r.size is 0.
func seek(sparse []byte, register int) (r run, at, previous, before int) {
	at, previous, before = leap(sparse, register)
	for r = readRun(sparse[at:]); r.size > 0 && r.length <= before; r = readRun(sparse[at:]) {
		at, previous, before = at+r.size, at, before-r.length
	}
	return r, at, previous, before
}

// leap is most of seek's way, eight bytes at a time. Zeros and values alternate
// too irregularly for the processor to predict a branch on each.
func leap(sparse []byte, register int) (at, previous, left int) {
	const each, pairs = 0x01010101_01010101, 0x00ff00ff_00ff00ff
	for left = register; at+8 <= len(sparse); {
		// These masks have a 1 in the bytes that they name.
		w := binary.LittleEndian.Uint64(sparse[at:])
		tagged := w >> 6 &^ (w >> 7) & each // they look like the start of a long run
		if tagged&(tagged<<8)&(tagged<<16) != 0 {
			break // two long runs in a row, which only foreign bytes have
		}
		starts := tagged &^ (tagged << 8)
		seconds, split := starts<<8, starts>>56 // a run that is split waits for the next word
		values := w >> 7 & each &^ seconds

		lengths := w & (each*0x3f - values*0x3c + seconds*0xc0) &^ (split * 0xff << 56)
		high := lengths & (starts * 0xff)
		low := lengths - high
		// Multiplying gathers the sum of a word's parts in its top. Each run is one longer than it says.
		sum := int((low&pairs+low>>8&pairs)*0x00010001_00010001>>48) + int(high*each>>56)<<8 + 8 - int(starts*each>>56)
		if sum > left {
			break
		}
		at += 8 - int(split)
		previous, left = at-1-int(seconds>>((56-8*split)&63)&1), left-sum
	}
	return at, previous, left
}

// raiseSparse splits the register's run into as many as three.
func (s *Sketch) raiseSparse(register int, rank uint8, limits Limits) (changed bool, err error) {
	if rank > maxSparseRank {
		return false, errOutgrown
	}
	data := s.Bytes()
	r, at, previous, before := seek(data[headerSize:], register)
	switch {
	case r.size == 0:
		return false, ErrCorrupt
	case r.rank >= rank:
		return false, nil
	}
	runs := appendRun(make([]byte, 0, 5), r.rank, before)
	runs = appendRun(runs, rank, 1)
	runs = appendRun(runs, r.rank, r.length-before-1)
	if growth := len(runs) - r.size; growth > 0 && len(data)+growth > limits.SparseBytes {
		return false, errOutgrown
	}
	data = slices.Replace(data, headerSize+at, headerSize+at+r.size, runs...)
	s.data = joinRuns(data, headerSize+previous)
	return true, nil
}

// joinRuns makes one run of two that have the same rank. It takes the
// five steps that Redis does, which is why the bytes come out the same.
func joinRuns(data []byte, at int) []byte {
	for range 5 {
		r := readRun(data[at:])
		next := readRun(data[at+r.size:])
		if r.rank > 0 && r.rank == next.rank && r.length+next.length <= maxValueRun {
			data[at] += byte(next.length)
			data = slices.Delete(data, at+1, at+2)
		} else {
			at += r.size
		}
	}
	return data
}
