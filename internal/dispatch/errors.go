package dispatch

import (
	"errors"
	"fmt"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/keyspace"
)

// ReplyError is the whole text of an error reply, its code included.
type ReplyError string

func (e ReplyError) Error() string { return string(e) }

// Errorf returns a [ReplyError] with the code ERR.
func Errorf(format string, args ...any) error {
	return ReplyError("ERR " + fmt.Sprintf(format, args...))
}

// The replies to bad arguments that several families share.
const (
	ErrSyntax      ReplyError = "ERR syntax error"
	ErrNotInteger  ReplyError = "ERR value is not an integer or out of range"
	ErrNotFloat    ReplyError = "ERR value is not a valid float"
	ErrNotPositive ReplyError = "ERR value is out of range, must be positive"
	ErrOutOfRange  ReplyError = "ERR value is out of range"
	ErrNumKeys     ReplyError = "ERR numkeys should be greater than 0"
)

// The replies to a write that replication bars.
const (
	ErrReadOnly   ReplyError = "READONLY You can't write against a read only replica."
	ErrNoReplicas ReplyError = "NOREPLICAS Not enough good replicas to write."
)

// ErrorText gives the reply for a typed command's error.
type ErrorText struct {
	Cause error // as errors.Is finds it
	Text  ReplyError
}

const errOOM ReplyError = "OOM command not allowed when used memory > 'maxmemory'."

// errorTexts holds the texts for all commands. Only init functions add to it.
var errorTexts = []ErrorText{
	{command.ErrWrongType, "WRONGTYPE Operation against a key holding the wrong kind of value"},
	{command.ErrOutOfMemory, errOOM},
	{command.ErrTooLarge, errOOM},
	{command.ErrTooLong, "ERR string exceeds maximum allowed size (proto-max-bulk-len)"},
	{command.ErrNoDatabase, "ERR DB index is out of range"},
	{command.ErrNoSuchKey, "ERR no such key"},
	{command.ErrNotInteger, ErrNotInteger},
	{command.ErrNotFloat, ErrNotFloat},
	{command.ErrOverflow, "ERR increment or decrement would overflow"},
	{command.ErrNaN, "ERR increment would produce NaN or Infinity"},
	{command.ErrOutOfRange, "ERR index out of range"},
	{command.ErrOptions, ErrSyntax},
	{keyspace.ErrReadOnly, ErrReadOnly},
	{keyspace.ErrNoReplicas, ErrNoReplicas},
}

// registerErrors adds texts for a family's own errors. Call it from an init function.
func registerErrors(texts ...ErrorText) { errorTexts = append(errorTexts, texts...) }

// errorText returns the reply for an error of this command.
func (s *Spec) errorText(err error) string {
	if text, ok := errors.AsType[ReplyError](err); ok {
		return string(text)
	}
	for _, texts := range [...][]ErrorText{s.Errors, errorTexts} {
		for _, t := range texts {
			if errors.Is(err, t.Cause) {
				return string(t.Text)
			}
		}
	}
	if errors.Is(err, command.ErrOneDatabase) {
		return s.oneDatabaseText()
	}
	if errors.Is(err, command.ErrInvalidTTL) {
		return "ERR invalid expire time in '" + s.Name + "' command"
	}
	if failed, ok := errors.AsType[*command.Error](err); ok {
		err = failed.Err
	}
	return "ERR " + err.Error()
}
