package wire

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/redkit/redkit/compat/realserver"
)

// timedFields gives the hash "h" n fields, named as "f:__rand_int__" is, that live for hours.
func timedFields(n int) func(*realserver.Client) {
	return func(c *realserver.Client) {
		const batch = 1000
		for from := 0; from < n; from += batch {
			args := []string{"HSETEX", "h", "EX", strconv.Itoa(10_000 + from/batch), "FIELDS", strconv.Itoa(min(batch, n-from))}
			for i := from; i < min(from+batch, n); i++ {
				args = append(args, fmt.Sprintf("f:%012d", i), "sixteen bytes...")
			}
			c.Must(args...)
		}
	}
}

func BenchmarkFieldTTL(b *testing.B) {
	const field = "f:__rand_int__"
	for _, n := range []int{10, 100_000} {
		for _, command := range [][]string{
			{"HGET", "h", field},
			{"HTTL", "h", "FIELDS", "1", field},
			{"HEXPIRE", "h", "20000", "FIELDS", "1", field},
			{"HSETEX", "h", "EX", "20000", "FIELDS", "1", field, "another 16 bytes"},
		} {
			runRaces(b, race{name: fmt.Sprint(command[0], "/", n), setup: timedFields(n), command: command, random: n, requests: 300_000})
		}
	}
}
