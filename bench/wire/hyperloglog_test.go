package wire

import (
	"strconv"
	"testing"

	"github.com/redkit/redkit/compat/realserver"
)

// sketches gives each key n elements of its own.
func sketches(n int, keys ...string) func(*realserver.Client) {
	return func(c *realserver.Client) {
		for _, key := range keys {
			args := []string{"PFADD", key}
			for i := range n {
				args = append(args, key+strconv.Itoa(i))
			}
			c.Must(args...)
		}
	}
}

func BenchmarkHyperLogLog(b *testing.B) {
	const anyElement = "__rand_int__"
	four := []string{"a", "b", "c", "d"}
	runRaces(b,
		race{name: "PFADD/tiny", command: []string{"PFADD", "k:" + anyElement, anyElement}, random: 30_000, requests: 300_000},
		race{name: "PFADD/sparse", command: []string{"PFADD", "k:" + anyElement, anyElement}, random: 500, requests: 300_000},
		race{name: "PFADD/dense", setup: sketches(5000, "a"), command: []string{"PFADD", "a", anyElement}, requests: 500_000},
		race{name: "PFCOUNT/cached", setup: sketches(5000, "a"), command: []string{"PFCOUNT", "a"}, requests: 500_000},
		race{name: "PFCOUNT/2sparse", setup: sketches(500, "a", "b"), command: []string{"PFCOUNT", "a", "b"}, requests: 30_000},
		race{name: "PFCOUNT/2dense", setup: sketches(50_000, "a", "b"), command: []string{"PFCOUNT", "a", "b"}, requests: 30_000},
		race{name: "PFMERGE/4dense", setup: sketches(50_000, four...), command: append([]string{"PFMERGE", "all"}, four...), requests: 50_000, misses: true},
	)
}
