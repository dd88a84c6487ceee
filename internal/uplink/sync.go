package uplink

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit/internal/backlog"
	"github.com/redkit/redkit/internal/durable"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/resp"
)

// valkeyVersion tells Valkey which of its formats a snapshot may have. Without it, one with field TTLs fails.
const valkeyVersion = "9.1.0"

// session is one connection to the primary.
type session struct {
	link *Link
	conn *Conn

	from     backlog.Position // where the stream starts
	snapshot bool             // a snapshot of that position comes first
	acked    atomic.Pointer[int64]
}

// handshake ends with the primary's answer to PSYNC.
func (s *session) handshake() error {
	if _, err := s.conn.Do("PING"); err != nil {
		return err
	}
	options := [][]string{{"capa", "eof", "capa", "psync2"}, {"version", valkeyVersion}}
	ip, port := s.link.log.Announced()
	if ip != "" {
		options = append(options, []string{"ip-address", ip})
	}
	if err := s.conn.offer(append(options, []string{"listening-port", strconv.Itoa(port)})...); err != nil {
		return err
	}

	at, known := s.link.log.Position()
	request := []string{"PSYNC", "?", "-1"}
	if known = known && !s.link.needsSnapshot; known {
		request = []string{"PSYNC", at.ID, strconv.FormatInt(at.Offset+1, 10)}
	}
	if s.link.config.Handover != nil {
		request = append(request, "FAILOVER")
	}
	reply, err := s.conn.Do(request...)
	if err != nil {
		return err
	}
	words := strings.Fields(reply.Text)
	named := reply.Kind == resp.Simple && len(words) > 1 && len(words[1]) == backlog.IDLen
	switch {
	case named && known && len(words) == 2 && words[0] == "CONTINUE":
		s.from, s.from.ID = at, words[1]
		err = s.link.log.Resumed(at, words[1])
	case named && len(words) == 3 && words[0] == "FULLRESYNC":
		s.snapshot = true
		s.from, err = parsePosition(words[1], words[2])
	default:
		err = fmt.Errorf("the answer to PSYNC is %.100v", reply)
	}
	if err == nil {
		s.link.reportHandover(nil)
	}
	return err
}

// offer sends options with REPLCONF. A server refuses those that it does not know, and does without.
func (c *Conn) offer(options ...[]string) error {
	for _, option := range options {
		_, err := c.Do(append([]string{"REPLCONF"}, option...)...)
		if _, refused := errors.AsType[*RefusedError](err); err != nil && !refused {
			return err
		}
	}
	return nil
}

// report tells the primary how far the store has got or, while it loads, that it is alive.
func (s *session) report() {
	var err error
	if offset := s.acked.Load(); offset != nil {
		err = s.conn.send("REPLCONF", "ACK", strconv.FormatInt(*offset, 10))
	} else {
		err = s.conn.write([]byte("\n"))
	}
	if err != nil {
		s.conn.Close() // which the next read reports
	}
}

// synchronize goes on until the connection fails.
func (s *session) synchronize(ctx context.Context) error {
	l, began := s.link, time.Now()
	if s.snapshot {
		l.update(func(status *Status) { status.State = Loading })
		if err := s.load(ctx); err != nil {
			return err
		}
		l.needsSnapshot = false
		l.log.Loaded(s.from)
		l.log.CaughtUp(began)
	} else if err := l.inside.Handle.Store().AwaitJournal(); err != nil {
		return err // what has been applied may not be acknowledged
	}
	s.acked.Store(new(s.from.Offset))
	s.report()
	l.update(func(status *Status) {
		status.State, status.Heard, status.Err = Streaming, time.Now(), nil
		if s.snapshot {
			status.FullSyncs++
		} else {
			status.PartialSyncs++
		}
	})
	l.config.Logger.Info("redkit: following the primary", "primary", l.Status().Addr, "snapshot", s.snapshot, "offset", s.from.Offset)
	return newApplier(s).run()
}

// load replaces the store's contents, and its files, in one step.
func (s *session) load(ctx context.Context) error {
	file, err := s.conn.openSnapshot()
	if err != nil {
		return err
	}
	options := durable.LoadOptions{Aux: func(name, value string) {
		if name == "repl-stream-db" {
			database, _ := strconv.Atoi(value) // any other database than the right one would do as little good
			s.from.Database = max(0, database)
		}
	}}
	fill := func(ctx context.Context, h keyspace.Handle) error {
		stage, err := durable.StageWhole(ctx, h, file, options)
		switch {
		case s.conn.broken != nil:
			return fmt.Errorf("the snapshot is cut off: %w", s.conn.broken)
		case err == nil:
			return h.Install(ctx, stage)
		case ctx.Err() != nil || isTransient(err):
			return err
		}
		return fmt.Errorf("%w: its snapshot: %w", ErrCannotApply, err)
	}
	return durable.Replace(ctx, s.link.inside.Directory, s.link.inside.Handle.Replaying(), fill)
}
