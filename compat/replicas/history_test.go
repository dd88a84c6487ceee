package replicas

import (
	"context"
	"flag"
	"log/slog"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/internal/uplink/uplinktest"
	"github.com/redkit/redkit/replication"
	"github.com/redkit/redkit/server"
	"github.com/redkit/redkit/server/servertest"
)

var (
	rounds = flag.Int("rounds", 12, "how often each history is cut and compared")
	seed   = flag.Uint64("seed", 1, "the first seed")

	quiet = slog.New(slog.DiscardHandler)
	// A fast tick ends blocking commands on time, and notices a finished snapshot.
	prompt = []string{"--hz", "500", "--repl-diskless-sync-delay", "0", "--repl-backlog-size", "64mb"}
)

// patience only keeps a broken test from hanging.
const patience = time.Minute

func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for start := time.Now(); !condition(); time.Sleep(2 * time.Millisecond) {
		require.Less(t, time.Since(start), patience, "waiting for %s", what)
	}
}

// node is a server of either kind.
type node struct {
	*realserver.Client
	addr string
}

func connect(t *testing.T, addr string) node {
	return node{(&realserver.Server{Addr: addr}).Dial(t), addr}
}

func startReal(t *testing.T, p realserver.Product, flags ...string) node {
	return connect(t, p.Start(t, slices.Concat(prompt, flags)...).Addr)
}

func startOurs(t *testing.T) (node, *redkit.DB) {
	s := servertest.NewWith(t, redkit.Options{}, server.Options{Logger: quiet, Settings: map[string]string{"repl-backlog-size": "64mb"}})
	return connect(t, s.Addr()), s.DB
}

func (n node) info(field string) string {
	match := regexp.MustCompile(`(?m)^` + field + `:(.*)\r`).FindStringSubmatch(n.Must("INFO", "replication", "stats").Text)
	if match == nil {
		return ""
	}
	return match[1]
}

func (n node) replicate(addr string) {
	n.Must(append([]string{"REPLICAOF"}, strings.Split(addr, ":")...)...)
}

func (n node) awaitStep(t *testing.T, primary node) {
	t.Helper()
	await(t, "a replica to catch up", func() bool {
		require.NotContains(t, n.info("master_link_error"), "cannot be applied")
		return n.info("master_link_status") == "up" && n.info("master_replid") == primary.info("master_replid") &&
			n.info("master_repl_offset") == primary.info("master_repl_offset")
	})
}

func (n node) libraries() []string {
	code := slices.DeleteFunc(rig.Leaves(n.Must("FUNCTION", "LIST", "WITHCODE")), func(s string) bool { return !strings.HasPrefix(s, "#!") })
	return slices.Sorted(slices.Values(code))
}

func dump(t *testing.T, db *redkit.DB) rig.Contents {
	s, err := rig.Dump(bridge.Open(db).Handle.Store(), time.Now().UnixMilli())
	require.NoError(t, err)
	return s.Contents
}

// withinEntriesAdded lowers an ENTRIESREAD that may be beyond the entries added. Redis 8.8 passes such an
// XGROUP on as it is, and caps it again on its replicas. The others do not cap it. A replica cannot tell which is meant.
func withinEntriesAdded(args []string) []string {
	for i := 1; i < len(args); i++ {
		if n, _ := strconv.Atoi(args[i]); n > 0 && strings.EqualFold(args[i-1], "ENTRIESREAD") {
			args[i] = "0"
		}
	}
	return args
}

func follow(t *testing.T, options replication.Options) (*redkit.DB, *replication.Follower) {
	db, err := redkit.Open(redkit.Options{})
	require.NoError(t, err)
	options.Logger = quiet
	f, err := replication.Follow(db, options)
	require.NoError(t, err)
	t.Cleanup(func() {
		f.Close()
		require.NoError(t, db.Close())
	})
	return db, f
}

func catchUp(t *testing.T, f *replication.Follower) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	require.NoError(t, f.CatchUp(ctx))
}

// play runs a history on a primary, a round at a time. The replicas attach after the first round.
// Each later one has a cut at a random byte of one of the links, and ends with a comparison.
func play(t *testing.T, p realserver.Product, primary node, adapt func([]string) []string, attach func() []*uplinktest.Proxy, compare func()) {
	writer, rng := connect(t, primary.addr), rand.New(rand.NewPCG(*seed, 2))
	writer.Must("FUNCTION", "LOAD", "#!lua name=first\nredis.register_function('one', function() return 1 end)")
	var proxies []*uplinktest.Proxy
	for round := range uint64(*rounds) {
		commands, err := history.New(history.Options{Seed: *seed*1000 + round, Length: 400, Now: time.Now().UnixMilli(), FieldTTLs: p != realserver.Redis70})
		require.NoError(t, err)
		for c := range commands {
			writer.Do(adapt(c.Args)...) // many are meant to fail
		}
		if round == 0 {
			proxies = attach()
		}
		compare()
		if round == 1 {
			writer.Must("FUNCTION", "LOAD", "#!lua name=second\nredis.register_function('two', function() return 2 end)")
			writer.Must("EVAL", "redis.call('SET', KEYS[1], 1) return redis.call('INCR', KEYS[1])", "1", "scripted")
		}
		proxies[round%uint64(len(proxies))].CutAfter(rng.Int64N(3000))
	}
	for _, proxy := range proxies {
		assert.Positive(t, proxy.Cuts())
	}
}

// real ─ proxy ─ redkit ─ proxy ─ real
//
// The standard is a witness, a real replica of the primary, as that keeps a few changes to itself, such as a consumer that claims nothing.
func TestAsAReplica(t *testing.T) {
	for _, p := range realserver.All {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			primary, witness, last := startReal(t, p), startReal(t, p), startReal(t, p)
			middle, db := startOurs(t)
			play(t, p, primary, withinEntriesAdded, func() []*uplinktest.Proxy {
				upper, lower := uplinktest.NewProxy(t, primary.addr), uplinktest.NewProxy(t, middle.addr)
				upper.CutAfter(200) // inside the snapshot
				middle.replicate(upper.Addr)
				middle.awaitStep(t, primary)
				require.NoError(t, dump(t, db).Diff(primary.Dump(), 0)) // as the real replica starts from it
				last.replicate(lower.Addr)
				witness.replicate(primary.addr)
				return []*uplinktest.Proxy{upper, lower}
			}, func() {
				middle.awaitStep(t, primary)
				last.awaitStep(t, primary)
				witness.awaitStep(t, primary)
				want := witness.Dump()
				require.NoError(t, last.Dump().Diff(want, 0))
				require.NoError(t, dump(t, db).Diff(want, 0))
				require.Equal(t, primary.libraries(), middle.libraries())
				require.Equal(t, primary.libraries(), last.libraries())
			})
			assert.Equal(t, "3", primary.info("sync_full"))
			assert.Equal(t, "1", middle.info("sync_full"))
		})
	}
}

// redkit ─ proxy ─ real, which sends snapshots from its disk ─ proxy ─ an embedded follower
func TestAsAPrimary(t *testing.T) {
	for _, p := range realserver.All {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			primary, ours := startOurs(t)
			middle := startReal(t, p, "--repl-diskless-sync", "no")
			var db *redkit.DB
			var f *replication.Follower
			play(t, p, primary, slices.Clone, func() []*uplinktest.Proxy {
				upper, lower := uplinktest.NewProxy(t, primary.addr), uplinktest.NewProxy(t, middle.addr)
				middle.replicate(upper.Addr)
				middle.awaitStep(t, primary)
				db, f = follow(t, replication.Options{Addr: lower.Addr})
				return []*uplinktest.Proxy{upper, lower}
			}, func() {
				middle.awaitStep(t, primary)
				await(t, "the follower", func() bool {
					require.NoError(t, f.Err())
					return f.Stats().Connected && strconv.FormatInt(f.Stats().Offset, 10) == primary.info("master_repl_offset")
				})
				want := dump(t, ours)
				require.NoError(t, middle.Dump().Diff(want, 0))
				require.NoError(t, dump(t, db).Diff(want, 0))
				require.Equal(t, primary.libraries(), middle.libraries())
			})
			assert.Equal(t, "1", primary.info("sync_full"))
			assert.Equal(t, int64(1), f.Stats().FullSyncs)
			assert.Contains(t, []string{"", "0"}, middle.info("unexpected_error_replies"))
			assert.Equal(t, int64(1), primary.Must("WAIT", "1", "0").Int)
		})
	}
}
