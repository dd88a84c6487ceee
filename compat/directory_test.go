package compat

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/resp"
)

const (
	logDir   = "appendonlydir"
	manifest = logDir + "/appendonly.aof.manifest"
)

var firstSeed = flag.Uint64("directory.seed", 0, "the first seed of the histories that real servers and redkit hand each other")

func open(t *testing.T, options redkit.Options) *redkit.DB {
	t.Helper()
	options.Logger = slog.New(slog.DiscardHandler)
	db, err := redkit.Open(options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func contentsOf(t *testing.T, db *redkit.DB) rig.Contents {
	store := bridge.Open(db).Handle.Store()
	dump, err := rig.Dump(store, store.Now())
	require.NoError(t, errors.Join(err, store.Check()))
	return dump.Contents
}

var tightLimits = redkit.Limits{HashEntries: 2, IntsetEntries: 2, SetEntries: -1, ZSetEntries: 2, ListFill: 2, ListCompressDepth: 1}

// requireHolds opens a copy of a directory in each mode in turn, and with other encodings.
func requireHolds(t *testing.T, dir string, want rig.Contents, what string) {
	t.Helper()
	dir = copyOf(t, dir)
	for i, options := range []redkit.Options{{}, {Limits: tightLimits}, {Persistence: redkit.Persistence{SnapshotsOnly: true}}, {}} {
		options.Dir = dir
		db := open(t, options)
		require.NoError(t, contentsOf(t, db).Diff(want, 0), "%s, opening %d", what, i)
		require.NoError(t, db.Close())
	}
}

// sender runs a command, which may fail.
type sender func(args ...string) resp.Value

func senderOf(t *testing.T, db *redkit.DB) sender {
	session := db.NewSession()
	return func(args ...string) resp.Value {
		reply, _ := session.Do(t.Context(), args...) // the reply has the error
		return reply
	}
}

func (send sender) must(t *testing.T, args ...string) {
	t.Helper()
	reply := send(args...)
	require.NotEqual(t, resp.Error, reply.Kind, "%.100q: %s", args, reply.Text)
}

// replaysUnevenly spots the options whose result depends on who replays them. A BITFIELD whose every write fails
// grows the string, and is not logged. A count of entries read past those added is cut only by Redis 8.8 and redkit.
func replaysUnevenly(arg string) bool {
	return slices.Contains([]string{"FAIL", "ENTRIESREAD", "ENTRIESADDED"}, strings.ToUpper(arg))
}

// play sends a random history with transactions in it. It ends with keys of each type that die, or are saved from it.
func (send sender) play(t *testing.T, seed uint64) {
	options := today()
	options.Seed, options.Length = seed, 1000
	commands, err := history.New(options)
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(seed, 1))
	for run := range slices.Chunk(slices.Collect(commands), 5) {
		together := random.IntN(4) == 0
		if together {
			send("MULTI")
		}
		for _, c := range run {
			if !slices.ContainsFunc(c.Args, replaysUnevenly) {
				send(c.Args...)
			}
		}
		if together {
			send("EXEC")
		}
	}

	const brief = 10 * time.Millisecond
	adds := [][]string{{"APPEND"}, {"RPUSH"}, {"SADD"}, {"HSET", "field"}, {"ZADD", "1"}}
	key := func(fate string, add []string) string { return fmt.Sprint(fate, add[0], seed) }
	put := func(fate string, add []string, element string) {
		send.must(t, slices.Concat(add[:1], []string{key(fate, add)}, add[1:], []string{element})...)
	}
	send.must(t, "MULTI")
	for _, add := range adds {
		for _, fate := range []string{"dead", "reborn", "saved"} {
			put(fate, add, "first")
			send.must(t, "PEXPIRE", key(fate, add), strconv.FormatInt(brief.Milliseconds(), 10))
			put(fate, add, "second")
		}
		send.must(t, "PERSIST", key("saved", add))
	}
	send.must(t, "EXEC")
	time.Sleep(2 * brief)
	for _, add := range adds {
		put("reborn", add, "third")
	}
}

// startLogging starts a server that keeps a log. It has written a command by the time that it replies.
func startLogging(t *testing.T, product realserver.Product, dir string, flags ...string) (*realserver.Server, *realserver.Client) {
	t.Helper()
	server := product.StartIn(t, dir, append(flags, "--appendonly", "yes", "--appendfsync", "no", "--hz", "500", "--aof-load-truncated", "yes")...)
	return server, server.Dial(t)
}

// restarted returns what a server finds in its own log, which lacks some changes to consumer groups.
func restarted(t *testing.T, product realserver.Product, dir string) rig.Contents {
	server, client := startLogging(t, product, copyOf(t, dir))
	defer server.Kill()
	return client.Dump()
}

func awaitRewrite(t *testing.T, client *realserver.Client) {
	for !strings.Contains(client.Must("INFO", "persistence").Text, "aof_rewrite_in_progress:0") {
		time.Sleep(time.Millisecond)
	}
	require.Contains(t, client.Must("INFO", "persistence").Text, "aof_last_bgrewrite_status:ok")
}

// asSingleFile joins a base and its increment, which is what Redis 6 keeps.
func asSingleFile(t *testing.T, dir string) string {
	var joined []byte
	for _, kind := range []string{"*.base.*", "*.incr.aof"} {
		parts, err := filepath.Glob(filepath.Join(dir, logDir, kind))
		require.NoError(t, err)
		require.Len(t, parts, 1)
		part, err := os.ReadFile(parts[0])
		require.NoError(t, err)
		joined = append(joined, part...)
	}
	single := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(single, "appendonly.aof"), joined, 0o600))
	return single
}

// eachServer runs a test for each product and variant, with seeds that no other run has.
func eachServer(t *testing.T, variants []string, test func(t *testing.T, product realserver.Product, variant string, seed uint64)) {
	for i, product := range realserver.All {
		for j, variant := range variants {
			t.Run(product.Name+"/"+variant, func(t *testing.T) {
				t.Parallel()
				test(t, product, variant, *firstSeed+uint64(100*i+10*j))
			})
		}
	}
}

func TestOpensRealLogs(t *testing.T) {
	flags := map[string][]string{
		"RDB base":     nil,
		"command base": {"--aof-use-rdb-preamble", "no"},
		"timestamps":   {"--aof-use-rdb-preamble", "no", "--aof-timestamp-enabled", "yes"},
	}
	eachServer(t, slices.Sorted(maps.Keys(flags)), func(t *testing.T, product realserver.Product, variant string, seed uint64) {
		server, theirs := startLogging(t, product, t.TempDir(), flags[variant]...)
		for round := range uint64(3) {
			if round > 0 {
				theirs.Must("BGREWRITEAOF")
			}
			sender(theirs.Do).play(t, seed+round)
			awaitRewrite(t, theirs)
			want := restarted(t, product, server.Dir)
			requireHolds(t, server.Dir, want, "their directory")
			requireHolds(t, asSingleFile(t, server.Dir), want, "their single file")
		}
	})
}

// checker is a product's redis-check-aof or redis-check-rdb, which are the server under those names.
func checker(t *testing.T, product realserver.Product, tool, path string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), product.Binary, path)
	command.Args[0] = tool
	return command
}

func check(t *testing.T, product realserver.Product, tool, path, verdict string) {
	t.Helper()
	output, err := checker(t, product, tool, path).CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), verdict)
}

func checkLog(t *testing.T, product realserver.Product, dir string) {
	t.Helper()
	check(t, product, "redis-check-aof", filepath.Join(dir, manifest), "All AOF files and manifest are valid")
}

func TestRealServersStartOnOurDirectory(t *testing.T) {
	eachServer(t, []string{"log", "snapshots"}, func(t *testing.T, product realserver.Product, variant string, seed uint64) {
		dir, logging := t.TempDir(), variant == "log"
		for round := range uint64(3) {
			db := open(t, redkit.Options{Dir: dir, Fsync: redkit.FsyncNever, Persistence: redkit.Persistence{SnapshotsOnly: !logging}})
			if logging && round == 2 {
				require.NoError(t, db.Rewrite(t.Context()))
			}
			senderOf(t, db).play(t, seed+round)
			want, copied := contentsOf(t, db), copyOf(t, dir) // as a kill leaves it
			require.NoError(t, db.Close())
			if !logging {
				check(t, product, "redis-check-rdb", filepath.Join(dir, "dump.rdb"), "RDB looks OK")
				require.NoError(t, product.StartIn(t, copyOf(t, dir)).Dial(t).Dump().Diff(want, 0))
				continue
			}
			for _, dir := range []string{copied, copyOf(t, dir)} {
				checkLog(t, product, dir)
				_, theirs := startLogging(t, product, dir)
				require.NoError(t, theirs.Dump().Diff(want, 0))
			}
		}
	})
}

func TestTakingTurnsWithRealServers(t *testing.T) {
	turns := []string{"append", "rewrite", "append after a torn tail", "save beside the log", "save with no log"}
	eachServer(t, turns, func(t *testing.T, product realserver.Product, turn string, seed uint64) {
		dir, logging := t.TempDir(), turn != "save with no log"
		options := redkit.Options{Dir: dir, Fsync: redkit.FsyncNever, Persistence: redkit.Persistence{SnapshotsOnly: !logging}}
		want := rig.Contents{}
		for round := range uint64(2) {
			db := open(t, options)
			require.NoError(t, contentsOf(t, db).Diff(want, 0), "we take over")
			senderOf(t, db).play(t, seed+2*round)
			want = contentsOf(t, db)
			require.NoError(t, db.Close())
			if turn == "append after a torn tail" {
				tear(t, options)
			}

			var server *realserver.Server
			if logging {
				server, _ = startLogging(t, product, dir)
			} else {
				server = product.StartIn(t, dir, "--hz", "500")
			}
			theirs := server.Dial(t)
			require.NoError(t, theirs.Dump().Diff(want, 0), "they take over")
			if turn == "rewrite" {
				theirs.Must("BGREWRITEAOF")
			}
			sender(theirs.Do).play(t, seed+2*round+1)
			awaitRewrite(t, theirs)
			want = theirs.Dump()
			if strings.HasPrefix(turn, "save") {
				theirs.Must("SAVE")
			}
			server.Kill()
			if logging {
				// Beside a log, a snapshot wins only if it is from a later second.
				saved := want
				if want = restarted(t, product, dir); turn == "save beside the log" && opensTo(t, dir, saved) {
					want = saved
				}
			}
			requireHolds(t, dir, want, "what they leave")
		}
	})
}

// opensTo reports whether a directory has these contents.
func opensTo(t *testing.T, dir string, want rig.Contents) bool {
	return contentsOf(t, open(t, redkit.Options{Dir: copyOf(t, dir)})).Diff(want, 0) == nil
}

// tear leaves a log that ends in the middle of a write.
func tear(t *testing.T, options redkit.Options) {
	db := open(t, options)
	require.NoError(t, errors.Join(db.Set("torn", strings.Repeat("x", 1000)), db.Close()))
	increments, err := filepath.Glob(filepath.Join(options.Dir, logDir, "*.incr.aof"))
	require.NoError(t, err)
	require.Len(t, increments, 1)
	info, err := os.Stat(increments[0])
	require.NoError(t, err)
	require.NoError(t, os.Truncate(increments[0], info.Size()-500))
}
