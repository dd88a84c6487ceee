//go:build unix

package redkit_test

import (
	"bufio"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
)

// The test runs itself as a child that reads one key in a loop, and stops that process across the key's deadline.
func TestAThawedProcessServesNoDeadKey(t *testing.T) {
	const ttl = 100 * time.Millisecond
	if os.Getenv("REDKIT_TEST_FROZEN") != "" {
		db := openStore(t, redkit.Options{})
		require.NoError(t, db.SetEx("k", "v", ttl))
		deadline := time.Now().UnixMilli() + ttl.Milliseconds()
		_, err := os.Stdout.WriteString("ready\n")
		require.NoError(t, err)
		for alive := true; alive; {
			began := time.Now().UnixMilli()
			_, alive, _ = db.Get("k")
			if alive && began > deadline {
				t.Fatalf("the key was served %d ms after its deadline", began-deadline)
			}
		}
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "REDKIT_TEST_FROZEN=1")
	out, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	require.NoError(t, child.Process.Signal(syscall.SIGSTOP))
	time.Sleep(2 * ttl)
	require.NoError(t, child.Process.Signal(syscall.SIGCONT))
	require.NoError(t, child.Wait())
}
