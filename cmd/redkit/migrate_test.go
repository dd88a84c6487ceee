package main

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/resp"
	"github.com/redkit/redkit/server/servertest"
)

func TestMigrateKeepsPasswordsOutOfMessages(t *testing.T) {
	file, addr := writeFile(t, "dump.rdb", sample(t)), servertest.New(t).Addr()
	for _, url := range []string{
		"redis://:4711/x@" + addr, "redis://127.0.0.1:4711/x@" + addr, "redis://127.0.0.1:4711?x@" + addr, "redis://127.0.0.1:4711#x@" + addr,
		"redis://:4711%@" + addr, "http://:4711@" + addr, "redis://4711@" + addr, "redis:4711@" + addr, "redis://:4711@" + addr + "/x",
	} {
		for _, args := range [][]string{{"migrate", file, url}, {"migrate", url, "redis://" + addr}, {"migrate", file, file, url}, {url}} {
			got := invoke(t, "", args...)
			assert.NotZero(t, got.code, args)
			assert.NotRegexp(t, `\b4711\b`, got.out+got.err, args)
		}
	}
}

func TestMigrateRefusesMistakes(t *testing.T) {
	target := servertest.New(t)
	whole, url := sample(t), "redis://"+target.Addr()
	file := writeFile(t, "dump.rdb", whole)
	invoke(t, "", "migrate", file, target.Addr()).assertFailure(t, exitUsage, "TARGET: a URL is")
	invoke(t, "", "migrate", file, url, "--verify-only", "--overwrite").assertFailure(t, exitUsage, "goes with neither")
	invoke(t, "", "migrate", file, url, "--timeout", "0").assertFailure(t, exitUsage, "positive")
	invoke(t, "", "migrate", file, url, "--one-node").assertFailure(t, exitUsage, "needs a URL")
	invoke(t, "", "migrate", url+"/1", url, "--db", "2").assertFailure(t, exitUsage, "not both")
	invoke(t, "", "migrate", file, url, "--cacert", file).assertFailure(t, exitFailure, "no certificate in PEM")
	damaged := writeFile(t, "dump.rdb", whole[:len(whole)-1]+string([]byte{^whole[len(whole)-1]}))
	invoke(t, "", "migrate", damaged, url).assertFailure(t, exitFailure, "checksum")
	assert.Contains(t, succeed(t, "", "migrate", file, url, "--dry-run"), "0 keys equal, 1 expired, 5 missing.")
}

func TestMigrateNeverTakesANodeForItsCluster(t *testing.T) {
	const refused, clusterHello = "-NOPERM no\r\n", "*2\r\n+mode\r\n+cluster\r\n"
	rdb, target := sample(t), "redis://"+servertest.New(t).Addr()
	snapshot := fmt.Sprintf("$%d\r\n%s", len(rdb), rdb)
	about := func(enabled string) string { return "$30\r\n# Cluster\r\ncluster_enabled:" + enabled + "\r\n\r\n" }
	for _, c := range []struct{ info, hello, cause string }{
		{about("0"), refused, ""},
		{refused, "*2\r\n+mode\r\n+standalone\r\n", ""},
		{about("1"), refused, "CLUSTER is refused"},
		{refused, clusterHello, "CLUSTER is refused"},
		{refused, refused, "nothing tells whether"},
	} {
		source := answering(t, func(args []string) string {
			return map[string]string{"INFO": c.info, "HELLO": c.hello, "CLUSTER": refused, "SYNC": snapshot}[args[0]]
		})
		if got := invoke(t, "", "migrate", source, target); c.cause == "" {
			assert.Zero(t, got.code, got.err)
		} else {
			got.assertFailure(t, exitFailure, c.cause)
			assert.Contains(t, got.err, "--one-node")
		}
		assert.Contains(t, succeed(t, "", "migrate", source, target, "--one-node"), "5 keys equal")
	}

	var port atomic.Value
	var synced atomic.Bool
	source := answering(t, func(args []string) string {
		synced.CompareAndSwap(false, args[0] == "SYNC")
		slots := fmt.Sprintf("*1\r\n*3\r\n:0\r\n:16383\r\n*3\r\n$-1\r\n:%s\r\n+%t\r\n", port.Load(), synced.Load())
		return map[string]string{"INFO cluster": about("1"), "CLUSTER SLOTS": slots, "SYNC": snapshot}[strings.Join(args, " ")]
	})
	port.Store(source[strings.LastIndex(source, ":")+1:])
	invoke(t, "", "migrate", source, target).assertFailure(t, exitFailure, "slots are changing hands")
	assert.Contains(t, succeed(t, "", "migrate", source, target), "5 keys equal", "now they stay")
}

// answering returns the URL of a server that has these replies for one client at a time. An empty one is OK.
func answering(t *testing.T, reply func(args []string) string) string {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	var serving sync.WaitGroup
	t.Cleanup(func() {
		assert.NoError(t, l.Close())
		serving.Wait()
	})
	serving.Go(func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			in := resp.NewReader(conn)
			for command, err := in.Read(); err == nil; command, err = in.Read() {
				_, _ = fmt.Fprint(conn, cmp.Or(reply(rig.Leaves(command)), "+OK\r\n"))
			}
			_ = conn.Close() // the client has gone
		}
	})
	return "redis://" + l.Addr().String()
}

func TestMigrateThroughTLS(t *testing.T) {
	path := filepath.Join(t.TempDir(), "both.pem")
	certificate, roots := selfSigned(t, path), x509.NewCertPool()
	roots.AddCert(certificate.Leaf)
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	serve := func() string {
		s := servertest.New(t)
		l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		require.NoError(t, err)
		config := &tls.Config{Certificates: []tls.Certificate{certificate}, ClientCAs: roots, ClientAuth: tls.RequireAndVerifyClientCert}
		serving.Go(func() { _ = s.Serve(tls.NewListener(l, config)) })
		return l.Addr().String()
	}
	first, second, file := serve(), serve(), writeFile(t, "dump.rdb", sample(t))

	invoke(t, "", "migrate", file, "rediss://"+first, "--cert", path).assertFailure(t, exitFailure, "certificate")
	invoke(t, "", "migrate", file, "redis://"+first, "--cacert", path).assertFailure(t, exitUsage, "rediss://")
	assert.Contains(t, succeed(t, "", "migrate", file, "rediss://"+first, "--cacert", path, "--cert", path), "5 keys equal")
	assert.Contains(t, succeed(t, "", "migrate", "rediss://"+first, "rediss://"+second, "--cacert", path, "--cert", path), "5 keys equal")
}
