package lua_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/lua"
	"github.com/redkit/redkit/server/servertest"
)

func openPlain(tb testing.TB, store redkit.Options) *redkit.DB {
	db, err := redkit.Open(store)
	require.NoError(tb, err)
	tb.Cleanup(func() {
		if err := bridge.Open(db).Handle.Store().Check(); !errors.Is(err, redkit.ErrClosed) {
			assert.NoError(tb, err)
		}
		assert.NoError(tb, db.Close())
	})
	return db
}

func openWith(tb testing.TB, store redkit.Options, options lua.Options) *redkit.DB {
	db := openPlain(tb, store)
	require.NoError(tb, lua.Enable(db, options))
	return db
}

func open(tb testing.TB) *redkit.DB { return openWith(tb, redkit.Options{}, lua.Options{}) }

// do returns a command's reply on one line.
func do(db *redkit.DB, args ...string) string {
	reply, _ := db.Do(context.Background(), args...) // the reply has the error
	return reply.String()
}

func eval(db *redkit.DB, script string) string { return do(db, "EVAL", script, "0") }

func TestRepliesAreThoseOfRedis(t *testing.T) {
	recorded, err := os.ReadFile("testdata/redis.txt")
	require.NoError(t, err)
	c := dial(t, servertest.New(t))
	c.do("HELLO", "3")
	script, count := "", 0
	for line := range strings.Lines(string(recorded)) {
		if !strings.HasPrefix(line, "\t") {
			script = strings.TrimSpace(line)
			continue
		}
		count++
		c.do("FLUSHALL")
		assert.Equal(t, strings.TrimSpace(line), c.do("EVAL", script, "1", "k", "3", "010"), script)
	}
	assert.Greater(t, count, 100)
}

func TestScriptingIsOffUntilEnabled(t *testing.T) {
	db := openPlain(t, redkit.Options{})
	session := db.NewSession()
	_, err := session.Do(t.Context(), "EVAL", "return 1", "0")
	require.ErrorIs(t, err, lua.ErrDisabled)
	_, err = lua.Load(t.Context(), db, counter)
	require.ErrorIs(t, err, lua.ErrDisabled)
	require.ErrorContains(t, lua.Enable(db, lua.Options{MaxString: -1}), "negative")

	require.NoError(t, lua.Enable(db, lua.Options{}))
	reply, err := session.Do(t.Context(), "EVAL", "return 1", "0")
	require.NoError(t, err)
	assert.Equal(t, ":1", reply.String())
	assert.ErrorContains(t, lua.Enable(db, lua.Options{}), "already on")
}

func TestAnErrorKeepsEarlierWritesAndItsCause(t *testing.T) {
	db := open(t)
	_, err := lua.Eval(t.Context(), db, "redis.call('set', 'k', 'v') redis.call('lpush', 'k', 1)", nil)
	require.ErrorIs(t, err, redkit.ErrWrongType)
	assert.ErrorContains(t, err, "on @user_script:1")
	assert.Equal(t, `"v"`, do(db, "GET", "k"))
}

func TestSelectEndsWithTheScript(t *testing.T) {
	db := open(t)
	session := db.NewSession()
	_, err := session.Do(t.Context(), "EVAL", "redis.call('select', 1) redis.call('set', 'k', 1)", "0")
	require.NoError(t, err)
	assert.Zero(t, session.Database())
	assert.Equal(t, ":1", eval(db, "redis.call('select', 1) return redis.call('dbsize')"))
}

func TestScriptsAreAtomic(t *testing.T) {
	db := open(t)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			for range 200 {
				_, err := lua.Eval(t.Context(), db, "redis.call('set', 'n', (redis.call('get', 'n') or 0) + 1)", nil)
				assert.NoError(t, err)
				_, err = db.IncrBy("n", 1)
				assert.NoError(t, err)
			}
		})
	}
	all.Wait()
	assert.Equal(t, `"1600"`, do(db, "GET", "n"))
}

const counter = `#!lua name=counter
redis.register_function('bump', function(keys, args) return redis.call('incrby', keys[1], args[1]) end)`

func TestRollbackUndoesScriptsAndLibraries(t *testing.T) {
	db, ctx, undo := open(t), t.Context(), errors.New("undo")
	_, err := lua.Load(ctx, db, counter)
	require.NoError(t, err)
	before := db.Stats().Memory
	var ended *redkit.Tx
	require.ErrorIs(t, db.Update(ctx, func(tx *redkit.Tx) error {
		ended = tx
		_, err := lua.Load(ctx, tx, strings.Replace(counter, "incrby", "decrby", 1)+strings.Repeat(" ", 5000))
		require.NoError(t, err)
		reply, err := lua.Call(ctx, tx, "bump", []string{"n"}, "2")
		require.NoError(t, err)
		assert.EqualValues(t, -2, reply.Int)
		_, err = lua.Eval(ctx, db, "return 1", nil)
		require.ErrorIs(t, err, redkit.ErrInTransaction)
		require.NoError(t, lua.Delete(ctx, tx, "counter"))
		return undo
	}), undo)
	assert.Equal(t, before, db.Stats().Memory)
	assert.Equal(t, ":2", do(db, "FCALL", "bump", "1", "n", "2"))
	_, err = lua.Eval(ctx, ended, "return 1", nil)
	require.ErrorIs(t, err, redkit.ErrTxDone)

	assert.ErrorContains(t, db.View(ctx, func(tx *redkit.ReadTx) error {
		_, err := lua.Eval(ctx, tx, "return redis.call('del', 'n')", nil)
		return err
	}), "not allowed from read-only scripts")
}

func TestAStoreWithoutAnEngineKeepsLibrariesAndEffects(t *testing.T) {
	store := redkit.Options{Dir: t.TempDir(), Fsync: redkit.FsyncNever}
	db := openWith(t, store, lua.Options{})
	do(db, "FUNCTION", "LOAD", counter)
	payload, err := db.Do(t.Context(), "FUNCTION", "DUMP")
	require.NoError(t, err)
	do(db, "FUNCTION", "FLUSH")
	assert.Equal(t, `+"OK"`, do(db, "FUNCTION", "RESTORE", payload.Text))
	assert.Equal(t, `"gone"`, do(db, "FUNCTION", "LOAD", strings.NewReplacer("counter", "gone", "bump", "other").Replace(counter)))
	do(db, "FUNCTION", "DELETE", "gone")
	random := eval(db, "redis.call('set', 'r', math.random(1e9)) return redis.call('get', 'r')")
	require.NoError(t, db.Close())

	db = openPlain(t, store)
	assert.Equal(t, random, do(db, "GET", "r"))
	assert.Equal(t, payload.String(), do(db, "FUNCTION", "DUMP"))
	var snapshot bytes.Buffer
	require.NoError(t, db.WriteSnapshot(t.Context(), &snapshot))

	db = open(t)
	assert.Contains(t, do(db, "FCALL", "bump", "1", "n", "1"), "Function not found")
	require.NoError(t, db.LoadSnapshot(t.Context(), &snapshot))
	assert.Equal(t, ":1", do(db, "FCALL", "bump", "1", "n", "1"))
}

func TestALibraryThatFailsChangesNothing(t *testing.T) {
	db := open(t)
	do(db, "FUNCTION", "LOAD", counter)
	listed := do(db, "FUNCTION", "LIST")
	assert.Contains(t, listed, `"name" "bump"`)
	for code, why := range map[string]string{
		"return 1":                       "Missing library metadata",
		"#!js name=a\n":                  "Engine 'js' not found",
		"#!lua name=a-b\n":               "Library names can only contain",
		"#!lua name=counter\nreturn 1":   "No functions registered",
		"#!lua name=counter\n\nreturn (": "user_function:3:",
		"#!lua name=a\nredis.call('x')":  "nonexistent global variable 'call'",
		"#!lua name=a\nredis.register_function{function_name='f', callback=function() end, flags={'x'}}": "unknown flag given",
		strings.Replace(counter, "counter", "twin", 1):                                                   "Function bump already exists",
	} {
		_, err := lua.Load(t.Context(), db, code)
		assert.ErrorContains(t, err, why)
	}
	assert.Equal(t, listed, do(db, "FUNCTION", "LIST"))
}

func TestTheMemoryCapCoversLibrariesAndScripts(t *testing.T) {
	db := openWith(t, redkit.Options{MaxMemory: 200_000}, lua.Options{})
	_, err := lua.Load(t.Context(), db, counter+strings.Repeat(" ", 300_000))
	require.ErrorIs(t, err, redkit.ErrOutOfMemory)
	_, err = lua.Load(t.Context(), db, counter+strings.Repeat(" ", 100_000))
	require.NoError(t, err)
	assert.Greater(t, db.Stats().Memory, int64(100_000))

	_, err = lua.Eval(t.Context(), db, "for i = 1, 100 do redis.call('set', i, ('x'):rep(5000)) end", nil)
	require.ErrorIs(t, err, redkit.ErrOutOfMemory)
	assert.Zero(t, db.Stats().Keys, "the script is undone")
}

func TestTheCacheIsBounded(t *testing.T) {
	for _, options := range []lua.Options{{}, {CacheBytes: 50_000}} {
		db := openWith(t, redkit.Options{}, options)
		loaded, err := db.Do(t.Context(), "SCRIPT", "LOAD", "return 'kept'")
		require.NoError(t, err)
		eval(db, "return 1+1")
		const digest = "a27e7e8a43702b7046d4f6a7ccf5b60cef6b9bd9"
		assert.Equal(t, ":2", do(db, "EVALSHA", digest, "0"))
		for i := range 500 {
			eval(db, "return "+strconv.Itoa(i))
		}
		assert.Equal(t, "*[:1 :0]", do(db, "SCRIPT", "EXISTS", loaded.Text, digest))
	}
}

func TestNothingLeaksIntoTheNextScript(t *testing.T) {
	db := open(t)
	const draw = "return math.random(2^30) .. ' ' .. math.random(2^30)"
	const change = "cjson.encode_number_precision(2) redis.setresp(3) math.randomseed(1)"
	eval(db, change)
	first := eval(db, draw)
	eval(db, change)
	assert.Equal(t, `*["1.234" "boolean"]`, eval(db, "return {cjson.encode(1.234), type(redis.call('get', 'none'))}"))
	eval(db, change)
	assert.NotEqual(t, first, eval(db, draw))
}

func TestKeysAndArgumentsAreNewForEachScript(t *testing.T) {
	db := open(t)
	do(db, "FUNCTION", "LOAD", "#!lua name=a\nredis.register_function('f', function() return KEYS end)")
	for range 2 {
		assert.Equal(t, `*["a" "b"]`, do(db, "EVAL", "KEYS.x, ARGV[3], ARGV[999] = 1, 1, 1 return setmetatable(KEYS, {})", "2", "a", "b", "c", "d"))
		assert.Equal(t, ":1", eval(db, "return next(KEYS) == nil and next(ARGV) == nil and getmetatable(KEYS) == nil"))
		assert.Contains(t, do(db, "FCALL", "f", "0"), "nonexistent global variable 'KEYS'")
	}
}

func TestLogReachesTheLogger(t *testing.T) {
	var log bytes.Buffer
	db := openWith(t, redkit.Options{}, lua.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	eval(db, "redis.log(redis.LOG_WARNING, 'low on', 3)")
	assert.Contains(t, log.String(), `level=WARN msg="low on 3"`)
}

func BenchmarkEval(b *testing.B) {
	for name, script := range map[string]string{
		"return":  "return 1",
		"limiter": "local n = redis.call('incr', KEYS[1]) if n == 1 then redis.call('pexpire', KEYS[1], ARGV[1]) end return n",
		"set":     "redis.call('set', KEYS[1], ARGV[1]) return redis.call('get', KEYS[1])",
		"json":    `return cjson.encode(cjson.decode('{"id": 12, "tags": ["a", "b"], "name": "widget"}'))`,
		"session": `local t = cjson.decode(redis.call('hget', KEYS[1], 'json') or '{"visits": 0, "tags": ["a", "b"]}') t.visits = t.visits + 1
			redis.call('hset', KEYS[1], 'json', cjson.encode(t), 'label', 'visit:' .. t.visits) return t.visits`,
		"index": "local t, n = {}, 0 for i = 1, 100 do t[i] = i end for i = 1, 100 do n = n + t[i] end return n",
		"loop":  "local n = 0 for i = 1, 1000 do n = n + i end return n",
	} {
		b.Run(name, func(b *testing.B) {
			db, keys := open(b), []string{"k"}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := lua.Eval(context.Background(), db, script, keys, "60000"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestAFollowerRunsOnlyWhatReads(t *testing.T) {
	db := open(t)
	require.NoError(t, db.Set("k", "v"))
	require.NoError(t, bridge.Open(db).Handle.Store().Exclusively(t.Context(), "follow", func(op *keyspace.Op) error {
		op.SetRole(nil, true)
		return nil
	}))
	const refused = `-"READONLY You can't write against a read only replica.`
	assert.Equal(t, `"v"`, eval(db, "return redis.call('get', 'k')"))
	assert.Equal(t, `"v"`, eval(db, "#!lua flags=no-writes\nreturn redis.call('get', 'k')"))
	assert.Equal(t, refused+`"`, eval(db, "#!lua\nreturn 1"))
	assert.Contains(t, eval(db, "redis.call('del', 'k')"), refused+" script: ")
}
