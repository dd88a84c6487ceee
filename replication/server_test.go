package replication_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	histories "github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/uplink/uplinktest"
	"github.com/redkit/redkit/replication"
)

const ok = `+"OK"`

func plainNode(t *testing.T) *node { return newNode(t, redkit.Options{}, nil) }

// primary ─ proxy ─ middle ─ proxy ─ an embedded follower, with keys that die and are evicted.
func TestRandomHistoriesReachTheEndOfAChain(t *testing.T) {
	for seed := range uint64(3) {
		roomy := map[string]string{"repl-backlog-size": "64mb"}
		primary, middle := newNode(t, redkit.Options{MaxKeys: 12, Eviction: redkit.AllKeysRandom}, roomy), newNode(t, redkit.Options{}, roomy)
		proxies := []*uplinktest.Proxy{uplinktest.NewProxy(t, primary.Addr()), uplinktest.NewProxy(t, middle.Addr())}
		db := open(t, redkit.Options{})
		var last *replication.Follower
		commands, err := histories.New(histories.Options{Seed: seed, Length: 2400, Now: primary.Now().UnixMilli(), ShortTTLs: true, FieldTTLs: true})
		require.NoError(t, err)
		rng, session, i := rand.New(rand.NewPCG(seed, 1)), primary.DB.NewSession(), 0
		for c := range commands {
			_, _ = session.Do(t.Context(), c.Args...) // many are meant to fail
			primary.Advance(time.Duration(rng.IntN(20)) * time.Millisecond)
			switch i++; {
			case i == 300:
				require.Equal(t, ok, middle.do("REPLICAOF %s", words(proxies[0].Addr)))
			case i == 700:
				last = follow(t, db, replication.Options{Addr: proxies[1].Addr})
			case i%200 == 0 && i > 700:
				eventually(t, func() bool { // the sweeper may be at work
					require.NoError(t, last.Err())
					want := contents(t, primary.DB)
					return contents(t, middle.DB).Diff(want, 0) == nil && contents(t, db).Diff(want, 0) == nil
				})
				proxies[rng.IntN(2)].CutAfter(rng.Int64N(2000))
			}
		}
		assert.Positive(t, proxies[0].Cuts()+proxies[1].Cuts(), "seed %d", seed)
		assert.Equal(t, "1", primary.info("sync_full"))
		assert.Equal(t, int64(1), last.Stats().FullSyncs)
	}
}

// Counters drift if a snapshot and its offset disagree by one command.
func TestReplicasAttachUnderLoad(t *testing.T) {
	primary := plainNode(t)
	middle := plainNode(t).replicate(primary)
	var stop atomic.Bool
	var writers sync.WaitGroup
	for w := range 2 {
		writers.Go(func() {
			for i := 0; !stop.Load(); i++ {
				_, err := primary.DB.IncrBy(fmt.Sprint(w, i%50), 1)
				if assert.NoError(t, err); i%500 == 0 {
					_, _ = primary.DB.WaitReplicas(t.Context(), 1)
				}
			}
		})
	}
	followers := map[*redkit.DB]*replication.Follower{}
	for i := range 6 {
		db := open(t, redkit.Options{})
		followers[db] = follow(t, db, replication.Options{Addr: []*node{primary, middle, middle}[i%3].Addr()})
		assert.NoError(t, followers[db].Ready(patiently(t)))
	}
	stop.Store(true)
	writers.Wait()
	middle.awaitStep(primary)
	for db, f := range followers {
		require.NoError(t, f.CatchUp(patiently(t)))
		assert.NoError(t, contents(t, db).Diff(contents(t, primary.DB), 0))
	}
}

func TestRolesOnTheWire(t *testing.T) {
	primary := plainNode(t)
	assert.Equal(t, `*["master" :0 *[]]`, primary.do("ROLE"))
	assert.Equal(t, ":0", primary.do("WAIT 1 1"))
	replica := newNode(t, redkit.Options{}, map[string]string{"replica-priority": "7", "replica-announce-ip": "replica.test"}).replicate(primary)
	listener := replica.dial(t)
	listener.do("SUBSCRIBE news")

	primary.do("SET k v")
	primary.do("PUBLISH news hello")
	assert.Equal(t, ":1", primary.do("WAIT 1 0"))
	assert.Equal(t, `"v"`, replica.do("GET k"))
	assert.Equal(t, `*["message" "news" "hello"]`, listener.read().String())
	replica.awaitStep(primary)
	_, port, _ := strings.Cut(replica.at, " ")
	assert.Regexp(t, `^\*\["master" :\d+ \*\[\*\["replica.test" "`+port+`" "\d+"\]\]\]$`, primary.do("ROLE"))
	assert.Regexp(t, `^ip=replica.test,port=`+port+`,state=online,offset=\d+,lag=\d+$`, primary.info("slave0"))
	assert.Regexp(t, `^\*\["slave" "127.0.0.1" :\d+ "connected" :\d+\]$`, replica.do("ROLE"))
	assert.Equal(t, "7", replica.info("slave_priority"))
	for line, want := range map[string]string{
		"SET k v": "READONLY", "BLPOP k 0": "READONLY", "WAIT 1 1": "replica instances", "HELLO": `"replica"`, "PUBLISH local x": ":0",
		"REPLICAOF " + primary.at: "Already connected", "REPLICAOF 127.0.0.1 65536": "Invalid master port", `REPLICAOF "a\r\nb" 1`: "no host",
		"CONFIG GET slaveof": primary.at, "REPLCONF ip-address a,b": "no host", "FAILOVER": "is a replica", `EVAL "return redis.call('del','k')" 0`: "READONLY",
	} {
		assert.Contains(t, replica.do("%s", line), want)
	}

	assert.Equal(t, ":0", primary.do("CLIENT KILL TYPE normal"))
	assert.Equal(t, ":1", primary.do("CLIENT KILL TYPE replica"))
	eventually(t, func() bool {
		return primary.info("sync_partial_ok") == "1" && replica.do("CLIENT KILL TYPE master") == ":1"
	})
	eventually(t, func() bool { return primary.info("sync_partial_ok") == "2" })

	replica.do("CONFIG SET replica-serve-stale-data no")
	require.NoError(t, primary.Shutdown(patiently(t)))
	eventually(t, func() bool { return strings.Contains(replica.do("GET k"), "MASTERDOWN") })
	assert.Equal(t, "down", replica.info("master_link_status"))
}

func TestPromotionAsSentinelDoesItResyncsPartially(t *testing.T) {
	old := plainNode(t)
	chosen, other := plainNode(t).replicate(old), plainNode(t).replicate(old)
	old.do("SELECT 3")
	old.do("SET k 1")
	chosen.awaitStep(old)
	other.awaitStep(old)

	reconfigure := func(n *node, to string) {
		for _, line := range []string{"MULTI", "SLAVEOF " + to, "CONFIG REWRITE", "CLIENT KILL TYPE normal", "CLIENT KILL TYPE pubsub"} {
			n.do("%s", line)
		}
		assert.Equal(t, `*[+"OK" -"ERR The server is running without a config file" :0 :0]`, n.do("EXEC"))
	}
	reconfigure(chosen, "NO ONE")
	assert.Equal(t, old.info("master_replid"), chosen.info("master_replid2"))
	assert.Equal(t, ok, chosen.do("SET k 2"))
	for _, n := range []*node{other, old} {
		reconfigure(n, chosen.at)
		n.awaitStep(chosen)
		assert.NoError(t, contents(t, n.DB).Diff(contents(t, chosen.DB), 0))
	}
	assert.Equal(t, "0", chosen.info("sync_full"))

	// A write that the new primary lacks forks the history.
	other.do("REPLICAOF NO ONE")
	other.do("SET lost 1")
	chosen.do("SET kept %s", strings.Repeat("x", 100))
	other.replicate(chosen)
	assert.Equal(t, "1", chosen.info("sync_full"))
	assert.NoError(t, contents(t, other.DB).Diff(contents(t, chosen.DB), 0))
}

func TestFailoverLosesNoWrite(t *testing.T) {
	old := plainNode(t)
	next := plainNode(t).replicate(old)
	var acknowledged atomic.Int64
	var writer sync.WaitGroup
	writer.Go(func() {
		for {
			n, err := old.DB.IncrBy("n", 1)
			if err != nil {
				assert.ErrorIs(t, err, redkit.ErrReadOnly)
				return
			}
			acknowledged.Store(n)
		}
	})
	eventually(t, func() bool { return acknowledged.Load() > 100 })
	assert.Contains(t, old.do("FAILOVER TO 127.0.0.1 1"), "is not a replica")
	assert.Equal(t, ok, old.do("FAILOVER TO %s", next.at))
	assert.Contains(t, old.do("SET k v"), "READONLY") // which has waited for the outcome
	writer.Wait()
	assert.Equal(t, fmt.Sprintf(":%d", acknowledged.Load()+1), next.do("INCR n"))
	old.awaitStep(next)
	assert.Equal(t, "0", next.info("sync_full"))
	assert.Contains(t, old.do("CONFIG GET replicaof"), next.at)
}

func TestFailoverIsAbandoned(t *testing.T) {
	primary, replica := plainNode(t), plainNode(t)
	proxy := uplinktest.NewProxy(t, primary.Addr())
	replica.do("REPLICAOF %s", words(proxy.Addr))
	assert.Equal(t, ":1", primary.do("WAIT 1 0"))
	proxy.Hold(true)
	assert.Equal(t, ok, primary.do("FAILOVER"))
	assert.Equal(t, "waiting-for-sync", primary.info("master_failover_state"))
	assert.Equal(t, "master", primary.info("role"), "clients and Sentinels must not move yet")
	assert.Contains(t, primary.do("ROLE"), "master")
	assert.Equal(t, ok, primary.do("FAILOVER ABORT"))
	assert.Equal(t, ok, primary.do("SET k 1"))

	proxy.Hold(false)
	assert.Equal(t, ":1", primary.do("WAIT 1 0"))
	proxy.Hold(true)
	assert.Equal(t, ok, primary.do("FAILOVER TIMEOUT 5"))
	assert.Equal(t, ok, primary.do("SET k 2"))
	assert.Equal(t, "master", primary.info("role"))
}

func TestMinReplicasHoldsForTheApplicationToo(t *testing.T) {
	primary := newNode(t, redkit.Options{}, map[string]string{"min-replicas-to-write": "1"})
	assert.ErrorIs(t, primary.DB.Set("k", "v"), redkit.ErrNoReplicas)
	assert.Contains(t, primary.do("SET k v"), "NOREPLICAS")
	f := follow(t, open(t, redkit.Options{}), replication.Options{Addr: primary.Addr()})
	eventually(t, func() bool { return primary.DB.Set("k", "v") == nil })
	f.Close()
	eventually(t, func() bool { return primary.DB.Set("k", "v") != nil })
	require.NoError(t, primary.Shutdown(patiently(t)))
	assert.NoError(t, primary.DB.Set("k", "v"))
}

func TestLoadingASnapshotReachesReplicas(t *testing.T) {
	for _, dir := range []string{"", t.TempDir()} {
		primary, db := newNode(t, redkit.Options{Dir: dir, Fsync: redkit.FsyncNever}, nil), open(t, redkit.Options{})
		require.NoError(t, primary.DB.Set("old", "1"))
		f := follow(t, db, replication.Options{Addr: primary.Addr()})
		require.NoError(t, f.Ready(patiently(t)))
		require.NoError(t, primary.DB.LoadSnapshot(t.Context(), strings.NewReader(snapshot(t, "SET new 1"))))
		require.NoError(t, f.CatchUp(patiently(t)))
		assert.Equal(t, []string{"", "1"}, []string{get(t, db, "old"), get(t, db, "new")})
	}
}

func TestSlowReplicaIsDroppedAndReturns(t *testing.T) {
	primary := newNode(t, redkit.Options{}, map[string]string{"client-output-buffer-limit": "replica 256kb 0 0", "repl-backlog-size": "16kb"})
	proxy, db := uplinktest.NewProxy(t, primary.Addr()), open(t, redkit.Options{})
	f := follow(t, db, replication.Options{Addr: proxy.Addr})
	assert.Equal(t, ":1", primary.do("WAIT 1 0"))
	proxy.Hold(true)
	value := strings.Repeat("x", 100_000)
	for primary.info("connected_slaves") == "1" {
		require.NoError(t, primary.DB.Set("k", value))
	}
	require.NoError(t, primary.DB.Set("last", "1"))
	assert.Less(t, len(primary.info("repl_backlog_histlen")), len("1000000"))
	proxy.Hold(false)
	require.NoError(t, f.CatchUp(patiently(t)))
	assert.Equal(t, "1", get(t, db, "last"))
	assert.Equal(t, int64(2), f.Stats().FullSyncs)
}

func TestShutdownLetsReplicasCatchUp(t *testing.T) {
	primary, db := plainNode(t), open(t, redkit.Options{})
	proxy := uplinktest.NewProxy(t, primary.Addr())
	follow(t, db, replication.Options{Addr: proxy.Addr})
	assert.Equal(t, ":1", primary.do("WAIT 1 0"))
	proxy.Hold(true)
	for i := range 100 { // more than the sockets hold
		require.NoError(t, primary.DB.Set("k", strings.Repeat("x", 100_000)+fmt.Sprint(i)))
	}
	primary.write(wire("SHUTDOWN"))
	<-primary.Done()
	proxy.Hold(false)
	require.NoError(t, primary.Shutdown(patiently(t)))
	assert.True(t, strings.HasSuffix(get(t, db, "k"), "x99"))
}

func TestReplicaWithoutFieldTTLsIsRefused(t *testing.T) {
	primary := plainNode(t)
	old := primary.dial(t)
	old.write(wire("SYNC"))
	eventually(t, func() bool { return strings.Contains(primary.info("slave0"), "online") })
	id := primary.info("master_replid")
	primary.do("HSETEX h EX 100 FIELDS 1 f v")
	received, _ := io.ReadAll(old)
	assert.Regexp(t, `^\n*\$\d+\r\nREDIS0010`, string(received))
	assert.NotContains(t, string(received), "FIELDS")
	assert.Contains(t, primary.dial(t).do("PSYNC %s 1", id), "hash fields with a TTL")
}
