package persist

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/lzf"
)

const (
	maxInt32Len = len("-2147483648")

	// As in Redis, LZF is tried on strings of minCompressLen bytes or more, and
	// must save minSaving bytes to pay for its longer header.
	minCompressLen = 21
	minSaving      = 4

	// Trying LZF on a string below shortLen costs as much as the rest of its
	// record, and many data sets have none that shrink. After patience misses in
	// a row, only one in retryEvery is tried. That number is odd so that the
	// tries fall on keys and values in turn.
	shortLen   = 64
	patience   = 16
	retryEvery = 31
)

func appendLength(dst []byte, n uint64) []byte {
	switch {
	case n < 1<<6:
		return append(dst, byte(n))
	case n < 1<<14:
		return append(dst, length14|byte(n>>8), byte(n))
	case n <= math.MaxUint32:
		return binary.BigEndian.AppendUint32(append(dst, length32), uint32(n))
	}
	return binary.BigEndian.AppendUint64(append(dst, length64), n)
}

// putString writes s in the shortest form: as an integer, compressed, or as it is.
func (e *Encoder) putString(s string) {
	switch {
	case len(s) <= maxInt32Len:
		if n, ok := number.ParseInt(s); ok && n == int64(int32(n)) {
			e.putInt(int32(n))
			return
		}
	case len(s) > MaxStringLen:
		e.fits(len(s))
		return
	case len(s) >= minCompressLen && !e.options.NoCompression && e.compress(s):
		e.putCompressed(e.packed, len(s))
		return
	}
	if len(s) < length14 {
		e.buf = append(e.buf, byte(len(s)))
		e.buf = append(e.buf, s...)
		e.flushIfFull()
		return
	}
	e.buf = appendLength(e.buf, uint64(len(s)))
	e.putBytes(s)
}

// compress reports whether it has left a form of s in e.packed that is worth writing.
func (e *Encoder) compress(s string) bool {
	short := len(s) < shortLen
	if short {
		if e.misses++; e.misses > patience && e.misses%retryEvery != 0 {
			return false
		}
	}
	var ok bool
	e.packed, ok = lzf.Compress(e.packed[:0], view.Bytes(s))
	ok = ok && len(e.packed)+minSaving <= len(s)
	if ok && short {
		e.misses = 0
	}
	return ok
}

// fits reports whether a string may have this size, and fails if not.
func (e *Encoder) fits(size int) bool {
	if size < 0 || size > MaxStringLen {
		e.reject(fmt.Errorf("string length %d is past the limit of %d", size, MaxStringLen))
	}
	return e.err == nil
}

func (e *Encoder) putInt(n int32) {
	switch n {
	case int32(int8(n)):
		e.buf = append(e.buf, stringInt8, byte(n))
	case int32(int16(n)):
		e.buf = binary.LittleEndian.AppendUint16(append(e.buf, stringInt16), uint16(n))
	default:
		e.buf = binary.LittleEndian.AppendUint32(append(e.buf, stringInt32), uint32(n))
	}
	e.flushIfFull()
}

func (e *Encoder) putCompressed(packed []byte, size int) {
	e.buf = append(e.buf, stringLZF)
	e.buf = appendLength(e.buf, uint64(len(packed)))
	e.buf = appendLength(e.buf, uint64(size))
	e.putBytes(view.String(packed))
}

// putBytes passes a long s through the buffer in pieces, so that the buffer stays small.
func (e *Encoder) putBytes(s string) {
	const piece = bufferSize / 2
	for ; e.out != nil && len(s) > piece; s = s[piece:] {
		e.buf = append(e.buf, s[:piece]...)
		e.flushIfFull()
	}
	e.buf = append(e.buf, s...)
	e.flushIfFull()
}
