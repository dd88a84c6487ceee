package backlog

import (
	"context"
	"errors"
	"time"

	"github.com/redkit/redkit/internal/keyspace"
)

// Link is the work of following a primary.
type Link interface {
	// Stop returns once the link applies nothing more. It may be called again.
	Stop()
}

// changeRole stops any link, and runs fn with every lock held, the log's too.
func (l *Log) changeRole(name string, fn func()) error {
	h, _ := l.store.Handle(0) // every store has one
	if err := h.Usable(name); err != nil {
		return err // inside a transaction, the link may be waiting for the caller
	}
	l.changing.Lock()
	defer l.changing.Unlock()
	if link := l.Status().Link; link != nil {
		link.Stop()
	}
	return l.inStep(name, func() {
		l.link = nil
		fn()
	})
}

// inStep runs fn while no write does, and then gives the store the role that the log has.
func (l *Log) inStep(name string, fn func()) error {
	return l.store.Exclusively(context.Background(), name, func(op *keyspace.Op) error {
		l.mu.Lock()
		fn()
		if !l.following && l.servers == 0 && l.known { // nobody can read the stream
			l.restart(Position{NewID(), l.at.Offset, unselected}, false)
		}
		following, fed := l.following, l.following || l.known
		l.countReplicas()
		l.announce()
		l.mu.Unlock()
		if fed {
			op.SetRole(l, following)
		} else {
			op.SetRole(nil, false)
		}
		return nil
	})
}

func (l *Log) demote() {
	if !l.following {
		l.following, l.demotions = true, l.demotions+1
		l.caughtUp.Store(int64(time.Since(l.created)))
	}
}

// Follow makes the store a replica, in place of following anything else. The function
// start must not wait. The link that it returns reports to the methods of [Follower].
func (l *Log) Follow(start func(Follower) Link) error {
	return l.changeRole("REPLICAOF", func() {
		l.demote()
		l.link = start(Follower{l})
	})
}

// Freeze makes a primary a replica of nothing, whose stream ends with a request for
// acknowledgements. Then one of its replicas can catch up to the last byte, and take over.
func (l *Log) Freeze() error {
	return l.changeRole("FAILOVER", func() {
		l.ask()
		l.demote()
	})
}

// Promote makes the store a primary, if it is not. The others who followed
// its primary can go on from the backlog, unless they are ahead of it.
func (l *Log) Promote() error {
	return l.changeRole("REPLICAOF", func() {
		if l.following {
			l.following = false
			l.rename(NewID())
			l.at.Database, l.lastWrite = unselected, l.at.Offset
		}
	})
}

// Follower is the side of a log that a link uses.
type Follower struct{ log *Log }

// errReplaced means that somebody has loaded other contents into a store that follows.
var errReplaced = errors.New("the store's contents have been replaced")

// Position returns where the store is, and false if that is in no history.
func (f Follower) Position() (Position, bool) {
	l := f.log
	l.mu.Lock()
	defer l.mu.Unlock()
	at := l.at
	at.Database = max(0, at.Database)
	return at, l.known
}

// Loaded follows the loading of a snapshot of this position.
func (f Follower) Loaded(at Position) {
	f.log.mu.Lock()
	defer f.log.mu.Unlock()
	f.log.restart(at, true)
}

// Resumed follows a primary's consent to go on from a position, under an ID that may be new.
func (f Follower) Resumed(from Position, id string) error {
	l := f.log
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.at.ID != from.ID {
		return errReplaced
	}
	if id != from.ID {
		l.rename(id)
	}
	return nil
}

// Forward records that some of the stream has been applied, which leads to a position, and passes it
// on to replicas. Timed says that [TimesFields] is true of a command in it. Call it inside [keyspace.Store.Apply].
func (f Follower) Forward(stream []byte, to Position, timed bool) error {
	l := f.log
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.at.ID != to.ID {
		return errReplaced
	}
	if l.servers > 0 {
		l.grown(append(l.open(), stream...))
	} else {
		*l.tail = block{start: to.Offset} // no replica can be reading it
		l.head = l.tail
	}
	if l.at = to; timed {
		l.lastTimed = to.Offset
	}
	l.announce()
	return nil
}

// CaughtUp records that all has been applied that the primary had sent by some time.
func (f Follower) CaughtUp(at time.Time) {
	f.log.caughtUp.Store(int64(at.Sub(f.log.created)))
}

// Await returns once the store has reached a position in the history that it follows.
func (f Follower) Await(ctx context.Context, at Position) error {
	l := f.log
	return l.await(ctx, func() (bool, error) { return l.at.ID == at.ID && l.at.Offset >= at.Offset, nil })
}

// Announced returns where the store's server, if it has one, wants to be reached.
func (f Follower) Announced() (ip string, port int) {
	f.log.mu.Lock()
	announce := f.log.settings.Announce
	f.log.mu.Unlock()
	if announce == nil {
		return "", 0
	}
	return announce()
}
