package compat

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/persist"
	"github.com/redkit/redkit/resp"
	"github.com/redkit/redkit/server"
	"github.com/redkit/redkit/server/servertest"
)

// migrator is the path of the redkit command.
type migrator string

func buildMigrator(t *testing.T) migrator {
	path := filepath.Join(t.TempDir(), "redkit.exe")
	output, err := exec.CommandContext(t.Context(), "go", "build", "-C", "..", "-o", path, "./cmd/redkit").CombinedOutput()
	require.NoError(t, err, "%s", output)
	return migrator(path)
}

// start returns a function that waits for an exit code, and returns all that was printed.
func (m migrator) start(t *testing.T, args ...string) (process *os.Process, wait func(code int) string) {
	var output bytes.Buffer
	temporary := t.TempDir()
	command := exec.CommandContext(t.Context(), string(m), append([]string{"migrate"}, args...)...)
	command.Stdout, command.Stderr, command.Env = &output, &output, append(os.Environ(), "TMPDIR="+temporary)
	require.NoError(t, command.Start())
	return command.Process, func(code int) string {
		t.Helper()
		_ = command.Wait() // the code tells
		require.Equal(t, code, command.ProcessState.ExitCode(), "%.4000s", &output)
		left, err := os.ReadDir(temporary)
		require.NoError(t, err)
		assert.Empty(t, left)
		return output.String()
	}
}

func (m migrator) run(t *testing.T, code int, args ...string) string {
	t.Helper()
	_, wait := m.start(t, args...)
	return wait(code)
}

const migratedLibrary = "#!lua name=greetings\nredis.register_function('hello', function() return 'hi' end)"

// origin is a running redkit with every type, in databases 0 and 5 at least.
type origin struct {
	*realserver.Client
	sources map[string]string // each way to name its data
	want    rig.Contents
}

func newOrigin(t *testing.T, seed uint64, fieldTTLs bool) origin {
	dir, file := t.TempDir(), filepath.Join(t.TempDir(), "dump.rdb")
	live := servertest.NewWith(t, redkit.Options{Dir: dir, Fsync: redkit.FsyncNever}, server.Options{})
	c := (&realserver.Server{Addr: live.Addr()}).Dial(t)
	commands, err := history.New(history.Options{Seed: seed, Length: 1000, Now: time.Now().UnixMilli(), FieldTTLs: fieldTTLs})
	require.NoError(t, err)
	for command := range commands {
		c.Do(command.Args...)
	}
	c.Must("FUNCTION", "LOAD", migratedLibrary)
	for _, database := range []string{"5", "0"} {
		c.Must("SELECT", database)
		fillEveryType(c, database, fieldTTLs)
	}
	require.NoError(t, live.DB.SaveFile(t.Context(), file))
	return origin{c, map[string]string{"file": file, "directory": dir, "live": "redis://" + live.Addr()}, c.Dump()}
}

func fillEveryType(c *realserver.Client, mark string, fieldTTLs bool) {
	for _, size := range []int{3, 600} {
		add := func(command, key string, element func(n string) []string) {
			args := []string{command, key + ":" + strconv.Itoa(size)}
			for i := range size {
				args = append(args, element(strconv.Itoa(i))...)
			}
			c.Must("DEL", args[1]) // which the history may have used
			c.Must(args...)
		}
		add("RPUSH", "list", func(n string) []string { return []string{n, "\x00\xff" + n} })
		add("SADD", "integers", func(n string) []string { return []string{n} })
		add("SADD", "set", func(n string) []string { return []string{mark + "m" + n} })
		add("HSET", "hash", func(n string) []string { return []string{"f" + n, n} })
		add("ZADD", "zset", func(n string) []string { return []string{n + ".1", n, "-inf", "low", "5e18", "high"} })
		add("PFADD", "visitors", func(n string) []string { return []string{n} })
		if fieldTTLs {
			add("HSET", "timed", func(n string) []string { return []string{"f" + n, n} })
			c.Must("HEXPIRE", "timed:"+strconv.Itoa(size), "100000", "FIELDS", "2", "f0", "f2")
		}
	}
	for i := range 150 {
		c.Must("XADD", "events", "1-"+strconv.Itoa(i), "n", strconv.Itoa(i))
	}
	for line := range strings.Lines(`MSET plain text number 12 "" "" "\xff\n" binary
		SET session token EX 100000
		EXPIRE list:3 100000
		SETBIT bits 100000 1
		GEOADD places 13.36 38.11 Palermo
		XGROUP CREATE events workers 0
		XREADGROUP GROUP workers ada COUNT 5 STREAMS events >
		XCLAIM events workers bob 0 1-1
		XGROUP CREATECONSUMER events workers idle
		XDEL events 1-2
		XGROUP CREATE quiet workers $ MKSTREAM`) {
		c.Must(splitLine(line)...)
	}
	c.Must("RPUSH", "awkward list", strings.Repeat("x", 16_378), "-1")
	c.Must("XADD", "awkward stream", "1-1", "f", strings.Repeat("x", 16_378))
	c.Must("SET", "long", strings.Repeat(mark, 300_000))
}

func splitLine(line string) (args []string) {
	words, err := resp.Split([]byte(line))
	if err != nil {
		panic(err)
	}
	for _, word := range words {
		args = append(args, string(word))
	}
	return args
}

// only returns one database's keys, as those of database 0.
func (o origin) only(database int) rig.Contents {
	chosen := rig.Contents{}
	for key, item := range o.want {
		if key.Database == database {
			chosen[rig.Key{Name: key.Name}] = item
		}
	}
	return chosen
}

func clusterContents(c *realserver.Cluster) rig.Contents {
	all := rig.Contents{}
	for _, node := range c.Nodes {
		maps.Copy(all, node.Dump())
	}
	return all
}

func writeSnapshot(t *testing.T, fill func(*persist.Writer)) string {
	var b bytes.Buffer
	w := persist.NewWriter(&b, persist.WriterOptions{Target: persist.Redis74})
	fill(w)
	require.NoError(t, w.Close())
	path := filepath.Join(t.TempDir(), "dump.rdb")
	require.NoError(t, os.WriteFile(path, b.Bytes(), 0o600))
	return path
}

// putNumbered writes keys that start with a prefix, each with 100 bytes.
func putNumbered(w *persist.Writer, prefix string, n int) {
	for i := range n {
		w.Key(prefix+strconv.Itoa(i), persist.Meta{})
		w.String(strings.Repeat("v", 100))
	}
}

// awaitHeldWrites waits until a paused server holds up some client, or none.
func awaitHeldWrites(t *testing.T, c *realserver.Client, some bool) {
	t.Helper()
	limit := time.Now().Add(30 * time.Second)
	for strings.Contains(c.Must("INFO", "clients").Text, "\nblocked_clients:0") == some {
		require.True(t, time.Now().Before(limit), "the clients never get there")
		time.Sleep(2 * time.Millisecond)
	}
}
