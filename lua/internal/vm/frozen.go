package vm

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// NewTable returns a table with room for this many items in sequence.
func (m *Machine) NewTable(items int) *lua.LTable { return m.root.CreateTable(items, 0) }

// NewRecord returns a table with room for this many named fields. Without that, gopher-lua makes room for 32.
func (m *Machine) NewRecord(fields int) *lua.LTable { return m.root.CreateTable(0, max(1, fields)) }

// Field returns a table with one field.
func (m *Machine) Field(name string, v lua.LValue) *lua.LTable {
	t := m.NewRecord(1)
	t.RawSetString(name, v)
	return t
}

// Library returns a table of functions.
func (m *Machine) Library(funcs Funcs) *lua.LTable {
	t := m.NewRecord(len(funcs))
	for _, name := range slices.Sorted(maps.Keys(funcs)) {
		t.RawSetString(name, Function(funcs[name]))
	}
	return t
}

const readOnly = "Attempt to modify a readonly table"

func refuseWrite(c Call) int { return c.Errorf(readOnly) }

// Freeze returns a view of t that Lua code can read, and by no means change.
func (m *Machine) Freeze(t *lua.LTable) *lua.LTable {
	view, meta := m.NewTable(0), m.Field("__index", t)
	meta.RawSetString("__newindex", Function(refuseWrite))
	view.Metatable, m.frozen[view] = meta, t
	return view
}

// Contents returns the hidden table if t is frozen, or else t.
func (m *Machine) Contents(t *lua.LTable) *lua.LTable {
	if t.Metatable != lua.LNil {
		if hidden, ok := m.frozen[t]; ok {
			return hidden
		}
	}
	return t
}

// Strict makes it an error to read a field that t does not have, and returns t.
func (m *Machine) Strict(t *lua.LTable) *lua.LTable {
	t.Metatable = m.Field("__index", Function(func(c Call) int {
		return c.Errorf("Script attempted to access nonexistent global variable '%s'", c.String(2))
	}))
	return t
}

// SetGlobal sets a global. Freeze a table first, unless it is new for each run.
func (m *Machine) SetGlobal(name string, v lua.LValue) { m.globals.RawSetString(name, v) }

// Global returns a global, or nil.
func (m *Machine) Global(name string) lua.LValue { return m.globals.RawGetString(name) }

// WithGlobals makes all code see other globals while fn runs.
func (m *Machine) WithGlobals(globals *lua.LTable, fn func()) {
	show := func(t *lua.LTable) {
		m.environment.Metatable.(*lua.LTable).RawSetString("__index", t)
		m.frozen[m.environment] = t
	}
	show(globals)
	defer show(m.globals)
	fn()
}

// metatableOf returns a metatable as Lua code may see it. The machine's own stay hidden.
func (m *Machine) metatableOf(v lua.LValue) lua.LValue {
	switch v := v.(type) {
	case lua.LString:
		return m.stringMeta
	case *lua.LTable:
		if v == m.environment {
			return m.globalsMeta
		}
		if m.Contents(v) == v {
			return m.root.GetMetatable(v)
		}
	}
	return lua.LNil
}
