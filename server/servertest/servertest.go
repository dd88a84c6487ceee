// Package servertest gives a test a Redis server of its own, with a clock that the test moves.
//
//	srv := servertest.New(t)
//	client := redis.NewClient(&redis.Options{Dialer: srv.Dial}) // or Addr: srv.Addr()
//	client.Set(ctx, "k", "v", time.Minute)
//	srv.Advance(time.Hour)
package servertest

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/lua"
	"github.com/redkit/redkit/server"
)

// Server is a running server and its store. Both end with the test.
type Server struct {
	*server.Server
	DB *redkit.DB // to arrange and check data without a client

	start   time.Time
	elapsed atomic.Int64
	addr    func() string
}

// New starts a server on an empty store in memory, with scripting. Its clock starts at the present and stands still.
// That governs TTLs and TIME; the timeouts of blocking commands pass in real time.
func New(tb testing.TB) *Server {
	tb.Helper()
	return NewWith(tb, redkit.Options{}, server.Options{})
}

// NewWith is [New] with options. It logs to the test by default. The store's Clock,
// if there is one, is read once, and the server's starts there.
func NewWith(tb testing.TB, store redkit.Options, options server.Options) *Server {
	tb.Helper()
	check := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatal("servertest:", err)
		}
	}
	if store.Clock == nil {
		store.Clock = time.Now
	}
	s := &Server{start: store.Clock().Truncate(time.Millisecond)}
	log := slog.New(slog.NewTextHandler(tb.Output(), nil))
	store.Clock, store.Logger, options.Logger = s.Now, cmp.Or(store.Logger, log), cmp.Or(options.Logger, log)

	var err error
	s.DB, err = redkit.Open(store)
	check(err)
	tb.Cleanup(func() { check(s.DB.Close()) })
	check(lua.Enable(s.DB, lua.Options{Logger: store.Logger}))
	s.Server, err = server.New(s.DB, options)
	check(err)

	var serving sync.WaitGroup
	tb.Cleanup(func() {
		dropClients, cancel := context.WithCancel(context.Background())
		cancel()
		_ = s.Shutdown(dropClients) // they need not take their last replies
		check(s.Shutdown(context.Background()))
		serving.Wait()
	})
	s.addr = sync.OnceValue(func() string {
		l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		check(err)
		serving.Go(func() {
			if err := s.Serve(l); !errors.Is(err, server.ErrClosed) {
				tb.Error("servertest:", err)
			}
		})
		return l.Addr().String()
	})
	return s
}

// Addr returns a loopback address of the server. It opens the port when it is first called.
func (s *Server) Addr() string { return s.addr() }

// Now returns the time on the store's clock.
func (s *Server) Now() time.Time { return s.start.Add(time.Duration(s.elapsed.Load())) }

// Advance moves the clock. Keys whose time is up are dead at once, and their events follow shortly.
// As in Redis, a key lives through its last millisecond, so advance by more than its TTL.
func (s *Server) Advance(d time.Duration) {
	s.elapsed.Add(int64(d))
	bridge.Open(s.DB).Handle.Store().SetSweeping(true) // which wakes the sweeper
}
