package dispatch

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/redkit/redkit/internal/number"
)

// Block runs a blocking command whose timeout, in seconds, is argument i. The
// function try makes the typed call with ctx and, if that serves it, writes the reply.
// If it is not served, which inside a transaction is known at once, or if the
// time runs out, the reply is a nil array.
func (c *Call) Block(i int, try func(ctx context.Context) (served bool, err error)) error {
	timeout, err := c.timeout(i)
	if err != nil {
		return err
	}
	return c.BlockFor(timeout, try)
}

// BlockFor is [Call.Block] with a timeout that is known. Zero means for ever.
func (c *Call) BlockFor(timeout time.Duration, try func(ctx context.Context) (served bool, err error)) error {
	w := &waiting{Context: c.ctx, call: c, timeout: timeout}
	defer w.stop()
	served, err := try(w)
	if w.stops != nil && errors.Is(err, context.Canceled) {
		err = context.Cause(w.Context)
	}
	// The caller's own deadline is a failure, not a timeout of the command.
	if !served && err == nil || errors.Is(err, context.DeadlineExceeded) && c.ctx.Err() == nil {
		c.Out.Buf = c.Out.Buf[:c.start]
		c.Out.NullArray()
		return nil
	}
	return err
}

// timeout reads argument i as seconds, rounded up to a millisecond.
// Redis reads a long double, so for a number such as 1e400 its error has other words.
func (c *Call) timeout(i int) (time.Duration, error) {
	seconds, ok := number.ParseFloat(c.Args[i])
	millis := math.Ceil(seconds * 1000)
	switch {
	case !ok:
		return 0, ReplyError("ERR timeout is not a float or out of range")
	case millis < 0:
		return 0, ReplyError("ERR timeout is negative")
	case millis <= math.MaxInt64/1e6-1:
		return time.Duration(millis) * time.Millisecond, nil
	case millis >= float64(math.MaxInt64-c.handle.Store().Now()):
		return 0, ReplyError("ERR timeout is out of range")
	}
	return 0, nil // centuries, which a Duration cannot hold
}

// waiting is the context of a blocking command. Most are served at once, so it
// starts its timer and tells the session only when somebody asks for its channel.
// The keyspace does that on the command's own goroutine, just before it waits.
type waiting struct {
	context.Context //nolint:containedctx // It is a context itself.

	call    *Call
	timeout time.Duration
	stops   []func() // nil until the wait starts
}

func (w *waiting) Done() <-chan struct{} {
	if w.stops == nil {
		w.start()
	}
	return w.Context.Done()
}

func (w *waiting) start() {
	ctx, interrupt := context.WithCancelCause(w.Context)
	w.Context, w.stops = ctx, []func(){func() { interrupt(nil) }}
	if w.timeout > 0 {
		timer := time.AfterFunc(w.timeout, func() { interrupt(context.DeadlineExceeded) })
		w.stops = append(w.stops, func() { timer.Stop() })
	}
	if c := w.call; c.BeforeWait != nil {
		w.stops = append(w.stops, c.BeforeWait(interrupt))
		c.start = len(c.Out.Buf)
	}
}

func (w *waiting) stop() {
	for _, stop := range w.stops {
		stop()
	}
}
