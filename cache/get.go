package cache

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/view"
)

// Get returns a key's value, and loads it if need be. If the source has no such
// key, ok is false. The value is the caller's own.
//
// When ctx ends Get stops waiting, but a load that has begun goes on for the
// others. If the backend fails, Get asks the source. A hit on a string in an
// embedded store takes no lock and allocates nothing.
func (c *Cache[V]) Get(ctx context.Context, key string) (value V, ok bool, err error) {
	if c.embedded != nil && !c.closed.Load() {
		var room [128]byte // a longer name is allocated
		stored := c.embedded.Glance(view.String(append(append(room[:0], c.prefix...), key...)))
		if encoded, freshUntil, ok := plainValue(stored); ok && (freshUntil == 0 || c.embedded.Now() < freshUntil) {
			if value, err = c.codec.Decode(encoded); err == nil {
				c.counts.lookups.Raise(hit)
				return value, true, nil
			}
		}
	}
	return c.getSlowly(ctx, key)
}

func (c *Cache[V]) getSlowly(ctx context.Context, key string) (value V, ok bool, err error) {
	r := c.resolve(ctx, []string{key})[0]
	return r.value, r.found, r.err
}

// GetMany is Get for several keys, which it takes BatchSize at a time. The map leaves out
// those that the source has not. With an error, which is the first, it still has the keys that worked.
func (c *Cache[V]) GetMany(ctx context.Context, keys ...string) (values map[string]V, err error) {
	values = make(map[string]V, len(keys))
	for batch := range slices.Chunk(keys, c.batchSize) {
		for _, r := range c.resolve(ctx, batch) {
			if r.found {
				values[r.key] = r.value
			} else if err == nil {
				err = r.err
			}
		}
	}
	return values, err
}

// want is one caller's need of one key.
type want struct {
	key     string
	seen    envelope // what the backend held, at some time since the caller arrived
	blind   error    // why the backend could not be read
	garbled bool     // the codec refuses what was seen
	flight  *flight
	settled bool
}

type request[V any] struct {
	want
	value V
	found bool
	err   error

	missed   bool
	unstored error // why what was loaded is not in the backend
}

// resolve settles a request for each key. One round is nearly always enough. Another
// follows when a flight was given up, or its result may be older than the caller.
func (c *Cache[V]) resolve(ctx context.Context, keys []string) []*request[V] {
	arrived := c.moment.Load()
	all := make([]*request[V], len(keys))
	for i, key := range keys {
		all[i] = &request[V]{want: want{key: key}}
	}
	for pending := slices.Clone(all); len(pending) > 0; {
		err := c.round(ctx, pending, arrived)
		pending = slices.DeleteFunc(pending, func(r *request[V]) bool { return r.settled })
		if err != nil {
			for _, r := range pending {
				r.err = c.fail("get", r.key, err)
			}
			break
		}
	}
	return all
}

func (c *Cache[V]) round(ctx context.Context, requests []*request[V], arrived uint64) error {
	if c.closed.Load() {
		return ErrClosed
	}
	stored, blind := c.read(ctx, len(requests), func(i int) string { return c.prefix + requests[i].key })
	switch {
	case blind != nil && ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(blind, redkit.ErrInTransaction): // a load would wait for its own caller
		return blind
	}
	c.tolerate("read", requests[0].key, blind)

	var missing, stale []*want
	now := c.store.Now()
	for i, r := range requests {
		r.want = want{key: r.key, seen: open(stored[i].Value), blind: blind}
		switch fresh := r.seen.fresh(now); {
		case !fresh && !r.seen.staleWithin(c.whileRefresh, now):
			missing = append(missing, &r.want)
		case c.accept(r, r.seen.answer) != nil:
			r.garbled = true
			missing = append(missing, &r.want)
		case !fresh:
			c.counts.stale.Add(1)
			if !r.seen.leased(now) {
				stale = append(stale, &r.want)
			}
		}
		if !r.missed && r.settled {
			c.counts.lookups.Raise(hit)
		} else if !r.missed {
			r.missed = true
			c.counts.lookups.Raise(miss)
		}
	}
	c.refresh(ctx, stale)
	if c.guarded && blind == nil {
		missing = c.screen(ctx, missing)
	}
	if len(missing) == 0 {
		return nil
	}
	if err := c.board(ctx, missing, arrived); err != nil {
		return err
	}
	defer c.leave(missing)
	for _, r := range requests {
		if r.flight == nil {
			continue
		}
		select {
		case <-r.flight.landed:
			c.collect(r, arrived)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// collect settles a request with its flight's result, if the caller may have that.
func (c *Cache[V]) collect(r *request[V], arrived uint64) {
	result := &r.flight.result
	if !result.proof.covers(arrived, r.seen.token) {
		return
	}
	err := result.err
	if err == nil {
		r.unstored = result.unstored
		if err = c.accept(r, result.answer); err == nil || !result.loaded {
			return // if another process stored what this codec refuses, the next round replaces it
		}
	}
	if r.seen.staleWithin(c.ifError, c.store.Now()) && c.accept(r, r.seen.answer) == nil {
		c.counts.stale.Add(1)
		r.unstored = err
		return
	}
	r.settled, r.err = true, c.fail("load", r.key, err)
}

// accept decodes for each caller, so that no two share a value.
func (c *Cache[V]) accept(r *request[V], a answer) error {
	if a.found {
		value, err := c.codec.Decode(a.payload)
		if err != nil {
			return fmt.Errorf("decode: %w", err)
		}
		r.value = value
	}
	r.settled, r.found = true, a.found
	return nil
}
