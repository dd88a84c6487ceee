package wire

import (
	"strconv"
	"testing"

	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/resp"
)

// backlog adds entries to the stream "s", and a group "g" that has read none of them.
func backlog(entries int) func(*realserver.Client) {
	return func(c *realserver.Client) {
		const batch = 1000
		for first := 0; first < int(float64(entries)**scale)+batch; first += batch {
			request := resp.AppendCommand(nil, "CLIENT", "REPLY", "OFF")
			for i := range batch {
				request = resp.AppendCommand(request, "XADD", "s", strconv.Itoa(first+i+1), "sensor", "kitchen", "celsius", "21.5")
			}
			c.Raw(resp.AppendCommand(request, "CLIENT", "REPLY", "ON"))
		}
		c.Must("XGROUP", "CREATE", "s", "g", "0")
	}
}

// In each race of XREADGROUP there are entries for every request, and they all stay pending.
func BenchmarkStream(b *testing.B) {
	add := func(args ...string) []string {
		return append(append([]string{"XADD"}, args...), "*", "sensor", "kitchen", "reading", "__rand_int__")
	}
	read := func(args ...string) []string {
		return append(append([]string{"XREADGROUP", "GROUP", "g", "c:__rand_int__"}, args...), "STREAMS", "s", ">")
	}
	runRaces(b,
		race{name: "XADD/one", command: add("s"), requests: 600_000},
		race{name: "XADD/many", command: add("s:__rand_int__"), random: 10_000, requests: 600_000},
		race{name: "XADD/capped", command: add("s", "MAXLEN", "~", "10000"), requests: 600_000},
		race{name: "XADD/unpipelined", command: add("s"), requests: 60_000, pipeline: 1},
		race{name: "XREADGROUP/1", setup: backlog(300_000), command: read("COUNT", "1"), random: 10, requests: 300_000},
		race{name: "XREADGROUP/10", setup: backlog(600_000), command: read("COUNT", "10"), random: 10, requests: 60_000},
		race{name: "XREADGROUP/BLOCK", setup: backlog(310_000), command: read("COUNT", "1", "BLOCK", "1"), random: 10, requests: 300_000},
		race{name: "XRANGE/100", setup: backlog(1000), command: []string{"XRANGE", "s", "150", "+", "COUNT", "100"}, requests: 20_000},
	)
}
