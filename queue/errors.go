package queue

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/backend"
)

// The causes of errors, for errors.Is.
var (
	ErrLeaseLost = errors.New("the lease no longer holds the job")
	ErrNotFound  = errors.New("there is no such job")
	ErrNotDead   = errors.New("the job is not a dead letter")
	ErrClosed    = errors.New("the queue is closed")

	ErrEvictable  = errors.New("the server's eviction policy could remove jobs")
	ErrNotDurable = errors.New("the store keeps no log, so it would lose jobs when it stops")
	ErrFormat     = errors.New("the stored data is not in a format that this release knows")

	ErrNotReplicated = backend.ErrNotReplicated // it is safe to repeat the call, with the same id or lease
)

var errNoValue = errors.New("the job's value is not in the store")

// panicError describes what a deferred call has just recovered.
func panicError(recovered any) error { return fmt.Errorf("panic: %v\n%s", recovered, debug.Stack()) }

// verdict is a handler's error, with what to do about the job.
type verdict struct {
	cause     error
	permanent bool
	delay     time.Duration
}

func (v *verdict) Error() string { return v.cause.Error() }
func (v *verdict) Unwrap() error { return v.cause }

// Permanent marks a failure that no retry will cure: the job becomes a dead letter at once. It returns nil for nil.
func Permanent(cause error) error {
	if cause == nil {
		return nil
	}
	return &verdict{cause: cause, permanent: true}
}

// RetryAfter marks a failure whose retry comes after this delay, and not [Options.Backoff]'s. It returns nil for nil.
func RetryAfter(delay time.Duration, cause error) error {
	if cause == nil {
		return nil
	}
	return &verdict{cause: cause, delay: delay}
}

// passes reports whether an error is about reaching the backend, so that the call is worth repeating.
func passes(err error) bool {
	return errors.Is(err, backend.ErrUnavailable) || errors.Is(err, backend.ErrReplyLost) || errors.Is(err, ErrNotReplicated)
}

// lasts reports whether an error is one that no retry cures.
func lasts(err error) bool {
	return slices.ContainsFunc(
		[]error{ErrClosed, ErrEvictable, ErrNotDurable, ErrFormat, redkit.ErrClosed, redkit.ErrWrongType, redkit.ErrInTransaction},
		func(cause error) bool { return errors.Is(err, cause) })
}
