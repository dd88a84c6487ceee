//go:build tclsuite

package tcl

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/lua"
	"github.com/redkit/redkit/server"
)

// files has each file under tests/unit, and how many of its tests run.
var files = []struct {
	name  string
	tests int
}{
	{"type/string", 79}, // one more runs only with jemalloc
	{"type/incr", 31}, {"type/list", 248}, {"type/list-2", 2}, {"type/list-3", 11},
	{"type/hash", 72}, {"type/set", 114}, {"type/zset", 314},
	{"expire", 58}, {"keyspace", 45}, {"scan", 18}, {"multi", 32}, {"dump", 9}, {"sort", 53}, {"pubsub", 33}, {"protocol", 19},
	{"type/stream", 66}, {"type/stream-cgroups", 55}, {"bitops", 45}, {"bitfield", 18}, {"hyperloglog", 19}, {"geo", 64}, {"scripting", 190},
	{"functions", 87}, // not among the 1,596
}

var result = regexp.MustCompile(`(?m)^\[(ok|err)\]: (.*?)(?: \(\d+ ms\)| in tests/\S+)?$`)

func TestSuite(t *testing.T) {
	source := os.Getenv("REDKIT_REDIS_SOURCE")
	require.NotEmpty(t, source, "set REDKIT_REDIS_SOURCE to the folder of Redis 7.2's source")
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	for _, i := range interfaces {
		require.False(t, i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0, "%s is up: run the test with -exec loopback-only", i.Name)
	}

	for _, file := range files {
		t.Run(strings.TrimPrefix(file.name, "type/"), func(t *testing.T) {
			output := runFile(t, source, file.name)
			passed, results := 0, result.FindAllStringSubmatchIndex(output, -1)
			for _, at := range results {
				ok, name := output[at[2]:at[3]] == "ok", output[at[4]:at[5]]
				reason, expected := expectedFailures[name]
				switch {
				case ok:
					passed++
					assert.False(t, expected, "%q passes now", name)
				case expected:
					t.Logf("%q fails: %s", name, reason)
				default:
					t.Errorf("%.500s", output[at[0]:])
				}
			}
			t.Logf("%d of %d pass", passed, file.tests)
			count := len(results)
			assert.Equal(t, file.tests, count, output[max(0, len(output)-1500):])
		})
	}
}

// runFile runs one file against a fresh server, and returns the harness's output.
func runFile(t *testing.T, source, file string) string {
	config := server.DefaultConfig()
	_, err := config.Set("dir", t.TempDir())
	require.NoError(t, err)
	db, err := redkit.Open(config.StoreOptions())
	require.NoError(t, err)
	defer func() { assert.NoError(t, db.Close()) }()
	require.NoError(t, lua.Enable(db, lua.Options{}))
	srv, err := config.NewServer(db, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer func() { assert.NoError(t, srv.Shutdown(context.WithoutCancel(t.Context()))) }()
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	go srv.Serve(l) //nolint:errcheck // the harness notices

	harness := exec.CommandContext(t.Context(), "tclsh", "tests/test_helper.tcl",
		"--host", "127.0.0.1", "--port", strconv.Itoa(l.Addr().(*net.TCPAddr).Port), "--baseport", "7182",
		"--singledb", "--ignore-encoding", "--ignore-digest", "--durable", "--timeout", "90",
		"--tags", "-needs:debug -needs:repl -needs:pfdebug -needs:config-maxmemory",
		// These name other addresses.
		"--skiptest", "MULTI / EXEC with REPLICAOF",
		"--skiptest", "exec with read commands and stale replica state change",
		"--skiptest", "MIGRATE with multiple keys must have empty key arg",
		"--single", "unit/"+file)
	harness.Dir, harness.Env = source, append(os.Environ(), "TERM=dumb")
	output, err := harness.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); !ran {
		require.NoError(t, err)
	}
	text, _, _ := strings.Cut(string(output), "The End") // a summary follows, which repeats the failures
	return text
}
