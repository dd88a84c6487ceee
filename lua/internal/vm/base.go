package vm

import (
	"math"
	"strconv"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
)

func (m *Machine) openBase() {
	next, step := Function(next), Function(nextItem)
	m.Library(Funcs{
		"assert": assert, "error": raise, "pcall": pcall, "xpcall": xpcall,
		"getmetatable": func(c Call) int { return c.Return(c.M.metatableOf(c.Any(1))) },
		"setmetatable": setMetatable,
		"rawequal":     func(c Call) int { return c.Return(lua.LBool(c.L.RawEqual(c.Any(1), c.Any(2)))) },
		"rawget":       func(c Call) int { return c.Return(Get(c.Table(1), c.Any(2))) },
		"rawset": func(c Call) int {
			c.Set(c.writable(1), c.Any(2), c.Any(3))
			return c.Return(c.Arg(1))
		},
		"pairs": func(c Call) int {
			c.Table(1)
			return c.Return(next, c.Arg(1), lua.LNil)
		},
		"ipairs": func(c Call) int {
			c.Table(1)
			return c.Return(step, c.Arg(1), lua.LNumber(0))
		},
		"select": choose, "unpack": unpack, "tonumber": toNumber, "tostring": toString,
		"type":       func(c Call) int { return c.Return(typeNames[c.Any(1).Type()]) },
		"loadstring": func(c Call) int { return load(c, c.String(1)) },
		"load":       loadPieces,
		"gcinfo":     func(c Call) int { return c.ReturnNumber(math.Floor(heapKilobytes())) },
		"collectgarbage": func(c Call) int { // a script must not steer the collector of the whole process
			if c.Arg(1) == lua.LString("count") {
				return c.ReturnNumber(heapKilobytes())
			}
			return c.ReturnNumber(0)
		},
	}).ForEach(m.globals.RawSet)
	m.SetGlobal("next", next)
	m.SetGlobal("_G", m.environment)
	m.SetGlobal("_VERSION", lua.LString(lua.LuaVersion))
	started := time.Now()
	m.SetGlobal("os", m.Freeze(m.Library(Funcs{"clock": func(c Call) int { return c.ReturnNumber(time.Since(started).Seconds()) }})))
}

// typeNames spares type() an allocation.
var typeNames = func() (names [lua.LTChannel + 1]lua.LValue) {
	for kind := range names {
		names[kind] = lua.LString(lua.LValueType(kind).String())
	}
	return names
}()

func heapKilobytes() float64 { return float64(liveHeap()) / 1024 }

func assert(c Call) int {
	switch {
	case lua.LVAsBool(c.Any(1)):
		return c.Count()
	case c.Arg(2) == lua.LNil:
		return c.Errorf("assertion failed!")
	}
	return c.Errorf("%s", c.String(2))
}

func raise(c Call) int {
	if text, ok := ToString(c.Arg(1)); ok && c.OptInt(2, 1) > 0 {
		return c.Throw(lua.LString(where(c.L, c.OptInt(2, 1)) + text))
	}
	return c.Throw(c.Arg(1))
}

// try calls argument 1 with those up to last, in a level of its own. It
// pushes true and the results and returns their number, or returns what was thrown.
func (c Call) try(last int) (results int, thrown lua.LValue) {
	if c.M.depth >= maxLevels {
		return 0, lua.LString("C stack overflow")
	}
	l := c.M.level()
	for i := 1; i <= last; i++ {
		l.Push(c.Any(i))
	}
	if thrown = c.M.protect(l); thrown != nil {
		c.Work(0) // an interruption goes on
		return 0, thrown
	}
	results = l.GetTop()
	c.L.Push(lua.LTrue)
	l.XMoveTo(c.L, results)
	return 1 + results, nil
}

// pcall gives the text of an error table, as Redis's does: scripts expect a string from redis.call.
func pcall(c Call) int {
	results, thrown := c.try(max(1, c.Count()))
	if thrown == nil {
		return results
	}
	if t, ok := thrown.(*lua.LTable); ok && lua.LVCanConvToString(t.RawGetString("err")) {
		thrown = t.RawGetString("err")
	}
	return c.Return(lua.LFalse, thrown)
}

// xpcall runs its handler after the stack has unwound, which only a debug library could tell.
func xpcall(c Call) int {
	handler := c.Any(2)
	c.L.SetTop(2)
	results, thrown := c.try(1)
	if thrown == nil {
		return results
	}
	c.L.Replace(1, handler)
	c.L.Replace(2, thrown)
	if _, thrown = c.try(2); thrown != nil {
		return c.Return(lua.LFalse, lua.LString("error in error handling"))
	}
	return c.Return(lua.LFalse, c.Arg(4)) // after the two arguments, and true
}

func setMetatable(c Call) int {
	t, meta := c.writable(1), c.Arg(2)
	if c.Count() < 2 || meta != lua.LNil && meta.Type() != lua.LTTable {
		return c.BadArg(2, "nil or table expected")
	}
	if metamethod("__metatable", t) != nil {
		return c.Errorf("cannot change a protected metatable")
	}
	t.Metatable = meta
	return c.Return(t)
}

func next(c Call) int {
	if key, value := Next(c.Table(1), c.Arg(2)); key != lua.LNil {
		return c.Return(key, value)
	}
	return c.Return(lua.LNil)
}

func nextItem(c Call) int {
	i := c.Int(2) + 1
	if item := c.Table(1).RawGetInt(i); item != lua.LNil {
		return c.Return(lua.LNumber(i), item)
	}
	return 0
}

func choose(c Call) int {
	if s, ok := c.Arg(1).(lua.LString); ok && strings.HasPrefix(string(s), "#") {
		return c.ReturnNumber(float64(c.Count() - 1))
	}
	i := c.Int(1)
	if i < 0 {
		i += c.Count()
	}
	if i < 1 {
		return c.BadArg(1, "index out of range")
	}
	return max(0, c.Count()-i)
}

// Item returns t[i] for any i.
func Item(t *lua.LTable, i int) lua.LValue {
	if v := t.RawGetInt(i); v != lua.LNil {
		return v
	}
	return Get(t, lua.LNumber(i))
}

func unpack(c Call) int {
	t := c.Table(1)
	first, last := c.OptInt(2, 1), c.OptInt(3, t.Len())
	if int64(last)-int64(first)+1+int64(c.Count()) > MaxValues {
		return c.Errorf("too many results to unpack")
	}
	if first > last {
		return 0
	}
	for i := first; i <= last; i++ {
		c.L.Push(Item(t, i))
	}
	c.Work(last - first)
	return last - first + 1
}

func toNumber(c Call) int {
	base := c.OptInt(2, 10)
	if base == 10 {
		if n, ok := ToNumber(c.Any(1)); ok {
			return c.ReturnNumber(n)
		}
		return c.Return(lua.LNil)
	}
	text := strings.Trim(c.String(1), spaces)
	if base < 2 || base > 36 {
		return c.BadArg(2, "base out of range")
	}
	text, negative := strings.CutPrefix(strings.TrimPrefix(text, "+"), "-")
	if base == 16 && len(text) > 2 && strings.EqualFold(text[:2], "0x") {
		text = text[2:]
	}
	n, err := strconv.ParseUint(text, base, 64)
	if err != nil && n == 0 { // too large a number is the largest, as in C
		return c.Return(lua.LNil)
	}
	if negative {
		n = -n
	}
	return c.ReturnNumber(float64(n))
}

func toString(c Call) int {
	v := c.Any(1)
	if handler := metamethod("__tostring", v); handler != nil {
		return c.Return(c.invoke(handler, v))
	}
	text, ok := ToString(v)
	if !ok {
		text = v.String()
	}
	return c.Return(lua.LString(text))
}

func load(c Call, source string) int {
	c.Work(stepsPerPoll)
	c.Made(len(source)) // for its constants
	name, _, cut := strings.Cut(source[:min(len(source), 43)], "\n")
	if given, ok := c.Arg(2).(lua.LString); ok {
		name = string(given[:min(len(given), 59)])
	} else if cut || len(name) < len(source) {
		name += "..."
	}
	if strings.HasPrefix(name, "=") || strings.HasPrefix(name, "@") {
		name = name[1:]
	} else {
		name = `[string "` + name + `"]`
	}
	code, err := Compile(source, name)
	if err != nil {
		return c.Return(lua.LNil, lua.LString(err.Error()))
	}
	return c.Return(c.M.Load(code))
}

func loadPieces(c Call) int {
	var source []byte
	for len(source) <= maxSource {
		piece, _ := ToString(c.invoke(c.function(1)))
		if piece == "" {
			break
		}
		source = c.Append(source, piece)
	}
	return load(c, string(source))
}
