package redkit_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
)

// BenchmarkCache is for profiling. The comparison with other caches is in bench/.
func BenchmarkCache(b *testing.B) {
	const keys, draws = 1_000_000, 1 << 21
	db, err := redkit.Open(redkit.Options{MaxMemory: 256 << 20, Eviction: redkit.AllKeysAdaptive})
	require.NoError(b, err)
	defer func() { require.NoError(b, db.Close()) }()
	value := strings.Repeat("v", 32)
	for i := range keys {
		require.NoError(b, db.SetEx(fmt.Sprintf("key:%012d", i), value, time.Hour))
	}
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.01, 1, keys-1)
	var drawn []byte
	for range draws {
		drawn = fmt.Appendf(drawn, "key:%012d", zipf.Uint64()*7919%keys)
	}
	sequence := string(drawn)
	for _, writes := range []int{0, 25, 100} {
		b.Run(fmt.Sprintf("writes=%d", writes), func(b *testing.B) {
			b.ReportAllocs()
			b.RunParallel(func(pb *testing.PB) {
				for i := rand.IntN(draws); pb.Next(); i++ {
					key := sequence[i%draws*16:][:16]
					if mixed := uint32(i) * 2654435761; int(mixed>>30)*25 < writes {
						_ = db.SetEx(key, value, time.Hour+time.Duration(mixed>>12)*time.Millisecond)
					} else {
						_, _, _ = db.Get(key)
					}
				}
			})
			b.ReportMetric(float64(db.Stats().Memory)/keys, "B/key")
		})
	}
}

// BenchmarkEvict is for profiling too. It writes eight times as many keys as fit.
func BenchmarkEvict(b *testing.B) {
	const draws = 1 << 22
	for _, keys := range []int{10_000, 1_000_000} {
		db, err := redkit.Open(redkit.Options{MaxKeys: keys, Eviction: redkit.AllKeysAdaptive})
		require.NoError(b, err)
		drawn := make([]byte, 0, 16*draws)
		for range draws {
			drawn = fmt.Appendf(drawn, "key:%012d", rand.IntN(8*keys))
		}
		sequence, value, i := string(drawn), strings.Repeat("v", 32), 0
		write := func() {
			i++
			_ = db.SetEx(sequence[i%draws*16:][:16], value, time.Hour+time.Duration(uint32(i)*2654435761>>12)*time.Millisecond)
		}
		b.Run(fmt.Sprintf("keys=%d", keys), func(b *testing.B) {
			for i < 2*keys {
				write()
			}
			for b.Loop() {
				write()
			}
		})
		require.NoError(b, db.Close())
	}
}
