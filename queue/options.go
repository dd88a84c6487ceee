package queue

import (
	"cmp"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/payload"
)

// Codec has the methods Encode(V) (string, error) and Decode(string) (V, error), and is safe for concurrent use.
type Codec[V any] = payload.Codec[V]

// Options configures a [Queue]. The zero value suits most. They are not stored, so processes may differ.
type Options[V any] struct {
	// Lease is how long a claim holds a job: 30 s by default. [Queue.Work] extends it while
	// the handler runs, so there it is how long a dead worker's job waits.
	Lease time.Duration
	// MaxAttempts is how often a job is claimed before it becomes a dead letter: 20 by default.
	// A lease that runs out counts, so a job that crashes its worker does not do so for ever.
	MaxAttempts int
	// Backoff returns the delay after the failure of an attempt, counted from 1. The default is between
	// half and all of a time that doubles from 1 s up to 1 h. It runs in a transaction, so it must only compute.
	Backoff func(attempt int) time.Duration
	// Remember is how long a finished job's id is still a duplicate, and can be
	// looked up: 10 minutes by default. If it is negative, the id is forgotten at once.
	Remember time.Duration
	// Codec stores a string or []byte as it is by default, and any other type as JSON.
	Codec Codec[V]

	// AllowNonDurable accepts a backend that keeps no log, and so loses jobs when it stops.
	AllowNonDurable bool
	// Replicas is how many replicas must have a change before it is acknowledged. After
	// ReplicaTimeout (5 s by default) the call gives ErrNotReplicated. A claim or an extension does not wait.
	Replicas       int
	ReplicaTimeout time.Duration

	// Spool is a local store with a log. An Add that the backend has not acknowledged within
	// SpoolAfter (1 s by default) goes there, as do later ones until all have been forwarded, in order.
	Spool      *redkit.DB
	SpoolAfter time.Duration

	// Logger hears of trouble that no caller does. The default is slog.Default().
	Logger *slog.Logger
}

// settings is the part of Options that does not depend on the type of a job, with its defaults filled in.
type settings struct {
	lease, remember            time.Duration
	maxAttempts                int
	backoff                    func(attempt int) time.Duration
	allowNonDurable            bool
	replicas                   int
	replicaTimeout, spoolAfter time.Duration
	logger                     *slog.Logger
}

func (o *Options[V]) resolve() (settings, error) {
	if o.Lease < 0 || o.MaxAttempts < 0 || o.Replicas < 0 || o.ReplicaTimeout < 0 || o.SpoolAfter < 0 {
		return settings{}, errors.New("none of Lease, MaxAttempts, Replicas, ReplicaTimeout and SpoolAfter may be negative")
	}
	s := settings{
		lease:           cmp.Or(o.Lease, 30*time.Second),
		remember:        cmp.Or(o.Remember, 10*time.Minute),
		maxAttempts:     cmp.Or(o.MaxAttempts, 20),
		backoff:         o.Backoff,
		allowNonDurable: o.AllowNonDurable,
		replicas:        o.Replicas,
		replicaTimeout:  cmp.Or(o.ReplicaTimeout, 5*time.Second),
		spoolAfter:      cmp.Or(o.SpoolAfter, time.Second),
		logger:          cmp.Or(o.Logger, slog.Default()),
	}
	if s.backoff == nil {
		s.backoff = defaultBackoff
	}
	return s, nil
}

// retryDelay runs on a goroutine that serves many callers, so it lets no panic through.
func (s *settings) retryDelay(attempt int) (delay time.Duration, err error) {
	defer func() {
		if r := recover(); r != nil {
			delay, err = defaultBackoff(attempt), panicError(r)
		}
	}()
	return s.backoff(attempt), nil
}

func defaultBackoff(attempt int) time.Duration {
	most := min(time.Second<<min(max(attempt-1, 0), 12), time.Hour)
	return most/2 + rand.N(most/2)
}

// millis rounds up, so that nothing is due early. A negative time is 0.
func millis(d time.Duration) int64 {
	if d <= 0 {
		return 0
	}
	return (d - 1).Milliseconds() + 1
}
