package stream

import "errors"

// The errors of this package. A call that returns one has changed nothing.
var (
	ErrInvalidID  = errors.New("the text is not a stream ID")
	ErrIDTooSmall = errors.New("the ID is not past the stream's last ID")
	ErrExhausted  = errors.New("the stream has used the last possible ID")
	ErrFields     = errors.New("an entry needs one or more fields, each a name and a value")
	ErrTooLarge   = errors.New("the entry is larger than 1 GiB")
	ErrCorrupt    = errors.New("the stream is inconsistent")

	// What [Stream.SetCounters] refuses.
	ErrBelowTop     = errors.New("the last ID is before the newest entry")
	ErrBelowDeleted = errors.New("the last ID is before the greatest deleted ID")
	ErrBelowLength  = errors.New("fewer entries were added than the stream holds")
)
