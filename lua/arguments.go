package lua

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/redkit/redkit/lua/internal/vm"
)

// keptItems is how many keys or arguments need no new table.
const keptItems = 8

// globalList is KEYS or ARGV. A script has nowhere to keep a value, so each can have the same table, made empty again.
type globalList struct {
	name    string
	table   lua.LTable
	empty   lua.LTable // a copy of it shares its room for items
	visible bool
}

func newGlobalList(m *vm.Machine, name string) *globalList {
	return &globalList{name: name, empty: *m.NewTable(keptItems)}
}

func (l *globalList) show(m *vm.Machine, texts []string) {
	if !l.visible {
		m.SetGlobal(l.name, &l.table)
	}
	l.table, l.visible = l.empty, true
	fill(&l.table, texts)
}

// release lets go of all that the table has held.
func (l *globalList) release() {
	l.table = l.empty
	for i := range keptItems {
		l.table.RawSetInt(i+1, lua.LNil)
	}
}

// hide comes before a function, which has no such global.
func (l *globalList) hide(m *vm.Machine) {
	if l.visible {
		m.SetGlobal(l.name, lua.LNil)
		l.visible = false
	}
}

// fill copies strings into an empty table, all in one allocation.
func fill(t *lua.LTable, texts []string) *lua.LTable {
	var all strings.Builder
	size := 0
	for _, text := range texts {
		size += len(text)
	}
	all.Grow(size)
	for _, text := range texts {
		all.WriteString(text)
		t.Append(lua.LString(all.String()[all.Len()-len(text):]))
	}
	return t
}

// runProgram runs a script or a function with the request's keys and arguments.
func (e *engine) runProgram(p *program) (lua.LValue, error) {
	m, keys, args := e.machine, e.run.request.Keys, e.run.request.Args
	if p.fn != nil {
		e.keys.hide(m)
		e.argv.hide(m)
		return m.Run(p.fn, fill(m.NewTable(len(keys)), keys), fill(m.NewTable(len(args)), args))
	}
	e.keys.show(m, keys)
	e.argv.show(m, args)
	return m.Run(m.Load(p.code))
}
