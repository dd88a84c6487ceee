package wire

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/redkit/redkit/compat/realserver"
)

// scatter adds n members, a multiple of 100, to a square of one degree.
func scatter(n int) func(*realserver.Client) {
	return func(c *realserver.Client) {
		rng := rand.New(rand.NewPCG(1, 2))
		for first := 0; first < n; first += 100 {
			args := []string{"GEOADD", "k"}
			for i := range 100 {
				args = append(args, fmt.Sprint(10+rng.Float64()), fmt.Sprint(50+rng.Float64()), fmt.Sprintf("%012d", first+i))
			}
			c.Must(args...)
		}
	}
}

func BenchmarkGeo(b *testing.B) {
	search := func(name string, members, requests int, area string) race {
		command := strings.Fields("GEOSEARCH k FROMMEMBER __rand_int__ " + area)
		return race{name: "GEOSEARCH/" + name, setup: scatter(members), command: command, random: members, requests: requests, pipeline: 8}
	}
	runRaces(b,
		search("100/few", 100, 80_000, "BYRADIUS 10 km"),
		search("100/all", 100, 20_000, "BYRADIUS 200 km ASC"),
		search("100k/few", 100_000, 60_000, "BYRADIUS 400 m ASC WITHDIST"),
		search("100k/box", 100_000, 10_000, "BYBOX 2 2 km WITHCOORD"),
		search("100k/nearest10of1000", 100_000, 3_000, "BYRADIUS 5 km COUNT 10"),
		race{name: "GEOADD", command: []string{"GEOADD", "k", "10.__rand_int__", "50.5", "__rand_int__"}, requests: 200_000},
	)
}
