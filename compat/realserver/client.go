package realserver

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/resp"
)

// Client is one connection, for the test's goroutine. Trouble with it fails the test.
type Client struct {
	tb      testing.TB
	conn    net.Conn
	replies *resp.Reader
}

// Dial connects in RESP2, until the test ends.
func (s *Server) Dial(tb testing.TB) *Client {
	tb.Helper()
	conn, err := new(net.Dialer).DialContext(tb.Context(), "tcp", s.Addr)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, conn.Close()) })
	return &Client{tb, conn, resp.NewReader(conn)}
}

// Raw sends any bytes, and returns the next reply.
func (c *Client) Raw(request []byte) resp.Value {
	c.tb.Helper()
	require.NoError(c.tb, c.conn.SetDeadline(time.Now().Add(10*time.Second)))
	_, err := c.conn.Write(request)
	require.NoError(c.tb, err)
	reply, err := c.replies.Read()
	require.NoError(c.tb, err, "%.200q", request)
	return reply
}

// Do sends a command and returns its reply, which may be an error.
func (c *Client) Do(args ...string) resp.Value {
	c.tb.Helper()
	return c.Raw(resp.AppendCommand(nil, args...))
}

// Must is [Client.Do] for a command that has to succeed.
func (c *Client) Must(args ...string) resp.Value {
	c.tb.Helper()
	reply := c.Do(args...)
	require.NotEqual(c.tb, resp.Error, reply.Kind, "%.100q: %s", args, reply.Text)
	return reply
}

// Dump lists every key, in the form that [rig.Dump] gives for redkit. It leaves another database selected.
func (c *Client) Dump() rig.Contents {
	c.tb.Helper()
	contents := rig.Contents{}
	for line := range strings.Lines(c.Must("INFO", "keyspace").Text) {
		var database int
		if _, err := fmt.Sscanf(line, "db%d:", &database); err != nil {
			continue // the section's title
		}
		c.Must("SELECT", strconv.Itoa(database))
		for _, key := range rig.Leaves(c.Must("KEYS", "*")) {
			contents.Add(rig.Key{Database: database, Name: key}, c.item(key))
		}
	}
	return contents
}

func (c *Client) item(key string) rig.Item {
	item := rig.Item{Type: keyspace.Type(c.Must("TYPE", key).Text), Deadline: expire.None}
	if deadline := c.Must("PEXPIRETIME", key).Int; deadline >= 0 {
		item.Deadline = deadline
	}
	if item.Type == keyspace.TypeStream {
		item.Elems = c.streamElems(key)
		return item
	}
	read, ok := map[keyspace.Type]struct {
		args  []string
		group int
	}{
		keyspace.TypeString: {[]string{"GET", key}, 1},
		keyspace.TypeList:   {[]string{"LRANGE", key, "0", "-1"}, 1},
		keyspace.TypeSet:    {[]string{"SMEMBERS", key}, 1},
		keyspace.TypeHash:   {[]string{"HGETALL", key}, 2},
		keyspace.TypeZSet:   {[]string{"ZRANGE", key, "0", "-1", "WITHSCORES"}, 2},
	}[item.Type]
	require.True(c.tb, ok, "key %q has the type %s", key, item.Type)
	for group := range slices.Chunk(rig.Leaves(c.Must(read.args...)), read.group) {
		e := rig.Elem{Name: group[0], Value: strings.Join(group[1:], "")}
		if item.Type == keyspace.TypeZSet {
			score, err := strconv.ParseFloat(e.Value, 64)
			require.NoError(c.tb, err)
			e.Value = number.FormatFloat(score)
		}
		item.Elems = append(item.Elems, e)
	}
	if item.Type == keyspace.TypeHash {
		c.readFieldDeadlines(key, item.Elems)
	}
	return item
}

func (c *Client) readFieldDeadlines(key string, fields []rig.Elem) {
	args := []string{"HPEXPIRETIME", key, "FIELDS", strconv.Itoa(len(fields))}
	for _, f := range fields {
		args = append(args, f.Name)
	}
	reply := c.Do(args...)
	if strings.HasPrefix(reply.Text, "ERR unknown command") {
		return // Redis 7.0 has none
	}
	require.Len(c.tb, reply.Elems, len(fields), reply.Text)
	for i, deadline := range reply.Elems {
		fields[i].Deadline = max(deadline.Int, expire.None)
	}
}
