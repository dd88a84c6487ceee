package server

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/redkit/redkit/internal/backlog"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/persist"
)

// firstValkeyWithFieldTTLs is a major version.
const firstValkeyWithFieldTTLs = 9

// offer is what a client has said with REPLCONF, before it asks for the stream.
type offer struct {
	backlog.Peer
	target       persist.Target
	marks        bool // it takes a snapshot that ends with a mark, whose length need not be known
	learnsID     bool
	snapshotOnly bool
}

func (c *conn) configureReplica(r *call) error {
	if len(r.Args)%2 == 0 {
		return dispatch.ErrSyntax
	}
	o := c.offer
	for i := 1; i < len(r.Args); i += 2 {
		var err error
		switch value := r.Args[i+1]; {
		case r.Is(i, "ACK"), r.Is(i, "GETACK"): // which have no reply
			if offset, err := r.Int(i + 1); err == nil && c.replica.Load() != nil {
				c.replica.Load().Ack(offset)
			}
			return nil
		case r.Is(i, "LISTENING-PORT"):
			o.Port, err = r.Between(i+1, 0, math.MaxUint16)
		case r.Is(i, "IP-ADDRESS"):
			o.IP, err = checkHost(value)
		case r.Is(i, "RDB-ONLY"):
			o.snapshotOnly = value == "1"
		case r.Is(i, "CAPA"):
			o.marks, o.learnsID = o.marks || r.Is(i+1, "EOF"), o.learnsID || r.Is(i+1, "PSYNC2")
			// Redis does not give its version. Only 8 and later offer this, and their hash fields can expire.
			o.FieldTTLs = o.FieldTTLs || r.Is(i+1, "RDB-CHANNEL-REPL")
		case r.Is(i, "VERSION"): // which Valkey gives, and redkit
			digits, _, _ := strings.Cut(value, ".")
			if major, _ := strconv.Atoi(digits); major >= firstValkeyWithFieldTTLs {
				o.FieldTTLs, o.target = true, persist.Valkey91
			}
		default:
			err = dispatch.Errorf("Unrecognized REPLCONF option: %.128s", r.Args[i])
		}
		if err != nil {
			return err
		}
	}
	c.offer = o
	return r.ReplyOK(nil)
}

func (c *conn) psync(r *call) error {
	next, err := r.Int(2)
	if err == nil && r.Is(3, "FAILOVER") {
		err = c.takeOver(r.Args[1])
	}
	if err != nil {
		return err
	}
	return c.becomeReplica(func(t *sender) {
		stats := &c.server.stats
		var id string
		if t.replica, id = c.server.backlog.Resume(r.Args[1], next-1, t.Peer, t.end); t.replica == nil {
			stats.add(partialSyncsRefused, int64(bit(r.Args[1] != "?")))
			return
		}
		stats.add(partialSyncs, 1)
		if t.greeting = "+CONTINUE\r\n"; t.learnsID {
			t.greeting = "+CONTINUE " + id + "\r\n"
		}
	})
}

// sync serves those from before PSYNC, and tools such as redis-cli --rdb.
func (c *conn) sync(*call) error { return c.becomeReplica(func(t *sender) { t.Mute = true }) }

// becomeReplica hands the writing side of the socket to a sender. The connection goes on reading acknowledgements.
func (c *conn) becomeReplica(prepare func(*sender)) error {
	s := c.server
	if s.linkIsDown() {
		return dispatch.ReplyError("NOMASTERLINK Can't SYNC while not connected with my master")
	}
	c.forget()
	c.flush(false)
	c.outbox.writer.Wait()
	c.replies = repliesOff
	c.replicating.Store(true)
	s.commanding.Done()

	t := &sender{conn: c, offer: c.offer}
	remote, _ := c.addresses()
	host, _ := splitAddress(remote)
	t.IP = cmp.Or(t.IP, host)
	t.life, t.end = context.WithCancelCause(c.ctx)
	context.AfterFunc(t.life, c.kill)
	prepare(t)
	s.running.Go(t.run)
	return nil
}
