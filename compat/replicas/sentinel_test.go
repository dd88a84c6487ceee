package replicas

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/replication"
)

// process is a "redkit serve" with a config file and a directory, which outlast it.
type process struct {
	node
	binary, dir string
	kill        func()
}

func newProcess(t *testing.T, binary, settings string) *process {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	require.NoError(t, l.Close())
	p := &process{node: node{addr: l.Addr().String()}, binary: binary, dir: t.TempDir()}
	_, port, _ := net.SplitHostPort(p.addr)
	settings = fmt.Sprintf("bind 127.0.0.1\nport %s\nappendonly yes\nlogfile log\n%s", port, settings)
	require.NoError(t, os.WriteFile(filepath.Join(p.dir, "redis.conf"), []byte(settings), 0o600))
	p.start(t)
	return p
}

func (p *process) read(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(p.dir, name))
	require.NoError(t, err)
	return string(text)
}

func (p *process) start(t *testing.T) {
	require.NoError(t, os.WriteFile(filepath.Join(p.dir, "log"), nil, 0o600))
	command := exec.Command(p.binary, "serve", "redis.conf")
	command.Dir, command.Stderr = p.dir, t.Output()
	require.NoError(t, command.Start())
	p.kill = sync.OnceFunc(func() { _, _ = command.Process.Kill(), command.Wait() }) // its status says that it was killed
	t.Cleanup(p.kill)
	await(t, "redkit to start", func() bool { return strings.Contains(p.read(t, "log"), "Ready to accept connections") })
	p.node = connect(t, p.addr)
}

// scratch is a directory that outlasts each test.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "replicas"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // There is nobody to tell.
	m.Run()
}

var buildOnce = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-C", "../..", "-o", filepath.Join(scratch, "redkit"), "./cmd/redkit").CombinedOutput()
})

// buildCommand returns the path of the redkit command, which all tests share.
func buildCommand(t *testing.T) string {
	output, err := buildOnce()
	require.NoError(t, err, "%s", output)
	return filepath.Join(scratch, "redkit")
}

func TestSentinelsFailOver(t *testing.T) {
	t.Parallel()
	binary := buildCommand(t)
	old := newProcess(t, binary, "")
	replicaOf := "replicaof " + strings.Replace(old.addr, ":", " ", 1) + "\n"
	other, favourite := newProcess(t, binary, replicaOf), newProcess(t, binary, replicaOf+"replica-priority 10\n")
	old.Must("SET", "before", "1")
	require.Equal(t, int64(2), old.Must("WAIT", "2", "0").Int)
	sentinels := realserver.Redis88.StartSentinels(t, 3, old.addr, 2)
	// Otherwise they take up to 18 seconds to correct a node. And with a second between pings and between
	// reconnections, they may find the new primary down, as its promotion closes their connections.
	for _, addr := range sentinels.Addrs {
		connect(t, addr).Must("SENTINEL", "DEBUG", "INFO-PERIOD", "200", "PUBLISH-PERIOD", "200", "PING-PERIOD", "300")
	}
	db, f := follow(t, replication.Options{Sentinel: replication.Sentinel{Name: sentinels.Name, Addrs: sentinels.Addrs}})
	catchUp(t, f)

	old.kill()
	require.Equal(t, favourite.addr, sentinels.AwaitFailover(old.addr))
	old.start(t)                         // as a primary, which the Sentinels must correct
	writer := connect(t, favourite.addr) // they have closed the connections of each node that they changed
	writer.Must("SET", "after", "1")
	await(t, "the follower to move", func() bool { _, ok, _ := db.Get("after"); return ok })

	await(t, "the old primary to return", func() bool { return strings.Contains(old.read(t, "redis.conf"), "replicaof") })
	for _, p := range []*process{old, other} {
		await(t, "the new primary to be recorded", func() bool {
			return strings.HasSuffix(p.read(t, "redis.conf"), "\nreplicaof "+strings.Replace(favourite.addr, ":", " ", 1)+"\n")
		})
		await(t, "a replica", func() bool { return strings.Contains(p.read(t, "log"), "primary="+favourite.addr+" snapshot=") })
		replica := connect(t, p.addr)
		replica.awaitStep(t, writer)
		assert.Equal(t, int64(2), replica.Must("EXISTS", "before", "after").Int)
	}
	assert.Contains(t, favourite.read(t, "redis.conf"), "replicaof no one\n")
	assert.Equal(t, 2, db.Stats().Keys)
}
