package lua

import (
	"bytes"
	"errors"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/lua/internal/vm"
	"github.com/redkit/redkit/resp"
)

// replyReader turns a command's reply into a Lua value. A handler has just written it, so it is well formed.
type replyReader struct {
	c    vm.Call
	rest []byte
}

func (r *replyReader) value() lua.LValue {
	end := bytes.IndexByte(r.rest, '\n')
	kind, line := resp.Kind(r.rest[0]), r.rest[1:end-1]
	r.rest = r.rest[end+1:]
	switch kind {
	case resp.Simple:
		return r.c.M.Field("ok", lua.LString(line))
	case resp.Error:
		return r.c.M.Field("err", lua.LString(line))
	case resp.BigNumber:
		return r.c.M.Field("big_number", lua.LString(line))
	case resp.Double:
		f, _ := vm.ParseNumber(view.String(line))
		return r.c.M.Field("double", lua.LNumber(f))
	case resp.Boolean:
		return lua.LBool(line[0] == 't')
	case resp.Null:
		return lua.LNil
	default:
		n, _ := number.ParseInt(view.String(line))
		if kind == resp.Integer {
			return lua.LNumber(n)
		}
		return r.counted(kind, int(n))
	}
}

// counted reads what follows a length or a count.
func (r *replyReader) counted(kind resp.Kind, n int) lua.LValue {
	switch {
	case n < 0:
		return lua.LFalse
	case kind == resp.Bulk || kind == resp.Verbatim:
		text := lua.LString(r.rest[:n])
		if r.rest = r.rest[n+len("\r\n"):]; kind == resp.Bulk {
			return text
		}
		verbatim := r.c.M.Field("format", text[:len("txt")])
		verbatim.RawSetString("string", text[len("txt:"):])
		return r.c.M.Field("verbatim_string", verbatim)
	case kind == resp.Map:
		t := r.c.M.NewRecord(n)
		for range n {
			r.c.Set(t, r.value(), r.value())
		}
		return r.c.M.Field("map", t)
	case kind == resp.Set:
		t := r.c.M.NewRecord(n)
		for range n {
			r.c.Set(t, r.value(), lua.LTrue)
		}
		return r.c.M.Field("set", t)
	}
	t := r.c.M.NewTable(n)
	for i := range n {
		t.RawSetInt(i+1, r.value())
	}
	return t
}

// maxReplyDepth is within what [resp.Reader] takes.
const maxReplyDepth = resp.MaxDepth - 1

var errReplyTooLong = errors.New("its reply is too long")

// replyWriter turns a script's result into its reply.
type replyWriter struct {
	m     *vm.Machine
	out   *resp.Writer
	bools bool // the script has chosen RESP3, where false is not nil
	start int
	err   error
}

// reply appends the script's result, or returns it if it is an error.
func (e *engine) reply(result lua.LValue) error {
	if t, ok := result.(*lua.LTable); ok {
		if text, ok := t.RawGetString("err").(lua.LString); ok {
			return e.relay(errorLine(text), "")
		}
	}
	out := &e.run.session.Out
	w := replyWriter{m: e.machine, out: out, bools: e.run.resp3, start: len(out.Buf)}
	w.value(result, 0)
	switch {
	case errors.Is(w.err, errReplyTooLong):
		return dispatch.Errorf("the script's reply is longer than %d bytes", e.MaxString)
	case w.err != nil:
		return interrupted(w.err, "")
	}
	return nil
}

func errorLine(text lua.LString) string { return strings.TrimRight(string(text), "\r\n") }

// fits reports whether to go on and write this many bytes. A small table can refer to others so often that its reply has no end.
func (w *replyWriter) fits(bytes int) bool {
	if w.err == nil {
		w.err = w.m.Work(1 + bytes/16)
	}
	if w.err == nil && len(w.out.Buf)-w.start > w.m.MaxString-bytes {
		w.err = errReplyTooLong
	}
	return w.err == nil
}

func (w *replyWriter) value(v lua.LValue, depth int) {
	text, _ := v.(lua.LString)
	if !w.fits(len(text)) {
		return
	}
	switch v := v.(type) {
	case lua.LString:
		w.out.Bulk(string(v))
	case lua.LNumber:
		w.out.Int(vm.Truncate(float64(v)))
	case lua.LBool:
		switch {
		case w.bools:
			w.out.Bool(bool(v))
		case bool(v):
			w.out.Int(1)
		default:
			w.out.Null()
		}
	case *lua.LTable:
		if depth == maxReplyDepth {
			w.out.Error("ERR reached lua stack limit")
		} else if t := w.m.Contents(v); !w.scalar(t) {
			w.aggregate(t, depth+1)
		}
	default:
		w.out.Null()
	}
}

// scalar writes a table that stands for one value, and reports whether t is such.
func (w *replyWriter) scalar(t *lua.LTable) bool {
	if text, ok := t.RawGetString("err").(lua.LString); ok {
		w.out.Error(errorLine(text))
	} else if text, ok := t.RawGetString("ok").(lua.LString); ok {
		w.out.Simple(string(text))
	} else if n, ok := t.RawGetString("double").(lua.LNumber); ok {
		w.out.Double(float64(n))
	} else if digits, ok := t.RawGetString("big_number").(lua.LString); ok {
		w.out.BigNumber(oneLine.Replace(string(digits)))
	} else if verbatim, ok := t.RawGetString("verbatim_string").(*lua.LTable); ok {
		format, hasFormat := verbatim.RawGetString("format").(lua.LString)
		text, hasText := verbatim.RawGetString("string").(lua.LString)
		if !hasFormat || !hasText {
			return false
		}
		w.out.Verbatim((string(format[:min(3, len(format))]) + "   ")[:3], string(text))
	} else {
		return false
	}
	return true
}

var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

func (w *replyWriter) aggregate(t *lua.LTable, depth int) {
	entries, isMap := t.RawGetString("map").(*lua.LTable)
	if !isMap {
		entries, _ = t.RawGetString("set").(*lua.LTable)
	}
	n := 0
	if entries == nil {
		for t.RawGetInt(n+1) != lua.LNil {
			n++
		}
		w.out.Array(n)
		for i := 1; i <= n && w.err == nil; i++ {
			w.value(t.RawGetInt(i), depth)
		}
		return
	}
	entries = w.m.Contents(entries)
	for key, _ := vm.Next(entries, lua.LNil); key != lua.LNil; key, _ = vm.Next(entries, key) {
		n++
	}
	if isMap {
		w.out.Map(n)
	} else {
		w.out.Set(n)
	}
	for key, v := vm.Next(entries, lua.LNil); key != lua.LNil && w.err == nil; key, v = vm.Next(entries, key) {
		if w.value(key, depth); isMap {
			w.value(v, depth)
		}
	}
}
