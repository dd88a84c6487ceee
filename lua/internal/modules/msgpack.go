package modules

import (
	"encoding/binary"
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/redkit/redkit/lua/internal/vm"
)

const (
	packedDepth   = 16 // a deeper table is packed as nil, which also ends a cycle
	unpackedDepth = 1000
)

// The first bytes of MessagePack's values. Where there are several widths, the wider ones follow.
const (
	fixMap, fixArray, fixString = 0x80, 0x90, 0xa0
	nilCode, falseCode          = 0xc0, 0xc2
	trueCode                    = 0xc3
	float32Code, float64Code    = 0xca, 0xcb
	uint8Code, int8Code         = 0xcc, 0xd0
	string8, array16, map16     = 0xd9, 0xdc, 0xde
	fixNegative                 = 0xe0
)

type packer struct {
	vm.Call
	b []byte
}

func packMessages(c vm.Call) int {
	if c.Count() == 0 {
		return c.BadArg(0, "MessagePack pack needs input.")
	}
	p := packer{Call: c}
	for i := 1; i <= c.Count(); i++ {
		p.value(c.Arg(i), 0)
	}
	return c.ReturnString(string(p.b))
}

// sized appends code+order, and then n in 1<<order bytes.
func (p *packer) sized(code byte, order int, n uint64) {
	var room [8]byte
	binary.BigEndian.PutUint64(room[:], n)
	p.b = append(append(p.b, code+byte(order)), room[8-1<<order:]...)
}

// orderOf returns the least order whose bytes hold n.
func orderOf(n uint64) (order int) {
	for order < 3 && n>>(8<<order) != 0 {
		order++
	}
	return order
}

func (p *packer) value(v lua.LValue, depth int) {
	p.Work(1)
	p.Fit(int64(len(p.b)))
	switch v := v.(type) {
	case lua.LString:
		if n := uint64(len(v)); n < 32 {
			p.b = append(p.b, fixString|byte(n))
		} else {
			p.sized(string8, orderOf(n), n)
		}
		p.b = p.Append(p.b, string(v))
	case lua.LNumber:
		p.number(float64(v))
	case lua.LBool:
		if p.b = append(p.b, falseCode); v {
			p.b[len(p.b)-1] = trueCode
		}
	default:
		if t, ok := v.(*lua.LTable); ok && depth < packedDepth {
			p.table(p.M.Contents(t), depth+1)
		} else {
			p.b = append(p.b, nilCode)
		}
	}
}

func (p *packer) number(f float64) {
	switch n := vm.Truncate(f); {
	case float64(n) != f && float64(float32(f)) == f:
		p.b = binary.BigEndian.AppendUint32(append(p.b, float32Code), math.Float32bits(float32(f)))
	case float64(n) != f:
		p.b = binary.BigEndian.AppendUint64(append(p.b, float64Code), math.Float64bits(f))
	case -32 <= n && n < 128:
		p.b = append(p.b, byte(n))
	case n > 0:
		p.sized(uint8Code, orderOf(uint64(n)), uint64(n))
	default:
		p.sized(int8Code, orderOf(uint64(^n)<<1), uint64(n))
	}
}

func (p *packer) table(t *lua.LTable, depth int) {
	count, largest, indexed := survey(p.Call, t)
	isArray := indexed && largest == float64(count)
	short, long := byte(fixMap), byte(map16)
	if isArray {
		short, long = fixArray, array16
	}
	if count < 16 {
		p.b = append(p.b, short|byte(count))
	} else {
		p.sized(long-1, max(1, orderOf(uint64(count))), uint64(count))
	}
	for key, v := vm.Next(t, lua.LNil); key != lua.LNil; key, v = vm.Next(t, key) {
		if !isArray {
			p.value(key, depth)
		}
		p.value(v, depth)
	}
}

// survey counts a table's entries. If all keys are whole numbers from 1, it is indexed, and largest is the last.
func survey(c vm.Call, t *lua.LTable) (count int, largest float64, indexed bool) {
	indexed = true
	for key, _ := vm.Next(t, lua.LNil); key != lua.LNil; key, _ = vm.Next(t, key) {
		n, _ := key.(lua.LNumber)
		count, largest = count+1, max(largest, float64(n))
		indexed = indexed && n >= 1 && float64(n) == math.Floor(float64(n))
	}
	c.Work(max(count, int(min(largest, math.MaxInt32))))
	return count, largest, indexed
}

type unpacker struct {
	vm.Call
	rest string
}

// unpackUpTo pushes values from an offset on, and returns how many. It leaves the bytes after them.
func (u *unpacker) unpackUpTo(limit, offset int) (n int) {
	u.rest = u.String(1)
	if offset < 0 || limit < 0 {
		u.Errorf("Invalid request to unpack with offset of %d and limit of %d.", offset, limit)
	} else if offset > len(u.rest) {
		u.Errorf("Start offset %d greater than input length %d.", offset, len(u.rest))
	}
	for u.rest = u.rest[offset:]; u.rest != "" && n < limit; n++ {
		if n == vm.MaxValues {
			u.Errorf("stack overflow (too many return values at once; use unpack_one or unpack_limit instead.)")
		}
		u.L.Push(u.value(0))
	}
	return n
}

func unpackAll(c vm.Call) int { return (&unpacker{Call: c}).unpackUpTo(math.MaxInt32, 0) }

func unpackOne(c vm.Call) int { return unpackSome(c, 1, c.OptInt(2, 0)) }

func unpackLimit(c vm.Call) int { return unpackSome(c, c.Int(2), c.OptInt(3, 0)) }

// unpackSome returns the next offset, or -1 at the end, and then the values.
func unpackSome(c vm.Call, limit, offset int) int {
	if limit == 0 && offset == 0 {
		return unpackAll(c)
	}
	u := unpacker{Call: c}
	n, next := u.unpackUpTo(limit, offset), -1
	if u.rest != "" {
		next = len(c.String(1)) - len(u.rest)
	}
	c.L.Insert(lua.LNumber(next), c.Count()-n+1)
	return n + 1
}

func (u *unpacker) take(n uint64) (data string) {
	if n > uint64(len(u.rest)) {
		u.Errorf("Missing bytes in input.")
	}
	data, u.rest = u.rest[:n], u.rest[n:]
	return data
}

// unsigned reads 1<<order bytes.
func (u *unpacker) unsigned(order byte) (n uint64) {
	for _, b := range []byte(u.take(1 << order)) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (u *unpacker) value(depth int) lua.LValue {
	if u.Made(2 * bytesPerToken); depth > unpackedDepth {
		u.Errorf("stack overflow (the input nests too deeply)")
	}
	switch code := u.take(1)[0]; {
	case code < fixMap || code >= fixNegative:
		return lua.LNumber(int8(code))
	case code < fixArray:
		return u.pairs(uint64(code-fixMap), depth+1)
	case code < fixString:
		return u.items(uint64(code-fixArray), depth+1)
	case code < nilCode:
		return lua.LString(u.take(uint64(code - fixString)))
	case code == nilCode:
		return lua.LNil
	case code == falseCode || code == trueCode:
		return lua.LBool(code == trueCode)
	case code == float32Code:
		return lua.LNumber(math.Float32frombits(uint32(u.unsigned(2))))
	case code == float64Code:
		return lua.LNumber(math.Float64frombits(u.unsigned(3)))
	case code-uint8Code < 4:
		return lua.LNumber(u.unsigned(code - uint8Code))
	case code-int8Code < 4:
		unused := 64 - 8<<(code-int8Code)
		return lua.LNumber(int64(u.unsigned(code-int8Code)<<unused) >> unused)
	case code-string8 < 3:
		return lua.LString(u.take(u.unsigned(code - string8)))
	case code-array16 < 2:
		return u.items(u.unsigned(code-array16+1), depth+1)
	case code >= map16:
		return u.pairs(u.unsigned(code-map16+1), depth+1)
	}
	u.Errorf("Bad data format in input.")
	return nil
}

// roomFor is how much of a claimed count is allocated ahead.
func roomFor(count uint64) int { return int(min(count, 32)) }

func (u *unpacker) items(count uint64, depth int) lua.LValue {
	t := u.M.NewTable(roomFor(count))
	for i := 1; uint64(i) <= count; i++ {
		t.RawSetInt(i, u.value(depth))
	}
	return t
}

func (u *unpacker) pairs(count uint64, depth int) lua.LValue {
	t := u.M.NewRecord(roomFor(count))
	for range count {
		u.Set(t, u.value(depth), u.value(depth))
	}
	return t
}
