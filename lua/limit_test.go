package lua_test

import (
	"context"
	"net"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/lua"
	"github.com/redkit/redkit/resp"
	"github.com/redkit/redkit/server/servertest"
)

type client struct {
	t      *testing.T
	socket net.Conn
	reader *resp.Reader
}

func dial(t *testing.T, srv *servertest.Server) *client {
	socket, err := srv.Dial(t.Context(), "", "")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, socket.Close()) })
	return &client{t, socket, resp.NewReader(socket)}
}

func (c *client) send(args ...string) {
	_, err := c.socket.Write(resp.AppendCommand(nil, args...))
	require.NoError(c.t, err)
}

func (c *client) receive() string {
	reply, err := c.reader.Read()
	require.NoError(c.t, err)
	return reply.String()
}

func (c *client) do(args ...string) string {
	c.send(args...)
	return c.receive()
}

func awaitRunning(t *testing.T, db *redkit.DB) {
	store := bridge.Open(db).Handle.Store()
	require.Eventually(t, func() bool { return dispatch.RunningScript(store) != nil }, time.Minute, time.Millisecond)
}

// start runs a script until it is well under way, and returns a function that waits for its error.
func start(ctx context.Context, t *testing.T, db *redkit.DB, script string) (wait func() error) {
	done := make(chan error)
	go func() {
		_, err := lua.Eval(ctx, db, script, nil)
		done <- err
	}()
	awaitRunning(t, db)
	return func() error { return <-done }
}

func TestEveryEndlessScriptCanBeKilled(t *testing.T) {
	db := open(t)
	for _, script := range []string{
		"while true do end",
		"local function f() return f() end f()",
		"while true do pcall(function() while true do end end) end",
		"local function f() while true do end end while true do xpcall(f, f) end",
		"while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
		"return pcall(string.find, ('a'):rep(200), ('a*'):rep(40) .. 'b')",
		"return ('('):rep(1e6):gsub('%b()', '')",
		"table.sort({3, 2, 1}, function() while true do end end)",
		"while true do redis.pcall('ping') end",
		"local t = {} for i = 1, 60 do t = {t, t} end return t",
		"local t = {} for i = 1, 60 do t = {t, t} end return cjson.encode(t)",
	} {
		wait := start(t.Context(), t, db, script)
		assert.Equal(t, `+"OK"`, do(db, "SCRIPT", "KILL"), script)
		require.ErrorIs(t, wait(), lua.ErrKilled, script)
		assert.Equal(t, ":1", eval(db, "return select('#', pcall(tostring, 1)) - 1"))
	}
	assert.Contains(t, do(db, "SCRIPT", "KILL"), "NOTBUSY")
}

const writeAndSpin = "redis.call('set', 'k', 'new') redis.call('rpush', 'l', 1) while true do end"

func TestCancellingUndoesAScript(t *testing.T) {
	db := open(t)
	require.NoError(t, db.Set("k", "old"))
	ctx, cancel := context.WithCancel(t.Context())
	wait := start(ctx, t, db, writeAndSpin)
	assert.Contains(t, do(db, "SCRIPT", "KILL"), "UNKILLABLE")
	cancel()
	require.ErrorIs(t, wait(), context.Canceled)

	runtime.GC() // which must not bring the first poll forward
	runtime.GC()
	err := db.Update(t.Context(), func(tx *redkit.Tx) error {
		require.NoError(t, tx.Set("earlier", "1"))
		_, _ = lua.Eval(ctx, tx, writeAndSpin, nil) // ignoring the error must not commit half a script
		return nil
	})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, `"old"`, do(db, "GET", "k"))
	assert.Equal(t, 1, db.Stats().Keys)
}

func TestCloseUndoesAScript(t *testing.T) {
	store := redkit.Options{Dir: t.TempDir(), Fsync: redkit.FsyncNever}
	db := openWith(t, store, lua.Options{})
	wait := start(t.Context(), t, db, writeAndSpin)
	require.NoError(t, db.Close())
	require.ErrorIs(t, wait(), redkit.ErrClosed)
	assert.Zero(t, openPlain(t, store).Stats().Keys)
}

func TestABusyServer(t *testing.T) {
	srv := servertest.New(t)
	slow, other := dial(t, srv), dial(t, srv)
	awaitBusy := func() {
		awaitRunning(t, srv.DB)
		for !strings.Contains(other.do("PING"), "BUSY") {
			runtime.Gosched()
		}
	}
	assert.Equal(t, `+"OK"`, other.do("CONFIG", "SET", "lua-time-limit", "1"))
	other.do("FUNCTION", "LOAD", "#!lua name=a\nredis.register_function('spin', function() while true do end end)")
	slow.send("FCALL", "spin", "0")
	awaitBusy()
	assert.Contains(t, dial(t, srv).do("HELLO", "3"), "proto")
	assert.Contains(t, other.do("FUNCTION", "STATS"), `"command" *["FCALL" "spin" "0"]`)
	assert.Contains(t, other.do("SCRIPT", "KILL"), "only call FUNCTION KILL")
	assert.Equal(t, `+"OK"`, other.do("FUNCTION", "KILL"))
	assert.Contains(t, slow.receive(), "killed by user")

	slow.do("MULTI")
	slow.do("SET", "earlier", "1")
	slow.do("EVAL", writeAndSpin, "0")
	slow.send("EXEC")
	awaitBusy()
	assert.Contains(t, other.do("SHUTDOWN"), "BUSY")
	other.send("SHUTDOWN", "NOSAVE")
	assert.Contains(t, slow.receive(), "interrupted")
	assert.Equal(t, ":0", do(srv.DB, "DBSIZE"))
}

func TestMonitorShowsAScriptAndThenItsCommands(t *testing.T) {
	srv := servertest.New(t)
	monitor := dial(t, srv)
	monitor.do("MONITOR")
	dial(t, srv).do("EVAL", "redis.call('get', 'k')", "0")
	assert.Contains(t, monitor.receive(), "EVAL")
	assert.Regexp(t, `\[0 lua\] .*get`, monitor.receive())
}

func TestLimitsGiveErrors(t *testing.T) {
	db := openWith(t, redkit.Options{}, lua.Options{MaxString: 1 << 16})
	const doubled = "local t = {} for i = 1, 60 do t = {t, t} end "
	for script, why := range map[string]string{
		"local function f() return 1 + f() end f()":                                "stack overflow",
		"local function f() local ok, e = pcall(f) error(e, 0) end f()":            "C stack overflow",
		"local function f() coroutine.wrap(f)() end f()":                           "C stack overflow",
		"return setmetatable({}, {__index = function(t, k) return (t[k]) end}).x":  "stack overflow",
		"local function f() return (('a'):gsub('a', f)) end f()":                   "stack overflow",
		"return " + strings.Repeat("{", 50_000) + strings.Repeat("}", 50_000):      "too many syntax levels",
		"return " + strings.Repeat("not ", 50_000) + "1":                           "too many syntax levels",
		strings.Repeat("do ", 50_000) + strings.Repeat("end ", 50_000):             "too many syntax levels",
		"return {" + strings.Repeat("1,", 25_001) + "}":                            "more than 25000 items",
		strings.Repeat(" ", 3<<20):                                                 "longer than",
		"return ('a'):rep(2000):match(('a?'):rep(2000))":                           "too complex",
		"cjson.decode_max_depth(2^30) cjson.decode(('['):rep(50000))":              "too many nested",
		"cjson.encode_max_depth(2^30) local t = {} t[1] = t cjson.encode(t)":       "excessive nesting",
		`cmsgpack.unpack(('\145'):rep(50000))`:                                     "nests too deeply",
		"local t = {} t[1] = t return t":                                           "reached lua stack limit",
		"return ('x'):rep(2^40)":                                                   "length overflow",
		"local s = 'x' while true do s = s .. s end":                               "length overflow",
		"local s = ('x'):rep(4e4) return table.concat({s, s})":                     "length overflow",
		"local s = ('x'):rep(4e4) return s:gsub('x', s)":                           "length overflow",
		"local s = ('x'):rep(4e4) return ('%s%s'):format(s, s)":                    "length overflow",
		"local s = ('x'):rep(4e4) return struct.pack('ss', s, s)":                  "length overflow",
		doubled + "return cjson.encode(t)":                                         "length overflow",
		doubled + "return cmsgpack.pack(t)":                                        "length overflow",
		doubled + "return t":                                                       "reply is longer",
		"redis.call('set', 'k', ('x'):rep(4e4)) redis.call('mget', 'k', 'k', 'k')": "is longer",
	} {
		assert.Contains(t, eval(db, script), why, "%.80s", script)
	}
	assert.Equal(t, ":7000", eval(db, "local function f(n) if n == 0 then return 0 end return 1 + f(n - 1) end return f(7000)"))
}
