package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
)

// timeTools runs the redkit program on a snapshot and a log that Redis wrote, with about so many keys.
// "tour" is left out, as it reads no file.
func timeTools(tb testing.TB, keyCounts ...int) {
	program := filepath.Join(tb.TempDir(), "redkit")
	root, err := exec.CommandContext(tb.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/redkit/redkit").Output()
	require.NoError(tb, err, "run this inside the bench module")
	run(tb, "go", "-C", strings.TrimSpace(string(root)), "build", "-o", program, "./cmd/redkit")
	beside := func(name string) string { return filepath.Join(filepath.Dir(realserver.Redis88.Binary), name) }
	fmt.Printf("%8s %-4s %8s  %-28s %9s %9s  %s\n", "keys", "file", "MiB", "subcommand", "ms", "peer ms", "peer")
	for _, keys := range keyCounts {
		snapshot, log := writeFiles(tb, keys)
		for _, file := range []struct{ kind, dir, path, checker, appendOnly string }{
			{"rdb", snapshot, filepath.Join(snapshot, "dump.rdb"), "redis-check-rdb", "no"},
			{"aof", log, filepath.Join(log, "appendonlydir", "appendonly.aof.1.incr.aof"), "redis-check-aof", "yes"},
		} {
			info, err := os.Stat(file.path)
			require.NoError(tb, err)
			row := func(name string, ours func(), peer string, theirs func()) {
				fmt.Printf("%8d %-4s %8.1f  %-28s %9.1f", keys, file.kind, float64(info.Size())/(1<<20), name, milliseconds(ours))
				if theirs != nil {
					fmt.Printf(" %9.1f  %s", milliseconds(theirs), peer)
				}
				fmt.Println()
			}
			onFile := func(subcommand string) func() {
				return func() { run(tb, program, append(strings.Fields(subcommand), file.path)...) }
			}
			row("check", onFile("check"), file.checker, func() { run(tb, beside(file.checker), file.path) })
			for _, subcommand := range []string{"check --deep", "inspect", "export", "export --target redis-7.0"} {
				row(subcommand, onFile(subcommand), "", nil)
			}
			if file.kind == "aof" {
				row("repair", func() { run(tb, program, "repair", file.dir) }, "", nil)
				row("shell", func() { run(tb, program, "shell", file.dir) }, "", nil)
			}
			serve := func(program ...string) func() { return func() { load(tb, program, file.dir, file.appendOnly) } }
			row("serve, until it answers", serve(program, "serve"), "redis-server", serve(realserver.Redis88.Binary))
		}
	}
}

// writeFiles has Redis write mostly strings, and a small collection of each type for every hundred of them.
func writeFiles(tb testing.TB, keys int) (snapshotDir, logDir string) {
	s := realserver.Redis88.Start(tb, "--appendonly", "yes", "--auto-aof-rewrite-percentage", "0")
	p := dial(tb, s.Addr)
	var commands [][]string
	for i := range keys {
		at := scope{size: small, place: i}
		commands = append(commands, at.expand("SET {m,v@new}")...)
		if i%100 == 0 {
			for _, name := range []string{"list", "hash", "set", "ints", "zset", "stream"} {
				at.key = name + ":" + strconv.Itoa(i)
				commands = append(commands, at.expand(fixtures[name].fill)...)
			}
		}
	}
	p.ask(encode(append(commands, []string{"SAVE"})...))
	s.Kill()
	snapshotDir = tb.TempDir()
	require.NoError(tb, os.Rename(filepath.Join(s.Dir, "dump.rdb"), filepath.Join(snapshotDir, "dump.rdb")))
	return snapshotDir, s.Dir
}

func run(tb testing.TB, program string, args ...string) {
	var complaints strings.Builder
	process := exec.CommandContext(tb.Context(), program, args...)
	process.Stderr = &complaints
	require.NoError(tb, process.Run(), "%s %s: %s", program, args, &complaints)
}

// load starts a server on a private socket, and ends it once it has its data.
func load(tb testing.TB, program []string, dir, appendOnly string) {
	socket := filepath.Join(tb.TempDir(), "s")
	process := exec.CommandContext(tb.Context(), program[0],
		append(program[1:], "--port", "0", "--unixsocket", socket, "--dir", dir, "--save", "", "--appendonly", appendOnly)...)
	require.NoError(tb, process.Start())
	loaded := false
	for start := time.Now(); !loaded && time.Since(start) < time.Minute; time.Sleep(200 * time.Microsecond) {
		loaded = hasKeys(tb, socket)
	}
	require.NoError(tb, process.Process.Kill())
	require.Error(tb, process.Wait())
	require.True(tb, loaded, "%s did not load its data", program)
}

func hasKeys(tb testing.TB, socket string) bool {
	conn, err := new(net.Dialer).DialContext(tb.Context(), "unix", socket)
	if err != nil {
		return false
	}
	defer func() { require.NoError(tb, conn.Close()) }()
	var keys int
	if _, err = io.WriteString(conn, "DBSIZE\r\n"); err == nil {
		_, err = fmt.Fscanf(conn, ":%d", &keys)
	}
	return err == nil && keys > 0
}

func milliseconds(f func()) float64 {
	samples := make([]float64, rounds)
	for i := range samples {
		start := time.Now()
		f()
		samples[i] = time.Since(start).Seconds() * 1e3
	}
	return median(samples)
}
