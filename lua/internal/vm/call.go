package vm

import (
	"fmt"
	"math"

	lua "github.com/yuin/gopher-lua"
)

// Call is a running Go function. Its methods check arguments as Lua 5.1 does, and raise errors in its words.
type Call struct {
	L *lua.LState
	M *Machine
}

// Func is a function for Lua code. It returns the number of results that it has pushed.
type Func func(Call) int

// Funcs are the functions of a library, by name.
type Funcs map[string]Func

// Function returns f as a Lua value.
func Function(f Func) *lua.LFunction {
	return &lua.LFunction{IsG: true, GFunction: func(l *lua.LState) int { return f(Call{l, machineOf(l)}) }}
}

// Count returns the number of arguments.
func (c Call) Count() int { return c.L.GetTop() }

// Arg returns argument i, from 1, or nil.
func (c Call) Arg(i int) lua.LValue { return c.L.Get(i) }

// Return pushes results, and returns how many.
func (c Call) Return(values ...lua.LValue) int {
	for _, v := range values {
		c.L.Push(v)
	}
	return len(values)
}

// ReturnNumber returns one number.
func (c Call) ReturnNumber(n float64) int { return c.Return(lua.LNumber(n)) }

// ReturnString returns one string, and counts it as [Call.Made].
func (c Call) ReturnString(s string) int {
	c.Made(len(s))
	return c.Return(lua.LString(s))
}

// Throw raises any value as an error. Like the other methods that raise one, it does not return.
func (c Call) Throw(v lua.LValue) int {
	if text, ok := v.(lua.LString); ok {
		c.M.heap.made += int64(len(text)) // with no poll, which may raise an error of its own
	}
	c.L.Error(v, 0)
	return 0
}

// Errorf raises a message that starts with the caller's position.
func (c Call) Errorf(format string, args ...any) int {
	return c.Throw(lua.LString(where(c.L, 1) + fmt.Sprintf(format, args...)))
}

// name returns what the caller has called the function, or "".
func (c Call) name() string {
	frame, _ := c.L.GetStack(0)
	_, _ = c.L.GetInfo("n", frame, nil) // it fails only for other letters
	if frame.Name == "" || frame.Name[0] == '(' || frame.Name[0] == '?' {
		return ""
	}
	return frame.Name
}

// BadArg raises an error about argument i.
func (c Call) BadArg(i int, why string) int {
	name := c.name()
	if name == "" {
		name = "?"
	}
	return c.Errorf("bad argument #%d to '%s' (%s)", i, name, why)
}

func (c Call) expected(i int, kind string) {
	got := "no value"
	if i <= c.Count() {
		got = c.Arg(i).Type().String()
	}
	c.BadArg(i, kind+" expected, got "+got)
}

// Any returns argument i, which must be there.
func (c Call) Any(i int) lua.LValue {
	if i > c.Count() {
		c.BadArg(i, "value expected")
	}
	return c.Arg(i)
}

// String returns argument i, which is a string or a number.
func (c Call) String(i int) string {
	s, ok := ToString(c.Arg(i))
	if !ok {
		c.expected(i, "string")
	}
	return s
}

// Number returns argument i, which is a number or the text of one.
func (c Call) Number(i int) float64 {
	n, ok := ToNumber(c.Arg(i))
	if !ok {
		c.expected(i, "number")
	}
	return n
}

// Int is [Call.Number] without the fraction. It stops short of the ends of 32 bits, so a step further is safe.
func (c Call) Int(i int) int {
	return int(max(min(Truncate(c.Number(i)), math.MaxInt32-1), -math.MaxInt32+1))
}

// OptInt is [Call.Int] for an argument that may be nil.
func (c Call) OptInt(i, otherwise int) int {
	if c.Arg(i) == lua.LNil {
		return otherwise
	}
	return c.Int(i)
}

// Table returns argument i for reading, which for a frozen table is the hidden one.
func (c Call) Table(i int) *lua.LTable {
	t, ok := c.Arg(i).(*lua.LTable)
	if !ok {
		c.expected(i, "table")
	}
	return c.M.Contents(t)
}

// writable returns argument i, which is a table that is not frozen.
func (c Call) writable(i int) *lua.LTable {
	t := c.Table(i)
	if t != c.Arg(i) {
		c.Throw(lua.LString(readOnly))
	}
	return t
}

func (c Call) function(i int) *lua.LFunction {
	fn, ok := c.Arg(i).(*lua.LFunction)
	if !ok {
		c.expected(i, "function")
	}
	return fn
}

// invoke calls a function or a metamethod, and returns its first result.
func (c Call) invoke(fn lua.LValue, args ...lua.LValue) lua.LValue {
	c.L.Push(fn)
	c.L.Call(c.Return(args...), 1)
	result := c.L.Get(-1)
	c.L.Pop(1)
	return result
}

// Work counts steps, and raises an error if the run is to end.
func (c Call) Work(steps int) {
	if err := c.M.Work(steps); err != nil {
		c.Errorf("%v", err)
	}
}

// Fit raises an error unless a string may be this long.
func (c Call) Fit(length int64) {
	if length > int64(c.M.MaxString) {
		c.Errorf("string length overflow: the limit is %d bytes", c.M.MaxString)
	}
}

// Append appends to a string under construction, within the limit.
func (c Call) Append(b []byte, s string) []byte {
	c.Fit(int64(len(b)) + int64(len(s)))
	c.Made(len(s))
	return append(b, s...)
}
