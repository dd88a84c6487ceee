package vm

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

func (m *Machine) openString() {
	m.SetGlobal("string", m.Freeze(m.Library(Funcs{
		"len": func(c Call) int { return c.ReturnNumber(float64(len(c.String(1)))) },
		"sub": func(c Call) int { return c.Return(lua.LString(slice(c.String(1), c.Int(2), c.OptInt(3, -1)))) },
		"reverse": func(c Call) int {
			b := []byte(c.String(1))
			slices.Reverse(b)
			return c.ReturnString(string(b))
		},
		"dump": func(c Call) int { // only the signature of bytecode, which no function here loads
			c.function(1)
			return c.ReturnString("\x1bLuaQ")
		},
		"lower": changeCase('A', 'a'), "upper": changeCase('a', 'A'),
		"byte": stringBytes, "char": stringChar, "rep": stringRep, "format": format,
		"find": find, "match": match, "gmatch": gmatch, "gfind": gmatch, "gsub": gsub,
	})))
}

// absolute turns a position that counts from the end into one that counts from 1.
func absolute(position, length int) int {
	if position < 0 {
		return max(0, position+length+1)
	}
	return position
}

func slice(s string, first, last int) string {
	first, last = max(1, absolute(first, len(s))), min(len(s), absolute(last, len(s)))
	if first > last {
		return ""
	}
	return s[first-1 : last]
}

// changeCase moves the ASCII letters of one case to the other, and leaves all other bytes.
func changeCase(from, to byte) Func {
	return func(c Call) int {
		b := []byte(c.String(1))
		for i := range b {
			if b[i]-from < 26 {
				b[i] += to - from
			}
		}
		return c.ReturnString(string(b))
	}
}

func stringBytes(c Call) int {
	s, first := c.String(1), c.OptInt(2, 1)
	s = slice(s, first, c.OptInt(3, first))
	if len(s) > MaxValues {
		return c.Errorf("stack overflow (string slice too long)")
	}
	for i := range len(s) {
		c.L.Push(lua.LNumber(s[i]))
	}
	return len(s)
}

func stringChar(c Call) int {
	b := make([]byte, c.Count())
	for i := range b {
		n := c.Int(i + 1)
		if b[i] = byte(n); int(b[i]) != n {
			return c.BadArg(i+1, "invalid value")
		}
	}
	return c.ReturnString(string(b))
}

func stringRep(c Call) int {
	s, count := c.String(1), max(0, c.Int(2))
	c.Fit(int64(len(s)) * int64(count))
	return c.ReturnString(strings.Repeat(s, count))
}
