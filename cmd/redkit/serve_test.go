//go:build unix

package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"io/fs"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/resp"
)

// service is a "redkit serve" in the working directory, on the Unix socket "s" and with its log in "log".
type service struct {
	t      *testing.T
	signal context.CancelFunc
	done   chan struct{}
	result outcome
}

func serveArgs(t *testing.T, flags string) []string {
	args, err := splitLine("serve --port 0 --bind 127.0.0.1 --unixsocket s --logfile log " + flags)
	require.NoError(t, err)
	return args
}

func startService(t *testing.T, flags string) *service {
	ctx, cancel := context.WithCancel(t.Context())
	s, args := &service{t: t, signal: cancel, done: make(chan struct{})}, serveArgs(t, flags)
	require.NoError(t, os.WriteFile("log", nil, 0o600))
	go func() {
		defer close(s.done)
		var stderr strings.Builder
		s.result.code = run(ctx, &console{nil, io.Discard, &stderr}, args)
		s.result.err = stderr.String()
	}()
	t.Cleanup(func() { <-s.done })
	s.awaitLog("Ready to accept connections")
	return s
}

func (s *service) awaitLog(text string) {
	for !strings.Contains(readFile(s.t, "log"), text) {
		select {
		case <-s.done:
			require.FailNow(s.t, "the server has ended", s.result.err)
		case <-time.After(time.Millisecond):
		}
	}
}

func (s *service) awaitExit() {
	<-s.done
	require.Equal(s.t, exitOK, s.result.code, s.result.err)
}

// ask sends commands on a new connection, and returns the replies up to its end.
func (s *service) ask(commands string) string {
	conn, err := net.Dial("unix", "s")
	require.NoError(s.t, err)
	return converse(conn, commands)
}

func converse(conn net.Conn, commands string) string {
	defer conn.Close() //nolint:errcheck // the replies tell
	_, _ = io.WriteString(conn, commands+"\nQUIT\n")
	var replies []string
	for r := resp.NewReader(conn); ; {
		v, err := r.Read()
		if err != nil {
			return strings.TrimSuffix(strings.Join(replies, " "), " +OK")
		}
		replies = append(replies, strings.ReplaceAll(v.String(), `"`, ""))
	}
}

func TestServeKeepsWhatRedisWould(t *testing.T) {
	for _, c := range []struct{ flags, stop, kept string }{
		{``, ``, ":1"}, {``, `SHUTDOWN`, ":1"}, {``, `SHUTDOWN NOSAVE`, ":0"},
		{`--save ""`, ``, ":0"}, {`--save ""`, `SHUTDOWN SAVE`, ":1"}, {`--save "" --appendonly yes`, ``, ":1"},
	} {
		t.Run(c.flags+" "+c.stop, func(t *testing.T) {
			t.Chdir(t.TempDir())
			s := startService(t, c.flags+" --pidfile pid")
			assert.Equal(t, strconv.Itoa(os.Getpid())+"\n", readFile(t, "pid"))
			assert.Equal(t, ":1", s.ask("INCR k"))
			if c.stop == "" {
				s.signal()
			} else {
				assert.Empty(t, s.ask(c.stop))
			}
			s.awaitExit()
			assert.NoFileExists(t, "pid")
			assert.NoFileExists(t, "s")
			assert.Equal(t, c.kept, startService(t, c.flags).ask("EXISTS k"))
		})
	}
}

func TestServeOutlivesAFailedLastSave(t *testing.T) {
	t.Chdir(t.TempDir())
	s := startService(t, "")
	s.ask("INCR k")
	require.NoError(t, os.MkdirAll("dump.rdb/obstacle", 0o700))
	s.signal()
	s.awaitLog("not shutting down")
	require.NoError(t, os.RemoveAll("dump.rdb"))
	assert.Equal(t, ":1", s.ask("EXISTS k\nSHUTDOWN"))
	s.awaitExit()
	assert.Equal(t, ":1", startService(t, "").ask("EXISTS k"))
}

func TestServeAppliesSettingsAndLogsTheRest(t *testing.T) {
	t.Chdir(t.TempDir())
	systemd, err := net.ListenPacket("unixgram", "notify")
	require.NoError(t, err)
	defer systemd.Close() //nolint:errcheck // only read
	t.Setenv(notifySocket, "notify")

	s := startService(t, "--requirepass hunter2 --databases 2 --dbfilename x.rdb --unixsocketperm 660 --hz 5 --daemonize yes --supervised systemd")
	assert.Contains(t, s.ask("GET k"), "NOAUTH")
	assert.Equal(t, "+OK -ERR DB index is out of range", s.ask("AUTH hunter2\nSELECT 2"))
	info, err := os.Stat("s")
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o660), info.Mode().Perm())
	state := make([]byte, 64)
	n, _, err := systemd.ReadFrom(state)
	require.NoError(t, err)
	assert.Equal(t, "READY=1", string(state[:n]))

	require.NoError(t, os.Rename("log", "log.1"))
	s.signal()
	s.awaitExit()
	assert.FileExists(t, "x.rdb")
	assert.Contains(t, s.result.err, "stays in the foreground")
	assert.Contains(t, readFile(t, "log.1"), `do not apply to redkit" settings="hz daemonize"`)
	assert.Contains(t, readFile(t, "log"), "stopped")
	assert.NotContains(t, readFile(t, "log.1")+readFile(t, "log")+s.result.err, "hunter2")
}

func TestServeNamesWhatIsInItsWay(t *testing.T) {
	t.Chdir(t.TempDir())
	stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: "s"})
	require.NoError(t, err)
	stale.SetUnlinkOnClose(false)
	require.NoError(t, stale.Close())
	s := startService(t, "")
	taken, port := listenOnLoopback(t)
	defer taken.Close() //nolint:errcheck // never used
	for flags, cause := range map[string]string{
		``:                                 "unixsocket: listen unix s: bind: address already in use",
		`--unixsocket log`:                 "address already in use",
		`--unixsocket other`:               "in use by another store",
		`--unixsocket ""`:                  "nowhere to listen",
		`--bind -127.0.0.1 --port ` + port: port + ": bind: address already in use",
		`--logfile no/log`:                 "logfile: open no/log",
		`--tls-port ` + port:               "tls-port needs tls-cert-file",
	} {
		invoke(t, "", serveArgs(t, flags)...).assertFailure(t, exitFailure, cause)
	}
	assert.NoFileExists(t, "other")
	assert.Contains(t, readFile(t, "log"), "Ready")
	assert.Equal(t, "+PONG", s.ask("PING"))
}

func listenOnLoopback(t *testing.T) (l net.Listener, port string) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return l, strconv.Itoa(l.Addr().(*net.TCPAddr).Port)
}

func TestServeTLS(t *testing.T) {
	// The replies to a client with the right certificate, with none, and with a stranger's.
	for mode, want := range map[string][3]string{"yes": {"+PONG", "", ""}, "optional": {"+PONG", "+PONG", ""}, "no": {"+PONG", "+PONG", "+PONG"}} {
		t.Run(mode, func(t *testing.T) {
			t.Chdir(t.TempDir())
			ours, stranger, roots := selfSigned(t, "ours.pem"), selfSigned(t, "stranger.pem"), x509.NewCertPool()
			roots.AddCert(ours.Leaf)
			free, port := listenOnLoopback(t)
			flags := "--tls-cert-file ours.pem --tls-key-file ours.pem --tls-auth-clients " + mode + " --tls-port " + port
			if mode != "no" {
				invoke(t, "", serveArgs(t, flags)...).assertFailure(t, exitFailure, "needs tls-ca-cert-file")
			}
			require.NoError(t, free.Close())
			startService(t, flags+" --tls-ca-cert-file ours.pem")
			for i, certificate := range []*tls.Certificate{&ours, {}, &stranger} {
				conn, err := tls.Dial("tcp", free.Addr().String(), &tls.Config{
					RootCAs: roots, GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate, nil },
				})
				require.NoError(t, err)
				assert.Equal(t, want[i], converse(conn, "PING"), i)
			}
		})
	}
}

func TestServeSkipsAndKeepsToItsTarget(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("dump.rdb", []byte(arrayFile), 0o600))
	invoke(t, "", serveArgs(t, "")...).assertFailure(t, exitFailure, "try --skip-unsupported yes")

	s := startService(t, "--skip-unsupported yes --rdb-target redis-7.2")
	assert.Contains(t, readFile(t, "log"), "in database 0: array")
	assert.Equal(t, arrayFile, readFile(t, "originals.skipped-1/dump.rdb"))
	assert.Equal(t, "REDIS0011", readFile(t, "dump.rdb")[:9])
	assert.Contains(t, s.ask("HSETEX h EX 1000 FIELDS 1 f v\nSAVE"), "redis-7.2 has no hash-field TTLs")
	assert.Equal(t, ":2", s.ask("INCR k\nSHUTDOWN"))
	<-s.done
	s.result.assertFailure(t, exitFailure, "so the file is for redis-7.4")

	assert.Equal(t, ":2 2 +OK", startService(t, "--rdb-target valkey-9.1").ask("DBSIZE\nGET k\nSAVE"))
	assert.Equal(t, "VALKEY080", readFile(t, "dump.rdb")[:9])
}
