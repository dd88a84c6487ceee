package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/redkit/redkit/internal/backlog"
	"github.com/redkit/redkit/internal/durable"
	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/resp"
)

// sender sends a replica its snapshot, if it needs one, and then the stream.
type sender struct {
	conn *conn
	offer
	life     context.Context //nolint:containedctx // It is the sender's lifetime.
	end      context.CancelCauseFunc
	replica  *backlog.Replica // nil until it is attached
	greeting string           // the answer to PSYNC
}

func (t *sender) run() {
	s := t.conn.server
	var err error
	full := t.replica == nil
	if full {
		s.stats.add(fullSyncs, 1)
		err = t.sendSnapshot()
	} else {
		t.conn.replica.Store(t.replica)
		_, err = io.WriteString(t, t.greeting)
	}
	if t.replica != nil {
		if err == nil {
			s.log.Info("a replica is attached", "address", t.conn.socket.RemoteAddr(), "snapshot", full)
			// Redis finds the mark only at the end of what it has read, so nothing may follow it yet.
			err = t.replica.Stream(t.life, t, full && t.marks)
		}
		defer t.replica.Detach()
	}
	t.end(err)
	if cause := context.Cause(t.life); !errors.Is(cause, context.Canceled) {
		s.stats.add(outputDisconnections, int64(bit(errors.Is(cause, backlog.ErrTooSlow))))
		s.log.Warn("dropped a replica", "address", t.conn.socket.RemoteAddr(), "reason", cause)
	}
}

// Write gives each piece the time of repl-timeout.
func (t *sender) Write(p []byte) (written int, err error) {
	c := t.conn
	for written < len(p) && err == nil {
		_ = c.socket.SetWriteDeadline(time.Now().Add(seconds(c.server.config.Load().replTimeout))) // on a closed socket the write fails anyway
		if err = t.life.Err(); err == nil {                                                        // or that deadline has replaced the one of a kill
			var n int
			n, err = c.socket.Write(p[written:min(len(p), written+4*maxBuffer)])
			written += n
		}
	}
	c.server.stats.add(bytesOut, int64(written))
	return written, err
}

// keepAlive sends a newline every second, until the first call of stop returns.
func (t *sender) keepAlive() (stop func()) {
	ctx, cancel := context.WithCancel(t.life)
	var sending sync.WaitGroup
	sending.Go(func() {
		for {
			select {
			case <-time.After(time.Second):
				_, _ = t.Write([]byte("\n")) // the next write fails too
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		sending.Wait()
	}
}

// opening calls a function before the first write.
type opening struct {
	io.Writer
	open func() error // nil afterwards
}

func (o *opening) Write(p []byte) (int, error) {
	if open := o.open; open != nil {
		o.open = nil
		if err := open(); err != nil {
			return 0, err
		}
	}
	return o.Writer.Write(p)
}

// sendSnapshot streams it from memory if the replica allows, and otherwise through a file, which gives its length.
func (t *sender) sendSnapshot() (err error) {
	stopKeepAlive := t.keepAlive()
	defer stopKeepAlive()
	var header string
	out := &opening{t, func() error {
		stopKeepAlive()
		_ = t.conn.server.store.AwaitJournal() // as for the stream
		_, err := io.WriteString(t, t.greeting+header)
		return err
	}}
	defer func() {
		if stopKeepAlive(); err != nil && out.open != nil {
			var reply resp.Writer
			reply.Error("ERR " + err.Error())
			_, _ = t.Write(reply.Buf) // for the replica's log
		}
	}()
	if t.marks {
		mark := backlog.NewID()
		header = "$EOF:" + mark + "\r\n"
		if err = t.save(out); err == nil {
			_, err = io.WriteString(out, mark)
		}
		return err
	}
	file, err := os.CreateTemp(t.conn.server.config.Load().files.Dir, disk.TempPrefix) // which the next start clears away
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close(), os.Remove(file.Name())) }()
	if err = t.save(file); err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err == nil {
		header = fmt.Sprintf("$%d\r\n", size)
		_, err = io.Copy(out, io.NewSectionReader(file, 0, size))
	}
	return err
}

// save attaches the replica at the snapshot's instant. Dead keys go along: their removal is yet to come in the stream.
func (t *sender) save(w io.Writer) error {
	s := t.conn.server
	options := durable.SaveOptions{Aux: map[string]string{}, KeepDead: !t.snapshotOnly}
	options.Writer = s.config.Load().files.Writer
	options.Writer.Target = t.target
	options.AtInstant = func(op *keyspace.Op) (err error) {
		at := s.backlog.Status().Position
		if !t.snapshotOnly {
			if !t.FieldTTLs && op.TimedHashes() > 0 {
				return backlog.ErrFieldTTLs
			}
			if t.replica, at, err = s.backlog.Attach(op, t.Peer, t.end); err != nil {
				return err
			}
			t.conn.replica.Store(t.replica)
			options.Aux["repl-id"], options.Aux["repl-offset"] = at.ID, strconv.FormatInt(at.Offset, 10)
			options.Aux["repl-stream-db"] = strconv.Itoa(at.Database)
		}
		if !t.Mute {
			t.greeting = fmt.Sprintf("+FULLRESYNC %s %d\r\n", at.ID, at.Offset)
		}
		return nil
	}
	return durable.Save(t.life, s.store, w, options)
}
