package lua

import (
	"errors"
	"log/slog"
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/lua/internal/vm"
	"github.com/redkit/redkit/resp"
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

// commandFailure is the last error reply of a script's command.
type commandFailure struct {
	text  string
	cause error
}

const (
	stepsPerCommand = 64

	// What the engine keeps between commands.
	maxKeptArgs, maxKeptReply = 1024, 64 << 10
)

// callStyle says what becomes of a command's reply.
type callStyle uint8

const (
	protected  callStyle = iota // it is returned, even if it is an error
	raising                     // an error is raised
	resultless                  // and any other reply is dropped
)

func (e *engine) call(c vm.Call, style callStyle) int {
	c.Work(stepsPerCommand)
	reply, err := e.command(c)
	if cap(e.args) > maxKeptArgs {
		e.args = nil
	}
	clear(e.args)
	if err == nil {
		if c.Work(len(reply) / 16); style == resultless {
			return 0
		}
		return c.Return((&replyReader{c, reply}).value())
	}
	text := err.Error()
	if len(reply) > 0 {
		text = string(reply[len("-") : len(reply)-len("\r\n")])
		e.run.failure = commandFailure{text, err}
	}
	if style != protected {
		return c.Throw(c.M.Field("err", lua.LString(text)))
	}
	return c.Return(c.M.Field("err", lua.LString(text)))
}

// command returns the reply, which is valid until the next. There is none if the command was not even found.
func (e *engine) command(c vm.Call) (reply []byte, err error) {
	r, s := &e.run, e.run.session
	spec, err := e.resolve(c)
	if err != nil {
		return nil, err
	}
	refusal := e.refusal(spec)
	if refusal == nil && spec.Flags.Has(dispatch.Write) && r.state != nil && !r.state.CompareAndSwap(killable, written) && r.state.Load() == killed {
		c.Work(math.MaxInt) // which polls, and so raises the error
	}
	outer := s.Out
	s.Out = resp.Writer{Buf: e.replies[:0], RESP3: r.resp3, Limit: e.MaxString}
	defer func() { s.Out = outer }()
	switch {
	case spec.Name == "time":
		err = s.Run(r.ctx, spec, e.args)
	case s.Host != nil:
		err = s.Host.RunForScript(spec, e.args, refusal)
	case refusal != nil:
		s.Out.Error(spec.ErrorText(refusal))
		err = refusal
	default:
		err = s.Run(r.ctx, spec, e.args)
	}
	r.wrote = r.wrote || refusal == nil && spec.Flags.Has(dispatch.Write)
	if cap(s.Out.Buf) <= maxKeptReply {
		e.replies = s.Out.Buf
	}
	if s.Out.Overflowed {
		return nil, dispatch.Errorf("the reply to the script's command is longer than %d bytes", e.MaxString)
	}
	return s.Out.Buf, err
}

// resolve reads the arguments into e.args, and finds their command.
func (e *engine) resolve(c vm.Call) (*dispatch.Spec, error) {
	if c.Count() == 0 {
		return nil, dispatch.ReplyError("ERR Please specify at least one argument for this redis lib call")
	}
	e.args = e.args[:0]
	for i := 1; i <= c.Count(); i++ {
		switch v := c.Arg(i).(type) {
		case lua.LString:
			e.args = append(e.args, string(v))
		case lua.LNumber:
			e.args = append(e.args, argumentText(float64(v)))
		default:
			return nil, dispatch.ReplyError("ERR Lua redis lib command arguments must be strings or integers")
		}
	}
	table := e.run.session.Table()
	if e.run.session.Host == nil || len(e.args) == 1 && strings.EqualFold(e.args[0], "time") {
		table = e.commands()
	}
	spec, err := table.Resolve(e.args)
	if err != nil && strings.HasPrefix(err.Error(), "ERR wrong number") {
		return nil, errArity
	} else if err != nil {
		return nil, errUnknownCommand
	}
	return spec, nil
}

const (
	errArity          dispatch.ReplyError = "ERR Wrong number of args calling Redis command from script"
	errUnknownCommand dispatch.ReplyError = "ERR Unknown Redis command called from script"
)

// argumentText keeps every digit, where tostring keeps 14.
func argumentText(n float64) string {
	if math.IsNaN(n) {
		return "nan"
	}
	return number.FormatFloat(n)
}

// refusal returns why the script may not run a command.
func (e *engine) refusal(spec *dispatch.Spec) error {
	switch r := &e.run; {
	case spec.Flags.Has(dispatch.NoScript):
		return dispatch.ReplyError("ERR This Redis command is not allowed from script")
	case r.readOnly && (spec.Flags.Has(dispatch.Write) || spec.Name == "publish" || spec.Name == "spublish"):
		return dispatch.ReplyError("ERR Write commands are not allowed from read-only scripts.")
	case spec.Flags.Has(dispatch.DenyOOM) && r.full && !r.wrote:
		return keyspace.ErrOutOfMemory
	}
	return nil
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
