package queue

import (
	"cmp"
	"context"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/backend"
	"github.com/redkit/redkit/internal/payload"
)

const (
	maxName    = 256      // bytes in a queue's name or a job's id
	maxPayload = 64 << 20 // bytes in an encoded value
	maxFailure = 4 << 10  // bytes of an error's text that are kept
)

// Queue is a handle on the jobs stored under one name. It is safe for concurrent use. Any number of
// handles may share the jobs, but have one in a process: calls on it share their transactions.
//
// A call that returns nil has taken effect, as durably as the backend keeps any write. One that
// fails because its context ended or the backend was lost may have taken effect too.
type Queue[V any] struct {
	core  *core
	codec Codec[V]
}

// New opens the queue with this name, which has 1 to 256 bytes and no braces. It fails with
// ErrNotDurable or ErrEvictable if the backend could lose jobs. With [Options.Spool] it
// succeeds even if the backend is away, and examines that once it is back.
func New[V any](ctx context.Context, b redkit.Backend, name string, options Options[V]) (*Queue[V], error) {
	s, err := options.resolve()
	switch {
	case err != nil:
		return nil, fmt.Errorf("queue: New: %w", err)
	case b == nil:
		return nil, errors.New("queue: New: there is no backend")
	case name == "" || len(name) > maxName || strings.ContainsAny(name, "{}"):
		return nil, fmt.Errorf("queue: New: the name is %.80q, and must have 1 to %d bytes and no braces", name, maxName)
	}
	c := newCore(name, backend.Of(b), s)
	if options.Spool == nil {
		err = c.examine(ctx)
	} else {
		err = c.openSpool(ctx, options.Spool)
	}
	if err != nil {
		c.close()
		return nil, c.wrap("New", "", err)
	}
	q := &Queue[V]{c, options.Codec}
	if q.codec == nil {
		q.codec = payload.Default[V]()
	}
	return q, nil
}

// Close fails waiting claims and later calls with ErrClosed, gives running calls a second to end, and joins
// the queue's goroutines. The backend and the spool stay open. Let [Queue.Work] return first.
func (q *Queue[V]) Close() { q.core.close() }

// AddOptions says how to add one job.
type AddOptions struct {
	// ID names the job, in up to 256 bytes. While a job with this id exists or is
	// remembered (see [Options.Remember]), adding it again does nothing. The default is a random id.
	ID string
	// Delay or At, on the backend's clock, is the earliest that the job runs.
	Delay time.Duration
	At    time.Time
}

// Added is the outcome of an add.
type Added struct {
	ID        string
	Duplicate bool // there was such a job already, and it is unchanged
	Spooled   bool // the job is in the spool, so whether it is a duplicate is not known
}

// Add adds a job behind those that are ready. Its value may encode to 64 MiB. The id is returned
// even with an error: to try again with no risk of two jobs, pass it to [Queue.AddWith].
func (q *Queue[V]) Add(ctx context.Context, value V) (id string, err error) {
	added, err := q.AddWith(ctx, value, AddOptions{})
	return added.ID, err
}

// AddWith is [Queue.Add] with an id or a delay.
func (q *Queue[V]) AddWith(ctx context.Context, value V, options AddOptions) (Added, error) {
	ch, err := q.addition(value, options)
	added := Added{ID: ch.id}
	switch {
	case err != nil:
	case q.core.spool != nil:
		added, err = q.core.spool.add(ctx, ch)
	default:
		added.Duplicate, err = q.core.submit(ctx, ch)
	}
	return added, q.core.wrap("Add", ch.id, err)
}

// AddIn adds a job as part of a transaction on the queue's store: if that rolls back, there is no job.
// It does not use the spool or wait for replicas.
func (q *Queue[V]) AddIn(tx *redkit.Tx, value V, options AddOptions) (Added, error) {
	ch, err := q.addition(value, options)
	if err == nil {
		err = q.core.join(tx, &ch)
	}
	return Added{ID: ch.id, Duplicate: ch.duplicate}, q.core.wrap("AddIn", ch.id, err)
}

func (q *Queue[V]) addition(value V, options AddOptions) (ch change, err error) {
	const latest = 1 << 53 // that a score holds exactly
	ch = change{action: doAdd, id: options.ID, delay: options.Delay}
	switch {
	case ch.id == "":
		ch.id = randomID()
	case len(ch.id) > maxName:
		return ch, fmt.Errorf("the id has %d bytes, and may have %d", len(ch.id), maxName)
	}
	switch {
	case options.At.IsZero():
	case options.Delay != 0:
		return ch, errors.New("set Delay or At, not both")
	case options.At.Unix() >= latest/1000:
		return ch, fmt.Errorf("%v is too far ahead", options.At)
	case options.At.Unix() > 0:
		ch.at = options.At.Add(time.Millisecond - 1).UnixMilli()
	}
	if ch.text, err = q.codec.Encode(value); err == nil && len(ch.text) > maxPayload {
		err = fmt.Errorf("the value has %d bytes, and may have %d", len(ch.text), maxPayload)
	}
	return ch, err
}

// randomID has 120 bits from the runtime's generator, which is ChaCha8 seeded by the operating system.
func randomID() string {
	var b [16]byte
	binary.LittleEndian.PutUint64(b[:], rand.Uint64())
	binary.LittleEndian.PutUint64(b[8:], rand.Uint64())
	return base32.StdEncoding.EncodeToString(b[:15])
}

// join makes a change inside a user's transaction.
func (c *core) join(tx *redkit.Tx, ch *change) error {
	switch {
	case c.open.Err() != nil:
		return ErrClosed
	case c.embedded == nil:
		return backend.ErrOtherStore
	}
	err := c.embedded.Join(tx.Reads, func(tx backend.Tx) error { return c.applyAll(tx, []*change{ch}) })
	return cmp.Or(err, ch.refusal)
}

// Lease is the right to finish a job. It is plain data, which can be passed to another process.
//
// A lease that has run out is lost as soon as any claim notices. From then on, calls with it give ErrLeaseLost.
type Lease struct {
	ID    string // the job's
	Token uint64 // this attempt's
}

// Job is a claimed job.
type Job[V any] struct {
	Lease
	Value     V
	Attempt   int    // counted from 1
	LastError string // of the latest attempt that failed
	Added     time.Time
}

// Claim waits for a job, and holds it for [Options.Lease]. Callers on one handle are served in order.
// A job whose value cannot be decoded becomes a dead letter, and is passed over.
func (q *Queue[V]) Claim(ctx context.Context) (Job[V], error) {
	job, _, err := q.claim(ctx, true)
	return job, err
}

// TryClaim is [Queue.Claim], but returns false if no job is ready.
func (q *Queue[V]) TryClaim(ctx context.Context) (job Job[V], ok bool, err error) {
	return q.claim(ctx, false)
}

func (q *Queue[V]) claim(ctx context.Context, wait bool) (Job[V], bool, error) {
	for {
		a := q.core.claim(ctx, wait)
		if !a.ok {
			return Job[V]{}, false, q.core.wrap("Claim", "", a.err)
		}
		lease := Lease{a.job.id, a.job.token}
		value, err := q.decode(a.job.payload)
		if err == nil {
			return Job[V]{lease, value, a.job.attempts, a.job.failure, time.UnixMilli(a.job.added)}, true, nil
		}
		q.core.logger.Warn("queue: a job cannot be decoded", "queue", q.core.name, "job", lease.ID, "err", err)
		_ = q.Fail(ctx, lease, Permanent(err)) // otherwise its lease ends
	}
}

// decode makes an error of a codec's panic, or one bad job would end every process that claims it.
func (q *Queue[V]) decode(stored backend.Optional) (value V, err error) {
	if !stored.OK {
		return value, errNoValue
	}
	defer func() {
		if r := recover(); r != nil {
			err = panicError(r)
		}
		if err != nil {
			err = fmt.Errorf("decoding the value: %w", err)
		}
	}()
	return q.codec.Decode(stored.Value)
}

func (q *Queue[V]) do(ctx context.Context, call string, ch change) error {
	_, err := q.core.submit(ctx, ch)
	return q.core.wrap(call, ch.id, err)
}

// Extend makes a lease end this long from now.
func (q *Queue[V]) Extend(ctx context.Context, lease Lease, length time.Duration) error {
	if length <= 0 {
		return q.core.wrap("Extend", lease.ID, fmt.Errorf("the length is %v, and must be positive", length))
	}
	return q.do(ctx, "Extend", extension(lease, length))
}

// Finish ends a job for good. Repeating it succeeds for as long as the job is remembered.
func (q *Queue[V]) Finish(ctx context.Context, lease Lease) error {
	return q.do(ctx, "Finish", change{action: doFinish, id: lease.ID, token: lease.Token})
}

// FinishIn finishes a job as part of a transaction on the queue's store. Return its error from the callback,
// and the transaction's other writes happen exactly once. For that, a repeat is ErrLeaseLost here.
func (q *Queue[V]) FinishIn(tx *redkit.Tx, lease Lease) error {
	ch := change{action: doFinish, id: lease.ID, token: lease.Token}
	err := q.core.join(tx, &ch)
	if err == nil && ch.duplicate {
		err = ErrLeaseLost
	}
	return q.core.wrap("FinishIn", lease.ID, err)
}

// Fail ends an attempt, and keeps the first 4 KiB of the cause's text. The job is retried after [Options.Backoff],
// or becomes a dead letter if that was its last attempt. See also [Permanent] and [RetryAfter].
func (q *Queue[V]) Fail(ctx context.Context, lease Lease, cause error) error {
	return q.do(ctx, "Fail", failure(lease, cause))
}

// Release gives a job back, behind those that are ready. The attempt does not count.
func (q *Queue[V]) Release(ctx context.Context, lease Lease) error {
	return q.do(ctx, "Release", change{action: doRelease, id: lease.ID, token: lease.Token})
}

// Requeue makes a dead letter ready, with all its attempts. For any other id it gives ErrNotDead or ErrNotFound.
func (q *Queue[V]) Requeue(ctx context.Context, id string) error {
	return q.do(ctx, "Requeue", change{action: doRequeue, id: id})
}

// Delete removes a job in any state and forgets its id, or gives ErrNotFound.
// A worker that has the job loses its lease. For a ready job it is O(jobs ahead of it).
func (q *Queue[V]) Delete(ctx context.Context, id string) error {
	return q.do(ctx, "Delete", change{action: doDelete, id: id})
}
