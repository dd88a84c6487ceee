package migrate

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

const evictionInterval = 50 * time.Millisecond

// evictionWatch notices a target that makes room by dropping keys, which may be its own. No reply tells of that.
type evictionWatch struct {
	target  *Target
	counts  map[string]int64 // each primary's, when it was first seen
	checked time.Time
}

func (w *evictionWatch) checkIfDue(ctx context.Context) error {
	if time.Since(w.checked) < evictionInterval {
		return nil
	}
	return w.check(ctx)
}

func (w *evictionWatch) check(ctx context.Context) error {
	if w.target.Evicts == "" {
		return nil
	}
	defer func() { w.checked = time.Now() }()
	return w.target.eachPrimary(ctx, func(node *redis.Client) error {
		about, err := readInfo(ctx, node)
		if err != nil {
			return err
		}
		addr, count := node.Options().Addr, about.number("evicted_keys")
		if before, seen := w.counts[addr]; seen && count > before {
			return fmt.Errorf("the target is full, and has evicted keys (%d so far): raise its maxmemory", count-before)
		}
		w.counts[addr] = count
		return nil
	})
}
