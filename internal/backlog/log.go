package backlog

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/view"
)

const (
	// IDLen is the length of a history's ID.
	IDLen = 40

	blockSize = 64 << 10
	// blockRoom is what a block must have left to take more, so that most commands fit without moving it.
	blockRoom = 1 << 10

	// unselected makes the next write name its database.
	unselected = -1
)

// Position is a point in a history.
type Position struct {
	ID       string
	Offset   int64
	Database int // the one that the stream has selected there
}

// block is only ever appended to, so a slice of its data may be read without the lock.
type block struct {
	start int64
	data  []byte
	next  *block
}

// Log is one store's place in replication. It costs the store nothing
// until a replica attaches. It is safe for concurrent use.
type Log struct {
	store    *keyspace.Store
	created  time.Time
	caughtUp atomic.Int64 // a time.Duration since then; see Lag

	changing sync.Mutex // held through a change of role

	mu        sync.Mutex
	settings  Settings
	servers   int
	following bool
	demotions int
	link      Link

	at       Position
	known    bool     // the contents are those of this position: every write since it began has been counted
	previous Position // where the history before this one was left; no ID if there is none

	head, tail *block
	lastWrite  int64 // the offsets at the end of the last write,
	lastAsk    int64 // of the last request for acknowledgements,
	lastTimed  int64 // and of the last command that gives a hash field a TTL
	lastPing   time.Time

	replicas []*Replica    // in the order of their arrival
	changed  chan struct{} // closed at the next acknowledgement or change; nil while nobody waits
}

// New returns the log of a store that is a primary with no replicas.
func New(store *keyspace.Store) *Log {
	l := &Log{store: store, created: time.Now(), lastPing: time.Now()}
	l.restart(Position{ID: NewID(), Database: unselected}, false)
	return l
}

// NewID returns IDLen random hexadecimal digits.
func NewID() string {
	var id [IDLen / 2]byte
	_, _ = rand.Read(id[:]) // never fails
	return hex.EncodeToString(id[:])
}

var errNewHistory = errors.New("the history has changed")

// restart begins a history that has nothing to do with the last.
func (l *Log) restart(at Position, known bool) {
	l.at, l.known, l.previous = at, known, Position{}
	l.head = &block{start: at.Offset}
	l.tail, l.lastWrite, l.lastAsk, l.lastTimed = l.head, at.Offset, 0, 0
	l.dropAll(errNewHistory)
}

// rename goes on with the history under another ID.
func (l *Log) rename(id string) {
	l.previous, l.at.ID = l.at, id
	l.dropAll(errNewHistory)
}

// open returns the data of the block that takes the next bytes. Pass it to grown afterwards.
func (l *Log) open() []byte {
	if cap(l.tail.data)-len(l.tail.data) < blockRoom || len(l.tail.data) > blockSize {
		l.tail.next = &block{start: l.at.Offset, data: make([]byte, 0, blockSize)}
		l.tail = l.tail.next
		for l.head.next != nil && l.at.Offset-l.head.next.start >= l.settings.Size {
			l.head = l.head.next
		}
		l.dropWhere(l.pastHardLimit)
	}
	return l.tail.data
}

func (l *Log) grown(data []byte) {
	l.tail.data, l.at.Offset = data, l.tail.start+int64(len(data))
	for _, r := range l.replicas {
		if r.asleep {
			r.asleep = false
			r.wake <- struct{}{} // has room, as the replica takes it before it sleeps again
		}
	}
}

// Append is for the store: see [keyspace.Feed].
func (l *Log) Append(e *keyspace.Effects) {
	timed := false
	for c := range e.Commands() {
		name := c.RESP[bytes.IndexByte(c.RESP, '\n')+1:]
		timed = timed || name[0]|0x20 == 'h' && TimesFields(view.String(name[:bytes.IndexByte(name, '\r')]))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.following || !l.known { // a message, which holds no lock, has raced with a change of role
		return
	}
	l.grown(e.Encode(l.open(), &l.at.Database, true))
	if l.lastWrite = l.at.Offset; timed {
		l.lastTimed = l.at.Offset
	}
}

// TimesFields reports whether a command in the stream needs a server whose hash fields can expire.
func TimesFields(name string) bool {
	return len(name) == len("HPEXPIREAT") && strings.EqualFold(name, "HPEXPIREAT") ||
		len(name) == len("HSETEX") && strings.EqualFold(name, "HSETEX")
}

// Replaced is for the store: see [keyspace.Feed].
func (l *Log) Replaced() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.restart(Position{NewID(), l.at.Offset, unselected}, !l.following)
}

// Lag is for the store: see [keyspace.Feed].
func (l *Log) Lag() time.Duration {
	if !l.store.Following() {
		return 0
	}
	caughtUp := time.Duration(l.caughtUp.Load())
	return time.Since(l.created) - caughtUp
}

func (l *Log) announce() {
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

// await returns once done, which runs under the mutex, returns true or an error.
func (l *Log) await(ctx context.Context, done func() (bool, error)) error {
	for {
		l.mu.Lock()
		ok, err := done()
		if ok || err != nil {
			l.mu.Unlock()
			return err
		}
		if l.changed == nil {
			l.changed = make(chan struct{})
		}
		changed := l.changed
		l.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-l.store.Done():
			return keyspace.ErrClosed
		}
	}
}

// Status describes a log at one instant.
type Status struct {
	Position
	Previous Position // no ID if there is none

	Following bool
	Link      Link // nil if nothing is followed, as while a primary hands over

	Active       bool  // there is a backlog
	First        int64 // the offset at which it starts
	Replicas     []ReplicaStatus
	GoodReplicas int
}

// Status takes none of the store's locks.
func (l *Log) Status() Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := Status{
		Position: l.at, Previous: l.previous, Following: l.following, Link: l.link,
		Active: l.known && l.servers > 0, First: l.head.start, GoodReplicas: l.goodReplicas(),
	}
	for _, r := range l.replicas {
		s.Replicas = append(s.Replicas, ReplicaStatus{r.peer, r.online, max(0, r.acked), time.Since(r.heard)})
	}
	return s
}
