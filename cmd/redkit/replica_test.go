//go:build unix

package main

import (
	"crypto/tls"
	"crypto/x509"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/server"
	"github.com/redkit/redkit/server/servertest"
)

func TestServeFollowsOverTLS(t *testing.T) {
	t.Chdir(t.TempDir())
	pair, roots := selfSigned(t, "ours.pem"), x509.NewCertPool()
	roots.AddCert(pair.Leaf)
	primary := servertest.NewWith(t, redkit.Options{}, server.Options{Password: "secret"})
	require.NoError(t, primary.DB.Set("k", "v"))
	l, port := listenOnLoopback(t)
	secure := &tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: roots, ClientAuth: tls.RequireAndVerifyClientCert}
	go func() { _ = primary.Serve(tls.NewListener(l, secure)) }()

	s := startService(t, "--replicaof 127.0.0.1 "+port+" --masterauth secret --tls-replication yes"+
		" --tls-cert-file ours.pem --tls-key-file ours.pem --tls-ca-cert-file ours.pem")
	s.awaitLog("following the primary")
	assert.Equal(t, "v", s.ask("GET k"))
	assert.Contains(t, s.ask("DEL k"), "READONLY")
	assert.Equal(t, "+OK :1", s.ask("REPLICAOF NO ONE\nDEL k"))
	assert.NotContains(t, readFile(t, "log"), "secret")
}
