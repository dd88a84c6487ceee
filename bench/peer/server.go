package peer

import (
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/redkit/redkit/bench/suite"
	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/resp"
)

// The real servers, which are started on loopback for each case.
var (
	Redis  = server(realserver.Redis88)
	Valkey = server(realserver.Valkey91)
)

func server(product realserver.Product) suite.Library[suite.Store] {
	library := suite.Library[suite.Store]{Name: product.Name, New: func(suite.Spec) (suite.Store, error) {
		s := new(serverStore)
		// A latency histogram takes tens of kilobytes at a command's first use, and the fastest
		// timer finishes rehashing soonest.
		s.server = product.Start(&s.owner, "--latency-tracking", "no", "--slowlog-log-slower-than", "-1", "--hz", "500")
		s.client = s.server.Dial(&s.owner)
		return s, nil
	}}
	if _, err := exec.LookPath(product.Binary); err != nil {
		library.Missing = "there is no " + product.Binary + " (.ci/run installs it, and REDKIT_SERVERS names its folder)"
	}
	return library
}

type serverStore struct {
	owner   realserver.Program
	server  *realserver.Server
	client  *realserver.Client
	pending []byte
}

func (s *serverStore) Write(command, key string, args ...string) error {
	if len(s.pending) == 0 {
		s.pending = resp.AppendCommand(s.pending, "CLIENT", "REPLY", "OFF")
	}
	if s.pending = resp.AppendCommand(s.pending, append([]string{command, key}, args...)...); len(s.pending) > 1<<16 {
		s.flush()
	}
	return nil
}

func (s *serverStore) flush() {
	s.client.Raw(resp.AppendCommand(s.pending, "CLIENT", "REPLY", "ON"))
	s.pending = s.pending[:0]
}

func (s *serverStore) Count(command string, key ...string) (int, error) {
	return int(s.client.Must(append([]string{command}, key...)...).Int), nil
}

// Used leaves out the buffers of the connection that wrote, and waits for the figure to stop
// falling, as it does when a rehash ends.
func (s *serverStore) Used() (int64, error) {
	s.flush()
	s.client.Must("QUIT")
	s.client = s.server.Dial(&s.owner)
	for last := int64(-1); ; time.Sleep(20 * time.Millisecond) {
		_, rest, _ := strings.Cut(s.client.Must("INFO", "memory").Text, "used_memory:")
		text, _, _ := strings.Cut(rest, "\r")
		used, err := strconv.ParseInt(text, 10, 64)
		if err != nil || last >= 0 && used >= last {
			return used, err
		}
		last = used
	}
}

func (s *serverStore) Close() error {
	s.owner.Close()
	return nil
}
