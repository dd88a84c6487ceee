package command

import (
	"context"
	"slices"

	"github.com/redkit/redkit/internal/keyspace"
)

// BLPop pops the first element of the first of keys that exists. If none does, it
// waits until a command puts a list at one of them, the context ends or the store closes.
//
// Those who wait for a key are served in their order of arrival. A call returns
// an element or an error, never both, so cancelling loses nothing. O(keys).
func (c *Blocking) BLPop(ctx context.Context, keys ...string) (key, value string, err error) {
	return c.listWaitOne(ctx, "BLPOP", Left, keys)
}

// BRPop is [Blocking.BLPop] for the last element.
func (c *Blocking) BRPop(ctx context.Context, keys ...string) (key, value string, err error) {
	return c.listWaitOne(ctx, "BRPOP", Right, keys)
}

func (c *Blocking) listWaitOne(ctx context.Context, name string, end End, keys []string) (key, value string, err error) {
	return listWait(ctx, c, name, keys, func(op *keyspace.Op, key string) (string, bool, error) {
		return listPopOne(op, key, end)
	})
}

// BLMPop is [Commands.LMPop] that waits as [Blocking.BLPop] does. It does not wait for a full count.
func (c *Blocking) BLMPop(ctx context.Context, end End, count int, keys ...string) (key string, values []string, err error) {
	if count < 1 {
		return "", nil, &Error{Command: "BLMPOP", Err: ErrOutOfRange}
	}
	return listWait(ctx, c, "BLMPOP", keys, func(op *keyspace.Op, key string) ([]string, bool, error) {
		values, err := listPopMany(op, key, end, count)
		return values, values != nil, err
	})
}

// BLMove is [Commands.LMove] that waits for source as [Blocking.BLPop] does. If
// destination then cannot take the element, the call fails and the element stays.
// BRPOPLPUSH is BLMove from Right to Left.
func (c *Blocking) BLMove(ctx context.Context, source, destination string, from, to End) (value string, err error) {
	if err = c.handle().CheckSlots("BLMOVE", source, destination); err != nil {
		return "", err
	}
	_, value, err = listWait(ctx, c, "BLMOVE", []string{source}, func(op *keyspace.Op, key string) (string, bool, error) {
		return listMove(op, key, destination, from, to)
	})
	return value, err
}

// listWait returns what take gets from the first of keys to hold a list.
func listWait[T any](ctx context.Context, c *Blocking, name string, keys []string, take func(*keyspace.Op, string) (T, bool, error)) (key string, result T, err error) {
	var got struct { // one allocation for both
		key    string
		result T
	}
	served, err := c.handle().Block(ctx, name, keys, keyspace.TypeList, func(op *keyspace.Op, key string) (ok bool, err error) {
		got.key = key
		got.result, ok, err = take(op, key)
		return ok, err
	})
	if !served {
		return "", result, err
	}
	// The store's copy of the key would keep the whole list alive.
	return keys[slices.Index(keys, got.key)], got.result, nil
}
