package server_test

import (
	"io"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/resp"
	"github.com/redkit/redkit/server"
	"github.com/redkit/redkit/server/servertest"
)

// patience only keeps a broken test from hanging.
const patience = 30 * time.Second

type client struct {
	net.Conn
	t       testing.TB
	replies *resp.Reader
}

func wrap(t testing.TB, conn net.Conn, err error) *client {
	t.Helper()
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	return &client{conn, t, resp.NewReader(conn)}
}

// dial connects through memory.
func dial(t testing.TB, s *servertest.Server) *client {
	conn, err := s.Dial(t.Context(), "", "")
	return wrap(t, conn, err)
}

func dialTCP(t testing.TB, s *servertest.Server) *client {
	conn, err := net.Dial("tcp", s.Addr())
	return wrap(t, conn, err)
}

type dialer = func(testing.TB, *servertest.Server) *client

// onEach runs a test through memory and over TCP, whose replies take different paths.
func onEach(t *testing.T, test func(t *testing.T, dial dialer)) {
	t.Run("memory", func(t *testing.T) { test(t, dial) })
	t.Run("tcp", func(t *testing.T) { test(t, dialTCP) })
}

func serverWith(t *testing.T, settings map[string]string) *servertest.Server {
	return servertest.NewWith(t, redkit.Options{}, server.Options{Settings: settings})
}

func (c *client) write(raw string) {
	c.t.Helper()
	_, err := io.WriteString(c, raw)
	require.NoError(c.t, err)
}

// send writes commands, each a line as redis-cli takes it, as one pipeline.
func (c *client) send(lines ...string) {
	c.t.Helper()
	var request []byte
	for _, line := range lines {
		args, err := resp.Split([]byte(line))
		require.NoError(c.t, err)
		request = resp.AppendCommand(request, args...)
	}
	c.write(string(request))
}

func (c *client) read() resp.Value {
	c.t.Helper()
	v, err := c.replies.Read()
	require.NoError(c.t, err)
	return v
}

func (c *client) do(line string) resp.Value {
	c.t.Helper()
	c.send(line)
	return c.read()
}

// expect reads replies, in the notation of resp.Value.String. A final "…" stands for anything.
func (c *client) expect(wanted ...string) {
	c.t.Helper()
	for _, want := range wanted {
		got := c.read().String()
		if prefix, cut := strings.CutSuffix(want, "…"); !cut || !strings.HasPrefix(got, prefix) {
			require.Equal(c.t, want, got)
		}
	}
}

// script runs lines of the form "command -> reply -> further reply".
func (c *client) script(text string) {
	c.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(text)) {
		parts := strings.Split(strings.TrimSpace(line), " -> ")
		c.send(parts[0])
		c.expect(parts[1:]...)
	}
}

func (c *client) expectClosed() {
	c.t.Helper()
	v, err := c.replies.Read()
	require.Error(c.t, err, "got %v", v)
	assert.NotContains(c.t, err.Error(), "timeout")
}

func (c *client) id() string { return c.do("CLIENT ID").String()[1:] }

func (c *client) info(field string) string {
	c.t.Helper()
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(field) + `:(.*)\r`).FindStringSubmatch(c.do("INFO all").Text)
	require.NotNil(c.t, match, field)
	return match[1]
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	for start := time.Now(); !condition(); time.Sleep(time.Millisecond) {
		require.Less(t, time.Since(start), patience)
	}
}

func awaitBlocked(t *testing.T, s *servertest.Server, n int) {
	t.Helper()
	eventually(t, func() bool { return s.Stats().BlockedClients == n })
}
