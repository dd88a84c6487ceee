// Package modules has the four libraries that Redis adds to Lua: cjson, cmsgpack, struct and bit.
package modules

import "github.com/redkit/redkit/lua/internal/vm"

// bytesPerToken is about what a token of JSON comes to in tables, or half a value of MessagePack.
// The machine cannot weigh those that a decoder has yet to return.
const bytesPerToken = 64

// Open adds the libraries to a machine. Call reset before each run, so that none sees the settings of the last.
func Open(m *vm.Machine) (reset func()) {
	json := openJSON(m)
	m.SetGlobal("cmsgpack", m.Freeze(m.Library(vm.Funcs{
		"pack": packMessages, "unpack": unpackAll, "unpack_one": unpackOne, "unpack_limit": unpackLimit,
	})))
	m.SetGlobal("struct", m.Freeze(m.Library(vm.Funcs{"pack": structPack, "unpack": structUnpack, "size": structSize})))
	m.SetGlobal("bit", m.Freeze(m.Library(bitFuncs())))
	return json.reset
}
