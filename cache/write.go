package cache

import (
	"context"
	"errors"
	"fmt"

	"github.com/redkit/redkit/internal/backend"
)

// Set caches a value that has been written to the source. Once it returns nil, no load
// that began earlier is stored, or reaches a later caller, in any process.
//
// If the value cannot be stored, Set still tries to remove the old one.
func (c *Cache[V]) Set(ctx context.Context, key string, value V) error {
	return c.change(ctx, "set", key, func(name string) error {
		encoded, err := c.codec.Encode(value)
		if err != nil {
			err = fmt.Errorf("encode: %w", err)
		} else {
			err = c.store.Update(ctx, backend.Scope{Key: name}, func(tx backend.Tx) error {
				c.putAnswer(tx, name, answer{known: true, found: true, payload: encoded}, c.store.Now())
				return nil
			})
		}
		if err != nil {
			c.tolerate("delete", key, c.remove(ctx, name))
		}
		return err
	})
}

// Delete forgets a key that has been changed, added or removed in the source, with the
// same promise as Set. After an error the old value may still be served: try again.
func (c *Cache[V]) Delete(ctx context.Context, key string) error {
	return c.change(ctx, "delete", key, func(name string) error {
		err := c.remove(ctx, name)
		if c.again != nil {
			err = errors.Join(err, c.again.schedule(ctx, key, c.deleteAgainAfter))
		}
		return err
	})
}

// change tells the guard first, so that it never hides a key whose entry has gone.
func (c *core) change(ctx context.Context, action, key string, write func(name string) error) error {
	c.mu.Lock()
	if c.closed.Load() {
		c.mu.Unlock()
		return c.fail(action, key, ErrClosed)
	}
	c.work.Add(1)
	c.mu.Unlock()
	defer c.work.Done()

	var err error
	if c.guarded {
		err = c.admitKey(ctx, key)
	}
	return c.fail(action, key, errors.Join(err, write(c.prefix+key)))
}
