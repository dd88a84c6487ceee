package cache

import (
	"cmp"
	"context"
	"iter"
)

// Progress counts the keys that [Cache.Preheat] has dealt with.
type Progress struct {
	Keys   int // the sum of the others
	Cached int // were there already
	Loaded int
	// NotFound are not in the source.
	NotFound int
	// Failed could not be loaded or stored.
	Failed int
}

// Preheat loads the keys that are not cached, within the limits on loads, and calls
// report, unless it is nil, after each batch. It goes on past keys that fail, and returns
// the first such error. If ctx ends it stops, and running it again does what is left.
func (c *Cache[V]) Preheat(ctx context.Context, keys iter.Seq[string], report func(Progress)) (p Progress, err error) {
	var batch []string
	flush := func() {
		for _, r := range c.resolve(ctx, batch) {
			p.Keys++
			switch failure := cmp.Or(r.err, c.fail("preheat", r.key, r.unstored)); {
			case failure != nil:
				p.Failed++
				err = cmp.Or(err, failure)
			case !r.found:
				p.NotFound++
			case r.missed:
				p.Loaded++
			default:
				p.Cached++
			}
		}
		batch = batch[:0]
		if report != nil {
			report(p)
		}
	}
	for key := range keys {
		if c.closed.Load() {
			return p, c.fail("preheat", key, ErrClosed)
		}
		if ctx.Err() != nil {
			return p, c.fail("preheat", key, ctx.Err())
		}
		if batch = append(batch, key); len(batch) == c.batchSize {
			flush()
		}
	}
	if len(batch) > 0 {
		flush()
	}
	return p, err
}
