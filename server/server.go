package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/backlog"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/durable"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/pubsub"
)

var (
	// ErrClosed is what [Server.Serve] and [Server.Dial] return once a shutdown has begun.
	ErrClosed = errors.New("server: closed")
	// ErrExposed is the cause when a server without a password is to listen beyond loopback.
	ErrExposed = errors.New("listening beyond loopback needs a password (requirepass)")
)

// Options configures a server. The zero value is for loopback only.
type Options struct {
	// Password is what clients must give to AUTH or HELLO.
	Password string
	// Settings holds any of redis.conf's that CONFIG SET takes, such as "maxclients": "100".
	Settings map[string]string
	// PrimaryTLS, if set, secures the connection to a primary that REPLICAOF names.
	PrimaryTLS *tls.Config
	// Logger hears of clients that are dropped, and of trouble in the background. The default is slog.Default().
	Logger *slog.Logger
}

// Server serves one store. It is safe for concurrent use.
type Server struct {
	db      *redkit.DB
	handle  keyspace.Handle
	store   *keyspace.Store
	broker  *pubsub.Broker
	files   *durable.Directory // nil for a store that is only in memory
	table   *dispatch.Table
	log     *slog.Logger
	started time.Time
	runID   string

	saving, rewriting atomic.Bool

	// Every command reads these. What they point to never changes.
	config   atomic.Pointer[Config] // replaced only inside a wide op
	monitors atomic.Pointer[[]*conn]
	pause    atomic.Pointer[pause]

	written *Config // what the config file says; guarded by the wide mutex

	role
	stats    statistics
	slowlog  slowlog
	tracking tracking

	stopping context.Context //nolint:containedctx // It is the server's lifetime.
	stop     context.CancelFunc
	running  sync.WaitGroup

	mu        sync.Mutex // no lock of the store is taken while it is held
	listeners map[net.Listener]struct{}
	conns     map[int64]*conn
	lastID    int64
}

// New returns a server for all databases of db's store. Clients start in db's own.
// Call [Server.Shutdown] when it is no longer needed.
func New(db *redkit.DB, options Options) (*Server, error) {
	return start(db, options.Logger, func(c *Config) error {
		c.setPassword(options.Password)
		c.PrimaryTLS = options.PrimaryTLS
		for _, name := range slices.Sorted(maps.Keys(options.Settings)) {
			if err := c.change(name, options.Settings[name]); err != nil {
				return settingError{name, err}
			}
		}
		return nil
	})
}

func start(db *redkit.DB, logger *slog.Logger, edit func(*Config) error) (*Server, error) {
	inside := bridge.Open(db)
	s := &Server{
		db: db, handle: inside.Handle, store: inside.Handle.Store(), broker: inside.Broker, files: inside.Directory,
		table: newTable(), log: cmp.Or(logger, slog.Default()), started: time.Now(), runID: backlog.NewID(),
		listeners: map[net.Listener]struct{}{}, conns: map[int64]*conn{},
	}
	s.stats.init(s.table.Len())
	s.tracking.server, s.backlog = s, inside.Backlog
	s.config.Store(DefaultConfig())
	if err := s.configure(s.table.NewSession(s.handle), edit); err != nil {
		return nil, fmt.Errorf("server: %w", err)
	}
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.written, s.release = s.config.Load(), s.backlog.Serve()
	s.running.Go(s.keepHouse)
	if s.written.primary != "" {
		if err := s.takeRole(); err != nil {
			return nil, errors.Join(fmt.Errorf("server: %w", err), s.Shutdown(context.Background()))
		}
	}
	return s, nil
}

// Serve accepts clients until the server shuts down, and then returns [ErrClosed]. It closes
// the listener. A server may have several; for TLS, pass one from crypto/tls.
//
// Without a password it returns [ErrExposed] at once, unless the listener is on loopback or a Unix socket.
func (s *Server) Serve(l net.Listener) error {
	defer l.Close() //nolint:errcheck // a shutdown closes it first
	if err := s.addListener(l); err != nil {
		return err
	}
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.listeners, l)
	}()
	for delay := time.Duration(0); ; {
		socket, err := l.Accept()
		if err == nil {
			delay = 0
			_ = s.admit(socket, nil) // the next Accept fails too
			continue
		}
		if s.stopping.Err() != nil {
			return ErrClosed
		}
		// Running out of file descriptors must not end the server.
		if t, ok := errors.AsType[net.Error](err); !ok || !t.Temporary() { //nolint:staticcheck // nothing else tells for Accept
			return fmt.Errorf("server: %w", err)
		}
		s.log.Warn("cannot accept a client", "error", err)
		delay = min(2*delay+5*time.Millisecond, time.Second)
		time.Sleep(delay)
	}
}

func isExposed(l net.Listener) bool {
	if tcp, ok := l.Addr().(*net.TCPAddr); ok {
		return !tcp.IP.IsLoopback()
	}
	return l.Addr().Network() != "unix"
}

func (s *Server) addListener(l net.Listener) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping.Err() != nil {
		return ErrClosed
	}
	if isExposed(l) && s.config.Load().password == "" {
		return fmt.Errorf("server: %v: %w", l.Addr(), ErrExposed)
	}
	s.listeners[l] = struct{}{}
	return nil
}

// Dial returns a connection through memory. It ignores the network and the
// address, which are there so that it fits the Dialer option of go-redis.
func (s *Server) Dial(ctx context.Context, _, _ string) (net.Conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	near, far := net.Pipe()
	client := &pipe{Conn: near}
	if err := s.admit(far, client.closed.Load); err != nil {
		return nil, err
	}
	return client, nil
}

// pipe is the client's end of a connection through memory.
type pipe struct {
	net.Conn
	closed atomic.Bool
}

func (p *pipe) Close() error {
	p.closed.Store(true)
	return p.Conn.Close()
}

// admit takes over a socket. The function gone, if not nil, tells whether the peer has closed it.
func (s *Server) admit(socket net.Conn, gone func() bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping.Err() != nil {
		return errors.Join(ErrClosed, socket.Close())
	}
	if len(s.conns) >= s.config.Load().maxClients {
		s.stats.add(rejectedConnections, 1)
		s.running.Go(func() {
			_ = socket.SetDeadline(time.Now().Add(time.Second))
			s.running.Go(func() { _, _ = io.Copy(io.Discard, socket) }) // a client reads once its greeting is taken
			_, _ = socket.Write([]byte("-ERR max number of clients reached\r\n"))
			_ = socket.Close()
		})
		return nil
	}
	s.stats.add(connections, 1)
	s.lastID++
	c := s.newConn(s.lastID, socket, gone)
	s.conns[c.id] = c
	s.commanding.Add(1)
	s.running.Go(c.serve)
	return nil
}

// clients returns the connections, oldest first.
func (s *Server) clients() []*conn {
	s.mu.Lock()
	all := slices.Collect(maps.Values(s.conns))
	s.mu.Unlock()
	slices.SortFunc(all, func(a, b *conn) int { return cmp.Compare(a.id, b.id) })
	return all
}

func (s *Server) client(id int64) *conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.conns[id]
}

// Shutdown closes the listeners, lets running commands finish and their replies leave, disconnects
// every client, gives replicas the time of shutdown-timeout to catch up, and joins the server's goroutines. If ctx
// ends first, it drops the clients that are left and returns ctx's error without waiting. The DB stays open.
// If REPLICAOF has made it a replica, it stops following, and stays read-only until replication.Promote.
func (s *Server) Shutdown(ctx context.Context) error {
	s.beginShutdown()
	done := make(chan struct{})
	go func() {
		s.running.Wait()
		close(done)
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		for _, c := range s.clients() {
			c.kill()
		}
		return ctx.Err()
	}
}

// Done is closed when a shutdown begins: by [Server.Shutdown], by a client's SHUTDOWN, or because the DB was closed.
func (s *Server) Done() <-chan struct{} { return s.stopping.Done() }

func (s *Server) beginShutdown() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stop()
	for l := range s.listeners {
		_ = l.Close() // Serve reports ErrClosed whatever happens
	}
	for _, c := range s.conns {
		if !c.replicating.Load() { // see leaveReplication
			c.dismiss()
		}
	}
}

// keepHouse does what depends on time and on no command.
func (s *Server) keepHouse() {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	defer s.leaveReplication()
	for {
		select {
		case <-s.stopping.Done():
			return
		case <-s.store.Done():
			s.beginShutdown()
			return
		case <-tick.C:
		}
		s.stats.sample(s.uptime())
		s.backlog.Tick()
		for _, c := range s.clients() {
			c.checkTimeouts()
		}
	}
}

// uptime is the clock of connections. It is monotonic, which costs half as much as time.Now.
func (s *Server) uptime() time.Duration { return time.Since(s.started) }
