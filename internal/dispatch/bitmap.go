package dispatch

import (
	"slices"
	"strings"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/bitmap"
	"github.com/redkit/redkit/internal/number"
)

const (
	errBitOffset ReplyError = "ERR bit offset is not an integer or out of range"
	errBitWidth  ReplyError = "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is."
)

func init() {
	register(
		Spec{Name: "setbit", Arity: 4, Flags: Write | DenyOOM, Keys: FirstKey, Run: bitSet},
		Spec{Name: "getbit", Arity: 3, Flags: ReadOnly | Fast, Keys: FirstKey, Run: bitGet},
		Spec{Name: "bitcount", Arity: -2, Flags: ReadOnly, Keys: FirstKey, Run: bitCount},
		Spec{Name: "bitpos", Arity: -3, Flags: ReadOnly, Keys: FirstKey, Run: bitPos},
		Spec{Name: "bitop", Arity: -4, Flags: Write | DenyOOM, Keys: KeyRange{2, -1, 1}, Run: bitOp},
		Spec{Name: "bitfield", Arity: -2, Flags: Write | DenyOOM, Keys: FirstKey, Run: bitField},
		Spec{Name: "bitfield_ro", Arity: -2, Flags: ReadOnly | Fast, Keys: FirstKey, Run: bitField},
	)
}

func bitOffset(c *Call) (int64, error) {
	offset, err := c.Int(2)
	if err != nil || offset < 0 || offset > command.MaxBitOffset {
		return 0, errBitOffset
	}
	return offset, nil
}

func bitSet(c *Call) error {
	offset, err := bitOffset(c)
	if err != nil {
		return err
	}
	if c.Args[3] != "0" && c.Args[3] != "1" {
		return ReplyError("ERR bit is not an integer or out of range")
	}
	return c.ReplyBool(c.DB.SetBit(c.Args[1], offset, c.Args[3] == "1"))
}

func bitGet(c *Call) error {
	offset, err := bitOffset(c)
	if err != nil {
		return err
	}
	return c.ReplyBool(c.DB.GetBit(c.Args[1], offset))
}

// bitSpan reads "[start [end [BYTE|BIT]]]" from argument i on. BITPOS looks at the unit before the end.
func bitSpan(c *Call, i int, unitFirst bool) (span command.BitSpan, err error) {
	given := len(c.Args) - i
	switch {
	case given == 0:
		return span, nil
	case given > 3:
		return span, ErrSyntax
	}
	start, err := c.Int(i)
	if err != nil || given == 1 {
		return command.FromByte(start), err
	}
	end, err := c.Int(i + 1)
	switch {
	case given == 2 || c.Is(i+2, "BYTE") || err != nil && !unitFirst:
		return command.InBytes(start, end), err
	case c.Is(i+2, "BIT"):
		return command.InBits(start, end), err
	}
	return span, ErrSyntax
}

func bitCount(c *Call) error {
	if len(c.Args) == 3 {
		return ErrSyntax
	}
	span, err := bitSpan(c, 2, false)
	if err != nil {
		return err
	}
	return c.ReplyInt64(c.DB.BitCountWith(c.Args[1], span))
}

func bitPos(c *Call) error {
	bit, err := c.Int(2)
	if err != nil {
		return err
	}
	if bit != 0 && bit != 1 {
		return ReplyError("ERR The bit argument must be 1 or 0.")
	}
	span, err := bitSpan(c, 3, true)
	if err != nil {
		return err
	}
	offset, ok, err := c.DB.BitPosWith(c.Args[1], bit == 1, span)
	if !ok {
		offset = -1
	}
	return c.ReplyInt64(offset, err)
}

func bitOp(c *Call) error {
	operators := [...]command.BitOperator{
		command.BitAnd, command.BitOr, command.BitXor, command.BitNot, command.BitDiff, command.BitDiff1, command.BitAndOr, command.BitOne,
	}
	i := slices.IndexFunc(operators[:], func(o command.BitOperator) bool { return c.Is(1, string(o)) })
	switch sources := c.Args[3:]; {
	case i < 0:
		return ErrSyntax
	case bitmap.Operator(operators[i]).Takes(len(sources)):
		return c.ReplyInt(c.DB.BitOp(operators[i], c.Args[2], sources...))
	case operators[i] == command.BitNot:
		return ReplyError("ERR BITOP NOT must be called with a single source key.")
	}
	return Errorf("BITOP %s must be called with at least two source keys.", operators[i])
}

// bitInteger reads a type and an offset, such as "u8 #3", from argument i on.
func bitInteger(c *Call, i int) (integer command.BitInt, err error) {
	kind := c.Args[i]
	width, _ := number.ParseInt(kind[min(1, len(kind)):])
	switch {
	case strings.HasPrefix(kind, "i"):
		integer = command.Signed(clamp(width))
	case strings.HasPrefix(kind, "u"):
		integer = command.Unsigned(clamp(width))
	}
	if integer.Validate() != nil {
		return integer, errBitWidth
	}
	digits, indexed := strings.CutPrefix(c.Args[i+1], "#")
	offset, ok := number.ParseInt(digits)
	if integer = integer.At(offset); indexed {
		integer = integer.Index(offset)
	}
	if !ok || integer.Validate() != nil {
		return integer, errBitOffset
	}
	return integer, nil
}

func bitOverflow(c *Call, i int) (command.Overflow, error) {
	switch {
	case c.Is(i, "WRAP"):
		return command.OverflowWrap, nil
	case c.Is(i, "SAT"):
		return command.OverflowSaturate, nil
	case c.Is(i, "FAIL"):
		return command.OverflowFail, nil
	}
	return 0, ReplyError("ERR Invalid OVERFLOW type specified")
}

// bitSteps appends BITFIELD's steps, and the integers of those that only read.
func bitSteps(c *Call, steps []command.BitFieldOp, read []command.BitInt) ([]command.BitFieldOp, []command.BitInt, error) {
	var overflow command.Overflow
	var integer command.BitInt
	var err error
	for i := 2; i < len(c.Args) && err == nil; {
		switch left := len(c.Args) - i; {
		case left >= 2 && c.Is(i, "OVERFLOW"):
			overflow, err = bitOverflow(c, i+1)
			i += 2
		case left >= 3 && c.Is(i, "GET"):
			integer, err = bitInteger(c, i+1)
			steps, read = append(steps, integer.Get()), append(read, integer)
			i += 3
		case left >= 4 && c.isAny(i, "SET", "INCRBY"):
			var n int64
			if integer, err = bitInteger(c, i+1); err == nil {
				n, err = c.Int(i + 3)
			}
			step := integer.IncrBy(n)
			if c.Is(i, "SET") {
				step = integer.Set(n)
			}
			steps = append(steps, step.OnOverflow(overflow))
			i += 4
		default:
			err = ErrSyntax
		}
	}
	return steps, read, err
}

func bitField(c *Call) error {
	steps, read, err := bitSteps(c, make([]command.BitFieldOp, 0, 4), make([]command.BitInt, 0, 4))
	if err != nil {
		return err
	}
	c.Out.Array(len(steps))
	if len(read) == len(steps) {
		values, err := c.DB.BitFieldRO(c.Args[1], read...)
		for _, v := range values {
			c.Out.Int(v)
		}
		return err
	}
	if c.Spec.Flags.Has(ReadOnly) {
		return ReplyError("ERR BITFIELD_RO only supports the GET subcommand")
	}
	results, err := c.DB.BitField(c.Args[1], steps...)
	for _, r := range results {
		if r.OK {
			c.Out.Int(r.Value)
		} else {
			c.Out.Null()
		}
	}
	return err
}
