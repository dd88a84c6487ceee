package vm

import (
	"math"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// intrinsic is the string constant that stands for a Go function in rewritten code.
type intrinsic string

const (
	concatIntrinsic intrinsic = "\x00intrinsic concat"
	boundIntrinsic  intrinsic = "\x00intrinsic bound"
	unusedIntrinsic intrinsic = "\x00intrinsic unused"
	extendIntrinsic intrinsic = "\x00intrinsic extend"
	indexIntrinsic  intrinsic = "\x00intrinsic index"
	assignIntrinsic intrinsic = "\x00intrinsic assign"
	keyIntrinsic    intrinsic = "\x00intrinsic key"
	gatherIntrinsic intrinsic = "\x00intrinsic gather"
	moduloIntrinsic intrinsic = "\x00intrinsic modulo"
)

var intrinsics = map[intrinsic]*lua.LFunction{
	concatIntrinsic: newIntrinsic(concat),
	indexIntrinsic:  newIntrinsic(func(c Call) int { return c.Return(c.index(c.Arg(1), c.Arg(2))) }),
	assignIntrinsic: newIntrinsic(assign),
	keyIntrinsic:    newIntrinsic(constructorKey),
	gatherIntrinsic: newIntrinsic(gatherAll),
	moduloIntrinsic: newIntrinsic(func(c Call) int { return arithmetic(c, "__mod", modulo) }),
	boundIntrinsic: newIntrinsic(func(c Call) int {
		n, ok := ToNumber(c.Arg(1))
		if !ok {
			return c.Errorf("'for' %s must be a number", c.Arg(2))
		}
		return c.ReturnNumber(n)
	}),
	unusedIntrinsic: newIntrinsic(func(c Call) int {
		if fn, _ := c.Arg(1).(*lua.LFunction); fn != nil && fn == c.M.full {
			return c.Return(c.M.resultless)
		}
		return 1
	}),
	extendIntrinsic: newIntrinsic(func(c Call) int {
		t, length := c.Table(1), c.Int(2)
		for i := 3; i <= c.Count(); i++ {
			t.RawSetInt(length+i-2, c.Arg(i))
		}
		return c.Return(t)
	}),
}

// intrinsicEnv marks the intrinsics, which have no other use for an environment.
var intrinsicEnv = new(lua.LTable)

func newIntrinsic(f Func) *lua.LFunction {
	fn := Function(f)
	fn.Env = intrinsicEnv
	return fn
}

// SetResultless has a statement like "x.call()", which drops the results, call resultless in place of full.
func (m *Machine) SetResultless(full lua.LValue, resultless Func) {
	m.full, m.resultless = full, Function(resultless)
}

// concat joins its arguments from the right: each run of strings and numbers at once, and the rest by metamethods.
func concat(c Call) int {
	for last := c.Count(); last > 1; {
		first := last + 1
		for first > 1 && lua.LVCanConvToString(c.Arg(first-1)) {
			first--
		}
		if first < last {
			c.L.Replace(first, c.join(first, last))
			last = first
			continue
		}
		left, right := c.Arg(last-1), c.Arg(last)
		handler := metamethod("__concat", left, right)
		if handler == nil {
			if lua.LVCanConvToString(left) {
				left = right
			}
			return c.Errorf("attempt to concatenate a %s value", left.Type())
		}
		last--
		c.L.Replace(last, c.invoke(handler, left, right))
	}
	return c.Return(c.Arg(1))
}

func (c Call) join(first, last int) lua.LValue {
	var room [8]string
	parts, length := room[:0], int64(0)
	for i := first; i <= last; i++ {
		part := c.String(i)
		parts, length = append(parts, part), length+int64(len(part))
	}
	c.Fit(length)
	c.Made(int(length))
	return lua.LString(strings.Join(parts, ""))
}

// metamethod returns the handler of the first table that has one, or nil.
func metamethod(event string, operands ...lua.LValue) lua.LValue {
	for _, v := range operands {
		if t, ok := v.(*lua.LTable); ok {
			if meta, ok := t.Metatable.(*lua.LTable); ok && meta.RawGetString(event) != lua.LNil {
				return meta.RawGetString(event)
			}
		}
	}
	return nil
}

// openOperators gives hidden metatables to the types that have none in Lua. The interpreter
// tries those before its own coercions, which read "010" as octal, and before its own messages.
func (m *Machine) openOperators() {
	funcs := Funcs{"__call": refuseCall, "__index": refuseIndex, "__newindex": refuseIndex, "__len": func(c Call) int {
		return c.Errorf("attempt to get length of a %s value", c.Arg(1).Type())
	}}
	for event, operate := range map[string]func(a, b float64) float64{
		"__add": func(a, b float64) float64 { return a + b },
		"__sub": func(a, b float64) float64 { return a - b },
		"__mul": func(a, b float64) float64 { return a * b },
		"__div": func(a, b float64) float64 { return a / b },
		"__pow": math.Pow,
		"__unm": func(a, _ float64) float64 { return -a },
	} {
		funcs[event] = func(c Call) int { return arithmetic(c, event, operate) }
	}
	meta := m.Library(funcs)
	for _, example := range []lua.LValue{lua.LNil, lua.LTrue, lua.LNumber(0), m.enter} {
		m.root.SetMetatable(example, meta)
	}
	meta = m.Library(funcs)
	meta.RawSetString("__index", m.Contents(m.Global("string").(*lua.LTable)))
	m.root.SetMetatable(lua.LString(""), meta)
	m.stringMeta = m.Freeze(m.Field("__index", m.Global("string")))
}

// modulo rounds as Lua 5.1 does. The interpreter's is exact, and has a negative zero.
func modulo(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) }

func arithmetic(c Call, event string, operate func(a, b float64) float64) int {
	left, right := c.Arg(1), c.Arg(c.Count())
	a, leftFits := ToNumber(left)
	b, rightFits := ToNumber(right)
	if leftFits && rightFits {
		return c.ReturnNumber(operate(a, b))
	}
	if handler := metamethod(event, left, right); handler != nil {
		return c.Return(c.invoke(handler, left, right))
	}
	if leftFits {
		left = right
	}
	return c.Errorf("attempt to perform arithmetic on a %s value", left.Type())
}

func refuseIndex(c Call) int { return c.Errorf("attempt to index a %s value", c.Arg(1).Type()) }

// refuseCall names what was called. The interpreter keeps only a name, so its kind is a guess.
func refuseCall(c Call) int {
	name, kind := c.name(), "field"
	if name == "" {
		return c.Errorf("attempt to call a %s value", c.Arg(1).Type())
	}
	frame, _ := c.L.GetStack(1)
	caller, _ := c.L.GetInfo("f", frame, nil) // a call has a name only if Lua code makes it
	if proto := caller.(*lua.LFunction).Proto; proto != nil {
		if slices.ContainsFunc(proto.DbgLocals, func(local *lua.DbgLocalInfo) bool { return local.Name == name }) {
			kind = "local"
		} else if slices.Contains(proto.DbgUpvalues, name) {
			kind = "upvalue"
		}
	}
	return c.Errorf("attempt to call %s '%s' (a %s value)", kind, name, c.Arg(1).Type())
}
