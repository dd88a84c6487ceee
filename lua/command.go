package lua

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/lua/internal/vm"
	"github.com/redkit/redkit/resp"
)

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
	if err == nil && style == resultless {
		return 0
	}
	if c.Made(len(reply)); err == nil {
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
	if !spec.Flags.Has(dispatch.ReadOnly) { // the log, a rollback or a subscriber may keep a copy
		var bytes int64
		for _, arg := range e.args {
			bytes += int64(len(arg))
		}
		c.Made(int(min(bytes, math.MaxInt)))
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
