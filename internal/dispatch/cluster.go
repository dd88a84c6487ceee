package dispatch

import (
	"strings"

	"github.com/redkit/redkit/command"
)

// The typed commands keep a cluster's rules themselves. Only MULTI, which
// cannot roll back, needs its keys checked from the table before anything runs.

// ErrCrossSlot is the reply that cluster clients know.
const ErrCrossSlot ReplyError = "CROSSSLOT Keys in request don't hash to the same slot"

func init() { registerErrors(ErrorText{command.ErrCrossSlot, ErrCrossSlot}) }

func (s *Spec) oneDatabaseText() string {
	if s.Name == "copy" {
		return s.errorText(command.ErrNoDatabase)
	}
	return "ERR " + strings.ToUpper(s.Name) + " is not allowed in cluster mode"
}

// slotted returns the arguments that decide a command's slot.
func (s *Spec) slotted(args []string) []string {
	if s.Name == "spublish" {
		return args[1:2]
	}
	return argsAt(args, s.KeyPositions(args))
}

// CheckQueued returns why a command may not join the session's MULTI, if there is one.
func (s *Session) CheckQueued(spec *Spec, args []string) error {
	if s.Queue == nil {
		return nil
	}
	return s.checkQueued(spec, args)
}

func (s *Session) checkQueued(spec *Spec, args []string) error {
	if !s.handle.Confined() {
		return nil
	}
	return s.handle.CheckSlots(strings.ToUpper(spec.Name), spec.slotted(args)...)
}

// checkTransaction refuses a queue whose keys, with the watched ones, are in several slots.
func (s *Session) checkTransaction() (err error) {
	if !s.handle.Confined() {
		return nil
	}
	anchor := s.Watch.Anchor()
	for _, queued := range s.Queue.commands {
		if anchor, err = anchor.With(queued.spec.slotted(queued.args)...); err != nil {
			return &command.Error{Command: "EXEC", Err: err}
		}
	}
	return nil
}
