package wire

import (
	"math/rand/v2"
	"testing"

	"github.com/redkit/redkit/compat/realserver"
)

// noise stores the same random bytes at each key on every server.
func noise(size int, keys ...string) func(*realserver.Client) {
	return func(c *realserver.Client) {
		source, text := rand.NewChaCha8([32]byte{}), make([]byte, size)
		for _, key := range keys {
			_, _ = source.Read(text) // it never fails
			c.Must("SET", key, string(text))
		}
	}
}

func BenchmarkBitmap(b *testing.B) {
	count := []string{"BITCOUNT", "a"}
	runRaces(b,
		race{name: "BITCOUNT/128B", setup: noise(128, "a"), command: count, requests: 500_000},
		race{name: "BITCOUNT/16KB", setup: noise(16<<10, "a"), command: count, requests: 300_000},
		race{name: "BITCOUNT/1MB", setup: noise(1<<20, "a"), command: count, requests: 10_000, pipeline: 4},
		race{name: "BITCOUNT/64MB", setup: noise(64<<20, "a"), command: count, requests: 50, pipeline: 1, clients: 2},
		race{name: "BITOP/1MB", setup: noise(1<<20, "a", "b"), command: []string{"BITOP", "AND", "c", "a", "b"}, requests: 2_000, pipeline: 4},
		race{name: "BITPOS/1MB", setup: func(c *realserver.Client) { c.Must("SETBIT", "a", "8388607", "1") }, command: []string{"BITPOS", "a", "1"}, requests: 5_000, pipeline: 4},
		race{name: "BITFIELD", command: []string{"BITFIELD", "k:__rand_int__", "INCRBY", "u12", "#5", "1"}, random: 1000, requests: 300_000},
	)
}
