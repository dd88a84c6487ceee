package vm

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// coroutines wraps gopher-lua's library, whose threads could not be interrupted and would nest without end.
type coroutines struct{ create, resume lua.LGFunction }

func (m *Machine) openCoroutine() {
	m.root.Push(m.root.NewFunction(lua.OpenCoroutine))
	m.root.Call(0, 1)
	original := m.root.CheckTable(-1)
	borrow := func(name string) lua.LGFunction { return original.RawGetString(name).(*lua.LFunction).GFunction }
	co := coroutines{borrow("create"), borrow("resume")}
	library := m.Library(Funcs{
		"create": func(c Call) int { return c.Return(co.spawn(c)) },
		"resume": co.enter,
		"wrap":   co.wrap,
		"status": func(c Call) int { return c.ReturnString(m.status(c.thread(1))) },
		"running": func(c Call) int {
			if m.current == nil {
				return c.Return(lua.LNil)
			}
			return c.Return(m.current)
		},
	})
	library.RawSetString("yield", m.newYield())
	m.SetGlobal("coroutine", m.Freeze(library))
}

// newYield returns coroutine.yield, as Lua code. The interpreter resumes correctly only
// a call that takes any number of results, and that is not a tail call.
func (m *Machine) newYield() *lua.LFunction {
	code, err := Compile("local suspend, pass = ... return function(...) return pass(suspend(...)) end", "yield")
	if err != nil {
		panic(err)
	}
	m.root.Push(&lua.LFunction{Env: intrinsicEnv, Proto: code.proto})
	m.root.Push(Function(func(c Call) int {
		if c.L != m.current {
			return c.Throw(lua.LString("attempt to yield across metamethod/C-call boundary"))
		}
		return -1
	}))
	m.root.Push(Function(Call.Count))
	m.root.Call(2, 1)
	return m.root.CheckFunction(-1)
}

func (c Call) thread(i int) *lua.LState {
	thread, ok := c.Arg(i).(*lua.LState)
	if !ok {
		c.BadArg(i, "coroutine expected")
	}
	return thread
}

func (m *Machine) status(thread *lua.LState) string {
	switch {
	case thread == m.current:
		return "running"
	case thread.Dead:
		return "dead"
	case slices.Contains(m.waiting, thread):
		return "normal"
	}
	return "suspended"
}

func (co coroutines) spawn(c Call) *lua.LState {
	if c.function(1).IsG {
		c.BadArg(1, "Lua function expected")
	}
	c.Work(stepsPerPoll / 16)
	// A thread inherits its maker's options, and would derive a context of its own.
	root := c.M.root
	root.SetTop(0)
	root.Push(c.Arg(1))
	co.create(root)
	thread := root.CheckThread(2)
	root.SetTop(0)
	thread.SetContext((*pulse)(c.M))
	return thread
}

// enter is coroutine.resume.
func (co coroutines) enter(c Call) int {
	m, thread := c.M, c.thread(1)
	if status := m.status(thread); status != "suspended" {
		return c.Return(lua.LFalse, lua.LString("cannot resume "+status+" coroutine"))
	}
	if m.depth >= maxLevels {
		return c.Return(lua.LFalse, lua.LString("C stack overflow"))
	}
	outer, depth, waiting := m.current, m.depth, len(m.waiting)
	m.current, m.depth, m.waiting = thread, depth+1, append(m.waiting, outer)
	defer func() {
		m.current, m.depth, m.waiting = outer, depth, slices.Delete(m.waiting, waiting, len(m.waiting))
	}()
	return co.resume(c.L)
}

func (co coroutines) wrap(c Call) int {
	thread := new(lua.Upvalue) // and not a variable of the closure, which could not be weighed
	thread.SetValue(co.spawn(c))
	fn := Function(func(c Call) int {
		c.L.Insert(thread.Value(), 1)
		results := co.enter(c)
		if c.L.Get(-results) == lua.LFalse {
			return c.Throw(c.L.Get(-1))
		}
		return results - 1
	})
	fn.Upvalues = []*lua.Upvalue{thread}
	return c.Return(fn)
}
