package wire

import (
	"cmp"
	"context"
	"flag"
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
	"github.com/redkit/redkit/lua"
	"github.com/redkit/redkit/server"
)

var scale = flag.Float64("scale", 1, "multiplies the commands in each round")

// race is one load, which redkit and its rivals take in turn.
type race struct {
	name     string
	setup    func(*realserver.Client) // fills the empty server, outside the timing
	command  []string                 // in each, "__rand_int__" becomes 12 digits
	builtin  string                   // or the name of one of redis-benchmark's own tests
	random   int                      // those digits are a number below this; a million by default
	requests int                      // the commands in a round
	pipeline int                      // 32 by default
	clients  int                      // 50 by default
	misses   bool                     // the command may find its key missing

	rivals []realserver.Product                               // Redis 8.8 by default
	serve  func(*testing.B, *redkit.Options, *server.Options) // changes redkit's options
}

// runRaces makes a sub-benchmark of each race.
func runRaces(b *testing.B, races ...race) {
	for _, r := range races {
		b.Run(r.name, func(b *testing.B) { r.run(b) })
	}
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

// run reports each server's medians, and returns how redkit compares with the best rival.
func (r race) run(b *testing.B) (speedRatio, cpuRatio float64) {
	type runner struct {
		name       string
		start      func(*testing.B) (addr string, stop func())
		rates, cpu []float64
	}
	if r.rivals == nil {
		r.rivals = []realserver.Product{realserver.Redis88}
	}
	servers := []*runner{{name: "redkit", start: r.startRedkit}}
	for _, p := range r.rivals {
		servers = append(servers, &runner{name: strings.TrimRight(p.Name, "0123456789."), start: func(b *testing.B) (string, func()) {
			s := p.Start(b)
			return s.Addr, s.Kill
		}})
	}
	for b.Loop() {
		for _, s := range servers {
			addr, stop := s.start(b)
			rate, nanos := r.measure(b, addr)
			s.rates, s.cpu = append(s.rates, rate), append(s.cpu, nanos)
			stop()
		}
	}
	var rates, cpu []float64
	for _, s := range servers {
		rates, cpu = append(rates, median(s.rates)), append(cpu, median(s.cpu))
		b.ReportMetric(median(s.rates), s.name+"-cmd/s")
		b.ReportMetric(median(s.cpu), s.name+"-cpu-ns/cmd")
	}
	speedRatio, cpuRatio = rates[0]/slices.Max(rates[1:]), slices.Min(cpu[1:])/cpu[0]
	b.ReportMetric(speedRatio, "x-speed")
	b.ReportMetric(cpuRatio, "x-cpu")
	b.ReportMetric(0, "ns/op")
	return speedRatio, cpuRatio
}

// startRedkit serves from this process, which does nothing else while the client runs.
func (r race) startRedkit(b *testing.B) (addr string, stop func()) {
	var options redkit.Options
	var serverOptions server.Options
	if r.serve != nil {
		r.serve(b, &options, &serverOptions)
	}
	db, err := redkit.Open(options)
	require.NoError(b, err)
	require.NoError(b, lua.Enable(db, lua.Options{}))
	srv, err := server.New(db, serverOptions)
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
func (r race) measure(b *testing.B, addr string) (rate, nanos float64) {
	client := (&realserver.Server{Addr: addr}).Dial(b)
	if r.setup != nil {
		r.setup(client)
	}
	client.Must("CONFIG", "RESETSTAT")
	info := func(field string) float64 {
		_, rest, _ := strings.Cut(client.Must("INFO").Text, "\n"+field+":")
		text, _, _ := strings.Cut(rest, "\r")
		n, err := strconv.ParseFloat(text, 64)
		require.NoError(b, err, field)
		return n
	}
	cpu := func() float64 { return info("used_cpu_sys") + info("used_cpu_user") }

	host, port, _ := net.SplitHostPort(addr)
	requests := max(1, int(float64(r.requests)**scale))
	args := []string{
		"-h", host, "-p", port, "--csv", "-n", strconv.Itoa(requests), "-r", strconv.Itoa(cmp.Or(r.random, keys)),
		"-P", strconv.Itoa(cmp.Or(r.pipeline, 32)), "-c", strconv.Itoa(cmp.Or(r.clients, 50)),
	}
	if r.builtin != "" {
		args = append(args, "-t", r.builtin)
	}
	before := cpu()
	out, err := exec.CommandContext(b.Context(), filepath.Join(filepath.Dir(realserver.Redis88.Binary), "redis-benchmark"), append(args, r.command...)...).Output()
	require.NoError(b, err)
	nanos = (cpu() - before) * 1e9 / float64(requests)
	require.GreaterOrEqual(b, info("total_commands_processed"), float64(requests))
	require.Zero(b, info("total_error_replies"))
	if !r.misses {
		require.Zero(b, info("keyspace_misses"))
	}

	// The row starts with the command, unescaped, so its columns are counted from the end.
	header, row, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	columns := strings.Split(row, `","`)
	rate, err = strconv.ParseFloat(columns[max(0, len(columns)-strings.Count(header, ","))], 64)
	require.NoError(b, err, string(out))
	return rate, nanos
}
