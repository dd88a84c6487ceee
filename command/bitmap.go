package command

import (
	"errors"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/bitmap"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/str"
	"github.com/redkit/redkit/internal/view"
)

// MaxBitOffset is the last bit of the longest string. Bit 0 is the highest bit of the first byte.
const MaxBitOffset int64 = 8*str.MaxLen - 1

// ErrBitOperator is the cause when BitOp gets an unknown operator, or the wrong number of sources for it.
var ErrBitOperator = errors.New("the operator does not take that many sources")

// SetBit sets or clears a bit of a key's string, and returns what it was. The string grows
// with zeros to reach it, and a missing key starts empty. An offset that is negative or past
// [MaxBitOffset] is ErrOutOfRange. O(1) amortised, but the first edit of a string that was set whole copies it.
func (c *Commands) SetBit(key string, offset int64, on bool) (was bool, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "SETBIT", key); err != nil {
		return false, err
	}
	defer op.Close(&err)
	text, err := bitsAround(&op, key, offset)
	if err != nil {
		return false, err
	}
	at, mask, b := int(offset>>3), bitmap.Mask(offset), [1]byte{bitmap.ByteAt(view.Bytes(text), offset)}
	if was = b[0]&mask != 0; was != on {
		b[0] ^= mask
	} else if at < len(text) {
		return was, nil
	}
	if err = writeIntoText(&op, key, text, at, view.String(b[:])); err != nil {
		return false, err
	}
	op.Log("SETBIT", key)
	op.LogInt(offset)
	op.LogInt(int64(b[0] & mask / mask))
	op.Changed(key, "setbit")
	return was, nil
}

// bitsAround is PeekText that first checks an offset.
func bitsAround(op *keyspace.Op, key string, offset int64) (text string, err error) {
	if offset < 0 || offset > MaxBitOffset {
		return "", ErrOutOfRange
	}
	text, _, err = op.PeekText(key)
	return text, err
}

// GetBit returns a bit of a key's string. Past the end, and for a missing key, it is clear.
// An offset that is negative or past [MaxBitOffset] is ErrOutOfRange. O(1).
func (c *Reads) GetBit(key string, offset int64) (on bool, err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, "GETBIT", key); err != nil {
		return false, err
	}
	defer op.Close(&err)
	text, err := bitsAround(&op, key, offset)
	return err == nil && bitmap.ByteAt(view.Bytes(text), offset)&bitmap.Mask(offset) != 0, err
}

// BitSpan is a stretch of a string: [InBytes], [InBits] or [FromByte]. The zero value is all of it.
type BitSpan struct {
	start, end    int64
	bits, bounded bool
}

// InBytes spans the bytes from start to end, both included. A negative index
// counts from the end, where -1 is the last, and one beyond either end moves to that end.
func InBytes(start, end int64) BitSpan { return BitSpan{start: start, end: end, bounded: true} }

// InBits is [InBytes] with indexes that count bits.
func InBits(start, end int64) BitSpan {
	return BitSpan{start: start, end: end, bits: true, bounded: true}
}

// FromByte spans the bytes from start on, and the zeros after the string.
func FromByte(start int64) BitSpan { return BitSpan{start: start} }

// resolve returns the span's first and last bits in a string of this length, if it has any.
func (s BitSpan) resolve(length int) (first, last int64, ok bool) {
	units, shift := int64(length), 3
	if s.bits {
		units, shift = 8*units, 0
	}
	fromStart := func(index int64) int64 {
		if index < 0 {
			return max(index+units, 0)
		}
		return index
	}
	first, last = fromStart(s.start), units-1
	if s.bounded {
		last = min(last, fromStart(s.end))
	}
	return first << shift, (last+1)<<shift - 1, first <= last
}

// BitCount returns how many bits of a key's string are set: 0 for a missing key. O(length).
func (c *Reads) BitCount(key string) (int64, error) { return c.BitCountWith(key, BitSpan{}) }

// BitCountWith is [Reads.BitCount] for a span. O(span).
func (c *Reads) BitCountWith(key string, span BitSpan) (n int64, err error) {
	err = c.handle().ViewText("BITCOUNT", key, func(text string, _ bool) {
		b := view.Bytes(text)
		if first, last, ok := span.resolve(len(b)); ok && (span.end >= span.start || span.start >= 0) {
			n = bitmap.Count(b, first, last)
		}
	})
	return n, err
}

// BitPos returns the offset of the first bit of a key's string that is set, or with on == false
// that is clear. Clear bits follow a string that is not empty, and fill a missing key. O(offset).
func (c *Reads) BitPos(key string, on bool) (offset int64, ok bool, err error) {
	return c.BitPosWith(key, on, BitSpan{})
}

// BitPosWith is [Reads.BitPos] for a span. The offset still counts from the start of
// the string. As in Redis, a missing key has its first clear bit at 0, whatever the span.
func (c *Reads) BitPosWith(key string, on bool, span BitSpan) (offset int64, ok bool, err error) {
	err = c.handle().ViewText("BITPOS", key, func(text string, found bool) {
		b := view.Bytes(text)
		first, last, some := span.resolve(len(b))
		if !some {
			ok = !found && !on
		} else if offset, ok = bitmap.Find(b, on, first, last); !ok && !on && !span.bounded {
			offset, ok = last+1, true
		}
	})
	return offset, ok, err
}

// BitOperator is a way for [Commands.BitOp] to combine strings.
type BitOperator string

// Each operator says when a bit of the result is set.
const (
	BitAnd   = BitOperator(bitmap.And)   // it is in every source
	BitOr    = BitOperator(bitmap.Or)    // it is in some source
	BitXor   = BitOperator(bitmap.Xor)   // it is in an odd number of sources
	BitNot   = BitOperator(bitmap.Not)   // it is not in the only source
	BitDiff  = BitOperator(bitmap.Diff)  // it is in the first of several sources, and no other
	BitDiff1 = BitOperator(bitmap.Diff1) // it is not in the first of several sources, but in another
	BitAndOr = BitOperator(bitmap.AndOr) // it is in the first of several sources, and another
	BitOne   = BitOperator(bitmap.One)   // it is in exactly one source
)

// BitOp replaces destination, whatever its type and TTL, with a combination of strings, and returns
// its length, which is the longest source's. Shorter and missing sources are padded with
// zeros. An empty result deletes destination. O(length) for each source.
func (c *Commands) BitOp(operator BitOperator, destination string, sources ...string) (length int, err error) {
	var op keyspace.Op
	if err = c.handle().WriteAcross(&op, "BITOP", destination, sources...); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	if !bitmap.Operator(operator).Takes(len(sources)) {
		return 0, ErrBitOperator
	}
	inputs := make([][]byte, 0, 8)
	for _, source := range sources {
		op.Probe(source)
		text, _, err := op.PeekText(source)
		if err != nil {
			return 0, err
		}
		inputs, length = append(inputs, view.Bytes(text)), max(length, len(text))
	}
	if length == 0 {
		deleteKey(&op, destination)
		return 0, nil
	}
	result, err := bitResult(&op, destination, length)
	if err != nil {
		return 0, err
	}
	bitmap.Operator(operator).Combine(result, inputs)
	switch operator {
	case BitAnd, BitOr, BitXor, BitNot:
		op.Log("BITOP", string(operator), destination)
		op.LogMore(sources...)
	default: // Redis 7 and Valkey lack the others
		op.Log("SET", destination, view.String(result))
	}
	op.Changed(destination, "set")
	return length, nil
}

// bitResult gives a key a string of this length and no TTL, and returns its bytes for filling.
// If it can it reuses the last result, as collecting that would cost more than computing the next.
func bitResult(op *keyspace.Op, key string, length int) ([]byte, error) {
	old, _ := op.Inspect(key)
	if b, ok := old.Value.(*str.Buffer); !ok || b.Len() != length || old.Deadline != expire.None || op.Undoing(key) {
		b = str.NewBuffer("", length)
		result := b.Edit(length)
		return result, op.Put(keyspace.Record{Key: key, Value: b})
	}
	op.Touch(key)
	return keyspace.Edit[*str.Buffer](op, key).Edit(length), nil
}
