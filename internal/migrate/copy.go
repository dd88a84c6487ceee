package migrate

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/redkit/redkit/expire"
)

// Copied counts what [Plan.Copy] has done with keys.
type Copied struct {
	Written int64
	Kept    int64 // the target had a key of that name
}

// Copy writes the libraries, and the keys that are alive. Without overwrite, it leaves what the target has.
// The counts hold after an error too, but for a batch whose reply is lost.
func (p *Plan) Copy(ctx context.Context, source Source, overwrite bool) (total Copied, err error) {
	watch := evictionWatch{target: p.target, counts: map[string]int64{}}
	if err := watch.check(ctx); err != nil {
		return total, err
	}
	if err := p.copyLibraries(ctx, overwrite); err != nil {
		return total, err
	}
	var mu sync.Mutex
	err = p.inBatches(ctx, source, func(b *batch) error {
		c := copier{Plan: p, database: b.database, overwrite: overwrite}
		err := c.copy(ctx, b.keys)
		mu.Lock()
		defer mu.Unlock()
		total.Written, total.Kept = total.Written+c.Written, total.Kept+c.Kept
		return cmp.Or(err, watch.checkIfDue(ctx))
	})
	if err == nil {
		err = watch.check(ctx)
	}
	return total, err
}

// copier writes one batch.
type copier struct {
	*Plan
	Copied
	database  int
	overwrite bool
}

func (c *copier) copy(ctx context.Context, keys []key) error {
	var plain, rest []*key
	now := c.target.now()
	for i := range keys {
		switch k := &keys[i]; {
		case dropDead(k, now):
		case k.isString() && k.Deadline == expire.None && c.target.cluster == nil:
			plain = append(plain, k)
		default:
			rest = append(rest, k)
		}
	}
	if len(plain) < 2 || !c.writeTogether(ctx, plain) {
		rest = append(rest, plain...)
	}
	return c.writeEach(ctx, rest)
}

// writeTogether sets strings with one command, which costs a server far less. That writes all or
// nothing, and if it is nothing, only a command for each key can tell which is in the way.
func (c *copier) writeTogether(ctx context.Context, keys []*key) (written bool) {
	args := append(make([]any, 0, 1+2*len(keys)), "msetnx")
	if c.overwrite {
		args[0] = "mset"
	}
	for _, k := range keys {
		args = append(args, &k.Key, &k.Text)
	}
	reply, err := c.target.client(place{c.target.endpoint.Addr, c.destination(c.database)}).Do(ctx, args...).Result()
	if err != nil || reply == int64(0) {
		return false
	}
	c.Written += int64(len(keys))
	return true
}

func (c *copier) writeEach(ctx context.Context, keys []*key) (failure error) {
	pipeline := c.target.pipeline(c.destination(c.database))
	texts := make([]string, len(keys))
	for i, k := range keys {
		var err error
		if texts[i], err = c.target.encode(k); err != nil {
			return inKey(c.database, k.Key, err)
		}
		_ = pipeline.Process(ctx, redis.NewStatusCmd(ctx, c.command(k, &texts[i])...)) // it only queues
	}
	replies, err := execute(ctx, pipeline)
	if err != nil {
		return err
	}
	for i, reply := range replies {
		switch err := reply.Err(); {
		case err == nil:
			c.Written++
		case isNil(err) || redis.HasErrorPrefix(err, "BUSYKEY"):
			c.Kept++
		case failure != nil || dropDead(keys[i], c.target.now()): // a server may refuse a hash whose last field has just died
		case redis.HasErrorPrefix(err, "OOM "):
			failure = inKey(c.database, keys[i].Key, fmt.Errorf("the target is out of memory: %w", err))
		default:
			failure = inKey(c.database, keys[i].Key, err)
		}
	}
	return failure
}

func isNil(err error) bool { return err == redis.Nil } //nolint:errorlint // It is never wrapped, and this is on a hot path.

// command points to its strings, which spares an allocation for each.
func (c *copier) command(k *key, text *string) []any {
	args := make([]any, 0, 6)
	if !k.isString() {
		if args = append(args, "restore", &k.Key, k.Deadline, text, "absttl"); c.overwrite { // expire.None is RESTORE's 0
			args = append(args, "replace")
		}
		return args
	}
	if args = append(args, "set", &k.Key, text); !c.overwrite {
		args = append(args, "nx")
	}
	if k.Deadline != expire.None {
		args = append(args, "pxat", k.Deadline)
	}
	return args
}
