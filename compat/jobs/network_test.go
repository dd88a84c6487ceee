package jobs

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/backend"
	"github.com/redkit/redkit/internal/queuetest"
	"github.com/redkit/redkit/queue"
	"github.com/redkit/redkit/remote"
)

// network reaches whichever server is current, and can break the connection under the next commit.
type network struct {
	server atomic.Pointer[realserver.Server] // nil while there is none
	fault  atomic.Pointer[func(deliver func())]
}

func (n *network) options(first *realserver.Server) remote.Options {
	n.server.Store(first)
	o := at(first)
	o.Dial = func(ctx context.Context, kind, _ string) (net.Conn, error) {
		server := n.server.Load()
		if server == nil { // its port may be anybody's by now
			return nil, &net.OpError{Op: "dial", Net: kind, Err: io.ErrClosedPipe}
		}
		c, err := new(net.Dialer).DialContext(ctx, kind, server.Addr)
		if err != nil {
			return nil, err
		}
		return &conn{Conn: c, network: n, addr: server.Addr}, nil
	}
	return o
}

// breakNext gives the next commit to fault, which decides when it reaches the server. Its sender gets no reply.
func (n *network) breakNext(fault func(deliver func())) { n.fault.Store(&fault) }

type conn struct {
	net.Conn
	network *network
	addr    string
}

func (c *conn) Write(request []byte) (int, error) {
	if !bytes.Contains(request, []byte("$1\r\nw\r\n")) {
		return c.Conn.Write(request)
	}
	fault := c.network.fault.Swap(nil)
	if fault == nil {
		return c.Conn.Write(request)
	}
	held := bytes.Clone(request)
	(*fault)(func() {
		if late, err := net.Dial("tcp", c.addr); err == nil {
			_, _ = late.Write(held)
			_, _ = bufio.NewReader(late).ReadByte()
			_ = late.Close()
		}
	})
	return len(request), c.Close()
}

func TestLostReplies(t *testing.T) {
	t.Parallel()
	var n network
	ctx, server := t.Context(), realserver.Redis88.Start(t, logged...)
	where := n.options(server)
	q, other := open(t, where, options{Remember: -1}), open(t, at(server), options{Remember: -1})
	consume := func() { // leaves the keys as the broken commit found them
		job, err := other.Claim(ctx)
		assert.NoError(t, err)
		assert.NoError(t, other.Finish(ctx, job.Lease))
	}

	t.Log("the job is gone by the time that its add is sent again")
	n.breakNext(func(deliver func()) { deliver(); consume() })
	q.Put("a")
	q.Has(queue.Counts{})

	t.Log("the first sending arrives long after the second")
	var late func()
	n.breakNext(func(deliver func()) { late = deliver })
	q.Put("b")
	consume()
	late()
	q.Has(queue.Counts{})

	t.Log("and after the second has met a conflict")
	n.breakNext(func(deliver func()) {
		late = deliver
		_, err := other.AddWith(ctx, "c", queue.AddOptions{ID: "c"})
		assert.NoError(t, err)
	})
	added, err := q.AddWith(ctx, "c", queue.AddOptions{ID: "c"})
	require.NoError(t, err)
	require.True(t, added.Duplicate)
	consume()
	late()
	q.Has(queue.Counts{})

	t.Log("a claim and a finish each happen once, and say so")
	q.Put("d", "e")
	n.breakNext(func(deliver func()) { deliver() })
	job := q.Take("d")
	n.breakNext(func(deliver func()) { deliver() })
	require.NoError(t, q.Finish(ctx, job.Lease))
	q.Has(queue.Counts{Ready: 1})
	require.Nil(t, n.fault.Load())

	t.Log("without receipts nothing is sent again")
	n.breakNext(func(deliver func()) { deliver() })
	err = backend.Of(connect(t, where)).Update(ctx, backend.Scope{Key: "list"}, func(tx backend.Tx) error {
		tx.RPush("list", "once")
		return nil
	})
	require.ErrorIs(t, err, remote.ErrReplyLost)
	require.EqualValues(t, 1, server.Dial(t).Must("LLEN", "list").Int)
}

func TestSpoolOutlastsServerAndProcess(t *testing.T) {
	t.Parallel()
	var n network
	flags := append(logged, "--appendfsync", "always")
	ctx, server := t.Context(), realserver.Redis88.Start(t, flags...)
	where, dir := n.options(server), t.TempDir()
	where.Patience = 50 * time.Millisecond
	start := func() (queuetest.Handle, *redkit.DB) {
		spool, err := redkit.Open(redkit.Options{Dir: dir})
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, spool.Close()) })
		return open(t, where, options{Spool: spool, SpoolAfter: time.Minute}), spool
	}
	q, spool := start()
	plain := open(t, where, options{})
	jobs := 0
	add := func(count int) (spooled int) {
		for range count {
			id := strconv.Itoa(jobs)
			added, err := q.AddWith(ctx, id, queue.AddOptions{ID: id})
			require.NoError(t, err)
			if jobs++; added.Spooled {
				spooled++
			}
		}
		return spooled
	}
	require.Zero(t, add(10))

	n.server.Store(nil)
	server.Kill()
	_, err := plain.Add(ctx, "refused")
	require.ErrorIs(t, err, remote.ErrUnavailable)
	require.Equal(t, 200, add(200))
	q.Close()
	require.NoError(t, spool.Close())

	q, _ = start()
	require.Equal(t, 100, add(100))
	waiting, err := q.Spooled()
	require.NoError(t, err)
	require.Equal(t, 300, waiting)

	n.server.Store(realserver.Redis88.StartIn(t, server.Dir, flags...))
	add(20) // these must not overtake
	queuetest.Await(t, func() bool { return add(1) == 0 })
	for i := range jobs {
		q.Take(strconv.Itoa(i))
	}
	q.Dry()
}
