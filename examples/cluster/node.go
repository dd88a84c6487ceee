package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/redkit/redkit/resp"
)

const loopback = "127.0.0.1"

func findServer() (string, error) {
	path, err := exec.LookPath("redis-server")
	if err != nil {
		return "", errors.New("this lesson starts a real cluster, and needs redis-server 7.0 or later on PATH; its output is in examples/cluster/output.txt")
	}
	return path, nil
}

// must panics, and does not exit, so that the servers are stopped on the way out.
func must[T any](result T, err error) T {
	check(err)
	return result
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func await(what string, done func() bool) {
	for start := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			panic("gave up waiting for " + what)
		}
	}
}

// node is a redis-server in cluster mode, and one connection to it.
type node struct {
	name, id  string
	port, bus string // for clients, and for the other nodes
	conn      net.Conn
	replies   *resp.Reader
}

func (n *node) addr() string { return net.JoinHostPort(loopback, n.port) }

func (n *node) do(args ...string) resp.Value {
	must(n.conn.Write(resp.AppendCommand(nil, args...)))
	return must(n.replies.Read())
}

// order is for a command that has to succeed.
func (n *node) order(args ...string) resp.Value {
	reply := n.do(args...)
	if reply.Kind == resp.Error {
		panic(fmt.Sprint(args, ": ", reply.Text))
	}
	return reply
}

// cluster is the nodes, whose files are in a temporary folder.
type cluster struct {
	binary, dir string
	nodes       []*node
	processes   []*exec.Cmd
}

func (c *cluster) stop() {
	for _, p := range c.processes {
		_, _ = p.Process.Kill(), p.Wait() // its status says that it was killed
	}
	check(os.RemoveAll(c.dir))
}

func freePorts() (ports [2]string) {
	for i := range ports {
		l := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)}))
		defer l.Close() //nolint:errcheck // never used, and held only so that the two differ
		ports[i] = strconv.Itoa(l.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

// add starts a node with no slots, and introduces it to the others.
func (c *cluster) add(name string) *node {
	ports, log := freePorts(), filepath.Join(c.dir, name+".log")
	n := &node{name: name, port: ports[0], bus: ports[1]}
	process := exec.CommandContext(context.Background(), c.binary, "--bind", loopback, "--port", n.port, "--save", "", "--dir", c.dir,
		"--cluster-enabled", "yes", "--cluster-port", n.bus, "--cluster-config-file", name+".conf", "--cluster-node-timeout", "5000")
	output := must(os.Create(log))
	process.Stdout, process.Stderr = output, output
	check(process.Start())
	c.processes = append(c.processes, process)
	check(output.Close())
	await(name+" to start", func() bool {
		text := string(must(os.ReadFile(log)))
		if strings.Contains(text, "FATAL") || strings.Contains(text, "aborting") {
			panic("redis-server did not start; the lesson needs 7.0 or later:\n" + text)
		}
		return strings.Contains(text, "Ready to accept connections")
	})

	n.conn = must(new(net.Dialer).DialContext(context.Background(), "tcp", n.addr()))
	n.replies = resp.NewReader(n.conn)
	n.id = n.order("CLUSTER", "MYID").Text
	n.order("CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(len(c.nodes)+1))
	for _, other := range c.nodes {
		n.order("CLUSTER", "MEET", loopback, other.port, other.bus)
	}
	c.nodes = append(c.nodes, n)
	return n
}

// settle waits until every node knows all the others, and an owner for each slot.
func (c *cluster) settle() {
	for _, n := range c.nodes {
		await("the nodes to agree", func() bool {
			known := n.order("CLUSTER", "NODES").Text
			for _, other := range c.nodes {
				if !strings.Contains(known, other.id) {
					return false
				}
			}
			return strings.Contains(n.order("CLUSTER", "INFO").Text, "cluster_state:ok")
		})
	}
}
