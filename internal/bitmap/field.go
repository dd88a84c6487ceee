package bitmap

import (
	"encoding/binary"
	"math"
)

// Field is an integer inside a bitmap, highest bit first.
type Field struct {
	Offset int64 // of its first bit
	Width  int   // from 1 to 63, or to 64 if it is signed
	Signed bool
}

// Window is the bytes from a field's first on. No field reaches past them.
type Window [9]byte

// Bytes returns the index of the field's first byte, and how many it touches.
func (f Field) Bytes() (first, n int) {
	return int(f.Offset >> 3), (int(f.Offset&7) + f.Width + 7) >> 3
}

// Window copies the field's surroundings out of a bitmap.
func (f Field) Window(b []byte) (w Window) {
	first, _ := f.Bytes()
	copy(w[:], b[min(first, len(b)):])
	return w
}

// Get returns the field's value.
func (f Field) Get(w *Window) int64 {
	skip := f.Offset & 7
	return f.fromTop(binary.BigEndian.Uint64(w[:])<<skip | uint64(w[8])>>(8-skip))
}

// fromTop reads the field from the highest bits of a word.
func (f Field) fromTop(top uint64) int64 {
	if f.Signed {
		return int64(top) >> (64 - f.Width)
	}
	return int64(top >> (64 - f.Width))
}

// Put gives the field the low bits of value.
func (f Field) Put(w *Window, value int64) {
	skip, flips := f.Offset&7, uint64(f.Get(w)^value)<<(64-f.Width)
	binary.BigEndian.PutUint64(w[:], binary.BigEndian.Uint64(w[:])^flips>>skip)
	w[8] ^= byte(flips << (8 - skip))
}

// Wrap returns what is left of value in the field.
func (f Field) Wrap(value int64) int64 { return f.fromTop(uint64(value) << (64 - f.Width)) }

// Range returns the field's lowest and highest values.
func (f Field) Range() (lo, hi int64) {
	if f.Signed {
		return math.MinInt64 >> (64 - f.Width), math.MaxInt64 >> (64 - f.Width)
	}
	return 0, math.MaxInt64 >> (63 - f.Width)
}

// Saturate returns the field's nearest value to the true sum of a and b, and whether that is the sum.
func (f Field) Saturate(a, b int64) (nearest int64, exact bool) {
	lo, hi := f.Range()
	switch sum := a + b; {
	case b > 0 && sum < a:
		return hi, false
	case b < 0 && sum > a:
		return lo, false
	default:
		return min(max(sum, lo), hi), lo <= sum && sum <= hi
	}
}
