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
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
	invoke(t, "", "migrate", url+"/1", url, "--db", "2").assertFailure(t, exitUsage, "not both")
	invoke(t, "", "migrate", file, url, "--cacert", file).assertFailure(t, exitFailure, "no certificate in PEM")
	damaged := writeFile(t, "dump.rdb", whole[:len(whole)-1]+string([]byte{^whole[len(whole)-1]}))
	invoke(t, "", "migrate", damaged, url).assertFailure(t, exitFailure, "checksum")
	assert.Contains(t, succeed(t, "", "migrate", file, url, "--dry-run"), "0 keys equal, 1 expired, 5 missing.")
}

func TestMigrateTellsThatANodeHasOnlyItsShare(t *testing.T) {
	rdb, target := sample(t), "redis://"+servertest.New(t).Addr()
	bulk := func(text string) string { return fmt.Sprintf("$%d\r\n%s", len(text), text) }
	for about, warned := range map[string]bool{
		bulk("# Cluster\r\ncluster_enabled:1\r\n") + "\r\n": true,
		bulk("# Cluster\r\ncluster_enabled:0\r\n") + "\r\n": false,
		"-NOPERM no INFO\r\n":                               false,
	} {
		l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		require.NoError(t, err)
		var serving sync.WaitGroup
		serving.Go(func() { answer(l, map[string]string{"INFO": about, "SYNC": bulk(rdb)}) })
		got := invoke(t, "", "migrate", "redis://"+l.Addr().String(), target)
		require.NoError(t, l.Close())
		serving.Wait()
		assert.Zero(t, got.code, got.err)
		assert.Equal(t, warned, strings.Contains(got.err, "one node of a cluster"), about)
	}
}

// answer gives one client these replies to its commands, and OK to any other.
func answer(l net.Listener, replies map[string]string) {
	conn, err := l.Accept()
	if err != nil {
		return
	}
	defer conn.Close() //nolint:errcheck // The client has had its reply.
	for in := resp.NewReader(conn); ; {
		command, err := in.Read()
		if err != nil {
			return
		}
		_, _ = fmt.Fprint(conn, cmp.Or(replies[command.Elems[0].Text], "+OK\r\n"))
	}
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
