package loading

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/maypok86/otter/v2"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/cache"
)

type user struct {
	ID          int
	Name, Email string
	Admin       bool
}

func text(key string) string            { return key + key }
func textMatches(key, v string) bool    { return len(v) == 32 && v[15] == key[15] }
func newUser(key string) user           { return user{ID: 7, Name: key, Email: "ann@example.com"} }
func userMatches(k string, u user) bool { return len(u.Name) == 16 && u.Name[15] == k[15] }

func BenchmarkHit(b *testing.B) {
	for _, n := range []int{1000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint("string/", n), func(b *testing.B) { raceHits(b, n, 0, text, textMatches) })
	}
	b.Run("string-with-refresh/1000", func(b *testing.B) { raceHits(b, 1000, time.Hour, text, textMatches) })
	b.Run("struct/1000", func(b *testing.B) { raceHits(b, 1000, 0, newUser, userMatches) })
}

// raceHits gives both caches a TTL and a cap on keys, a quarter above their number.
func raceHits[V any](b *testing.B, n int, stale time.Duration, value func(string) V, matches func(string, V) bool) {
	ctx := b.Context()
	db, err := redkit.Open(redkit.Options{MaxKeys: n + n/4, Eviction: redkit.AllKeysAdaptive})
	require.NoError(b, err)
	defer func() { require.NoError(b, db.Close()) }()
	ours, err := cache.New(db, cache.Options[V]{Name: "users", TTL: time.Hour, StaleWhileRefresh: stale,
		Load: func(context.Context, string) (none V, ok bool, err error) { return none, false, nil }})
	require.NoError(b, err)
	defer ours.Close()

	options := &otter.Options[string, V]{MaximumSize: n + n/4, ExpiryCalculator: otter.ExpiryWriting[string, V](time.Hour + stale)}
	if stale > 0 {
		options.RefreshCalculator = otter.RefreshWriting[string, V](time.Hour)
	}
	theirs := otter.Must(options)
	defer theirs.StopAllGoroutines()
	var loader otter.Loader[string, V] = otter.LoaderFunc[string, V](func(context.Context, string) (none V, err error) { return none, otter.ErrNotFound })

	for i := range n {
		k := key(i)
		require.NoError(b, ours.Set(ctx, k, value(k)))
		theirs.Set(k, value(k))
	}
	race(b, draw(0, n), 1,
		runner{"redkit", func(keys []string) (right int) {
			for _, k := range keys {
				if v, ok, _ := ours.Get(ctx, k); ok && matches(k, v) {
					right++
				}
			}
			return right
		}},
		runner{"otter", func(keys []string) (right int) {
			for _, k := range keys {
				if v, err := theirs.Get(ctx, k, loader); err == nil && matches(k, v) {
					right++
				}
			}
			return right
		}})
}
