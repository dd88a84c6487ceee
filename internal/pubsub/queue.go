package pubsub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/redkit/redkit/internal/keyspace"
)

const (
	defaultMessages = 1 << 16
	defaultBytes    = 32 << 20
	// keptSlots is the most room that an idle queue keeps.
	keptSlots = 64
)

// ErrUnsubscribed is the cause of errors from a subscription that has been closed.
var ErrUnsubscribed = errors.New("the subscription is closed")

// MissedError marks the place where a subscriber's buffer was full. Receiving goes on after it.
type MissedError struct {
	Count int64 // the messages or events that were dropped there
}

func (e *MissedError) Error() string {
	return fmt.Sprintf("redkit: the subscriber's buffer was full: %d missed", e.Count)
}

// Buffer bounds what waits for one subscriber. Zero selects the default.
type Buffer struct {
	Messages int // messages or events: 65,536
	Bytes    int // of their channels and payloads, or their keys: 32 MiB
}

type slot[T any] struct {
	value  T
	bytes  int
	missed int64 // dropped just before this one
}

// queue is one subscriber's buffer.
type queue[T any] struct {
	broker *Broker
	limit  Buffer
	ready  chan struct{} // tells one receiver to look again
	done   chan struct{}

	// Its share of the batch that is being sent, guarded by the broker's mutex.
	staged      []slot[T]
	stagedCount int
	stagedBytes int64

	mu     sync.Mutex
	slots  []slot[T] // those from head on are waiting
	head   int
	bytes  int64
	missed int64 // dropped after the last slot
	closed bool
}

func (q *queue[T]) init(b *Broker, name string, limit Buffer) error {
	if limit.Messages < 0 || limit.Bytes < 0 {
		return &keyspace.Error{Command: name, Err: errors.New("a buffer's limits must not be negative")}
	}
	q.broker, q.ready, q.done = b, make(chan struct{}, 1), make(chan struct{})
	q.limit = Buffer{cmp.Or(limit.Messages, defaultMessages), cmp.Or(limit.Bytes, defaultBytes)}
	return nil
}

func (q *queue[T]) holds(count int, bytes int64) bool {
	return count <= q.limit.Messages && bytes <= int64(q.limit.Bytes)
}

// stage adds a value to the batch. The caller holds the broker's mutex.
func (q *queue[T]) stage(value T, bytes int) {
	if q.stagedCount == 0 {
		q.broker.touched = append(q.broker.touched, q)
	}
	q.stagedCount++
	q.stagedBytes += int64(bytes)
	if q.holds(q.stagedCount, q.stagedBytes) {
		q.staged = append(q.staged, slot[T]{value: value, bytes: bytes})
	}
}

// flush ends the batch. The caller holds the broker's mutex.
func (q *queue[T]) flush() {
	q.mu.Lock()
	if q.holds(len(q.slots)-q.head+q.stagedCount, q.bytes+q.stagedBytes) {
		q.staged[0].missed, q.missed = q.missed, 0
		q.slots = append(q.slots, q.staged...)
		q.bytes += q.stagedBytes
	} else {
		q.missed += int64(q.stagedCount)
	}
	q.mu.Unlock()
	q.signal()
	q.staged, q.stagedCount, q.stagedBytes = emptied(q.staged), 0, 0
}

func emptied[T any](slots []slot[T]) []slot[T] {
	if cap(slots) > keptSlots {
		return nil
	}
	clear(slots)
	return slots[:0]
}

func (q *queue[T]) signal() {
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

// take returns the next value or gap, if there is one.
func (q *queue[T]) take() (value T, ok bool, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	gap := &q.missed
	if q.head < len(q.slots) {
		gap = &q.slots[q.head].missed
	}
	switch {
	case q.closed:
		return value, true, &keyspace.Error{Command: "Receive", Err: ErrUnsubscribed}
	case *gap > 0:
		err, *gap = &MissedError{*gap}, 0
	case q.head < len(q.slots):
		value = q.pop()
	default:
		return value, false, nil
	}
	if q.head < len(q.slots) || q.missed > 0 {
		q.signal() // for another receiver
	}
	return value, true, err
}

func (q *queue[T]) pop() T {
	first := q.slots[q.head]
	q.slots[q.head] = slot[T]{}
	q.bytes -= int64(first.bytes)
	switch q.head++; {
	case q.head == len(q.slots):
		q.slots, q.head = emptied(q.slots), 0
	case q.head > keptSlots && q.head > len(q.slots)/2:
		q.slots, q.head = append([]slot[T](nil), q.slots[q.head:]...), 0
	}
	return first.value
}

// Len returns how many values are waiting.
func (q *queue[T]) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.slots) - q.head
}

// Receive waits for the next value, or returns a *MissedError in place of those
// that were dropped. When the store closes, what is waiting comes before ErrClosed.
func (q *queue[T]) Receive(ctx context.Context) (value T, err error) {
	const name = "Receive"
	for {
		refusal := q.broker.handle.Usable(name)
		if errors.Is(refusal, keyspace.ErrInTransaction) {
			return value, refusal
		}
		if err = ctx.Err(); err != nil {
			q.signal() // in case this receiver took the signal, and another waits
			return value, &keyspace.Error{Command: name, Err: err}
		}
		var ok bool
		if value, ok, err = q.take(); ok {
			return value, err
		}
		if refusal != nil {
			return value, refusal
		}
		select {
		case <-q.ready:
		case <-q.done:
		case <-ctx.Done():
		case <-q.broker.handle.Store().Done():
		}
	}
}

// close drops what is waiting and wakes the receivers. The caller holds the
// broker's mutex, so that either mutex guards the closed field for reading.
func (q *queue[T]) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.closed {
		q.closed, q.slots, q.head = true, nil, 0
		close(q.done)
	}
}
