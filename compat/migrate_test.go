package compat

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/persist"
	"github.com/redkit/redkit/slot"
)

func TestMigrate(t *testing.T) {
	m := buildMigrator(t)
	for i, product := range realserver.All {
		t.Run(product.Name, func(t *testing.T) {
			from, target := newOrigin(t, uint64(i), product != realserver.Redis70), product.Start(t, "--sanitize-dump-payload", "yes")
			t.Run("sources", func(t *testing.T) { m.copiesEveryType(t, from, target) })
			t.Run("differences", func(t *testing.T) { m.findsDifferences(t, from, target, product != realserver.Redis70) })
			t.Run("expiry", func(t *testing.T) { m.letsKeysDie(t, target, product != realserver.Redis70) })
		})
	}
	t.Run("cluster", m.fillsCluster)
	t.Run("refusals", m.refusesBeforeWriting)
	t.Run("memory", m.reportsFullTarget)
	t.Run("interruption", m.resumes)
	t.Run("access", m.logsIn)
}

func (m migrator) copiesEveryType(t *testing.T, from origin, target *realserver.Server) {
	url, to, keys := "redis://"+target.Addr, target.Dial(t), len(from.want)
	for kind, source := range from.sources {
		to.Must("FLUSHALL")
		to.Must("FUNCTION", "FLUSH")
		assert.Contains(t, m.run(t, 0, source, url, "--dry-run"), fmt.Sprintf("would add %d and change 0", keys+1), kind)
		assert.Empty(t, to.Dump())
		assert.Empty(t, to.Must("FUNCTION", "LIST").Elems)

		output := m.run(t, 0, source, url)
		assert.Contains(t, output, fmt.Sprintf("Copied %d keys", keys), kind)
		assert.Contains(t, output, fmt.Sprintf("%d keys equal, 1 library equal", keys), kind)
		require.NoError(t, to.Dump().Diff(from.want, 0), kind)
		assert.Equal(t, "hi", to.Must("FCALL", "hello", "0").Text)
		assert.Regexp(t, fmt.Sprintf("Copied 0 keys to .*, which had %d already", keys), m.run(t, 0, source, url), kind)
	}
}

func (m migrator) findsDifferences(t *testing.T, from origin, target *realserver.Server, fieldTTLs bool) {
	url, to, source := "redis://"+target.Addr, target.Dial(t), from.sources["file"]
	m.run(t, 0, source, url)
	const contents = "has other contents"
	changes := []struct{ command, key, what string }{
		{"SET plain tent", "plain", contents},
		{"LSET list:600 700 x", "list:600", contents},
		{"SMOVE set:3 extra 0m1", "set:3", contents},
		{"HSET hash:600 f7 8", "hash:600", contents},
		{"ZINCRBY zset:3 1e-9 1", "zset:3", contents},
		{"XACK events workers 1-0", "events", contents},
		{"XGROUP DESTROY quiet workers", "quiet", contents},
		{"PERSIST session", "session", "expires never, and should at 2"},
		{"PEXPIREAT hash:3 7258118400001", "hash:3", "expires at 2200-01-01T00:00:00.001Z, and should never"},
		{"EXPIRE list:3 200000", "list:3", "expires at 2"},
		{"SET integers:3 text", "integers:3", "has another type"},
		{"COPY set:600 number REPLACE", "number", "has another type"},
		{"HPERSIST timed:3 FIELDS 1 f0", "timed:3", contents},
		{"HEXPIRE timed:600 200000 FIELDS 1 f2", "timed:600", contents},
	}
	if !fieldTTLs {
		changes = changes[:len(changes)-2]
	}
	for _, change := range changes {
		to.Must(splitLine(change.command)...)
	}
	to.Must("FUNCTION", "LOAD", "REPLACE", migratedLibrary+" -- changed")
	changed := to.Dump()
	to.Must("SELECT", "5")
	to.Must("DEL", "bits", "zset:600")

	listsChanges := func(output string) string {
		for _, change := range changes {
			assert.Contains(t, output, fmt.Sprintf("key %q of database 0 %s", change.key, change.what))
		}
		assert.Contains(t, output, `library "greetings" on `+target.Addr+" has other code")
		assert.Contains(t, output, fmt.Sprintf(", %d different.", len(changes)+1))
		return output
	}
	output := listsChanges(m.run(t, 1, source, url, "--verify-only"))
	assert.Contains(t, output, `key "bits" of database 5 is missing`)
	assert.Contains(t, output, `key "zset:600" of database 5 is missing`)
	listsChanges(m.run(t, 1, source, url, "--dry-run"))
	assert.Contains(t, listsChanges(m.run(t, 0, source, url, "--dry-run", "--overwrite")), "would add 2 ")
	assert.Contains(t, listsChanges(m.run(t, 1, source, url)), "Copied 2 keys")
	require.NoError(t, to.Dump().Diff(changed, 0), "only the missing keys are written")

	m.run(t, 0, source, url, "--overwrite")
	got := to.Dump()
	require.Contains(t, got, rig.Key{Name: "extra"})
	delete(got, rig.Key{Name: "extra"})
	require.NoError(t, got.Diff(from.want, 0))
}

// letsKeysDie has a key and a field die in each of the milliseconds around the run.
func (m migrator) letsKeysDie(t *testing.T, target *realserver.Server, fieldTTLs bool) {
	const dying = 2000
	to, start := target.Dial(t), time.Now().UnixMilli()-100
	to.Must("FLUSHALL")
	file := writeSnapshot(t, func(w *persist.Writer) {
		w.Key("survivor", persist.Meta{})
		w.BeginExpiring(2, 1)
		w.ExpiringField("dead", "", 1)
		w.ExpiringField("alive", "yes", 0)
		for i := range int64(dying) {
			name, at := strconv.FormatInt(i, 10), start+i
			w.Key("string"+name, persist.Meta{ExpireAt: at, HasExpiry: true})
			w.String(name)
			w.Key("list"+name, persist.Meta{ExpireAt: at, HasExpiry: true})
			w.Begin(persist.List, 1)
			w.Member(name)
			if fieldTTLs {
				w.Key("hash"+name, persist.Meta{})
				w.BeginExpiring(2, at)
				w.ExpiringField("first", name, at)
				w.ExpiringField("second", name, at+i%20)
			}
		}
	})
	assert.Contains(t, m.run(t, 0, file, "redis://"+target.Addr), " expired.")
	assert.Equal(t, []string{"alive", "yes"}, rig.Leaves(to.Must("HGETALL", "survivor")))
}

func (m migrator) fillsCluster(t *testing.T) {
	from, cluster := newOrigin(t, 7, true), realserver.Redis88.StartCluster(t, 3, 0, "--repl-diskless-sync-delay", "0")
	newcomer, url := cluster.AddNode(nil), "redis://"+cluster.Nodes[1].Addr
	assert.Regexp(t, `only database 0, .*: \[[\d ]*5[\d ]*\]; pick one with --db; nothing has been written`, m.run(t, 1, from.sources["file"], url))
	assert.Contains(t, m.run(t, 1, from.sources["file"], url+"/5", "--db", "5"), "only database 0")
	assert.Empty(t, clusterContents(cluster))

	for kind, source := range from.sources {
		for _, node := range cluster.Nodes {
			node.Must("FLUSHALL")
			node.Must("FUNCTION", "FLUSH")
		}
		m.run(t, 0, source, url, "--db", "5")
		require.NoError(t, clusterContents(cluster).Diff(from.only(5), 0), kind)
		for _, node := range cluster.Nodes {
			assert.Equal(t, "hi", node.Must("FCALL", "hello", "0").Text, kind)
		}
	}
	assert.Contains(t, m.run(t, 0, from.sources["live"]+"/5", url), "Copied 0 keys")
	assert.Contains(t, m.run(t, 1, from.sources["live"]+"/0", url), `key "long" of database 0 has other contents`)

	back := realserver.Valkey91.Start(t)
	backURL, backTo := "redis://"+back.Addr, back.Dial(t)
	m.run(t, 0, url, backURL, "--one-node")
	require.NoError(t, backTo.Dump().Diff(cluster.Nodes[1].Dump(), 0))
	assert.Contains(t, m.run(t, 0, "redis://"+newcomer.Addr, backURL), "1 library equal")
	require.NoError(t, backTo.Dump().Diff(clusterContents(cluster), 0))
	cluster.Nodes[0].Must("FUNCTION", "LOAD", "REPLACE", migratedLibrary+" -- changed")
	assert.Contains(t, m.run(t, 1, url, backURL), `different code for the function library "greetings"; nothing has been written`)

	// One slot is half moved throughout. Another moves while a node holds up the writes that were sent by the old map.
	const each = 1500
	file := writeSnapshot(t, func(w *persist.Writer) {
		putNumbered(w, "{asked}", each)
		putNumbered(w, "{moved}", 10*each)
	})
	for _, node := range cluster.Nodes {
		node.Must("FLUSHALL")
	}
	asked, moved := cluster.Owner(slot.Of("asked")), cluster.Owner(slot.Of("moved"))
	finish := cluster.BeginMove(newcomer, slot.Of("asked"))
	assert.Contains(t, m.run(t, 1, url, backURL), "slots are changing hands")
	moved.Must("CLIENT", "PAUSE", "60000", "WRITE")
	_, wait := m.start(t, file, url)
	awaitHeldWrites(t, moved.Client, true)
	cluster.MoveSlots(newcomer, slot.Of("moved"))
	moved.Must("CLIENT", "UNPAUSE")
	assert.Contains(t, wait(0), "16,500 keys equal")
	finish()
	assert.EqualValues(t, 11*each, newcomer.Must("DBSIZE").Int)
	assert.Contains(t, asked.Must("INFO", "errorstats").Text, "errorstat_ASK:")
	assert.Contains(t, moved.Must("INFO", "errorstats").Text, "errorstat_MOVED:")
}

func (m migrator) refusesBeforeWriting(t *testing.T) {
	const limit = 1 << 20
	target := realserver.Redis70.Start(t, "--proto-max-bulk-len", strconv.Itoa(limit), "--databases", "4")
	url, to := "redis://"+target.Addr, target.Dial(t)
	noise := make([]byte, limit)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it never fails
	for cause, fill := range map[string]func(*persist.Writer){
		`key "k" in database 0: it has fields with a TTL, which Redis 7.0`: func(w *persist.Writer) {
			w.Key("k", persist.Meta{})
			w.BeginExpiring(1, 1<<45)
			w.ExpiringField("f", "v", 1<<45)
		},
		`key "k" in database 0: it takes 1048577 bytes, and the target takes at most 1048576`: func(w *persist.Writer) {
			w.Key("k", persist.Meta{})
			w.String(string(noise) + "x")
		},
		"raise its proto-max-bulk-len": func(w *persist.Writer) {
			w.Key("k", persist.Meta{})
			w.Begin(persist.Set, 2)
			w.Member(string(noise[:limit/2]))
			w.Member(string(noise[limit/2:]))
		},
		"database 4 of the target: ERR DB index is out of range": func(w *persist.Writer) {
			w.Select(4)
			putNumbered(w, "k", 1)
		},
	} {
		file := writeSnapshot(t, func(w *persist.Writer) {
			putNumbered(w, "early", 3000)
			fill(w)
		})
		assert.Contains(t, m.run(t, 1, file, url), cause)
		assert.Empty(t, to.Dump(), cause)
	}

	file := writeSnapshot(t, func(w *persist.Writer) {
		w.Key("longest", persist.Meta{})
		w.String(string(noise))
		w.Select(9)
		putNumbered(w, "k", 2)
	})
	assert.Contains(t, m.run(t, 1, file, url+"/2"), "[0 9]; pick one with --db")
	m.run(t, 0, file, url+"/2", "--db", "9")
	m.run(t, 0, file, url, "--match", "long*")
	assert.Regexp(t, `db0:keys=1,.*\ndb2:keys=2,`, to.Must("INFO", "keyspace").Text)
}

func (m migrator) reportsFullTarget(t *testing.T) {
	file := writeSnapshot(t, func(w *persist.Writer) { putNumbered(w, "k", 50_000) })
	for policy, cause := range map[string]string{"noeviction": "the target is out of memory", "allkeys-lru": "has evicted keys"} {
		target := realserver.Valkey91.Start(t, "--maxmemory", "4mb", "--maxmemory-policy", policy)
		output := m.run(t, 1, file, "redis://"+target.Addr)
		assert.Contains(t, output, cause)
		assert.Equal(t, policy != "noeviction", strings.Contains(output, "evicts keys when it is full"))
	}
}

func (m migrator) resumes(t *testing.T) {
	from, target := newOrigin(t, 8, false), realserver.Redis88.Start(t)
	url, to := "redis://"+target.Addr, target.Dial(t)
	m.run(t, 0, from.sources["file"], url, "--db", "5")

	to.Must("CLIENT", "PAUSE", "60000", "WRITE")
	process, wait := m.start(t, from.sources["live"], url)
	awaitHeldWrites(t, to, true)
	require.NoError(t, process.Signal(os.Interrupt))
	assert.Contains(t, wait(130), "safe to run again")
	awaitHeldWrites(t, to, false)

	_, wait = m.start(t, from.sources["live"], url)
	awaitHeldWrites(t, to, true)
	from.Must("FLUSHALL") // which comes after the instant
	to.Must("CLIENT", "UNPAUSE")
	wait(0)
	require.NoError(t, to.Dump().Diff(from.want, 0))
}

func (m migrator) logsIn(t *testing.T) {
	source, target := realserver.Valkey91.Start(t, "--repl-diskless-sync-delay", "0"), realserver.Redis88.Start(t)
	from, to := source.Dial(t), target.Dial(t)
	from.Must("HSETEX", "k", "EX", "100000", "FIELDS", "1", "f", "v")
	from.Must("CONFIG", "SET", "requirepass", "secret1")
	to.Must("ACL", "SETUSER", "app", "on", ">secret/2", "~*", "+@all", "-config")
	to.Must("CONFIG", "SET", "requirepass", "secret3")

	for _, urls := range [][]string{
		{"redis://:secret0@" + source.Addr, "redis://:secret3@" + target.Addr},
		{"redis://:secret1@" + source.Addr, "redis://app:secret3@" + target.Addr},
	} {
		output := m.run(t, 1, urls...)
		assert.Contains(t, output, "WRONGPASS")
		assert.NotContains(t, output, "secret")
	}
	m.run(t, 0, "redis://:secret1@"+source.Addr, "redis://app:secret%2F2@"+target.Addr)
	require.NoError(t, to.Dump().Diff(from.Dump(), 0))
	t.Setenv("REDKIT_SOURCE_PASSWORD", "secret1")
	t.Setenv("REDKIT_TARGET_PASSWORD", "secret/2")
	assert.Contains(t, m.run(t, 0, "redis://"+source.Addr, "redis://app@"+target.Addr), "1 key equal")
}
