package lua_test

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/lua"
	"github.com/redkit/redkit/resp"
)

// impatient ends a script after an amount of work, and not of time, so a slow machine gives the same results.
type impatient struct {
	context.Context //nolint:containedctx // It is one.
	polls           atomic.Int32
}

func (c *impatient) Err() error {
	if c.polls.Add(1) > 500 {
		return context.Canceled
	}
	return c.Context.Err()
}

// fuzzer returns a function that runs a script briefly. gopher-lua turns a Go panic into a Lua error, so it looks for those.
func fuzzer(f *testing.F) func(t *testing.T, script string, args ...string) (resp.Value, error) {
	db := openWith(f, redkit.Options{MaxMemory: 1 << 20}, lua.Options{MaxString: 1 << 20, MaxHeapGrowth: 64 << 20})
	return func(t *testing.T, script string, args ...string) (resp.Value, error) {
		reply, err := lua.Eval(&impatient{Context: t.Context()}, db, script, nil, args...)
		if err != nil {
			require.NotContains(t, err.Error(), "runtime error")
			require.NotContains(t, err.Error(), "interface conversion")
		}
		return reply, err
	}
}

func FuzzScript(f *testing.F) {
	f.Add("#!lua flags=no-writes,allow-oom\nlocal a, b = 1, {2, x = 3} a, b[a] = b, a .. 0x1 return {a, ...}")
	f.Add("local t = {[5e7] = 1} while true do t[#t + 1] = t[5e7] % 2 end")
	f.Add("for i = 1, '2' do local f = function(...) return i, ... end if pcall(f) then break end end")
	run := fuzzer(f)
	f.Fuzz(func(t *testing.T, script string) {
		_, _ = run(t, script) // any error is fine but a panic's
		reply, err := run(t, "return 1")
		require.NoError(t, err)
		assert.EqualValues(t, 1, reply.Int)
	})
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"a": [1, -2.5e3, null, true, "\u00e9\n"], "b": {}}`)
	f.Add(`"\ud83d\ude00"`)
	f.Add(`"\ud800`)
	run := fuzzer(f)
	f.Fuzz(func(t *testing.T, text string) {
		reply, err := run(t, "cjson.decode_array_with_array_mt(true) return cjson.encode(cjson.decode(ARGV[1]))", text)
		// cjson refuses lone surrogates, and writes 14 digits.
		var want any
		if json.Unmarshal([]byte(text), &want) != nil || !utf8.ValidString(text) || len(text) > 1000 ||
			regexp.MustCompile(`(?i)\\ud[89a-f]|[0-9.]{14}|e-?3\d\d`).MatchString(text) {
			return
		}
		require.NoError(t, err)
		assert.JSONEq(t, text, reply.Text)
	})
}

func FuzzMessagePack(f *testing.F) {
	f.Add("\x93\x01\xd1\xfe\xd4\x81\xa1a\xcb\x3f\xb9\x99\x99\x99\x99\x99\x9a")
	f.Add("\xdd\xff\xff\xff\xff")
	run := fuzzer(f)
	f.Fuzz(func(t *testing.T, data string) {
		reply, err := run(t, `local once = cmsgpack.pack((cmsgpack.unpack(ARGV[1])))
			return {#once, #cmsgpack.pack(cmsgpack.unpack(once))}`, data)
		if err == nil && len(data) < 16 { // too short to nest past what is packed
			assert.Equal(t, reply.Elems[0], reply.Elems[1])
		}
	})
}

func FuzzFormats(f *testing.F) {
	f.Add(">!4bi3Bc0sxd", "\x01\x00\x00\x00\x02\x03\x04\x01ab\x00")
	f.Add("%-5.2s %+g %q", "12")
	f.Add("a+.?b*$", "caacbb")
	f.Add("^(a*)[%d-f]-%b()%f[%w]()%1$", "aa1(x)")
	run := fuzzer(f)
	f.Fuzz(func(t *testing.T, format, data string) {
		for _, call := range []string{
			"struct.unpack(f, d)", "struct.pack(f, d, d, d)", "struct.size(f)", "f:format(d, d, d)", "d:gsub(f, f)", "d:find(f, -3)",
		} {
			_, _ = run(t, "local f, d = unpack(ARGV) return {"+call+"}", format, data) // any error is fine but a panic's
		}
		// On this subset, patterns are regular expressions.
		if regexp.MustCompile(`^\^?([ab.][*+?]?){0,6}\$?$`).MatchString(format) && strings.Trim(data, "abc") == "" && len(data) < 20 {
			reply, err := run(t, "return ARGV[2]:match(ARGV[1]) or ''", format, data)
			require.NoError(t, err)
			assert.Equal(t, regexp.MustCompile(format).FindString(data), reply.Text)
		}
	})
}

func FuzzLibrary(f *testing.F) {
	f.Add(counter)
	f.Add("#!LUA name=\"a\" x\n")
	db := open(f)
	f.Fuzz(func(t *testing.T, code string) {
		if name, err := lua.Load(t.Context(), db, code); err == nil {
			require.NoError(t, lua.Delete(t.Context(), db, name))
		}
		assert.Equal(t, "*[]", do(db, "FUNCTION", "LIST"))
	})
}
