package lua

import (
	"errors"
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/lua/internal/vm"
)

// interruption is the error of a script that was cut short from outside, or by a limit.
type interruption struct {
	reply dispatch.ReplyError
	cause error
}

func (i *interruption) Error() string   { return string(i.reply) }
func (i *interruption) Unwrap() []error { return []error{i.reply, i.cause} }

func interrupted(cause error, place string) error {
	text := "ERR Script interrupted: " + cause.Error() + "."
	if errors.Is(cause, ErrKilled) {
		text = "ERR Script killed by user with SCRIPT KILL..."
	}
	return &interruption{dispatch.ReplyError(text + place), cause}
}

// describe turns what a script has thrown into Redis's reply, which says where.
func (e *engine) describe(thrown *vm.Error) error {
	chunk := scriptChunk
	if e.run.request.Kind == dispatch.ByFunction {
		chunk = functionChunk
	}
	place := fmt.Sprintf(" script: %s, on @%s:%d.", e.run.name, chunk, thrown.Line)
	if thrown.Cause != nil {
		return interrupted(thrown.Cause, place)
	}
	return e.relay(errorText(thrown.Value), place)
}

// errorText returns the reply for a thrown value, with its code.
func errorText(thrown lua.LValue) string {
	if t, ok := thrown.(*lua.LTable); ok {
		if text, ok := vm.ToString(t.RawGetString("err")); ok {
			return text
		}
		return "ERR unknown error"
	}
	text, ok := vm.ToString(thrown)
	if !ok {
		text = thrown.String()
	}
	return "ERR " + text
}

// relay returns a script's error reply. If that is the reply of its last failed command, it has the same cause.
func (e *engine) relay(text, place string) error {
	reply := dispatch.ReplyError(text + place)
	if f := e.run.failure; f.cause != nil && f.text == text {
		return &dispatch.RelayedError{Reply: reply, Cause: f.cause}
	}
	return reply
}
