package cache

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/redkit/redkit/internal/payload"
)

// Codec has the methods Encode(V) (string, error) and Decode(string) (V, error), and is safe for concurrent use.
type Codec[V any] = payload.Codec[V]

// Options configures a cache. Name, TTL and a loader are required.
type Options[V any] struct {
	// Name sets the cache's keys apart, and must not contain "{". Caches with one
	// name on one backend are one cache, and should have the same options.
	Name string

	// Load fetches a key from the source, with ok false if it is not there. It runs on
	// a goroutine of its own. Its context has the values of the caller that started
	// it, and ends only at LoadTimeout or Close.
	Load func(ctx context.Context, key string) (value V, ok bool, err error)
	// LoadMany fetches up to BatchSize keys as one load, and leaves out those that
	// are not there. Either loader stands in for the other.
	LoadMany func(ctx context.Context, keys []string) (map[string]V, error)
	// BatchSize is how many keys GetMany and Preheat take at a time: 100 by default.
	BatchSize int
	// Codec is by default none for strings and byte slices, and JSON for the rest.
	Codec Codec[V]

	// TTL is the longest that a value stays fresh.
	TTL time.Duration
	// NotFoundTTL is the same for "not found": by default TTL or a minute, whichever
	// is less. If it is negative, "not found" is not cached.
	NotFoundTTL time.Duration
	// Jitter shortens each TTL by a random share of up to this, so that keys that came
	// together do not expire together. It is below 1: 0.1 by default, negative for none.
	Jitter float64
	// StaleWhileRefresh is how long past its TTL a value is served while one load replaces it.
	StaleWhileRefresh time.Duration
	// StaleIfError is how long past its TTL a value is served if its load fails.
	StaleIfError time.Duration

	// MaxLoads limits the loads that this Cache runs at once: 256 by default. Others wait.
	MaxLoads int
	// LoadsPerSecond spaces out their starts. Zero means no limit.
	LoadsPerSecond float64
	// LoadTimeout is when a load fails with context.DeadlineExceeded: 30 seconds by default.
	LoadTimeout time.Duration
	// Lease is how long other processes wait for one that has died in a load: 3 seconds by
	// default, and at least 3 ms. A live one renews its lease, so loads may take longer.
	Lease time.Duration
	// BackendTimeout is how long a Get or a load waits for a server before it does without: 1 second by default.
	BackendTimeout time.Duration

	// Guard keeps keys that do not exist from the loader, once [Cache.BuildGuard] has
	// run. Set it in every process that calls Set or Delete.
	Guard bool
	// DeleteAgainAfter makes Delete remove the key a second time, after this long. Set
	// it above the lag of the replicas that the loader reads.
	DeleteAgainAfter time.Duration

	// OnError hears of each failed load, and of each failure of the backend that no
	// call returns. It must be quick and safe for concurrent use.
	OnError func(error)
}

// settings are the options that do not depend on the type of value, with their defaults.
type settings struct {
	ttl, notFoundTTL       time.Duration
	whileRefresh, ifError  time.Duration
	loadTimeout, leaseTime time.Duration
	backendTimeout         time.Duration
	deleteAgainAfter       time.Duration
	jitter                 float64
	batchSize              int
	batched, guarded       bool
	onError                func(error)
}

// century bounds every duration, so that sums of them do not overflow.
const century = 100 * 365 * 24 * time.Hour

func (o *Options[V]) validate() error {
	durations := []time.Duration{o.TTL, max(o.NotFoundTTL, 0), o.StaleWhileRefresh, o.StaleIfError, o.LoadTimeout, o.Lease, o.BackendTimeout, o.DeleteAgainAfter}
	var fault string
	switch {
	case o.Name == "" || strings.Contains(o.Name, "{"):
		fault = `Name is required, and must not contain "{"`
	case o.Load == nil && o.LoadMany == nil:
		fault = "Load or LoadMany is required"
	case o.TTL <= 0:
		fault = "TTL must be positive"
	case slices.Min(durations) < 0:
		fault = "of the durations, only NotFoundTTL may be negative"
	case slices.Max(durations) > century:
		fault = "no duration may be over 100 years"
	case o.Lease != 0 && o.Lease < renewals*time.Millisecond:
		fault = "Lease must be at least 3 ms"
	case o.Jitter >= 1 || math.IsNaN(o.Jitter):
		fault = "Jitter must be below 1"
	case o.BatchSize < 0 || o.MaxLoads < 0 || !(o.LoadsPerSecond >= 0):
		fault = "BatchSize, MaxLoads and LoadsPerSecond must not be negative"
	default:
		return nil
	}
	return fmt.Errorf("cache %q: %w: %s", o.Name, ErrOptions, fault)
}

func (o *Options[V]) settings() settings {
	return settings{
		ttl:              o.TTL,
		notFoundTTL:      cmp.Or(o.NotFoundTTL, min(o.TTL, time.Minute)),
		whileRefresh:     o.StaleWhileRefresh,
		ifError:          o.StaleIfError,
		loadTimeout:      cmp.Or(o.LoadTimeout, 30*time.Second),
		leaseTime:        cmp.Or(o.Lease, 3*time.Second),
		backendTimeout:   cmp.Or(o.BackendTimeout, time.Second),
		deleteAgainAfter: o.DeleteAgainAfter,
		jitter:           max(cmp.Or(o.Jitter, 0.1), 0),
		batchSize:        cmp.Or(o.BatchSize, 100),
		batched:          o.LoadMany != nil,
		guarded:          o.Guard,
		onError:          o.OnError,
	}
}

// grace is how many milliseconds a value is kept once it is stale.
func (s *settings) grace() int64 { return max(s.whileRefresh, s.ifError).Milliseconds() }

// jittered returns a TTL in milliseconds.
func (s *settings) jittered(ttl time.Duration) int64 {
	return max(1, (ttl - time.Duration(float64(ttl)*s.jitter*rand.Float64())).Milliseconds())
}
