package vm

import (
	"strings"
	"unsafe"

	lua "github.com/yuin/gopher-lua"

	"github.com/redkit/redkit/lua/internal/pattern"
)

// search is a pattern on its way through a subject.
type search struct {
	pattern.Matcher
	anchored   bool
	start, end int // of the last match
}

func newSearch(c Call, mayAnchor bool) *search {
	s := &search{Matcher: pattern.Matcher{Subject: c.String(1), Pattern: c.String(2)}}
	if mayAnchor {
		s.Pattern, s.anchored = strings.CutPrefix(s.Pattern, "^")
	}
	return s
}

// find looks for the first match from an offset on.
func (s *search) find(c Call, from int) bool {
	s.Work = c.Work
	for s.start = from; s.start <= len(s.Subject); s.start++ {
		var err error
		if s.end, err = s.MatchAt(s.start); err != nil {
			c.Errorf("%v", err)
		}
		if s.end >= 0 || s.anchored {
			return s.end >= 0
		}
	}
	return false
}

// following returns where to look for the next match: an empty one must not be found again.
func (s *search) following() int { return max(s.end, s.start+1) }

// capture returns a capture from 0. Without any, the whole match counts as one.
func (s *search) capture(c Call, i int) lua.LValue {
	if i >= s.Captures() {
		if i > 0 {
			c.Errorf("invalid capture index")
		}
		return lua.LString(s.Subject[s.start:s.end])
	}
	text, at := s.Capture(i)
	if at > 0 {
		return lua.LNumber(at)
	}
	return lua.LString(text)
}

// push pushes all captures, and at least this many.
func (s *search) push(c Call, least int) int {
	n := max(least, s.Captures())
	for i := range n {
		c.L.Push(s.capture(c, i))
	}
	return n
}

func (s *search) offset(c Call) int {
	return min(len(s.Subject), max(0, absolute(c.OptInt(3, 1), len(s.Subject))-1))
}

func find(c Call) int {
	s := newSearch(c, true)
	from, text := s.offset(c), c.String(2)
	if lua.LVAsBool(c.Arg(4)) || pattern.IsPlain(text) {
		c.Work((len(s.Subject) - from) / bytesPerStep)
		if i := strings.Index(s.Subject[from:], text); i >= 0 {
			return c.Return(lua.LNumber(from+i+1), lua.LNumber(from+i+len(text)))
		}
	} else if s.find(c, from) {
		return c.Return(lua.LNumber(s.start+1), lua.LNumber(s.end)) + s.push(c, 0)
	}
	return c.Return(lua.LNil)
}

func match(c Call) int {
	if s := newSearch(c, true); s.find(c, s.offset(c)) {
		return s.push(c, 1)
	}
	return c.Return(lua.LNil)
}

func gmatch(c Call) int {
	s, from := newSearch(c, false), 0
	c.Made(int(unsafe.Sizeof(*s)))
	return c.Return(Function(func(c Call) int {
		if !s.find(c, from) {
			return 0
		}
		from = s.following()
		return s.push(c, 1)
	}))
}

func gsub(c Call) int {
	s := newSearch(c, true)
	if kind := c.Arg(3).Type(); !lua.LVCanConvToString(c.Arg(3)) && kind != lua.LTFunction && kind != lua.LTTable {
		return c.BadArg(3, "string/function/table expected")
	}
	limit := c.OptInt(4, len(s.Subject)+1)
	if s.anchored {
		limit = min(limit, 1)
	}
	var b []byte
	copied, count := 0, 0
	for from := 0; count < limit && s.find(c, from); from = s.following() {
		b = s.replace(c, c.Append(b, s.Subject[copied:s.start]))
		copied, count = s.end, count+1
	}
	return c.Return(lua.LString(c.Append(b, s.Subject[copied:])), lua.LNumber(count))
}

// replace appends what takes the place of the last match.
func (s *search) replace(c Call, b []byte) []byte {
	var result lua.LValue
	switch with := c.Arg(3).(type) {
	case *lua.LTable:
		result = c.index(with, s.capture(c, 0))
	case *lua.LFunction:
		c.L.Push(with)
		c.L.Call(s.push(c, 1), 1)
		result = c.L.Get(-1)
		c.L.Pop(1)
	default:
		return s.expand(c, b, c.String(3))
	}
	text, ok := ToString(result)
	if lua.LVIsFalse(result) {
		text = s.Subject[s.start:s.end]
	} else if !ok {
		c.Errorf("invalid replacement value (a %s)", result.Type())
	}
	return c.Append(b, text)
}

func (s *search) expand(c Call, b []byte, template string) []byte {
	for {
		text, rest, found := strings.Cut(template, "%")
		if b = c.Append(b, text); !found {
			return b
		}
		switch {
		case rest == "":
			return append(b, 0) // Lua 5.1 reads the terminator of a C string here
		case rest[0] == '0':
			text = s.Subject[s.start:s.end]
		case rest[0]-'1' < 9:
			text, _ = ToString(s.capture(c, int(rest[0]-'1')))
		default:
			text = rest[:1]
		}
		b, template = c.Append(b, text), rest[1:]
	}
}
