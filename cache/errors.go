package cache

import (
	"errors"
	"fmt"
)

// The causes of errors, for errors.Is. Those of the loader, the codec and the backend are wrapped too.
var (
	ErrOptions = errors.New("bad options")
	ErrClosed  = errors.New("the cache is closed")
)

// PanicError is the error of a load that panicked or ended its goroutine. Find it with errors.As.
type PanicError struct {
	Value any // nil after runtime.Goexit
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("the loader panicked: %v", e.Value) }

func (c *core) fail(action, key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cache %q: %s %.100q: %w", c.name, action, key, err)
}

// tolerate reports a failure of the backend that the cache works around.
func (c *core) tolerate(action, key string, err error) {
	if err != nil {
		c.counts.backendErrors.Add(1)
		c.report(c.fail(action, key, err))
	}
}

func (c *core) report(err error) {
	if c.onError != nil {
		c.onError(err)
	}
}
