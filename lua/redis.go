package lua

import (
	"errors"
	"log/slog"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/redkit/redkit/lua/internal/vm"
)

// openRedis makes the table redis: one for scripts, and a smaller one for a library while it loads.
func (e *engine) openRedis() {
	m := e.machine
	withConstants := func(funcs vm.Funcs) *lua.LTable {
		t := m.Library(funcs)
		for level, name := range []string{"LOG_DEBUG", "LOG_VERBOSE", "LOG_NOTICE", "LOG_WARNING"} {
			t.RawSetString(name, lua.LNumber(level))
		}
		t.RawSetString("REDIS_VERSION", lua.LString("7.2.0"))
		t.RawSetString("REDIS_VERSION_NUM", lua.LNumber(0x07_02_00))
		return t
	}
	redis := withConstants(vm.Funcs{
		"call":  func(c vm.Call) int { return e.call(c, raising) },
		"pcall": func(c vm.Call) int { return e.call(c, protected) },
		"log":   e.log, "setresp": e.setProtocol, "acl_check_cmd": e.checkCommand,
		"sha1hex": sha1Hex, "error_reply": errorReply, "status_reply": statusReply, "set_repl": setReplication,
		"replicate_commands": func(c vm.Call) int { return c.Return(lua.LTrue) },
		"breakpoint":         func(c vm.Call) int { return c.Return(lua.LFalse) }, // as in Redis outside its debugger
		"debug":              func(vm.Call) int { return 0 },
	})
	for targets, name := range []string{"REPL_NONE", "REPL_AOF", "REPL_REPLICA", "REPL_ALL"} {
		redis.RawSetString(name, lua.LNumber(targets))
	}
	redis.RawSetString("REPL_SLAVE", redis.RawGetString("REPL_REPLICA"))
	m.SetResultless(redis.RawGetString("call"), func(c vm.Call) int { return e.call(c, resultless) })
	m.SetGlobal("redis", m.Freeze(redis))
	m.SetGlobal("server", m.Global("redis")) // Valkey's name for it

	loading := m.Freeze(m.Strict(withConstants(vm.Funcs{"register_function": e.registerFunction, "log": e.log})))
	e.loadGlobals = m.Strict(m.Field("redis", loading))
	e.loadGlobals.RawSetString("server", loading)
}

// fail raises an error as the functions of redis do: as a table, and with no position.
func fail(c vm.Call, message string) int {
	return c.Throw(c.M.Field("err", lua.LString("ERR "+message)))
}

// checkCommand is redis.acl_check_cmd. The only user may run every command.
func (e *engine) checkCommand(c vm.Call) int {
	switch _, err := e.resolve(c); {
	case err == nil:
		return c.Return(lua.LTrue)
	case errors.Is(err, errUnknownCommand):
		return fail(c, "Invalid command passed to redis.acl_check_cmd()")
	case errors.Is(err, errArity):
		return fail(c, "Wrong number of args for redis.acl_check_cmd()")
	default:
		return fail(c, strings.TrimPrefix(err.Error(), "ERR "))
	}
}

func (e *engine) setProtocol(c vm.Call) int {
	if c.Count() != 1 {
		return fail(c, "redis.setresp() requires one argument.")
	}
	version, _ := vm.ToNumber(c.Arg(1))
	if version != 2 && version != 3 {
		return fail(c, "RESP version must be 2 or 3.")
	}
	e.run.resp3 = version == 3
	return 0
}

// setReplication only checks its argument. Every write is logged, or the log and replicas would not match the store.
func setReplication(c vm.Call) int {
	if c.Count() != 1 {
		return fail(c, "redis.set_repl() requires one argument.")
	}
	if targets, _ := vm.ToNumber(c.Arg(1)); vm.Truncate(targets)&^3 != 0 {
		return fail(c, "Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.")
	}
	return 0
}

func (e *engine) log(c vm.Call) int {
	levels := [...]slog.Level{slog.LevelDebug, slog.LevelDebug, slog.LevelInfo, slog.LevelWarn}
	level, ok := vm.ToNumber(c.Arg(1))
	switch {
	case c.Count() < 2:
		return fail(c, "redis.log() requires two arguments or more.")
	case !ok:
		return fail(c, "First argument must be a number (log level).")
	case !(level >= 0 && level < float64(len(levels))):
		return fail(c, "Invalid log level.")
	}
	var message []byte
	for i := 2; i <= c.Count(); i++ {
		if text, ok := vm.ToString(c.Arg(i)); ok {
			message = c.Append(append(message, ' '), text)
		}
	}
	e.Logger.Log(e.run.ctx, levels[int(level)], strings.TrimPrefix(string(message), " "), "script", e.run.name)
	return 0
}

func sha1Hex(c vm.Call) int {
	if c.Count() != 1 {
		return fail(c, "wrong number of arguments")
	}
	text, _ := vm.ToString(c.Arg(1))
	c.Work(len(text) / 16)
	return c.ReturnString(digestOf(text))
}

// replyTable returns {field = argument 1}, as edit has changed that.
func replyTable(c vm.Call, field string, edit func(string) string) int {
	text, ok := c.Arg(1).(lua.LString)
	if !ok || c.Count() != 1 {
		return c.Return(c.M.Field("err", lua.LString("ERR wrong number or type of arguments")))
	}
	c.Made(len(text))
	return c.Return(c.M.Field(field, lua.LString(edit(string(text)))))
}

func statusReply(c vm.Call) int { return replyTable(c, "ok", func(text string) string { return text }) }

// errorReply takes the first word for the code, unless it is the only one.
func errorReply(c vm.Call) int {
	return replyTable(c, "err", func(text string) string {
		code, message, ok := strings.Cut(strings.TrimPrefix(text, "-"), " ")
		if !ok {
			code, message = "ERR", code
		}
		return code + " " + strings.Trim(message, "\r\n")
	})
}
