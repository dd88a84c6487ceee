package modules

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/redkit/redkit/lua/internal/vm"
)

// field is one item of a struct's format. Sizes are those of amd64, on every machine.
type field struct {
	code      byte
	size      int // 0 for a string of any length
	alignment int
	bigEndian bool
}

// fields reads the format in argument 1.
func fields(c vm.Call) iter.Seq[field] {
	return func(yield func(field) bool) {
		format, f := c.String(1), field{alignment: 1}
		number := func(otherwise int) int {
			rest := strings.TrimLeft(format, "0123456789")
			if len(rest) == len(format) {
				return otherwise
			}
			n, err := strconv.ParseInt(format[:len(format)-len(rest)], 10, 32)
			if format = rest; err != nil {
				c.Errorf("integral size overflow")
			}
			return int(n)
		}
		for format != "" {
			c.Work(1)
			switch f.code, format = format[0], format[1:]; f.code {
			case ' ':
				continue
			case '<', '>':
				f.bigEndian = f.code == '>'
				continue
			case '!':
				if f.alignment = number(8); f.alignment == 0 || f.alignment&(f.alignment-1) != 0 {
					c.Errorf("alignment %d is not a power of 2", f.alignment)
				}
				continue
			case 'i', 'I':
				if f.size = number(4); f.size > 32 {
					c.Errorf("integral size %d is larger than limit of 32", f.size)
				}
			case 'c':
				f.size = number(1)
			default:
				i := strings.IndexByte("sxbBhHflLTd", f.code)
				if i < 0 {
					c.BadArg(1, "invalid format option '"+string(rune(f.code))+"'")
				}
				f.size = [...]int{0, 1, 1, 1, 2, 2, 4, 8, 8, 8, 8}[i]
			}
			if !yield(f) {
				return
			}
		}
	}
}

// padding returns the bytes that go before the field at an offset.
func (f field) padding(offset int) int {
	if f.size == 0 || f.code == 'c' {
		return 0
	}
	unit := min(f.size, f.alignment)
	return (unit - offset&(unit-1)) & (unit - 1)
}

func (f field) encode(n float64) string {
	bits := vm.Unsigned(n)
	switch f.code {
	case 'f':
		bits = uint64(math.Float32bits(float32(n)))
	case 'd':
		bits = math.Float64bits(n)
	}
	var b [32]byte
	if binary.LittleEndian.PutUint64(b[:], bits); f.bigEndian {
		slices.Reverse(b[:f.size])
	}
	return string(b[:f.size])
}

func (f field) decode(data string) float64 {
	var b [32]byte
	if copy(b[:], data); f.bigEndian {
		slices.Reverse(b[:f.size])
	}
	switch bits := binary.LittleEndian.Uint64(b[:]); {
	case f.code == 'f':
		return float64(math.Float32frombits(uint32(bits)))
	case f.code == 'd':
		return math.Float64frombits(bits)
	case f.code < 'a':
		return float64(bits)
	default:
		unused := 8 * max(0, 8-f.size)
		return float64(int64(bits<<unused) >> unused)
	}
}

func structPack(c vm.Call) int {
	var b []byte
	arg := 1
	for f := range fields(c) {
		if b = append(b, make([]byte, f.padding(len(b)))...); f.code == 'x' {
			b = c.Append(b, "\x00")
			continue
		}
		switch arg++; {
		case f.code == 's':
			b = c.Append(c.Append(b, c.String(arg)), "\x00")
		case f.code != 'c':
			b = c.Append(b, f.encode(c.Number(arg)))
		case f.size == 0:
			b = c.Append(b, c.String(arg))
		case f.size > len(c.String(arg)):
			c.BadArg(arg+1, "string too short") // Redis too names the next one
		default:
			b = c.Append(b, c.String(arg)[:f.size])
		}
	}
	return c.ReturnString(string(b))
}

func structUnpack(c vm.Call) int {
	data, offset := c.String(2), c.OptInt(3, 1)-1
	if offset < 0 {
		return c.BadArg(3, "offset must be 1 or greater")
	}
	var results []lua.LValue
	take := func(n int) string {
		if n < 0 || offset > len(data) || n > len(data)-offset {
			c.BadArg(2, "data string too short")
		}
		offset += n
		return data[offset-n : offset]
	}
	for f := range fields(c) {
		take(f.padding(offset))
		switch text := take(f.size); {
		case len(results) == vm.MaxValues:
			c.Errorf("stack overflow (too many results)")
		case f.code == 'x':
		case f.code == 's':
			length := strings.IndexByte(data[offset:], 0)
			if length < 0 {
				c.Errorf("unfinished string in data")
			}
			results = append(results, lua.LString(take(length + 1)[:length]))
		case f.code != 'c':
			results = append(results, lua.LNumber(f.decode(text)))
		case f.size > 0:
			results = append(results, lua.LString(text))
		default: // the value before gives the length, and is replaced
			length, ok := 0.0, len(results) > 0
			if ok {
				length, ok = vm.ToNumber(results[len(results)-1])
			}
			if !ok {
				c.Errorf("format 'c0' needs a previous size")
			}
			results[len(results)-1] = lua.LString(take(int(max(-1, min(vm.Truncate(length), math.MaxInt32)))))
		}
	}
	return c.Return(results...) + c.ReturnNumber(float64(offset+1))
}

func structSize(c vm.Call) int {
	var size int64
	for f := range fields(c) {
		if f.code == 's' {
			c.BadArg(1, "option 's' has no fixed size")
		} else if f.code == 'c' && f.size == 0 {
			c.BadArg(1, "option 'c0' has no fixed size")
		}
		size += int64(f.padding(int(size%64))) + int64(f.size)
	}
	return c.ReturnNumber(float64(size))
}
