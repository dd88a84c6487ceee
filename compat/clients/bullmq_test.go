package clients_test

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// BullMQ compares deadlines with its own clock, so it gets the real program and not servertest.
func TestBullMQ(t *testing.T) {
	dir := t.TempDir()
	program, socket := filepath.Join(dir, "redkit.exe"), filepath.Join(dir, "s")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", program, "./cmd/redkit")
	build.Dir = "../.."
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)

	serve := exec.CommandContext(t.Context(), program, "serve", "--port", "0", "--unixsocket", socket, "--dir", dir, "--appendonly", "yes")
	log := bufio.NewScanner(must(serve.StdoutPipe()))
	require.NoError(t, serve.Start())
	t.Cleanup(func() { _ = serve.Wait() }) // the test's context has killed it
	for ready := regexp.MustCompile("Ready to accept"); !ready.Match(log.Bytes()); {
		require.True(t, log.Scan(), "the server has not started")
	}

	runNode(t, "bullmq", socket)
	c := redis.NewClient(&redis.Options{Network: "unix", Addr: socket})
	t.Cleanup(func() { require.NoError(t, c.Close()) })
	require.Equal(t, "bullmq", must(c.Get(t.Context(), "finished").Result()))
}
