package command

import (
	"errors"
	"strconv"

	"github.com/redkit/redkit/internal/bitmap"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/view"
)

// ErrBitWidth is the cause when a [BitInt] has a width that is not allowed.
var ErrBitWidth = errors.New("a bit field has from 1 to 63 bits, or 64 if it is signed")

// BitInt is an integer inside a string, highest bit first. Start with [Signed] or [Unsigned]:
//
//	Unsigned(4).Index(2).IncrBy(1).OnOverflow(OverflowSaturate)   // the third of a row of 4-bit counters
//	Signed(13).At(100).Get()
type BitInt struct{ field bitmap.Field }

// Signed is an integer of 1 to 64 bits in two's complement, at bit 0.
func Signed(width int) BitInt { return BitInt{bitmap.Field{Width: width, Signed: true}} }

// Unsigned is an integer of 1 to 63 bits, at bit 0.
func Unsigned(width int) BitInt { return BitInt{bitmap.Field{Width: width}} }

// At moves the integer to an offset in bits, from 0 to [MaxBitOffset].
func (i BitInt) At(offset int64) BitInt {
	i.field.Offset = offset
	return i
}

// Index moves the integer to place n of an array of such integers, which is Redis's #n.
func (i BitInt) Index(n int64) BitInt {
	return i.At(min(max(n, -1), MaxBitOffset+1) * int64(i.field.Width))
}

// Validate returns what a command would make of the integer: ErrBitWidth, ErrOutOfRange for its offset, or nil.
func (i BitInt) Validate() error {
	switch f := i.field; {
	case f.Width < 1 || f.Width > 64 || f.Width == 64 && !f.Signed:
		return ErrBitWidth
	case f.Offset < 0 || f.Offset > MaxBitOffset:
		return ErrOutOfRange
	}
	return nil
}

// BitFieldOp is one step of [Commands.BitField]. The methods of [BitInt] make them.
type BitFieldOp struct {
	target    BitInt
	operand   int64
	write     bool
	increment bool
	overflow  Overflow
}

// Get gives the integer's value.
func (i BitInt) Get() BitFieldOp { return BitFieldOp{target: i} }

// Set changes the integer, and gives its old value. For an unsigned one, a negative value counts as too large.
func (i BitInt) Set(value int64) BitFieldOp {
	return BitFieldOp{target: i, operand: value, write: true}
}

// IncrBy adds to the integer, and gives its new value.
func (i BitInt) IncrBy(n int64) BitFieldOp {
	return BitFieldOp{target: i, operand: n, write: true, increment: true}
}

// Overflow says what becomes of a value that does not fit its integer.
type Overflow uint8

// The ways to overflow.
const (
	OverflowWrap     Overflow = iota // keep the low bits; the default
	OverflowSaturate                 // stop at the lowest or highest value
	OverflowFail                     // change nothing, and give no result
)

// OnOverflow chooses the step's way to overflow.
func (o BitFieldOp) OnOverflow(overflow Overflow) BitFieldOp {
	o.overflow = overflow
	return o
}

// next returns the value that a write leaves.
func (o *BitFieldOp) next(old int64) (value int64, ok bool) {
	f, base := o.target.field, int64(0)
	if o.increment {
		base = old
	}
	value, exact := f.Saturate(base, o.operand)
	switch {
	case exact:
	case o.overflow == OverflowFail:
		return old, false
	case o.overflow != OverflowSaturate:
		value = f.Wrap(base + o.operand)
	case !o.increment && !f.Signed:
		_, value = f.Range()
	}
	return value, true
}

// OptionalInt is the result of a step, which has none if it overflows under [OverflowFail].
type OptionalInt struct {
	Value int64
	OK    bool
}

// BitFieldRO returns integers from a key's string. Bits past the end, and those of a missing key, are 0. O(1) for each.
func (c *Reads) BitFieldRO(key string, integers ...BitInt) (values []int64, err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, "BITFIELD_RO", key); err != nil {
		return nil, err
	}
	defer op.Close(&err)
	text, _, err := op.PeekText(key)
	if err != nil {
		return nil, err
	}
	values = make([]int64, len(integers))
	for n, i := range integers {
		if err = i.Validate(); err != nil {
			return nil, err
		}
		window := i.field.Window(view.Bytes(text))
		values[n] = i.field.Get(&window)
	}
	return values, nil
}

// BitField runs steps on the integers in a key's string, in order and at one instant, and returns a
// result for each. First the string grows with zeros to hold all that may be written, and a missing key
// starts empty. O(1) for each step, on the terms of [Commands.SetBit].
func (c *Commands) BitField(key string, steps ...BitFieldOp) (results []OptionalInt, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "BITFIELD", key); err != nil {
		return nil, err
	}
	defer op.Close(&err)
	length := 0
	for _, step := range steps {
		if err = step.target.Validate(); err != nil {
			return nil, err
		}
		if first, n := step.target.field.Bytes(); step.write {
			length = max(length, first+n)
		}
	}
	e := bitEditor{key: key}
	if e.text, _, err = op.PeekText(key); err == nil && length > len(e.text) {
		err = e.set(&op, bitmap.Field{Offset: 8 * int64(length-1), Width: 1}, 0)
	}
	results = make([]OptionalInt, len(steps))
	for i := 0; i < len(steps) && err == nil; i++ {
		results[i], err = e.run(&op, &steps[i])
	}
	if err != nil {
		return nil, err
	}
	if e.changed {
		op.Changed(key, "setbit")
	}
	return results, nil
}

// bitEditor changes the integers in one string. Only its first change can fail, as no other takes memory.
type bitEditor struct {
	key, text string
	changed   bool
}

func (e *bitEditor) run(op *keyspace.Op, step *BitFieldOp) (result OptionalInt, err error) {
	f := step.target.field
	window := f.Window(view.Bytes(e.text))
	old := f.Get(&window)
	if !step.write {
		return OptionalInt{old, true}, nil
	}
	value, ok := step.next(old)
	if value != old {
		err = e.set(op, f, value)
	}
	switch {
	case !ok:
		return OptionalInt{}, nil
	case step.increment:
		return OptionalInt{value, true}, err
	}
	return OptionalInt{old, true}, err
}

// set writes a value that fits, and logs it.
func (e *bitEditor) set(op *keyspace.Op, f bitmap.Field, value int64) error {
	window := f.Window(view.Bytes(e.text))
	f.Put(&window, value)
	first, n := f.Bytes()
	if err := writeIntoText(op, e.key, e.text, first, view.String(window[:n])); err != nil {
		return err
	}
	e.text, _, _ = op.PeekText(e.key)
	if !e.changed {
		op.Log("BITFIELD", e.key)
	}
	if e.changed = true; op.Logging() {
		kind := "u"
		if f.Signed {
			kind = "i"
		}
		op.LogMore("SET", kind+strconv.Itoa(f.Width))
		op.LogInt(f.Offset)
		op.LogInt(value)
	}
	return nil
}
