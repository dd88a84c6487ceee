package command

import (
	"context"
	"strings"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/zset"
)

// ZEnd is an end of a sorted set.
type ZEnd bool

// The ends of a sorted set.
const (
	ZMin ZEnd = false // the lowest scores
	ZMax ZEnd = true  // the highest scores
)

func (e ZEnd) names() (command, event string) {
	if e == ZMax {
		return "ZPOPMAX", "zpopmax"
	}
	return "ZPOPMIN", "zpopmin"
}

// ZPopMin removes and returns the lowest member, or false for a missing key. O(log n).
func (c *Commands) ZPopMin(key string) (member Z, ok bool, err error) {
	return zonly(c.zpopKey(make([]Z, 0, 1), key, ZMin, 1))
}

// ZPopMax is [Commands.ZPopMin] for the highest member.
func (c *Commands) ZPopMax(key string) (member Z, ok bool, err error) {
	return zonly(c.zpopKey(make([]Z, 0, 1), key, ZMax, 1))
}

// ZPopMinN removes and returns up to count members, lowest first, and none
// for a missing key. A negative count is ErrOutOfRange. O(log n + count).
func (c *Commands) ZPopMinN(key string, count int) (members []Z, err error) {
	return c.zpopKey(nil, key, ZMin, count)
}

// ZPopMaxN is [Commands.ZPopMinN] for the highest members, highest first.
func (c *Commands) ZPopMaxN(key string, count int) (members []Z, err error) {
	return c.zpopKey(nil, key, ZMax, count)
}

func (c *Commands) zpopKey(dst []Z, key string, end ZEnd, count int) (members []Z, err error) {
	name, _ := end.names()
	var op keyspace.Op
	if err = c.handle().Write(&op, name, key); err != nil {
		return nil, err
	}
	defer op.Close(&err)
	if count < 0 {
		return nil, ErrOutOfRange
	}
	return zpop(&op, dst, key, end, count)
}

// zpop moves up to count members from one end of a key's sorted set to dst.
func zpop(op *keyspace.Op, dst []Z, key string, end ZEnd, count int) ([]Z, error) {
	z, err := keyspace.Get[*zset.Set](op, key)
	if z == nil || count == 0 {
		return nil, err
	}
	lo, hi := 0, min(count, z.Len())
	if end == ZMax {
		lo, hi = z.Len()-hi, z.Len()
	}
	dst = z.AppendPairs(dst, lo, hi, end == ZMax)
	zcut(op, key, lo, hi)
	name, event := end.names()
	if op.Log(name, key); hi-lo > 1 {
		op.LogInt(int64(hi - lo))
	}
	op.Changed(key, event)
	return dst, nil
}

// ZMPop removes up to count members from one end of the first of keys that
// exists, and returns them with that key. There are none if every key is
// missing. A count below 1, or no key, is ErrOutOfRange. O(keys + log n + count).
func (c *Commands) ZMPop(end ZEnd, count int, keys ...string) (key string, members []Z, err error) {
	var op keyspace.Op
	if err = c.handle().WriteKeys(&op, "ZMPOP", keys); err != nil {
		return "", nil, err
	}
	defer op.Close(&err)
	if count < 1 || len(keys) == 0 {
		return "", nil, ErrOutOfRange
	}
	for _, key := range keys {
		if members, err = zpop(&op, nil, key, end, count); err != nil {
			return "", nil, err
		} else if len(members) > 0 {
			return strings.Clone(key), members, nil
		}
	}
	return "", nil, nil
}

// BZPopMin is [Commands.ZPopMin] on the first of keys that exists. If none does,
// it waits for one until ctx ends. Waiters are served in their order of arrival.
// It returns a member or an error, never both, so cancelling loses nothing.
func (c *Blocking) BZPopMin(ctx context.Context, keys ...string) (key string, member Z, err error) {
	key, members, err := c.zblock(ctx, "BZPOPMIN", ZMin, 1, keys)
	member, _, err = zonly(members, err)
	return key, member, err
}

// BZPopMax is [Blocking.BZPopMin] for the highest member.
func (c *Blocking) BZPopMax(ctx context.Context, keys ...string) (key string, member Z, err error) {
	key, members, err := c.zblock(ctx, "BZPOPMAX", ZMax, 1, keys)
	member, _, err = zonly(members, err)
	return key, member, err
}

// BZMPop is [Commands.ZMPop] that waits as [Blocking.BZPopMin] does, for at least one member.
func (c *Blocking) BZMPop(ctx context.Context, end ZEnd, count int, keys ...string) (key string, members []Z, err error) {
	return c.zblock(ctx, "BZMPOP", end, count, keys)
}

func (c *Blocking) zblock(ctx context.Context, name string, end ZEnd, count int, keys []string) (from string, members []Z, err error) {
	if count < 1 || len(keys) == 0 {
		return "", nil, &Error{Command: name, Err: ErrOutOfRange}
	}
	served, err := c.handle().Block(ctx, name, keys, keyspace.TypeZSet, func(op *keyspace.Op, key string) (served bool, err error) {
		if members, err = zpop(op, nil, key, end, count); len(members) > 0 {
			from = strings.Clone(key)
		}
		return len(members) > 0, err
	})
	if !served {
		return "", nil, err
	}
	return from, members, nil
}
