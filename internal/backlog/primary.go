package backlog

import (
	"context"
	"slices"
	"time"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/resp"
)

// Settings are a server's rules for its replicas.
type Settings struct {
	Size       int64 // the bytes of the backlog, to within a block or a command
	PingPeriod time.Duration
	Timeout    time.Duration

	// Writes need MinReplicas that have been heard within MaxLag. A zero in either turns that off.
	MinReplicas int
	MaxLag      time.Duration

	// A replica may be Hard bytes behind, and more than Soft for SoftFor. Zero is no limit.
	Hard, Soft int64
	SoftFor    time.Duration

	// Announce returns where the server wants to be reached. An empty IP means the connection's.
	Announce func() (ip string, port int)
}

// Serve keeps a backlog for a server's replicas, until release is called. It takes none of the store's locks, but release does.
func (l *Log) Serve() (release func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.servers++
	return func() {
		_ = l.inStep("Shutdown", func() { // a store that is closed has nothing left to undo
			if l.servers--; l.servers == 0 {
				l.settings = Settings{}
				l.dropAll(context.Canceled)
			}
		})
	}
}

// Configure replaces the settings.
func (l *Log) Configure(s Settings) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.settings = s
	l.countReplicas()
}

func (l *Log) countReplicas() {
	s := &l.settings
	l.store.LackReplicas(s.MinReplicas > 0 && s.MaxLag > 0 && l.goodReplicas() < s.MinReplicas)
}

// pastHardLimit never drops a replica for what the backlog holds anyway.
func (l *Log) pastHardLimit(r *Replica) error {
	if hard := l.settings.Hard; hard > 0 && l.at.Offset-r.next > hard && r.next < l.head.start {
		return ErrTooSlow
	}
	return nil
}

// Tick does what depends on time. A server calls it every second.
func (l *Log) Tick() {
	l.mu.Lock()
	defer l.mu.Unlock()
	s, now := &l.settings, time.Now()
	l.dropWhere(func(r *Replica) error {
		switch {
		case r.online && !r.peer.Mute && now.Sub(r.heard) > s.Timeout:
			return errSilent
		case s.Soft == 0 || l.at.Offset-r.next <= s.Soft:
			r.softFrom = time.Time{}
		case r.softFrom.IsZero():
			r.softFrom = now
		case now.Sub(r.softFrom) > s.SoftFor:
			return ErrTooSlow
		}
		return l.pastHardLimit(r)
	})
	l.countReplicas()
	if now.Sub(l.lastPing).Round(time.Second) >= s.PingPeriod {
		l.lastPing = now
		l.tell("PING")
	}
}

// tell sends a primary's replicas a command that is no write.
func (l *Log) tell(args ...string) {
	if !l.following && len(l.replicas) > 0 {
		l.grown(resp.AppendCommand(l.open(), args...))
	}
}

// ask has the replicas acknowledge at once.
func (l *Log) ask() {
	if len(l.replicas) > 0 {
		l.tell("REPLCONF", "GETACK", "*")
		l.lastAsk = l.at.Offset
	}
}

// askOnce asks, unless the replicas have been asked since the last write.
func (l *Log) askOnce() {
	if l.lastAsk <= l.lastWrite {
		l.ask()
	}
}

// Wait returns once this many replicas have acknowledged every write that came before the call, and
// how many have. It fails with keyspace.ErrReadOnly if the store follows, or starts to.
func (l *Log) Wait(ctx context.Context, replicas int) (acked int, err error) {
	l.mu.Lock()
	offset, demotions := l.lastWrite, l.demotions
	l.mu.Unlock()
	err = l.await(ctx, func() (bool, error) {
		if l.following || l.demotions != demotions {
			return false, keyspace.ErrReadOnly
		}
		if acked = l.countAcked(offset); acked < replicas {
			l.askOnce()
		}
		return acked >= replicas, nil
	})
	return acked, err
}

// Drain returns once every replica that has its snapshot has acknowledged the writes so far, or has gone.
func (l *Log) Drain(ctx context.Context) error {
	l.mu.Lock()
	offset := l.lastWrite
	if l.following {
		offset = l.at.Offset
	}
	l.askOnce()
	l.mu.Unlock()
	return l.await(ctx, func() (bool, error) {
		return !slices.ContainsFunc(l.replicas, func(r *Replica) bool { return r.online && !r.peer.Mute && r.acked < offset }), nil
	})
}

// AwaitSuccessor returns the first eligible replica to have the whole stream of a log that is frozen.
func (l *Log) AwaitSuccessor(ctx context.Context, eligible func(Peer) bool) (successor Peer, err error) {
	err = l.await(ctx, func() (bool, error) {
		i := slices.IndexFunc(l.replicas, func(r *Replica) bool { return r.acked == l.at.Offset && eligible(r.peer) })
		if i >= 0 {
			successor = l.replicas[i].peer
		}
		return i >= 0, nil
	})
	return successor, err
}
