package cache

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/redkit/redkit/internal/backend"
)

// read returns n strings from the backend, which are all missing if there is an error.
func (c *core) read(ctx context.Context, n int, name func(i int) string) ([]backend.Optional, error) {
	names := make([]string, n)
	for i := range names {
		names[i] = name(i)
	}
	ctx, cancel := context.WithTimeout(ctx, c.backendTimeout)
	defer cancel()
	stored, err := c.store.GetMany(ctx, names)
	if err != nil {
		return make([]backend.Optional, n), err
	}
	return stored, nil
}

// edit runs fn on one string in the backend, as a transaction. It may run more than once.
func (c *core) edit(ctx context.Context, name string, fn func(tx backend.Tx, stored string)) error {
	return c.store.Update(ctx, backend.Scope{Key: name}, func(tx backend.Tx) error {
		read := backend.Read{Kind: backend.String, Key: name}
		if err := tx.Read(&read); err != nil {
			return err
		}
		fn(tx, read.Values[0].Value)
		return nil
	})
}

func (c *core) remove(ctx context.Context, name string) error {
	return c.store.Update(ctx, backend.Scope{Key: name}, func(tx backend.Tx) error {
		tx.Del(name)
		return nil
	})
}

// each calls fn for 0 to n-1. On a server it overlaps the round trips.
func (c *core) each(n int, fn func(i int)) {
	const overlap = 8
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)); i <= n; i = int(next.Add(1)) {
			fn(i - 1)
		}
	}
	var helpers sync.WaitGroup
	for i := 1; c.embedded == nil && i < min(n, overlap); i++ {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}
