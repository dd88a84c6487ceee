// This lesson shows how a real Redis Cluster shares keys out, and moves them. It needs redis-server.
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/resp"
	"github.com/redkit/redkit/slot"
)

func main() {
	binary, err := findServer()
	if err != nil {
		log.Fatal(err)
	}
	c := &cluster{binary: binary, dir: must(os.MkdirTemp("", "redkit-cluster-"))}
	defer c.stop()

	lesson.Title("cluster: one keyspace on several machines", `
		Replicas copy all the data, so they do not help when it is too much for one
		machine. A cluster splits it. This lesson starts real Redis servers on
		loopback, and talks to each on a bare connection. It calls them A, B and C.`)
	slots(c)
	moved(c)
	tags(c)
	resharding(c)
	rehearsal()
}

func slots(c *cluster) {
	lesson.Section("Slots", `
		A key's checksum, modulo 16,384, is its slot, and each slot has one owner. If
		the checksum chose the node directly, a new node would move nearly every key.
		This way a key keeps its slot for ever, and only the slots change hands.`)
	lesson.Figure()
	names := []string{"A", "B", "C"}
	for i, name := range names {
		first, last := strconv.Itoa(i*slot.Count/len(names)), strconv.Itoa((i+1)*slot.Count/len(names)-1)
		c.add(name).order("CLUSTER", "ADDSLOTSRANGE", first, last)
		lesson.Row("%s owns %5s to %5s", name, first, last)
	}
	c.settle()
	c.locate("tea", "cake", "milk", "jam")
}

func moved(c *cluster) {
	lesson.Section("MOVED", `
		A node does not forward a command. It names the owner, and the client goes
		there. A good client remembers that, so it is seldom wrong twice.`)
	lesson.Figure()
	c.show(c.owner("milk"), "SET tea green")
	c.show(c.owner("tea"), "SET tea green")
}

func tags(c *cluster) {
	lesson.Section("Hash tags", `
		A command, a transaction or a script runs on one node, so its keys must share
		a slot. Sharing a node is not enough, as that may end at any time. If a key
		has a part in braces, only that part is hashed.`)
	c.locate("ann:cart", "ann:name", "{ann}:cart", "{ann}:name")
	lesson.Figure()
	c.show(c.owner("ann:cart"), "MSET ann:cart 2 ann:name Ann")
	c.show(c.owner("ann"), "MSET {ann}:cart 2 {ann}:name Ann")
}

func resharding(c *cluster) {
	lesson.Section("Resharding, and ASK", `
		A new node, D, owns nothing until it is given slots. Each moves key by key,
		while clients go on using it. First both ends are told, then one key goes.`)
	from, to := c.owner("ann"), c.add("D")
	c.settle()
	number := strconv.Itoa(slot.Of("ann"))
	migrate := func(key string) { c.show(from, fmt.Sprint("MIGRATE ", loopback, " ", to.port, " ", key, " 0 5000")) }
	lesson.Figure()
	c.show(to, "CLUSTER SETSLOT "+number+" IMPORTING "+from.id)
	c.show(from, "CLUSTER SETSLOT "+number+" MIGRATING "+to.id)
	migrate("{ann}:cart")

	lesson.Say(`
		The old owner serves the keys that it still has. For any other it says ASK:
		go there this once, but do not remember it. The new node serves only a client
		that says it was sent, or a key could come to be on both. A command that needs
		a key from each has to wait.`)
	lesson.Figure()
	c.show(from, "GET {ann}:name")
	c.show(from, "GET {ann}:cart")
	c.show(to, "GET {ann}:cart")
	c.show(to, "ASKING")
	c.show(to, "GET {ann}:cart")
	c.show(from, "MGET {ann}:cart {ann}:name")

	lesson.Say(`When the last key has gone, the slot changes hands, and ASK becomes MOVED.`)
	lesson.Figure()
	migrate("{ann}:name")
	c.show(to, "CLUSTER SETSLOT "+number+" NODE "+to.id)
	c.show(from, "CLUSTER SETSLOT "+number+" NODE "+to.id)
	c.show(from, "GET {ann}:cart")
	c.show(to, "MGET {ann}:cart {ann}:name")
}

func rehearsal() {
	lesson.Section("How ours differs from Redis's", `
		redkit is never a node of a cluster: it has no gossip and holds no elections.
		Its cache and its queue run on a real one, through package remote. And with
		Options.ClusterRules the embedded store refuses what a cluster would, so that
		your tests find it before you move.`)
	db := must(redkit.Open(redkit.Options{ClusterRules: true}))
	defer func() { check(db.Close()) }()
	lesson.Figure()
	for _, keys := range [][]string{{"ann:cart", "ann:name"}, {"{ann}:cart", "{ann}:name"}} {
		_, err := db.MGet(keys...)
		lesson.Row("db.MGet(%q, %q)", keys[0], keys[1])
		lesson.Row("    error: %s", strings.Replace(fmt.Sprint(err), `: "`, ":\n        \"", 1))
	}
}

// owner follows a redirection, as a client does.
func (c *cluster) owner(key string) *node {
	reply := c.nodes[0].do("EXISTS", key)
	for _, n := range c.nodes {
		if strings.HasSuffix(reply.Text, n.addr()) {
			return n
		}
	}
	return c.nodes[0]
}

func (c *cluster) locate(keys ...string) {
	lesson.Figure()
	lesson.Row("%-12s %-10s %6s %6s %16s  %s", "key", "hashed", "CRC16", "slot", "CLUSTER KEYSLOT", "node")
	for _, key := range keys {
		n := c.owner(key)
		lesson.Row("%-12s %-10s %6d %6d %16d  %s",
			key, slot.Tag(key), slot.CRC16(slot.Tag(key)), slot.Of(key), n.order("CLUSTER", "KEYSLOT", key).Int, n.name)
	}
}

// show prints a command and its reply, with the nodes' names for their addresses and IDs.
func (c *cluster) show(n *node, command string) {
	var names []string
	for _, n := range c.nodes {
		names = append(names, n.addr(), n.name, loopback+" "+n.port, n.name, n.id, n.name)
	}
	rename := strings.NewReplacer(names...).Replace
	command, reply := rename(command), rename(describe(n.do(strings.Fields(command)...)))
	if len(reply) > 30 {
		reply = "\n       " + reply
	} else {
		command = fmt.Sprintf("%-40s", command)
	}
	lesson.Row("%s> %s%s", n.name, command, reply)
}

func describe(reply resp.Value) string {
	words := []string{reply.Text}
	for _, element := range reply.Elems {
		words = append(words, element.Text)
	}
	return strings.TrimSpace(strings.Join(words, " "))
}
