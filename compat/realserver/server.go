// Package realserver starts real Redis and Valkey servers for tests, and talks to them.
//
// These variables of the environment say where things are:
//
//	REDKIT_SERVERS     the folder that .ci/run installs into; /opt/redkit-servers by default
//	REDKIT_REDIS_7_0   Redis 7.0's binary; redis7.0/bin/redis-server in that folder by default
//	REDKIT_REDIS_8_8   Redis 8.8's; redis8.8/bin/redis-server in that folder by default
//	REDKIT_VALKEY_9_1  Valkey 9.1's; valkey9.1/bin/valkey-server in that folder by default
//	REDKIT_SHARED      the folder of test data; shared, beside the checkout, by default
//
// A server that is missing fails the test. Nothing is skipped.
package realserver

import (
	"bytes"
	"cmp"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Product is a server of one version.
type Product struct {
	Name    string // as the folders of the corpus have it
	Binary  string
	version string
}

// The servers that redkit is tested against.
var (
	Redis70  = Product{"redis7.0", cmp.Or(os.Getenv("REDKIT_REDIS_7_0"), installed("redis7.0/bin/redis-server")), "7.0"}
	Redis88  = Product{"redis8.8", cmp.Or(os.Getenv("REDKIT_REDIS_8_8"), installed("redis8.8/bin/redis-server")), "8.8"}
	Valkey91 = Product{"valkey9.1", cmp.Or(os.Getenv("REDKIT_VALKEY_9_1"), installed("valkey9.1/bin/valkey-server")), "9.1"}

	All = []Product{Redis70, Redis88, Valkey91}
)

func installed(path string) string {
	return filepath.Join(cmp.Or(os.Getenv("REDKIT_SERVERS"), "/opt/redkit-servers"), path)
}

// Shared returns a path in the folder of test data, and fails the test if nothing is there.
func Shared(tb testing.TB, path ...string) string {
	tb.Helper()
	_, source, _, _ := runtime.Caller(0)
	root := cmp.Or(os.Getenv("REDKIT_SHARED"), filepath.Join(source, "../../../../shared"))
	full := filepath.Join(root, filepath.Join(path...))
	_, err := os.Stat(full)
	require.NoError(tb, err, "set REDKIT_SHARED to the folder of test data")
	return full
}

// Server is a running process that listens on loopback only.
type Server struct {
	Addr string
	Dir  string

	kill   context.CancelFunc
	exited chan struct{}
}

// Start runs a server in a new folder until the test ends. It saves nothing unless flags say so.
func (p Product) Start(tb testing.TB, flags ...string) *Server {
	tb.Helper()
	return p.StartIn(tb, tb.TempDir(), flags...)
}

// StartIn is [Product.Start] in a folder that may hold data. It returns once that has loaded.
func (p Product) StartIn(tb testing.TB, dir string, flags ...string) *Server {
	tb.Helper()
	return p.launch(tb, dir, "Ready to accept connections", []string{"--save", ""}, flags)
}

// launch runs the binary with the arguments first, its address and flags, and waits until it logs the text ready.
func (p Product) launch(tb testing.TB, dir, ready string, first, flags []string) *Server {
	tb.Helper()
	version, err := exec.CommandContext(tb.Context(), p.Binary, "--version").Output()
	require.NoError(tb, err, "%s is missing: .ci/run installs it", p.Name)
	require.Contains(tb, string(version), " v="+p.version+".", "%s is not %s", p.Binary, p.Name)

	port := freePort(tb)
	ctx, kill := context.WithCancel(context.Background())
	s := &Server{Addr: net.JoinHostPort(loopback, port), Dir: dir, kill: kill, exited: make(chan struct{})}
	tb.Cleanup(s.Kill)
	output := &output{awaited: ready, ready: make(chan struct{})}
	process := exec.CommandContext(ctx, p.Binary, slices.Concat(first, []string{"--bind", loopback, "--port", port, "--dir", dir}, flags)...)
	process.Stdout, process.Stderr = output, output
	go func() {
		defer close(s.exited)
		output.result = process.Run()
	}()

	// Waiting for the server's own word, and not polling the port, means that the test never talks to another process.
	select {
	case <-output.ready:
		return s
	case <-s.exited:
	case <-time.After(time.Minute):
		s.Kill()
	}
	tb.Fatalf("%s did not start: %v\n%s", p.Name, output.result, output.text)
	return nil
}

// Kill ends the server at once, as a crash would, and waits for it.
func (s *Server) Kill() {
	s.kill()
	<-s.exited
}

const loopback = "127.0.0.1"

func freePort(tb testing.TB) string {
	tb.Helper()
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
	require.NoError(tb, err)
	require.NoError(tb, l.Close())
	addr, ok := l.Addr().(*net.TCPAddr)
	require.True(tb, ok)
	return strconv.Itoa(addr.Port)
}

// output keeps a server's log until the server is ready.
type output struct {
	awaited string
	text    []byte
	result  error
	ready   chan struct{}
	isReady bool
}

func (o *output) Write(b []byte) (int, error) {
	if !o.isReady {
		o.text = append(o.text, b...)
		if o.isReady = bytes.Contains(o.text, []byte(o.awaited)); o.isReady {
			close(o.ready)
		}
	}
	return len(b), nil
}
