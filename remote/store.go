package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redkit/redkit/internal/backend"
)

// store is the [backend.Store] of a Client.
type store struct {
	calls *router
	waits *router // with connections of its own, so that waiting never starves a call

	absent string // stands for a missing value in a check; random, so no value equals it
	clock  atomic.Pointer[reading]
	books  receiptBooks
}

// reading is the server's time, and when it was that here.
type reading struct {
	micros int64
	at     time.Time
}

func (s *store) setClock(micros int64) { s.clock.Store(&reading{micros, time.Now()}) }

// checkClock keeps Now on the server's clock in a process that runs no script that would tell it, as with a cache that only hits.
func (s *store) checkClock(ctx context.Context, key string) error {
	if r := s.clock.Load(); r != nil && time.Since(r.at) < time.Minute {
		return nil
	}
	reply, err := s.calls.ask(ctx, key, "TIME")
	if err != nil {
		return err
	}
	if parts, _ := reply.([]any); len(parts) == 2 {
		seconds, badSeconds := strconv.ParseInt(text(parts[0]), 10, 64)
		micros, badMicros := strconv.ParseInt(text(parts[1]), 10, 64)
		if badSeconds == nil && badMicros == nil {
			s.setClock(seconds*1e6 + micros)
			return nil
		}
	}
	return fmt.Errorf("remote: the reply to TIME is %.80q", fmt.Sprint(reply))
}

func (s *store) Now() int64 {
	r := s.clock.Load()
	if r == nil {
		return time.Now().UnixMilli()
	}
	return (r.micros + time.Since(r.at).Microseconds()) / 1000
}

func (s *store) get(ctx context.Context, key string) (value string, ok bool, err error) {
	reply, err := s.calls.ask(ctx, key, "GET", key)
	value, ok = reply.(string)
	return value, ok, err
}

func (s *store) GetMany(ctx context.Context, keys []string) ([]backend.Optional, error) {
	const pipelined = 1024
	values := make([]backend.Optional, 0, len(keys))
	for chunk := range slices.Chunk(keys, pipelined) {
		if err := s.checkClock(ctx, chunk[0]); err != nil {
			return nil, err
		}
		for i, cmd := range s.pipelineGets(ctx, chunk) {
			var v backend.Optional
			var err error
			if v.Value, v.OK = cmd.Val().(string); !v.OK && cmd.Err() != redis.Nil { //nolint:errorlint // never wrapped
				if v.Value, v.OK, err = s.get(ctx, chunk[i]); err != nil { // which knows what to do about the error
					return nil, err
				}
			}
			values = append(values, v)
		}
	}
	return values, nil
}

// pipelineGets makes one attempt at each key. A read may be left to the library's own routing.
func (s *store) pipelineGets(ctx context.Context, keys []string) []*redis.Cmd {
	var p redis.Pipeliner
	if s.calls.cluster != nil {
		p = s.calls.cluster.Pipeline()
	} else {
		p = s.calls.single.Pipeline()
	}
	cmds := make([]*redis.Cmd, len(keys))
	for i, key := range keys {
		cmds[i] = p.Do(ctx, "get", key)
	}
	_, _ = p.Exec(ctx) // each command has its own error
	return cmds
}

// Wait moves the list's head to where it is, which blocks as a pop does and wakes every waiter.
func (s *store) Wait(ctx context.Context, list string, timeout time.Duration) error {
	done := make(chan error, 1)
	s.waits.spawn(func() { // the library cannot interrupt a command when its context is cancelled
		done <- s.waits.try(ctx, list, func(to route) error {
			to.node = to.node.WithTimeout(timeout + s.waits.options.ReadTimeout)
			_, err := to.do(ctx, "BLMOVE", list, list, "LEFT", "LEFT", max(timeout, 2*time.Millisecond).Seconds())
			return err
		})
	})
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

var errLoading = errors.New("the server is loading its data")

// Facts asks INFO, since hosted servers often forbid CONFIG. In a cluster a slot may move to any primary, so all count.
func (s *store) Facts(ctx context.Context, key string) (facts backend.Facts, err error) {
	var mu sync.Mutex
	inspect := func(ctx context.Context, node *redis.Client) error {
		info, err := node.Info(ctx, "memory", "persistence").Result()
		if err != nil {
			return err
		}
		if infoField(info, "loading") == "1" { // Redis says that it has no log while it reads it
			return errLoading
		}
		policy := infoField(info, "maxmemory_policy")
		if policy == "" {
			return finalError{fmt.Errorf("remote: INFO at %s does not give maxmemory_policy", node.Options().Addr)}
		}
		mu.Lock()
		defer mu.Unlock()
		// A redkit server protects the reserved keys under every policy.
		if policy != "noeviction" && !strings.HasPrefix(policy, "volatile-") &&
			infoField(info, "maxmemory") != "0" && infoField(info, "maxmemory_reserved_prefix") == "" {
			facts.Evicts = policy
		}
		facts.Durable = facts.Durable && infoField(info, "aof_enabled") == "1"
		return nil
	}
	err = s.calls.try(ctx, key, func(to route) error {
		facts = backend.Facts{Durable: true}
		if err := inspect(ctx, to.node); err != nil || s.calls.cluster == nil {
			return err
		}
		return s.calls.cluster.ForEachMaster(ctx, func(ctx context.Context, node *redis.Client) error {
			if err := inspect(ctx, node); err != nil && !passes(err) {
				return err
			}
			return nil // a node that is away must not stop the queues of the others
		})
	})
	return facts, err
}

func infoField(info, name string) string {
	_, rest, _ := strings.Cut(info, "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}
