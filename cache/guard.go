package cache

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/redkit/redkit/bloom"
	"github.com/redkit/redkit/internal/backend"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/slot"
)

// The guard is in the backend, because a filter in one process would hide the keys
// that another adds. It is cut into shards, so that a miss reads little and a cluster shares the work.
const (
	shards       = 1024
	shardVersion = 1
	shardHeader  = 1 + 8 + 8
)

// shard is a part of the guard. The zero value lets every key pass.
type shard struct {
	filter *bloom.Filter
	// While a build runs, added collects the keys that its listing may miss.
	build uint64
	added *bloom.Filter
}

// shardOf uses another hash than the filters do, or a shard's keys would crowd into some of its bits.
func shardOf(key string) int { return int(slot.CRC16(key) % shards) }

func (c *core) shardName(i int) string {
	return namespace + c.name + "{guard" + strconv.Itoa(i) + "}"
}

// openShard takes what it cannot read for the zero value.
func openShard(stored string) (s shard) {
	if len(stored) < shardHeader || stored[0] != shardVersion {
		return shard{}
	}
	size, filters := word(stored[9:]), view.Bytes(stored[shardHeader:])
	if size > uint64(len(filters)) {
		return shard{}
	}
	s.filter, _ = bloom.FromBytes(filters[:size])
	if len(filters) > int(size) {
		if added, err := bloom.FromBytes(filters[size:]); err == nil {
			s.build, s.added = word(stored[1:]), added
		}
	}
	return s
}

func (s shard) seal() string {
	b := make([]byte, shardHeader)
	b[0] = shardVersion
	binary.LittleEndian.PutUint64(b[1:], s.build)
	if s.filter != nil {
		b = s.filter.AppendTo(b)
	}
	binary.LittleEndian.PutUint64(b[9:], uint64(len(b)-shardHeader))
	if s.added != nil {
		b = s.added.AppendTo(b)
	}
	return view.String(b)
}

// screen settles, as not found, the wants that the guard rules out, and returns the others.
func (c *core) screen(ctx context.Context, wants []*want) []*want {
	if len(wants) == 0 {
		return nil
	}
	stored, err := c.read(ctx, len(wants), func(i int) string { return c.shardName(shardOf(wants[i].key)) })
	if ctx.Err() == nil {
		c.tolerate("read the guard of", wants[0].key, err)
	}
	for i, w := range wants {
		if f := openShard(stored[i].Value).filter; f != nil && !w.seen.found && !f.Contains(w.key) {
			w.settled = true
			c.counts.rejected.Add(1)
		}
	}
	return slices.DeleteFunc(wants, func(w *want) bool { return w.settled })
}

// admitKey makes the guard let a key pass, if need be by removing its shard.
func (c *core) admitKey(ctx context.Context, key string) error {
	name := c.shardName(shardOf(key))
	err := c.edit(ctx, name, func(tx backend.Tx, stored string) {
		s := openShard(stored)
		changed := s.filter != nil && s.filter.Add(key)
		if s.added != nil && s.added.Add(key) || changed {
			tx.Set(name, s.seal(), 0)
		} else if stored != "" && stored[0] != shardVersion {
			tx.Del(name) // a later release would go on trusting it
		}
	})
	if err == nil || ctx.Err() != nil {
		return err
	}
	c.tolerate("add to the guard", key, err)
	return c.remove(ctx, name)
}

// GuardSize sizes the guard.
type GuardSize struct {
	// Keys is how many keys the source will have by the next build.
	Keys int
	// FalsePositives is the share of missing keys that still reach the loader: 0.01 by default.
	FalsePositives float64
}

// BuildGuard makes a Bloom filter of every key in the source, for all processes to use.
// The listing must start to read the source only when it is iterated. Keys that are
// Set or Deleted during the build, or after it, always pass.
//
// The former guard works on meanwhile, and stays if the listing yields an error. Build again
// to drop removed keys, to grow, or to restore parts that were evicted, whose keys all pass.
func (c *Cache[V]) BuildGuard(ctx context.Context, size GuardSize, listing iter.Seq2[string, error]) error {
	if err := c.buildGuard(ctx, size, listing); err != nil {
		return fmt.Errorf("cache %q: build the guard: %w", c.name, err)
	}
	return nil
}

func (c *core) buildGuard(ctx context.Context, size GuardSize, listing iter.Seq2[string, error]) error {
	switch {
	case c.closed.Load():
		return ErrClosed
	case !c.guarded || size.Keys < 1 || size.Keys > 1<<30:
		return fmt.Errorf("%w: Guard must be set, and Keys be from 1 to 2^30", ErrOptions)
	}
	mean := float64(size.Keys) / shards
	empty, err := bloom.New(int(mean+math.Sqrt(mean))+1, cmp.Or(size.FalsePositives, 0.01)) // chance gives some shards more
	if err != nil {
		return err
	}
	build := rand.Uint64() | 1
	err = c.editShards(ctx, func(_ int, s *shard) bool {
		s.build, s.added = build, empty
		return true
	})
	if err != nil {
		return err
	}

	var listed [shards]*bloom.Filter
	for i := range listed {
		listed[i] = empty.Clone()
	}
	for key, err := range listing {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		listed[shardOf(key)].Add(key)
	}

	return c.editShards(ctx, func(i int, s *shard) bool {
		// A shard that was evicted meanwhile has missed additions, and one of a later build is left to that.
		ours := s.build == build && s.added.Merge(listed[i]) == nil
		*s = shard{filter: s.added}
		return ours
	})
}

// editShards stores each shard for which fn is true, and stops at the first error.
func (c *core) editShards(ctx context.Context, fn func(i int, s *shard) bool) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	c.each(shards, func(i int) {
		name := c.shardName(i)
		err := c.edit(ctx, name, func(tx backend.Tx, stored string) {
			if s := openShard(stored); fn(i, &s) {
				tx.Set(name, s.seal(), 0)
			}
		})
		if err != nil {
			fail(err)
		}
	})
	return context.Cause(ctx)
}
