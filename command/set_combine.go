package command

import (
	"fmt"
	"iter"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/set"
)

// SInter returns the members that all sets have, in no order. A missing key is an
// empty set, and no key at all is ErrOutOfRange. O(smallest set × keys).
func (c *Reads) SInter(keys ...string) ([]string, error) {
	return c.setCombine("SINTER", set.Intersection, keys)
}

// SUnion is [Reads.SInter] for the members that any set has. O(all members).
func (c *Reads) SUnion(keys ...string) ([]string, error) {
	return c.setCombine("SUNION", set.Union, keys)
}

// SDiff is [Reads.SInter] for the members of the first set that no other has. O(all members).
func (c *Reads) SDiff(keys ...string) ([]string, error) {
	return c.setCombine("SDIFF", set.Difference, keys)
}

// SInterStore stores the result of [Reads.SInter] at destination, in place of a
// value of any type and its TTL, and returns its size. An empty result removes the key.
func (c *Commands) SInterStore(destination string, keys ...string) (stored int, err error) {
	return c.setCombineInto("SINTERSTORE", "sinterstore", set.Intersection, destination, keys)
}

// SUnionStore is [Commands.SInterStore] for [Reads.SUnion].
func (c *Commands) SUnionStore(destination string, keys ...string) (stored int, err error) {
	return c.setCombineInto("SUNIONSTORE", "sunionstore", set.Union, destination, keys)
}

// SDiffStore is [Commands.SInterStore] for [Reads.SDiff].
func (c *Commands) SDiffStore(destination string, keys ...string) (stored int, err error) {
	return c.setCombineInto("SDIFFSTORE", "sdiffstore", set.Difference, destination, keys)
}

// SInterCard returns the size of the result of [Reads.SInter]. It stops counting at
// limit, unless that is 0. A negative limit is ErrOutOfRange. O(smallest set × keys).
func (c *Reads) SInterCard(limit int, keys ...string) (n int, err error) {
	var op keyspace.Op
	if err = c.handle().ReadKeys(&op, "SINTERCARD", keys); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	if limit < 0 {
		return 0, ErrOutOfRange
	}
	sets, err := setSources(&op, keys)
	if err != nil {
		return 0, err
	}
	for range set.Intersection(sets) {
		if n++; n == limit {
			break
		}
	}
	return n, nil
}

type setCombiner func(sets []*set.Set) iter.Seq[set.Member]

func (c *Reads) setCombine(name string, combine setCombiner, keys []string) (members []string, err error) {
	var op keyspace.Op
	if err = c.handle().ReadKeys(&op, name, keys); err != nil {
		return nil, err
	}
	defer op.Close(&err)
	sets, err := setSources(&op, keys)
	if err != nil {
		return nil, err
	}
	return set.Strings(combine(sets)), nil
}

func (c *Commands) setCombineInto(name, event string, combine setCombiner, destination string, keys []string) (stored int, err error) {
	var op keyspace.Op
	if err = c.handle().WriteAcross(&op, name, destination, keys...); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	sets, err := setSources(&op, keys)
	if err != nil {
		return 0, err
	}
	result := set.Collect(combine(sets), op.Limits().Set)
	if stored = result.Len(); stored == 0 {
		deleteKey(&op, destination)
		return 0, nil
	}
	if err = op.Put(keyspace.Record{Key: destination, Value: &result}); err != nil {
		return 0, err
	}
	op.Log(name, destination)
	op.LogMore(keys...)
	op.Changed(destination, event)
	return stored, nil
}

// setSources returns the sets at keys, with an empty one for a missing key.
func setSources(op *keyspace.Op, keys []string) ([]*set.Set, error) {
	if len(keys) == 0 {
		return nil, fmt.Errorf("%w: there must be at least one key", ErrOutOfRange)
	}
	sets := make([]*set.Set, len(keys))
	for i, key := range keys {
		s, err := keyspace.Get[*set.Set](op, key)
		if err != nil {
			return nil, err
		}
		if s == nil {
			s = new(set.Set)
		}
		sets[i] = s
	}
	return sets, nil
}
