package realserver

import (
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/slot"
)

// Cluster is a Redis Cluster on loopback. Its methods are for the test's goroutine,
// and return once every node that is alive knows of the change.
type Cluster struct {
	Nodes []*Node // those that are alive: at first the primaries, then the replicas

	tb      testing.TB
	product Product
	flags   []string
}

// Node is a server in a cluster.
type Node struct {
	*Server
	*Client
	ID  string
	bus string // the port on which nodes talk to each other
}

// StartCluster runs a cluster until the test ends. The primaries have equal runs
// of slots, and the replicas, counted in all, are dealt out to them in turn.
func (p Product) StartCluster(tb testing.TB, primaries, replicas int, flags ...string) *Cluster {
	tb.Helper()
	c := &Cluster{tb: tb, product: p, flags: flags}
	for i := range primaries + replicas {
		n := c.product.StartNode(c.tb, c.flags...)
		n.Must("CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(i+1))
		if i < primaries {
			n.Must("CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(i*slot.Count/primaries), strconv.Itoa((i+1)*slot.Count/primaries-1))
		}
		c.introduce(n)
	}
	c.awaitMembers()
	for i, n := range c.Nodes[primaries:] {
		n.Must("CLUSTER", "REPLICATE", c.Nodes[i%primaries].ID)
	}
	for i, n := range c.Nodes[primaries:] {
		c.awaitReplica(n, c.Nodes[i%primaries])
	}
	c.awaitHealth()
	return c
}

// Addrs returns the address of every node that is alive.
func (c *Cluster) Addrs() (addrs []string) {
	for _, n := range c.Nodes {
		addrs = append(addrs, n.Addr)
	}
	return addrs
}

// AddNode adds a replica of a primary or, given nil, a primary with no slots.
func (c *Cluster) AddNode(primary *Node) *Node {
	c.tb.Helper()
	n := c.product.StartNode(c.tb, c.flags...)
	c.introduce(n)
	c.awaitMembers()
	if primary != nil {
		n.Must("CLUSTER", "REPLICATE", primary.ID)
		c.awaitReplica(n, primary)
	}
	c.awaitHealth()
	return n
}

// Owner returns the primary that serves a slot.
func (c *Cluster) Owner(number int) *Node {
	c.tb.Helper()
	for _, n := range c.Nodes {
		if n.view()[n.ID].serves(number) {
			return n
		}
	}
	c.tb.Fatalf("no node that is alive serves slot %d", number)
	return nil
}

// MoveSlots hands slots over to a primary, one at a time, with their keys.
func (c *Cluster) MoveSlots(to *Node, numbers ...int) {
	c.tb.Helper()
	for _, number := range numbers {
		c.BeginMove(to, number)()
	}
	c.Await("the slots' new owner to be known", func(n *Node) bool {
		owner := n.view()[to.ID]
		return !slices.ContainsFunc(numbers, func(number int) bool { return !owner.serves(number) })
	})
}

// BeginMove leaves a slot half moved, so that its owner answers ASK for keys that it has not.
func (c *Cluster) BeginMove(to *Node, number int) (finish func()) {
	c.tb.Helper()
	from, name := c.Owner(number), strconv.Itoa(number)
	if from == to {
		return func() {}
	}
	// The new owner takes an epoch above all that it knows of. If that is not above the old owner's, its claim loses.
	await(c.tb, "the owner's epoch to be known", func() bool { return to.view()[from.ID].epoch == from.view()[from.ID].epoch })
	to.Must("CLUSTER", "SETSLOT", name, "IMPORTING", from.ID)
	from.Must("CLUSTER", "SETSLOT", name, "MIGRATING", to.ID)
	return func() {
		for {
			keys := rig.Leaves(from.Must("CLUSTER", "GETKEYSINSLOT", name, "100"))
			if len(keys) == 0 {
				break
			}
			from.Must(append([]string{"MIGRATE", loopback, to.port(), "", "0", "5000", "REPLACE", "KEYS"}, keys...)...)
		}
		to.Must("CLUSTER", "SETSLOT", name, "NODE", to.ID)
		for _, n := range c.Nodes {
			n.Do("CLUSTER", "SETSLOT", name, "NODE", to.ID) // replicas refuse, and so does a primary that has just become one
		}
	}
}

// RemoveNode ends a node that has neither slots nor replicas, and makes the others forget it.
func (c *Cluster) RemoveNode(gone *Node) {
	c.tb.Helper()
	require.Empty(c.tb, gone.view()[gone.ID].slots, "move the node's slots first")
	c.drop(gone)
	c.Await("the node to be forgotten", func(n *Node) bool {
		_, known := n.view()[gone.ID]
		n.Do("CLUSTER", "FORGET", gone.ID) // some versions pass this on, so it may be unknown already
		return !known
	})
}

// KillNode ends a node as a crash would. If it served slots, one of its replicas takes over.
func (c *Cluster) KillNode(dead *Node) {
	c.tb.Helper()
	c.drop(dead)
	c.Await("a replica to take over", func(n *Node) bool { return len(n.view()[dead.ID].slots) == 0 })
	c.awaitHealth()
}

// Await waits until something is true of every node that is alive.
func (c *Cluster) Await(what string, done func(*Node) bool) {
	c.tb.Helper()
	for _, n := range c.Nodes {
		await(c.tb, what, func() bool { return done(n) })
	}
}

// StartNode runs a server in cluster mode that has no slots and knows no other.
func (p Product) StartNode(tb testing.TB, flags ...string) *Node {
	tb.Helper()
	n := &Node{bus: freePort(tb)}
	n.Server = p.Start(tb, append([]string{
		"--cluster-enabled", "yes", "--cluster-port", n.bus, "--cluster-node-timeout", "1000",
		"--cluster-replica-validity-factor", "0", "--cluster-allow-replica-migration", "no",
		"--repl-diskless-sync-delay", "0", "--repl-ping-replica-period", "1",
	}, flags...)...)
	n.Client = n.Dial(tb)
	n.ID = n.Must("CLUSTER", "MYID").Text
	return n
}

// introduce has a node meet all the others, which is quicker than gossip.
func (c *Cluster) introduce(n *Node) {
	for _, other := range c.Nodes {
		n.Must("CLUSTER", "MEET", loopback, other.port(), other.bus)
	}
	c.Nodes = append(c.Nodes, n)
}

func (c *Cluster) drop(gone *Node) {
	gone.Kill()
	c.Nodes = slices.DeleteFunc(slices.Clone(c.Nodes), func(n *Node) bool { return n == gone })
}

func (c *Cluster) awaitMembers() {
	c.Await("the nodes to meet", func(n *Node) bool {
		view := n.view()
		return !slices.ContainsFunc(c.Nodes, func(other *Node) bool { return view[other.ID].primary == "" })
	})
}

func (c *Cluster) awaitReplica(replica, primary *Node) {
	await(c.tb, "the replica to sync", func() bool {
		return strings.Contains(replica.Must("INFO", "replication").Text, "master_link_status:up")
	})
	c.Await("the replica to be known", func(n *Node) bool { return n.view()[replica.ID].primary == primary.ID })
}

func (c *Cluster) awaitHealth() {
	c.Await("the cluster to be up", func(n *Node) bool {
		return strings.Contains(n.Must("CLUSTER", "INFO").Text, "cluster_state:ok")
	})
}

// member is a line of CLUSTER NODES.
type member struct {
	primary string // its ID, or "-" if the member is one
	epoch   string
	slots   [][2]int
}

func (m member) serves(number int) bool {
	return slices.ContainsFunc(m.slots, func(run [2]int) bool { return run[0] <= number && number <= run[1] })
}

// view returns the cluster as this node sees it, by ID.
func (n *Node) view() map[string]member {
	view := map[string]member{}
	for line := range strings.Lines(n.Must("CLUSTER", "NODES").Text) {
		fields := strings.Fields(line)
		m := member{primary: fields[3], epoch: fields[6]}
		for _, run := range fields[8:] {
			ends := strings.Split(run, "-")
			first, err := strconv.Atoi(ends[0])
			if err != nil {
				continue // a slot on the move, in brackets
			}
			last, err := strconv.Atoi(ends[len(ends)-1])
			require.NoError(n.tb, err)
			m.slots = append(m.slots, [2]int{first, last})
		}
		view[fields[0]] = m
	}
	return view
}

func (n *Node) port() string {
	_, port, err := net.SplitHostPort(n.Addr)
	require.NoError(n.tb, err)
	return port
}

// await polls on the caller's goroutine, as a Client needs.
func await(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		require.True(tb, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}
