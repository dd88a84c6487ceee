package lua_test

import (
	"context"
	"log/slog"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/lua"
)

const smallHeap = 2 << 20

func TestALargeKeyTakesLittleMemory(t *testing.T) {
	db := open(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, script := range []string{
		"local t = {} t[6e7] = 1", "local t, k = {}, 6e7 t.a, t[k] = 1, 1", "local t = {[6e7] = 1}", "rawset({}, 6e7, 1)", "table.insert({}, 6e7, 1)",
		"local t = {} t[6e7] = nil", "setmetatable({}, {__newindex = {}})[6e7] = 1", "cmsgpack.unpack(cmsgpack.pack({[6e7] = 1}))",
	} {
		assert.Equal(t, "nil", eval(db, script), script)
	}
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(64<<20))
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestEveryScriptThatHoardsMemoryIsUndone(t *testing.T) {
	db := openWith(t, redkit.Options{}, lua.Options{MaxHeapGrowth: smallHeap})
	eval(db, "redis.call('hset', 'h', 'f', ('x'):rep(100))") // a rollback keeps the old values of a large hash
	before := liveHeap()
	for _, step := range []string{
		"t[i] = {pcall(string.rep, 'x', 1e5)}",
		"t[i] = (big .. i):sub(1, 1)",
		"t[i] = {pcall(error, big)}",
		"t = {t}",
		"local u = {} u.x = 1 t[i] = u",
		"local u = {{}, [200] = 1} t[u] = 1 t[u] = nil",
		"local outer = t t = function() return outer end",
		"t[i] = coroutine.wrap(function() end)",
		"t[i] = big:gmatch('x')",
		"t[i] = redis.call('get', 'k'):sub(1, 1)",
		"t[i] = redis.error_reply(big)",
		"cjson.decode('[' .. ('[],'):rep(4e5) .. '1]')",
		"pcall(pcall, pcall, pcall, function() local u for i = 1, 4e6 do u = {u} end end)",
		"redis.call('hset', 'h', 'f', i % 2 == 0 and big or 0)",
		"redis.call('copy', 'k', 'copy', 'replace')",
		"redis.call('setrange', 'gone', 1e5, 'x') redis.call('del', 'gone')",
	} {
		runtime.GC()
		_, err := lua.Eval(t.Context(), db, `
			local t, big = {}, ('x'):rep(1e4)
			redis.call('set', 'k', big)
			local function hoard()
				for i = 1, 1e7 do
					`+step+`
					if i % 100 == 0 and gcinfo() > 5e5 then return end -- so that a failure is only the test's
				end
			end
			hoard()`, nil)
		require.ErrorIs(t, err, lua.ErrMemory, step)
		assert.Equal(t, 1, db.Stats().Keys)
		assert.Less(t, liveHeap()-before, int64(smallHeap), step)
	}
}

// hook is a log that calls a function for each redis.log.
type hook struct {
	slog.Handler
	call func()
}

func (hook) Enabled(context.Context, slog.Level) bool { return true }

func (h hook) Handle(context.Context, slog.Record) error {
	h.call()
	return nil
}

func TestAScriptIsNotBlamedForWhatOthersKeep(t *testing.T) {
	var kept []string
	grow := hook{slog.DiscardHandler, func() {
		kept = append(kept, strings.Repeat("x", 2*smallHeap))
		done := make(chan struct{}) // the machine hears of the collection as this does
		runtime.AddCleanup(new([32]byte), func(done chan struct{}) { close(done) }, done)
		runtime.GC()
		<-done
	}}
	db := openWith(t, redkit.Options{}, lua.Options{MaxHeapGrowth: smallHeap, Logger: slog.New(grow)})
	runtime.GC()
	_, err := lua.Eval(t.Context(), db, `
		local t = {}
		for i = 1, 6e4 do
			local garbage = {i, i, i, i, i, i}
			if i % 1e4 == 0 then
				t[#t + 1] = redis.call('incr', 'count') .. ' rounds'
				redis.log(redis.LOG_NOTICE, t[#t])
			end
		end`, nil)
	require.NoError(t, err)
	assert.Len(t, kept, 6)
}
