package redkit

import "github.com/redkit/redkit/command"

// The arguments and results of the bitmap commands.
type (
	// BitSpan is a stretch of a string: [InBytes], [InBits] or [FromByte]. The zero value is all of it.
	BitSpan = command.BitSpan
	// BitOperator is a way for BitOp to combine strings.
	BitOperator = command.BitOperator
	// BitInt is an integer inside a string, such as Unsigned(4).Index(2) or Signed(13).At(100).
	BitInt = command.BitInt
	// BitFieldOp is one step of BitField: the Get, Set or IncrBy of a [BitInt].
	BitFieldOp = command.BitFieldOp
	// Overflow says what becomes of a value that does not fit its [BitInt].
	Overflow = command.Overflow
	// OptionalInt is a step's Value, and whether it has one: OK.
	OptionalInt = command.OptionalInt
)

// MaxBitOffset is the last bit of the longest string.
const MaxBitOffset = command.MaxBitOffset

// Each operator says when a bit of the result is set.
const (
	BitAnd   = command.BitAnd   // it is in every source
	BitOr    = command.BitOr    // it is in some source
	BitXor   = command.BitXor   // it is in an odd number of sources
	BitNot   = command.BitNot   // it is not in the only source
	BitDiff  = command.BitDiff  // it is in the first of several sources, and no other
	BitDiff1 = command.BitDiff1 // it is not in the first of several sources, but in another
	BitAndOr = command.BitAndOr // it is in the first of several sources, and another
	BitOne   = command.BitOne   // it is in exactly one source
)

// The ways to overflow.
const (
	OverflowWrap     = command.OverflowWrap     // keep the low bits; the default
	OverflowSaturate = command.OverflowSaturate // stop at the lowest or highest value
	OverflowFail     = command.OverflowFail     // change nothing, and give no result
)

// The causes that the bitmap and HyperLogLog commands have.
var (
	ErrBitOperator        = command.ErrBitOperator        // BitOp's operator is unknown, or does not take that many sources
	ErrBitWidth           = command.ErrBitWidth           // a BitInt has a width that is not allowed
	ErrNotHyperLogLog     = command.ErrNotHyperLogLog     // the string is something else
	ErrCorruptHyperLogLog = command.ErrCorruptHyperLogLog // the string is a damaged HyperLogLog
)

// InBytes spans the bytes from start to end, both included, where -1 is the last.
func InBytes(start, end int64) BitSpan { return command.InBytes(start, end) }

// InBits is [InBytes] with indexes that count bits.
func InBits(start, end int64) BitSpan { return command.InBits(start, end) }

// FromByte spans the bytes from start on, and the zeros after the string.
func FromByte(start int64) BitSpan { return command.FromByte(start) }

// Signed is an integer of 1 to 64 bits in two's complement, at bit 0 of a string.
func Signed(width int) BitInt { return command.Signed(width) }

// Unsigned is an integer of 1 to 63 bits, at bit 0 of a string.
func Unsigned(width int) BitInt { return command.Unsigned(width) }
