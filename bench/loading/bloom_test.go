package loading

import (
	"fmt"
	"slices"
	"testing"

	classic "github.com/bits-and-blooms/bloom/v3"
	"github.com/cespare/xxhash/v2"
	"github.com/dgraph-io/ristretto/v2/z"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/bloom"
)

// Neither rival is safe for concurrent use, and neither is given a lock.
// Ristretto's filter takes a hash, and gets the one that ours uses.
type filters struct {
	ours      *bloom.Filter
	classic   *classic.BloomFilter
	ristretto *z.Bloom
}

func newFilters(b *testing.B, n int) filters {
	ours, err := bloom.New(n, 0.01)
	require.NoError(b, err)
	return filters{ours, classic.NewWithEstimates(uint(n), 0.01), z.NewBloomFilter(float64(n), 0.01)}
}

func (f filters) add(key string) {
	f.ours.Add(key)
	f.classic.AddString(key)
	f.ristretto.Add(xxhash.Sum64String(key))
}

func (f filters) lookups(want bool) []runner {
	return []runner{
		{"redkit", func(keys []string) (right int) {
			for _, k := range keys {
				if f.ours.Contains(k) == want {
					right++
				}
			}
			return right
		}},
		{"bits-and-blooms", func(keys []string) (right int) {
			for _, k := range keys {
				if f.classic.TestString(k) == want {
					right++
				}
			}
			return right
		}},
		{"ristretto", func(keys []string) (right int) {
			for _, k := range keys {
				if f.ristretto.Has(xxhash.Sum64String(k)) == want {
					right++
				}
			}
			return right
		}},
	}
}

func BenchmarkBloomContains(b *testing.B) {
	for _, n := range []int{100_000, 5_000_000} {
		f := newFilters(b, n)
		for i := range n {
			f.add(key(i))
		}
		b.Run(fmt.Sprint("present/", n), func(b *testing.B) { race(b, draw(0, n), 1, f.lookups(true)...) })
		b.Run(fmt.Sprint("absent/", n), func(b *testing.B) { race(b, draw(n, n), 0.98, f.lookups(false)...) })
	}
}

// Each round makes a filter and fills it.
func BenchmarkBloomFill(b *testing.B) {
	found := func(last bool) int {
		if last {
			return roundSize
		}
		return 0
	}
	rivals := []runner{
		{"bits-and-blooms", func(keys []string) int {
			f := classic.NewWithEstimates(roundSize, 0.01)
			for _, k := range keys {
				f.AddString(k)
			}
			return found(f.TestString(keys[0]))
		}},
		{"ristretto", func(keys []string) int {
			f := z.NewBloomFilter(roundSize, 0.01)
			for _, k := range keys {
				f.Add(xxhash.Sum64String(k))
			}
			return found(f.Has(xxhash.Sum64String(keys[0])))
		}},
	}
	run := func(name string, fill func(keys []string) (*bloom.Filter, error)) {
		b.Run(name, func(b *testing.B) {
			race(b, draw(0, 1<<30), 1, append([]runner{{"redkit", func(keys []string) int {
				f, err := fill(keys)
				return found(err == nil && f.Contains(keys[0]))
			}}}, rivals...)...)
		})
	}
	run("Collect", func(keys []string) (*bloom.Filter, error) { return bloom.Collect(roundSize, 0.01, slices.Values(keys)) })
	run("Add", func(keys []string) (*bloom.Filter, error) {
		f, err := bloom.New(roundSize, 0.01)
		require.NoError(b, err)
		for _, k := range keys {
			f.Add(k)
		}
		return f, nil
	})
}
