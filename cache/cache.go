package cache

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/backend"
	"github.com/redkit/redkit/internal/payload"
)

// Cache holds values of one type, and loads those that it lacks. It is safe for concurrent use.
type Cache[V any] struct {
	core
	codec Codec[V]
}

// core is all that does not depend on the type of value.
type core struct {
	settings
	name     string
	prefix   string // of every entry's key in the backend
	store    backend.Store
	embedded *backend.Embedded // the same store, if it is in this process
	load     func(ctx context.Context, keys []string) ([]answer, error)
	closed   atomic.Bool

	counts counts
	seats  chan struct{} // has an element for each running load
	pace   *rate.Limiter
	again  *repeater // nil without DeleteAgainAfter

	// moment puts the arrivals of callers and the starts of loads in order.
	moment atomic.Uint64

	mu      sync.Mutex
	flights map[string]*flight
	jobs    map[*job]struct{}
	work    sync.WaitGroup // what Close waits for

	closing sync.Once
}

// New returns a cache on a *redkit.DB or a *remote.Client. It does not contact the backend.
func New[V any](b redkit.Backend, options Options[V]) (*Cache[V], error) {
	if b == nil {
		return nil, fmt.Errorf("cache %q: %w: the backend is nil", options.Name, ErrOptions)
	}
	if err := options.validate(); err != nil {
		return nil, err
	}
	if options.Codec == nil {
		options.Codec = payload.Default[V]()
	}
	c := &Cache[V]{codec: options.Codec, core: core{
		settings: options.settings(),
		name:     options.Name,
		// The empty braces end the name, and make a cluster hash the whole key, whatever braces follow.
		prefix:  namespace + options.Name + "{}",
		store:   backend.Of(b),
		load:    options.loadEncoded,
		seats:   make(chan struct{}, cmp.Or(options.MaxLoads, 256)),
		pace:    rate.NewLimiter(min(cmp.Or(rate.Limit(options.LoadsPerSecond), rate.Inf), rate.Inf), 1),
		flights: map[string]*flight{},
		jobs:    map[*job]struct{}{},
	}}
	c.embedded, _ = c.store.(*backend.Embedded)
	if c.deleteAgainAfter > 0 {
		c.again = c.startRepeater()
	}
	return c, nil
}

const namespace = "cache:"

func (o *Options[V]) loadEncoded(ctx context.Context, keys []string) (answers []answer, err error) {
	var values map[string]V
	if o.Load == nil || len(keys) > 1 {
		values, err = o.LoadMany(ctx, slices.Clone(keys))
	} else if value, ok, failure := o.Load(ctx, keys[0]); ok {
		values, err = map[string]V{keys[0]: value}, failure
	} else {
		err = failure
	}
	if err != nil {
		return nil, err
	}
	answers = make([]answer, len(keys))
	for i, key := range keys {
		answers[i].known = true
		if value, ok := values[key]; ok {
			answers[i].found = true
			if answers[i].payload, err = o.Codec.Encode(value); err != nil {
				return nil, fmt.Errorf("encode: %w", err)
			}
		}
	}
	return answers, nil
}

// Close cancels the running loads, whose callers get ErrClosed, and waits for the
// loaders to return and for the second deletes that are yet to come. It leaves
// the backend open: close that afterwards. Closing again does nothing.
func (c *Cache[V]) Close() {
	c.closing.Do(func() {
		c.mu.Lock()
		c.closed.Store(true)
		for j := range c.jobs {
			j.stop()
		}
		c.mu.Unlock()
		c.work.Wait()
		if c.again != nil {
			c.again.finish(c.deleteAgainAfter + repeatTimeout)
		}
	})
}
