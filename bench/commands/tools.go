package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
)

// toolTable prints the times of the redkit program.
type toolTable struct {
	tb      testing.TB
	program string
	target  *realserver.Server // of migrations
	timed   map[string]bool    // the subcommands
}

// dataFile is a snapshot or a log that Redis wrote.
type dataFile struct {
	keys            int
	kind, dir, path string
	commands        string // the path of the commands that have made the data
}

// timeTools runs the redkit program on files with about so many keys. It fails if it has missed a subcommand.
func timeTools(tb testing.TB, keyCounts ...int) {
	t := toolTable{tb, filepath.Join(tb.TempDir(), "redkit"), realserver.Redis88.Start(tb), map[string]bool{}}
	root, err := exec.CommandContext(tb.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/redkit/redkit").Output()
	require.NoError(tb, err, "run this inside the bench module")
	run(tb, "go", "-C", strings.TrimSpace(string(root)), "build", "-o", t.program, "./cmd/redkit")
	fmt.Printf("%8s %-6s %8s  %-28s %9s %9s  %s\n", "keys", "file", "MiB", "subcommand", "ms", "peer ms", "peer")
	t.row(dataFile{}, "tour, until it has a page", milliseconds(nil, t.tour), "", 0)
	for _, keys := range keyCounts {
		snapshot, log := writeFiles(tb, keys, mostlyStrings(keys))
		t.timeFile(snapshot, "redis-check-rdb", "no")
		t.timeFile(log, "redis-check-aof", "yes")
		for _, subcommand := range []string{"repair", "shell"} {
			t.row(log, subcommand, t.time(nil, subcommand, log.dir), "", 0)
		}
		snapshot, _ = writeFiles(tb, keys, smallHashes(keys))
		snapshot.kind = "hashes"
		t.timeMigration(snapshot)
	}
	help, err := exec.CommandContext(tb.Context(), t.program, "--help").Output()
	require.NoError(tb, err)
	listed := regexp.MustCompile(`(?m)^  (\w+)  +[A-Z]`).FindAllSubmatch(help, -1)
	require.NotEmpty(tb, listed)
	for _, subcommand := range listed {
		require.Contains(tb, t.timed, string(subcommand[1]), "a subcommand is not timed")
	}
}

func (t toolTable) timeFile(f dataFile, checker, appendOnly string) {
	t.row(f, "check", t.time(nil, "check", f.path), checker, milliseconds(nil, func() { run(t.tb, redisTool(checker), f.path) }))
	for _, subcommand := range []string{"check --deep", "inspect", "export", "export --target redis-7.0"} {
		t.row(f, subcommand, t.time(nil, subcommand, f.path), "", 0)
	}
	serve := func(program ...string) float64 {
		return milliseconds(nil, func() { load(t.tb, program, f.dir, appendOnly) })
	}
	t.row(f, "serve, until it answers", serve(t.program, "serve"), "redis-server", serve(realserver.Redis88.Binary))
	t.timeMigration(f)
}

// timeMigration has a peer that gets ready-made commands, and neither checks nor verifies anything.
func (t toolTable) timeMigration(f dataFile) {
	url, target := "redis://"+t.target.Addr, t.target.Dial(t.tb)
	empty := func() { target.Must("FLUSHALL") }
	piped := milliseconds(empty, func() {
		commands, err := os.Open(f.commands)
		require.NoError(t.tb, err)
		process := exec.CommandContext(t.tb.Context(), redisTool("redis-cli"), "-u", url, "--pipe")
		process.Stdin = commands
		require.NoError(t.tb, errors.Join(process.Run(), commands.Close()))
	})
	t.row(f, "migrate", t.time(empty, "migrate", f.path, url), "redis-cli --pipe", piped)
}

func (t toolTable) time(prepare func(), subcommand string, operands ...string) float64 {
	return milliseconds(prepare, func() { run(t.tb, t.program, append(strings.Fields(subcommand), operands...)...) })
}

func (t toolTable) row(f dataFile, name string, ours float64, peer string, theirs float64) {
	var size int64
	if f.path != "" {
		info, err := os.Stat(f.path)
		require.NoError(t.tb, err)
		size = info.Size()
	}
	t.timed[strings.TrimSuffix(strings.Fields(name)[0], ",")] = true
	fmt.Printf("%8d %-6s %8.1f  %-28s %9.1f", f.keys, f.kind, float64(size)/(1<<20), name, ours)
	if peer != "" {
		fmt.Printf(" %9.1f  %s", theirs, peer)
	}
	fmt.Println()
}

// tour starts one, and ends it once it has served its page.
func (t toolTable) tour() {
	process := exec.CommandContext(t.tb.Context(), t.program, "tour")
	out, err := process.StdoutPipe()
	require.NoError(t.tb, err)
	require.NoError(t.tb, process.Start())
	defer func() {
		require.NoError(t.tb, process.Process.Kill())
		require.Error(t.tb, process.Wait())
	}()
	var url string
	_, err = fmt.Fscanln(out, &url)
	require.NoError(t.tb, err)
	request, err := http.NewRequestWithContext(t.tb.Context(), http.MethodGet, url, nil)
	require.NoError(t.tb, err)
	page, err := http.DefaultClient.Do(request)
	require.NoError(t.tb, err)
	_, err = io.Copy(io.Discard, page.Body)
	require.NoError(t.tb, errors.Join(err, page.Body.Close()))
	require.Equal(t.tb, http.StatusOK, page.StatusCode)
}

func redisTool(name string) string {
	return filepath.Join(filepath.Dir(realserver.Redis88.Binary), name)
}

// mostlyStrings adds a small collection of each type for every hundred strings.
func mostlyStrings(keys int) (commands [][]string) {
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
	return commands
}

func smallHashes(keys int) (commands [][]string) {
	for i := range keys {
		n := strconv.Itoa(i * 7919)
		commands = append(commands, []string{"HSET", "user:" + n, "name", "n" + n, "email", n + "@example.com", "age", strconv.Itoa(i % 90), "city", "Oslo"})
	}
	return commands
}

func writeFiles(tb testing.TB, keys int, commands [][]string) (snapshot, log dataFile) {
	s := realserver.Redis88.Start(tb, "--appendonly", "yes", "--auto-aof-rewrite-percentage", "0")
	p := dial(tb, s.Addr)
	p.ask(encode(append(commands, []string{"SAVE"})...))
	s.Kill()
	dir, logged := tb.TempDir(), filepath.Join(s.Dir, "appendonlydir", "appendonly.aof.1.incr.aof")
	plain := filepath.Join(tb.TempDir(), "commands") // opening the log adds lines that only a loader skips
	require.NoError(tb, os.WriteFile(plain, encode(commands...), 0o600))
	snapshot = dataFile{keys, "rdb", dir, filepath.Join(dir, "dump.rdb"), plain}
	require.NoError(tb, os.Rename(filepath.Join(s.Dir, "dump.rdb"), snapshot.path))
	return snapshot, dataFile{keys, "aof", s.Dir, logged, plain}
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

// milliseconds returns the median time of f. Prepare may be nil, and is not timed.
func milliseconds(prepare, f func()) float64 {
	samples := make([]float64, rounds)
	for i := range samples {
		if prepare != nil {
			prepare()
		}
		start := time.Now()
		f()
		samples[i] = time.Since(start).Seconds() * 1e3
	}
	return median(samples)
}
