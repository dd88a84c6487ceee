package backlog

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/redkit/redkit/internal/keyspace"
)

// The reasons for dropping a replica that are its own.
var (
	ErrTooSlow   = errors.New("it is past client-output-buffer-limit")
	errSilent    = errors.New("it has not acknowledged anything within repl-timeout")
	ErrFieldTTLs = errors.New("the data has hash fields with a TTL, which this replica cannot hold: use Redis 8 or Valkey 9")
)

// errNoHistory means that a store which follows has nothing to pass on yet.
var errNoHistory = errors.New("this replica has not synchronized with its own primary")

// Peer is what a replica has said of itself.
type Peer struct {
	IP        string
	Port      int
	FieldTTLs bool // its hash fields can expire
	Mute      bool // it never acknowledges, as after SYNC
}

// ReplicaStatus describes a replica at one instant.
type ReplicaStatus struct {
	Peer
	Online bool // it has its snapshot
	Acked  int64
	Silent time.Duration // since it was last heard
}

// Replica is one reader of the stream.
type Replica struct {
	log    *Log
	peer   Peer
	joined int64 // the log's offset when it attached
	end    context.CancelCauseFunc
	wake   chan struct{}

	// The log's mutex guards these.
	block    *block // nil once it has been dropped
	next     int64  // the offset of the first byte that it has not been given
	asleep   bool
	online   bool
	acked    int64 // -1 before the first acknowledgement
	heard    time.Time
	softFrom time.Time // since when it has been past the soft limit
}

func (l *Log) attach(peer Peer, offset int64, end context.CancelCauseFunc) *Replica {
	r := &Replica{
		log: l, peer: peer, joined: l.at.Offset, end: end, wake: make(chan struct{}, 1),
		block: l.head, next: offset, acked: -1, heard: time.Now(),
	}
	for r.block.next != nil && r.block.next.start <= offset {
		r.block = r.block.next
	}
	l.replicas = append(l.replicas, r)
	return r
}

// Attach adds a replica at the instant of its snapshot, which is the op's, and returns that
// position. If the replica is dropped, end is called with the reason. Otherwise call [Replica.Detach].
func (l *Log) Attach(op *keyspace.Op, peer Peer, end context.CancelCauseFunc) (*Replica, Position, error) {
	if !l.store.Following() {
		op.SetRole(l, false)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.following && !l.known {
		return nil, Position{}, errNoHistory
	}
	at := l.at
	if at.Database = max(0, at.Database); !l.following {
		l.known, l.at.Database = true, unselected
	}
	return l.attach(peer, at.Offset, end), at, nil
}

// Resume is [Log.Attach] for a replica that has a history up to an offset. It returns
// the present ID, or no replica if the backlog does not lead on from there.
func (l *Log) Resume(id string, offset int64, peer Peer, end context.CancelCauseFunc) (r *Replica, present string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	shared := id == l.at.ID || id == l.previous.ID && id != "" && offset <= l.previous.Offset
	if !l.known || !shared || offset < l.head.start || offset > l.at.Offset || !peer.FieldTTLs && offset < l.lastTimed {
		return nil, ""
	}
	return l.attach(peer, offset, end), l.at.ID
}

// dropWhere drops the replicas for which there is a reason.
func (l *Log) dropWhere(reason func(*Replica) error) {
	had := len(l.replicas)
	l.replicas = slices.DeleteFunc(l.replicas, func(r *Replica) bool {
		cause := reason(r)
		if cause != nil {
			r.block = nil
			r.end(cause)
		}
		return cause != nil
	})
	if len(l.replicas) < had {
		l.countReplicas()
		l.announce()
	}
}

func (l *Log) dropAll(cause error) {
	l.dropWhere(func(*Replica) error { return cause })
	l.announce()
}

// Detach removes the replica, if it is still there.
func (r *Replica) Detach() {
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	r.log.dropWhere(func(other *Replica) error {
		if other == r {
			return context.Canceled
		}
		return nil
	})
}

// Ack records that the replica has applied the stream up to an offset.
func (r *Replica) Ack(offset int64) {
	l := r.log
	l.mu.Lock()
	defer l.mu.Unlock()
	if r.acked < 0 && offset >= 0 && len(l.replicas) > 1 && !l.following {
		l.callRoll()
	}
	r.acked, r.heard = max(r.acked, min(offset, r.next)), time.Now()
	l.countReplicas()
	l.announce()
}

// Heard records a sign of life from a replica that is busy loading.
func (r *Replica) Heard() {
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	if r.acked < 0 {
		r.heard = time.Now()
	}
}

// Stream writes the stream to w until ctx, which the replica's end function ends, is done. It writes
// nothing before the journal has it or has failed. With afterAck it starts once the replica has acknowledged its snapshot.
func (r *Replica) Stream(ctx context.Context, w io.Writer, afterAck bool) error {
	l := r.log
	l.mu.Lock()
	r.online, r.heard = true, time.Now()
	l.countReplicas()
	l.mu.Unlock()
	if afterAck {
		if err := l.await(ctx, func() (bool, error) { return r.acked >= 0, nil }); err != nil {
			return err
		}
	}
	for {
		data, err := r.take()
		if len(data) > 0 {
			_ = l.store.AwaitJournal() // once the disk has failed, a replica is the way to keep the writes
			_, err = w.Write(data)
		} else if err == nil {
			select {
			case <-r.wake:
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		if err != nil {
			return err
		}
	}
}

// take returns the next bytes. If there are none, the replica is woken when there are.
func (r *Replica) take() ([]byte, error) {
	l := r.log
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case r.block == nil:
		return nil, context.Canceled
	case !r.peer.FieldTTLs && r.next < l.lastTimed:
		return nil, ErrFieldTTLs // it would skip the command, and drift
	}
	for r.block.next != nil && r.block.next.start == r.next {
		r.block = r.block.next
	}
	data := r.block.data[r.next-r.block.start:]
	r.next += int64(len(data))
	r.asleep = len(data) == 0
	return data, nil
}
