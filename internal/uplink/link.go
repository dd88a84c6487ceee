package uplink

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/redkit/redkit/internal/backlog"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/keyspace"
)

const (
	// The pause between attempts doubles from firstPause to longestPause, and starts again after a connection that got
	// somewhere, or lasted, unless it ends by asking for a snapshot.
	firstPause   = 10 * time.Millisecond
	longestPause = 2 * time.Second

	// beat is how often the primary hears from the link, and how often it is located again.
	beat = time.Second
)

var (
	// ErrStopped is the cause when a link has been stopped or replaced.
	ErrStopped = errors.New("the store no longer follows this primary")
	// ErrCannotApply is wrapped by the error of a link that has met data which it cannot apply.
	ErrCannotApply = errors.New("the primary has sent what cannot be applied")

	errMoved = errors.New("the primary has moved")
)

// Config describes a link.
type Config struct {
	// Addr is the primary's. If Locate is set, it is asked instead: before each attempt, and every beat after it.
	Addr   string
	Locate func(context.Context) (addr string, err error)
	// Access is asked before each attempt.
	Access func() Access
	// Handover, if set, has the first attempt ask the primary, so far a replica, to take over. It gets the outcome, and must have room for it.
	Handover chan<- error
	Logger   *slog.Logger
}

// State is what a link is doing.
type State uint8

// The states.
const (
	Connecting State = iota
	Loading
	Streaming
	Stopped
)

// Status describes a link at one instant.
type Status struct {
	State State
	Addr  string    // of the primary, as last located
	Since time.Time // when it last started or ceased to stream; zero if it never has
	Heard time.Time // when the primary last sent anything
	Err   error     // why the last attempt ended, unless it is streaming

	FullSyncs, PartialSyncs int64
}

// Link follows one primary. It is safe for concurrent use.
type Link struct {
	config Config
	inside bridge.Inside
	log    backlog.Follower

	life  context.Context //nolint:containedctx // It is the link's lifetime.
	end   context.CancelCauseFunc
	ended chan struct{}

	needsSnapshot bool // the stream cannot lead on from the store's position; only for the link's own goroutine

	mu         sync.Mutex
	disconnect context.CancelCauseFunc // ends the present attempt
	status     Status
	phase      context.Context //nolint:containedctx // It lasts for as long as the state.
	endPhase   context.CancelFunc
}

// Start makes a store follow a primary, in place of any other.
func Start(inside bridge.Inside, config Config) (*Link, error) {
	l := &Link{config: config, inside: inside, status: Status{Addr: config.Addr}, ended: make(chan struct{})}
	l.phase, l.endPhase = context.WithCancel(context.Background())
	err := inside.Backlog.Follow(func(log backlog.Follower) backlog.Link {
		l.log = log
		l.life, l.end = context.WithCancelCause(context.Background())
		go l.run()
		return l
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

// Stop ends the link and joins its goroutines. The store goes on refusing writes.
func (l *Link) Stop() {
	l.end(ErrStopped)
	<-l.ended
}

// Disconnect makes a link that is streaming connect anew, and reports whether it was.
func (l *Link) Disconnect() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	streaming := l.status.State == Streaming
	if streaming {
		l.disconnect(errors.New("a client has closed the connection"))
	}
	return streaming
}

// Done is closed when the link has ended.
func (l *Link) Done() <-chan struct{} { return l.ended }

// Status never waits for the link.
func (l *Link) Status() Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.status
}

func (l *Link) update(change func(*Status)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := l.status.State
	if change(&l.status); l.status.State == before {
		return
	}
	if before == Streaming || l.status.State == Streaming {
		l.status.Since = time.Now()
	}
	l.endPhase()
	l.phase, l.endPhase = context.WithCancel(context.Background())
}

// AwaitStreaming returns once the link is streaming, or has ended. If ctx ends first, the error also tells of the last attempt.
func (l *Link) AwaitStreaming(ctx context.Context) error {
	_, err := l.awaitStreaming(ctx)
	return err
}

// awaitStreaming returns a context that ends when the streaming does.
func (l *Link) awaitStreaming(ctx context.Context) (context.Context, error) {
	for {
		l.mu.Lock()
		status, phase := l.status, l.phase
		l.mu.Unlock()
		if status.State == Streaming || status.State == Stopped {
			return phase, status.Err
		}
		select {
		case <-phase.Done():
		case <-ctx.Done():
			if last := l.Status().Err; last != nil {
				return nil, fmt.Errorf("%w; the last attempt: %w", ctx.Err(), last)
			}
			return nil, ctx.Err()
		}
	}
}

func (l *Link) run() {
	defer close(l.ended)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	watcher.Go(func() {
		select {
		case <-l.inside.Handle.Store().Done():
			l.end(keyspace.ErrClosed)
		case <-l.life.Done():
		}
	})
	for pause, reported := firstPause, ""; l.life.Err() == nil; pause = min(2*pause, longestPause) {
		before, _ := l.log.Position()
		err := l.attempt()
		after, _ := l.log.Position()
		l.reportHandover(err)
		status := l.Status()
		switch {
		case l.life.Err() != nil:
			continue
		case errors.Is(err, keyspace.ErrClosed):
			l.end(keyspace.ErrClosed)
			continue
		case errors.Is(err, ErrCannotApply):
			l.config.Logger.Error("redkit: replication has stopped", "primary", status.Addr, "error", err)
			l.end(err)
			continue
		case status.State == Streaming && !l.needsSnapshot && (after != before || time.Since(status.Since) > beat):
			pause, reported = firstPause, ""
		}
		l.update(func(s *Status) { s.State, s.Err = Connecting, err })
		if err.Error() != reported {
			reported = err.Error()
			l.config.Logger.Warn("redkit: the link to the primary is down", "primary", status.Addr, "error", err)
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-l.life.Done():
		}
	}
	l.reportHandover(ErrStopped)
	l.update(func(s *Status) { s.State, s.Err = Stopped, context.Cause(l.life) })
}

// reportHandover ends the link after a handover that has failed, so that it loads nothing from a mere replica.
func (l *Link) reportHandover(err error) {
	if l.config.Handover != nil {
		l.config.Handover <- err
		if l.config.Handover = nil; err != nil {
			l.end(err)
		}
	}
}

// attempt makes one connection, and returns why it has ended.
func (l *Link) attempt() error {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, end := context.WithCancelCause(l.life)
	defer end(nil)
	l.mu.Lock()
	l.disconnect = end
	l.mu.Unlock()

	addr := l.config.Addr
	if l.config.Locate != nil {
		var err error
		if addr, err = l.config.Locate(ctx); err != nil {
			return err
		}
		l.update(func(s *Status) { s.Addr = addr })
		helpers.Go(func() {
			everyBeat(ctx, func() {
				if now, err := l.config.Locate(ctx); err == nil && now != addr {
					end(errMoved)
				}
			})
		})
	}
	conn, err := l.config.Access().Connect(ctx, addr)
	if err == nil {
		defer conn.Close()
		s := &session{link: l, conn: conn}
		if err = s.handshake(); err == nil {
			helpers.Go(func() { everyBeat(ctx, s.report) })
			err = s.synchronize(ctx)
		}
	}
	if ctx.Err() != nil && !errors.Is(err, ErrCannotApply) {
		return context.Cause(ctx)
	}
	return err
}

func everyBeat(ctx context.Context, fn func()) {
	ticker := time.NewTicker(beat)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			fn()
		case <-ctx.Done():
			return
		}
	}
}
