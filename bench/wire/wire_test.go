package wire

import (
	"flag"
	"fmt"
	"math"
	"testing"

	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/resp"
)

const keys = 1_000_000

var requests = flag.Int("requests", 2*keys, "the commands in a pipelined round; an unpipelined one has a tenth")

func BenchmarkWire(b *testing.B) {
	for _, load := range []struct{ pipeline, requests int }{{32, *requests}, {1, *requests / 10}} {
		var speed, cpu []float64
		for _, command := range []string{"SET", "GET", "LPUSH", "HSET", "ZADD"} {
			b.Run(fmt.Sprintf("pipeline=%d/%s", load.pipeline, command), func(b *testing.B) {
				r := race{builtin: command, pipeline: load.pipeline, requests: load.requests, rivals: []realserver.Product{realserver.Redis88, realserver.Valkey91}}
				if command == "GET" {
					r.setup = fill
				}
				s, c := r.run(b)
				speed, cpu = append(speed, s), append(cpu, c)
			})
		}
		if len(speed) > 1 {
			fmt.Printf("pipeline %d, geometric mean: %.2fx the throughput, %.2fx the commands a CPU second\n", load.pipeline, mean(speed), mean(cpu))
		}
	}
}

func mean(ratios []float64) float64 {
	product := 1.0
	for _, r := range ratios {
		product *= r
	}
	return math.Pow(product, 1/float64(len(ratios)))
}

// fill sets every key that redis-benchmark may ask for.
func fill(client *realserver.Client) {
	const step = 1000
	for first := 0; first < keys; first += step {
		args := []string{"MSET"}
		for i := range step {
			args = append(args, fmt.Sprintf("key:%012d", first+i), "xxx")
		}
		client.Raw(resp.AppendCommand(nil, args...))
	}
}
