package modules

import (
	"fmt"
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/redkit/redkit/lua/internal/vm"
)

// deepestJSON bounds the settings for depth, which a script may raise.
const deepestJSON = 10_000

// jsonSettings are those of one cjson table. A switch is 0 for off, 1 for on, or nullForInvalid.
type jsonSettings struct {
	encodeDepth, decodeDepth, digits       int
	convertSparse, sparseRatio, sparseSafe int
	encodeInvalid, decodeInvalid           int
	markingArrays                          int
	keepBuffer                             int // it has no effect
}

const nullForInvalid = 2

type jsonModule struct {
	jsonSettings
	null      lua.LValue
	arrayMark *lua.LTable // the metatable of decoded arrays, if they are marked
	room      [512]byte   // for encoding, which calls no Lua code
}

func (j *jsonModule) reset() {
	j.jsonSettings = jsonSettings{encodeDepth: 1000, decodeDepth: 1000, digits: 14, sparseRatio: 2, sparseSafe: 10, decodeInvalid: 1, keepBuffer: 1}
}

func openJSON(m *vm.Machine) *jsonModule {
	j := &jsonModule{null: &lua.LUserData{Metatable: lua.LNil}, arrayMark: m.Freeze(m.Field("__is_cjson_array", lua.LTrue))}
	m.SetGlobal("cjson", m.Freeze(j.library(m)))
	return j
}

func (j *jsonModule) library(m *vm.Machine) *lua.LTable {
	j.reset()
	number := func(setting *int, most int) vm.Func {
		return func(c vm.Call) int { return c.Return(numberSetting(c, 1, setting, 1, most)) }
	}
	toggle := func(setting *int, names ...string) vm.Func {
		return func(c vm.Call) int { return c.Return(switchSetting(c, setting, names...)) }
	}
	t := m.Library(vm.Funcs{
		"encode":                     j.encode,
		"decode":                     j.decode,
		"encode_max_depth":           number(&j.encodeDepth, math.MaxInt32),
		"decode_max_depth":           number(&j.decodeDepth, math.MaxInt32),
		"encode_number_precision":    number(&j.digits, 14),
		"encode_keep_buffer":         toggle(&j.keepBuffer),
		"encode_invalid_numbers":     toggle(&j.encodeInvalid, "null"),
		"decode_invalid_numbers":     toggle(&j.decodeInvalid),
		"decode_array_with_array_mt": toggle(&j.markingArrays),
		"encode_sparse_array": func(c vm.Call) int {
			return c.Return(switchSetting(c, &j.convertSparse),
				numberSetting(c, 2, &j.sparseRatio, 0, math.MaxInt32), numberSetting(c, 3, &j.sparseSafe, 0, math.MaxInt32))
		},
		"new": func(c vm.Call) int { return c.Return((&jsonModule{null: j.null, arrayMark: j.arrayMark}).library(m)) },
	})
	t.RawSetString("null", j.null)
	t.RawSetString("_NAME", lua.LString("cjson"))
	t.RawSetString("_VERSION", lua.LString("2.1.0"))
	return t
}

// numberSetting returns a setting, after changing it to argument i if there is one.
func numberSetting(c vm.Call, i int, setting *int, least, most int) lua.LValue {
	n := c.OptInt(i, *setting)
	if n < least || n > most {
		c.BadArg(i, fmt.Sprintf("expected integer between %d and %d", least, most))
	}
	*setting = n
	return lua.LNumber(n)
}

// switchSetting is numberSetting for a boolean, "off", "on", or one of further names.
func switchSetting(c vm.Call, setting *int, further ...string) lua.LValue {
	switch v := c.Arg(1); {
	case v == lua.LFalse || v == lua.LString("off"):
		*setting = 0
	case v == lua.LTrue || v == lua.LString("on"):
		*setting = 1
	case len(further) > 0 && v == lua.LString(further[0]):
		*setting = nullForInvalid
	case v != lua.LNil:
		c.BadArg(1, "invalid option '"+c.String(1)+"'")
	}
	if *setting == nullForInvalid {
		return lua.LString(further[0])
	}
	return lua.LBool(*setting == 1)
}

type jsonEncoder struct {
	vm.Call
	*jsonModule
	b []byte
}

func (j *jsonModule) encode(c vm.Call) int {
	if c.Count() != 1 {
		return c.BadArg(1, "expected 1 argument")
	}
	e := jsonEncoder{c, j, j.room[:0]}
	e.value(c.Arg(1), 1)
	return c.ReturnString(string(e.b))
}

// mark appends punctuation, where a write nearby checks the length.
func (e *jsonEncoder) mark(c byte) { e.b = append(e.b, c) }

func (e *jsonEncoder) write(s string) { e.b = e.Append(e.b, s) }

func (e *jsonEncoder) value(v lua.LValue, depth int) {
	if v == lua.LNil || v == e.null {
		e.write("null")
		return
	}
	switch v := v.(type) {
	case lua.LString:
		e.text(string(v))
	case lua.LNumber:
		e.number(float64(v))
	case lua.LBool:
		e.write(v.String())
	case *lua.LTable:
		if depth > min(e.encodeDepth, deepestJSON) {
			e.Errorf("Cannot serialise, excessive nesting (%d)", depth)
		}
		e.table(e.M.Contents(v), depth+1)
	default:
		e.Errorf("Cannot serialise %s: type not supported", v.Type())
	}
}

func (e *jsonEncoder) number(n float64) {
	switch invalid := math.IsNaN(n) || math.IsInf(n, 0); {
	case invalid && e.encodeInvalid == 0:
		e.Errorf("Cannot serialise number: must not be NaN or Inf")
	case invalid && e.encodeInvalid == nullForInvalid:
		e.write("null")
	case math.IsNaN(n):
		e.write("nan")
	default:
		e.b = vm.AppendNumber(e.b, n, e.digits)
	}
}

// The characters that have a short escape, and its letters.
const jsonEscaped, jsonEscapes = "\"\\/\b\f\n\r\t", `"\/bfnrt`

var jsonEscapeOf = func() (table [256]string) {
	for c := range ' ' {
		table[c] = fmt.Sprintf(`\u%04x`, c)
	}
	table[0x7f] = `\u007f`
	for i := range len(jsonEscaped) {
		table[jsonEscaped[i]] = `\` + jsonEscapes[i:i+1]
	}
	return table
}()

func (e *jsonEncoder) text(s string) {
	e.mark('"')
	plain := 0
	for i := range len(s) {
		if escape := jsonEscapeOf[s[i]]; escape != "" {
			e.write(s[plain:i])
			e.b, plain = append(e.b, escape...), i+1
		}
	}
	e.write(s[plain:])
	e.mark('"')
}

// arrayLength returns how many items a table with this first key has, if it is written as an array.
func (e *jsonEncoder) arrayLength(t *lua.LTable, first lua.LValue) (length int, isArray bool) {
	if meta, ok := t.Metatable.(*lua.LTable); ok && lua.LVAsBool(e.M.Contents(meta).RawGetString("__is_cjson_array")) {
		return t.Len(), true
	}
	if first.Type() != lua.LTNumber {
		return 0, false
	}
	count, largest, indexed := survey(e.Call, t)
	if !indexed {
		return 0, false
	}
	sparse := e.sparseRatio > 0 && largest > float64(count)*float64(e.sparseRatio) && largest > float64(e.sparseSafe)
	if sparse && e.convertSparse == 0 {
		e.Errorf("Cannot serialise table: excessively sparse array")
	}
	return int(min(largest, math.MaxInt32)), !sparse
}

func (e *jsonEncoder) table(t *lua.LTable, depth int) {
	key, v := vm.Next(t, lua.LNil)
	if length, isArray := e.arrayLength(t, key); isArray {
		e.mark('[')
		for i := range length {
			if i > 0 {
				e.write(",")
			}
			e.value(vm.Item(t, i+1), depth)
		}
		e.write("]")
		return
	}
	e.mark('{')
	for opened := len(e.b); key != lua.LNil; key, v = vm.Next(t, key) {
		if len(e.b) > opened {
			e.mark(',')
		}
		switch key := key.(type) {
		case lua.LString:
			e.text(string(key))
		case lua.LNumber:
			e.write(`"`)
			e.number(float64(key))
			e.write(`"`)
		default:
			e.Errorf("Cannot serialise %s: table key must be a number or string", key.Type())
		}
		e.mark(':')
		e.value(v, depth)
	}
	e.write("}")
}
