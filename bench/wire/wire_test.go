package wire

import (
	"context"
	"flag"
	"fmt"
	"math"
	"net"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/resp"
	"github.com/redkit/redkit/server"
)

const keys = 1_000_000

var requests = flag.Int("requests", 2*keys, "the commands in a pipelined round; an unpipelined one has a tenth")

func BenchmarkWire(b *testing.B) {
	for _, load := range []struct{ pipeline, requests int }{{32, *requests}, {1, *requests / 10}} {
		var speed, cpu []float64
		for _, command := range []string{"SET", "GET", "LPUSH", "HSET", "ZADD"} {
			b.Run(fmt.Sprintf("pipeline=%d/%s", load.pipeline, command), func(b *testing.B) {
				s, c := compare(b, command, load.pipeline, load.requests)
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

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

func compare(b *testing.B, command string, pipeline, requests int) (speedRatio, cpuRatio float64) {
	rival := func(p realserver.Product) func(*testing.B) (string, func()) {
		return func(b *testing.B) (string, func()) {
			s := p.Start(b)
			return s.Addr, s.Kill
		}
	}
	servers := []struct {
		name       string
		start      func(*testing.B) (addr string, stop func())
		rates, cpu []float64
	}{
		{name: "redkit", start: startRedkit},
		{name: "redis", start: rival(realserver.Redis88)},
		{name: "valkey", start: rival(realserver.Valkey91)},
	}
	for b.Loop() {
		for i := range servers {
			s := &servers[i]
			addr, stop := s.start(b)
			rate, nanos := measure(b, addr, command, pipeline, requests)
			s.rates, s.cpu = append(s.rates, rate), append(s.cpu, nanos)
			stop()
		}
	}
	for _, s := range servers {
		b.ReportMetric(median(s.rates), s.name+"-cmd/s")
		b.ReportMetric(median(s.cpu), s.name+"-cpu-ns/cmd")
	}
	speedRatio = median(servers[0].rates) / max(median(servers[1].rates), median(servers[2].rates))
	cpuRatio = min(median(servers[1].cpu), median(servers[2].cpu)) / median(servers[0].cpu)
	b.ReportMetric(speedRatio, "x-speed")
	b.ReportMetric(cpuRatio, "x-cpu")
	b.ReportMetric(0, "ns/op")
	return speedRatio, cpuRatio
}

// startRedkit serves from this process, which does nothing else while the client runs.
func startRedkit(b *testing.B) (addr string, stop func()) {
	db, err := redkit.Open(redkit.Options{})
	require.NoError(b, err)
	srv, err := server.New(db, server.Options{})
	require.NoError(b, err)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(b, err)
	go srv.Serve(l) //nolint:errcheck // the client notices
	return l.Addr().String(), func() {
		require.NoError(b, srv.Shutdown(context.WithoutCancel(b.Context())))
		require.NoError(b, db.Close())
		runtime.GC() // so that it does not run beside a rival
	}
}

// measure returns commands a second, and the server's nanoseconds of CPU time a command.
func measure(b *testing.B, addr, command string, pipeline, requests int) (rate, nanos float64) {
	client := (&realserver.Server{Addr: addr}).Dial(b)
	if command == "GET" {
		fill(client)
	}
	info := func(field string) float64 {
		_, rest, _ := strings.Cut(client.Must("INFO").Text, "\n"+field+":")
		text, _, _ := strings.Cut(rest, "\r")
		n, err := strconv.ParseFloat(text, 64)
		require.NoError(b, err, field)
		return n
	}
	cpu := func() float64 { return info("used_cpu_sys") + info("used_cpu_user") }

	host, port, _ := net.SplitHostPort(addr)
	before := cpu()
	out, err := exec.CommandContext(b.Context(), filepath.Join(filepath.Dir(realserver.Redis88.Binary), "redis-benchmark"),
		"-h", host, "-p", port, "-t", command, "-r", strconv.Itoa(keys), "-n", strconv.Itoa(requests), "-P", strconv.Itoa(pipeline), "--csv").Output()
	require.NoError(b, err)
	nanos = (cpu() - before) * 1e9 / float64(requests)
	require.GreaterOrEqual(b, info("total_commands_processed"), float64(requests))
	require.Zero(b, info("total_error_replies"))
	require.Zero(b, info("keyspace_misses"))

	_, row, _ := strings.Cut(string(out), `"`+command+`","`)
	text, _, _ := strings.Cut(row, `"`)
	rate, err = strconv.ParseFloat(text, 64)
	require.NoError(b, err, string(out))
	return rate, nanos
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
