package replicas

import (
	"context"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/cachetest"
	"github.com/redkit/redkit/internal/queuetest"
	"github.com/redkit/redkit/remote"
	"github.com/redkit/redkit/resp"
	"github.com/redkit/redkit/slot"
)

// cutOff keeps a replica from its primary, and from nobody else. On loopback a replica is
// otherwise never behind, so a killed primary would lose nothing even if nobody waited.
func (n node) cutOff(t *testing.T) (mend func()) {
	n.Must("CONFIG", "SET", "masterauth", "wrong")
	n.Must("CLIENT", "KILL", "TYPE", "master")
	await(t, "the link to break", func() bool { return n.info("master_link_status") == "down" })
	return func() { n.Must("CONFIG", "SET", "masterauth", "") }
}

// startGroup runs "redkit serve" as a primary with two replicas, under three Sentinels.
func startGroup(t *testing.T) (primary *process, replicas [2]*process, sentinels *realserver.Sentinels) {
	binary := buildCommand(t)
	primary = newProcess(t, binary, "")
	for i := range replicas {
		replicas[i] = newProcess(t, binary, "replicaof "+strings.Replace(primary.addr, ":", " ", 1)+"\n")
		replicas[i].awaitStep(t, primary.node)
	}
	sentinels = realserver.Redis88.StartSentinels(t, 3, primary.addr, len(replicas))
	for _, addr := range sentinels.Addrs { // or they take up to 18 seconds to correct a node
		connect(t, addr).Must("SENTINEL", "DEBUG", "INFO-PERIOD", "200", "PUBLISH-PERIOD", "200")
	}
	return primary, replicas, sentinels
}

func TestQueueOutlivesAKilledPrimary(t *testing.T) {
	t.Parallel()
	primary, replicas, sentinels := startGroup(t)
	jobs := startLoad(t, remote.Options{Addrs: sentinels.Addrs, MasterName: sentinels.Name}, waitingForOne)
	jobs.keepsRunning()

	// Only the second replica has every acknowledged job, and the Sentinels must tell that from its offset.
	mendFirst := replicas[0].cutOff(t)
	jobs.keepsRunning()
	mendSecond := replicas[1].cutOff(t)
	jobs.awaitAnswers()
	primary.kill()
	mendFirst()
	mendSecond()

	assert.Equal(t, replicas[1].addr, sentinels.AwaitFailover(primary.addr))
	jobs.keepsRunning()
	jobs.finish()
}

func TestCacheAndQueueOutliveAChangingCluster(t *testing.T) {
	t.Parallel()
	cluster := realserver.Redis88.StartCluster(t, 3, 3, "--appendonly", "yes")
	where := remote.Options{Addrs: cluster.Addrs(), Cluster: true}
	jobs, cached := startLoad(t, where, waitingForOne), cachetest.NewWorld(t, openRemote(t, where))
	cacheKeepsRunning := func() {
		before := cached.Reads()
		await(t, "the cache to be read", func() bool { return cached.Reads() > before+200 })
	}
	keepRunning := func() {
		cacheKeepsRunning()
		jobs.keepsRunning()
	}
	stop := cached.Churn(false)
	keepRunning()

	inUse := []int{slot.Of(queueName), slot.Of(cached.Entry("0")), slot.Of(cached.Entry("1"))}
	move := func(to *realserver.Node) {
		for _, number := range inUse {
			finish := cluster.BeginMove(to, number)
			cacheKeepsRunning() // the queue may wait for its slot
			finish()
			cluster.MoveSlots(to, number)
			keepRunning()
		}
	}
	added := cluster.AddNode(nil)
	itsReplica := cluster.AddNode(added)
	move(added)
	primary, replica := cluster.Nodes[0], cluster.Nodes[3]
	move(primary)
	cluster.RemoveNode(itsReplica)
	cluster.RemoveNode(added)
	keepRunning()
	stop()

	// The failover loses the last invalidations, so a value may be old, but it is never another key's.
	stop = cached.Churn(true)
	require.Same(t, primary, cluster.Owner(inUse[0]))
	node{replica.Client, replica.Addr}.cutOff(t)
	jobs.awaitAnswers()
	cluster.KillNode(primary)
	cacheKeepsRunning()
	cluster.AddNode(replica) // until then no job is acknowledged
	keepRunning()
	stop()
	jobs.finish()

	p := cached.Start(cachetest.Options{})
	require.NoError(t, p.Set(t.Context(), "0", "after"))
	assert.Equal(t, "after", p.Read("0"))
}

// restart sends SHUTDOWN, which has no reply, and starts the process again.
func (p *process) restart(t *testing.T) {
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", p.addr)
	require.NoError(t, err)
	_, err = conn.Write(resp.AppendCommand(nil, "SHUTDOWN"))
	require.NoError(t, err)
	await(t, "redkit to stop", func() bool { return strings.Contains(p.read(t, "log"), "msg=stopped") })
	require.NoError(t, conn.Close())
	p.kill()
	p.start(t)
}

// noneLostOrRepeated is for a queue that does not wait for replicas, so only the procedure protects it.
func (l *load) noneLostOrRepeated() {
	l.t.Helper()
	assert.Zero(l.t, l.finish(), "jobs that ran twice")
	assert.Zero(l.t, l.failed.Load(), "adds that failed")
}

var notWaiting = queuetest.Options{Lease: 10 * patience}

// The numbers are those of the steps in docs/scaling.md.
func TestPlannedRestart(t *testing.T) {
	t.Parallel()
	binary := buildCommand(t)
	for name, startSuccessor := range map[string]func(*testing.T) node{
		"redkit": func(t *testing.T) node { return newProcess(t, binary, "").node },
		"Redis":  func(t *testing.T) node { return startReal(t, realserver.Redis88, "--appendonly", "yes") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			primary, successor := newProcess(t, binary, ""), startSuccessor(t)
			var name atomic.Value // stands for the DNS name or the proxy that clients use
			name.Store(primary.addr)
			jobs := startLoad(t, remote.Options{Addrs: []string{primary.addr}, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
				addr, _ := name.Load().(string)
				return new(net.Dialer).DialContext(ctx, network, addr)
			}}, notWaiting)

			handOver := func(from, to node) {
				await(t, "the successor", func() bool { return strings.Contains(from.info("slave0"), "state=online") }) // 1
				jobs.keepsRunning()
				from.Must(slices.Concat([]string{"FAILOVER", "TO"}, strings.Split(to.addr, ":"), []string{"TIMEOUT", "30000"})...) // 2
				await(t, "the failover", func() bool { return from.info("master_failover_state") == "no-failover" })
				require.Equal(t, "slave", from.info("role"))
				name.Store(to.addr) // 3
				from.Must("CLIENT", "KILL", "TYPE", "normal")
				jobs.keepsRunning()
			}
			jobs.keepsRunning()
			successor.replicate(primary.addr)
			handOver(primary.node, successor)
			primary.Must("CONFIG", "REWRITE") // 4
			primary.restart(t)
			await(t, "the old primary to return", func() bool { return primary.info("master_link_status") == "up" })
			handOver(successor, primary.node) // 5
			jobs.noneLostOrRepeated()
		})
	}
}

func TestPlannedRestartUnderSentinel(t *testing.T) {
	t.Parallel()
	primary, replicas, sentinels := startGroup(t)
	jobs := startLoad(t, remote.Options{Addrs: sentinels.Addrs, MasterName: sentinels.Name}, notWaiting)
	jobs.keepsRunning()

	primary.Must("CLIENT", "PAUSE", "600000", "WRITE") // 1
	for _, replica := range replicas {                 // 2
		replica.awaitStep(t, primary.node)
	}
	reply := connect(t, sentinels.Addrs[0]).Do("SENTINEL", "FAILOVER", sentinels.Name) // 3
	require.Regexp(t, "^(OK|INPROG)", reply.Text, "they take a paused primary for a dead one, and may be first")
	successor := sentinels.AwaitFailover(primary.addr)
	primary.restart(t) // 4

	jobs.keepsRunning()
	await(t, "the old primary to return", func() bool { return strings.Contains(primary.read(t, "log"), "primary="+successor+" snapshot=") })
	jobs.noneLostOrRepeated()
}
