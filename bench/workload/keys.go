// Package workload makes the keys, values and access patterns of the benchmarks.
// All of it is seeded, so each library's process sees the same.
package workload

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"time"

	"github.com/redkit/redkit/internal/view"
)

// KeySize is the length of every key.
const KeySize = 16

func appendKey(dst []byte, id uint32) []byte {
	dst = append(dst, "key:000000000000"...)
	for i := len(dst) - 1; id > 0; i, id = i-1, id/10 {
		dst[i] = '0' + byte(id%10)
	}
	return dst
}

// Key returns the key of an id, in an allocation of its own.
func Key(id int) string { return view.String(appendKey(make([]byte, 0, KeySize), uint32(id))) }

// Keys holds keys back to back in the order of their use. Walking it costs no cache miss, as the
// processor prefetches it, and it has no pointers for the collector to follow.
type Keys string

// Render returns the keys of ids.
func Render(ids []uint32) Keys {
	all := make([]byte, 0, len(ids)*KeySize)
	for _, id := range ids {
		all = appendKey(all, id)
	}
	return Keys(view.String(all))
}

// Len returns the number of keys.
func (k Keys) Len() int { return len(k) / KeySize }

// At returns the key at index i.
func (k Keys) At(i int) string { return string(k[i*KeySize:][:KeySize]) }

// Part returns the ith of n equal parts.
func (k Keys) Part(i, n int) Keys {
	size := k.Len() / n * KeySize
	return k[i*size:][:size]
}

// MinValue is the length of the shortest value: eight bytes of its key, and a stamp.
const MinValue = 16

// Value allocates a value that shows which key it belongs to and which write brought it.
func Value(key string, stamp uint64, size int) string {
	value := make([]byte, size)
	copy(value[:8], key[KeySize-8:KeySize])
	binary.LittleEndian.PutUint64(value[8:], stamp)
	return view.String(value)
}

// Belongs reports whether value has the size, and was made for key.
func Belongs(value, key string, size int) bool {
	return len(value) == size && value[:8] == key[KeySize-8:KeySize]
}

// Stamp returns a value's stamp.
func Stamp(value string) uint64 { return binary.LittleEndian.Uint64(view.Bytes(value)[8:]) }

// Scatter turns consecutive numbers into 32 bits that look random.
func Scatter(n uint64) uint64 {
	n *= 0x9e3779b97f4a7c15
	return (n ^ n>>32) * 0xd6e8feb86659fd93 >> 32
}

// TTL returns the lifetime of the write with a stamp: from one hour to a little over two.
func TTL(stamp uint64) time.Duration {
	return time.Hour + time.Duration(Scatter(stamp)%(1<<22))*time.Millisecond
}

func newRand() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// Uniform draws n ids below space.
func Uniform(space, n int) []uint32 {
	rng := newRand()
	return generate(n, func(int) int { return rng.IntN(space) })
}

// Zipf draws n ids below space, the kth most popular with a weight of about 1/k^skew.
// The skew must not be 1.
func Zipf(space, n int, skew float64) []uint32 {
	// This inverts the continuous distribution, as rand.Zipf has no skew below 1.
	rng, e := newRand(), 1-skew
	low, high := math.Pow(0.5, e), math.Pow(float64(space)+0.5, e)
	return generate(n, func(int) int {
		rank := int64(math.Pow(low+rng.Float64()*(high-low), 1/e) + 0.5)
		const prime = 2654435761 // keeps popular keys from being neighbours in memory
		return int(rank * prime % int64(space))
	})
}

// Shuffled returns the ids below space in a random order, passes times, each in a new order.
func Shuffled(space, passes int) []uint32 {
	rng := newRand()
	ids := generate(space*passes, func(i int) int { return i % space })
	for pass := ids; len(pass) > 0; pass = pass[space:] {
		rng.Shuffle(space, func(i, j int) { pass[i], pass[j] = pass[j], pass[i] })
	}
	return ids
}

func generate(n int, id func(i int) int) []uint32 {
	ids := make([]uint32, n)
	for i := range ids {
		ids[i] = uint32(id(i))
	}
	return ids
}
