package remote

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// router takes a request to the primary that has its key, and rides out what passes. The library's
// cluster client supplies only the map of slots, as it would send a command again after a lost reply.
type router struct {
	single   *redis.Client        // without a cluster
	cluster  *redis.ClusterClient // with one
	options  redis.UniversalOptions
	patience time.Duration

	mu         sync.Mutex
	named      map[string]*redis.Client // nodes that redirections have named, which the map may not have yet
	closed     bool
	background sync.WaitGroup
}

func newRouter(options redis.UniversalOptions, patience time.Duration) *router {
	r := &router{options: options, patience: patience, named: map[string]*redis.Client{}}
	switch {
	case options.IsClusterMode:
		r.cluster = redis.NewClusterClient(options.Cluster())
	case options.MasterName != "":
		r.single = redis.NewFailoverClient(options.Failover())
	default:
		r.single = redis.NewClient(options.Simple())
	}
	return r
}

// spawn runs fn on a goroutine that close waits for. After that, fn fails at once, and needs none.
func (r *router) spawn(fn func()) {
	r.mu.Lock()
	if r.closed {
		defer fn()
	} else {
		r.background.Go(fn)
	}
	r.mu.Unlock()
}

func (r *router) close() (err error) {
	defer r.background.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil
	}
	r.closed = true
	if r.cluster == nil {
		return r.single.Close()
	}
	for _, node := range r.named {
		err = errors.Join(err, node.Close())
	}
	return errors.Join(err, r.cluster.Close())
}

// route is where an attempt goes.
type route struct {
	node   *redis.Client
	asking bool // the node is importing the slot
}

// pipeline returns commands that will share one connection.
func (to route) pipeline(ctx context.Context) redis.Pipeliner {
	p := to.node.Pipeline()
	if to.asking {
		p.Do(ctx, "ASKING")
	}
	return p
}

// do sends one command, whose missing value is nil.
func (to route) do(ctx context.Context, args ...any) (reply any, err error) {
	if to.asking {
		p := to.pipeline(ctx)
		cmd := p.Do(ctx, args...)
		_, _ = p.Exec(ctx) // the command has the error too
		reply, err = cmd.Result()
	} else {
		reply, err = to.node.Do(ctx, args...).Result()
	}
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	return reply, err
}

func (r *router) primary(ctx context.Context, key string) (*redis.Client, error) {
	if r.cluster == nil {
		return r.single, nil
	}
	return r.cluster.MasterForKey(ctx, key)
}

// locate follows the redirection, if the last attempt ended in one.
func (r *router) locate(ctx context.Context, key string, last error) (to route, err error) {
	addr, moved := redis.IsMovedError(last)
	if !moved {
		addr, to.asking = redis.IsAskError(last)
	}
	if !moved && !to.asking {
		to.node, err = r.primary(ctx, key)
		return to, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return to, redis.ErrClosed
	}
	if r.named[addr] == nil {
		options := r.options.Simple()
		options.Addr = addr
		r.named[addr] = redis.NewClient(options)
	}
	to.node = r.named[addr]
	return to, nil
}

// finalError is an attempt's own verdict, which ends the retries.
type finalError struct{ error }

// try repeats an attempt until it succeeds or fails for good, or patience runs out.
func (r *router) try(ctx context.Context, key string, attempt func(route) error) error {
	var last error
	var since time.Time
	for failures := 0; ; failures++ {
		to, err := r.locate(ctx, key, last)
		if err == nil {
			err = attempt(to)
		}
		if err == nil {
			return nil
		}
		if final, ok := errors.AsType[finalError](err); ok {
			return final.error
		}
		redirected := r.cluster != nil && hasCode(err, "MOVED", "ASK")
		if !redirected && !passes(err) {
			return translate(err)
		}
		if last = err; failures == 0 {
			since = time.Now()
		}
		if r.cluster != nil && !hasCode(err, "ASK", "TRYAGAIN") {
			r.cluster.ReloadState(ctx)
		}
		if time.Since(since) >= r.patience {
			return fmt.Errorf("remote: %w: %w", ErrUnavailable, err)
		}
		if redirected && failures < 2 {
			continue
		}
		if cause := pause(ctx, failures, 2*time.Millisecond, 200*time.Millisecond); cause != nil {
			return fmt.Errorf("remote: %w, after: %w", cause, err)
		}
	}
}

// ask sends a command that is harmless to repeat.
func (r *router) ask(ctx context.Context, key string, args ...any) (reply any, err error) {
	err = r.try(ctx, key, func(to route) (err error) {
		reply, err = to.do(ctx, args...)
		return err
	})
	return reply, err
}

// pause sleeps for a random time, whose bound doubles with each failure.
func pause(ctx context.Context, failures int, first, most time.Duration) error {
	select {
	case <-time.After(rand.N(min(first<<min(failures, 16), most))):
	case <-ctx.Done():
	}
	return ctx.Err()
}
