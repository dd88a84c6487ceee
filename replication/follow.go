package replication

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/uplink"
)

// The causes of a follower's end, for errors.Is. If its DB is closed, the cause is [redkit.ErrClosed].
var (
	// ErrCannotApply means that the primary has sent something that redkit lacks or that is damaged. The error
	// names it, and may wrap a [*redkit.UnsupportedError]. The DB keeps the state from just before it.
	ErrCannotApply = uplink.ErrCannotApply
	// ErrStopped means that [Follower.Close], [Promote] or another [Follow] has ended the follower.
	ErrStopped = uplink.ErrStopped
)

// Options says where the primary is. Give either Addr or Sentinel.
type Options struct {
	// Addr is the primary's host and port.
	Addr string
	// Sentinel finds the primary, and the next one after a failover.
	Sentinel Sentinel

	// Password logs in, as User if that is given. Redis's ACL must allow
	// PING, REPLCONF and PSYNC, and INFO for [Follower.CatchUp].
	User, Password string
	// TLS, if set, secures the connections. Its ServerName defaults to the host.
	TLS *tls.Config
	// Dial replaces a net.Dialer's DialContext, also for Sentinels.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)

	// Timeout is how long the primary may be silent: a minute by default. It must be
	// longer than the primary's repl-ping-replica-period, which is 10 seconds by default.
	Timeout time.Duration
	// Logger hears of each resync and each loss of the link. The default is slog.Default().
	Logger *slog.Logger
}

func (o *Options) validate() error {
	s := &o.Sentinel
	addrs := s.Addrs
	switch {
	case (o.Addr == "") == (len(s.Addrs) == 0):
		return errors.New("the options need either Addr or Sentinel.Addrs")
	case (s.Name == "") != (len(s.Addrs) == 0):
		return errors.New("Sentinel.Addrs and Sentinel.Name go together")
	case o.Timeout < 0:
		return errors.New("the Timeout is negative")
	case o.Addr != "":
		addrs = []string{o.Addr}
	}
	for _, addr := range addrs {
		if _, _, err := net.SplitHostPort(addr); err != nil && o.Dial == nil {
			return err
		}
	}
	return nil
}

// Follower keeps a DB in step with a primary. It is safe for concurrent use.
type Follower struct {
	link   *uplink.Link
	inside bridge.Inside
}

// Follow makes db's store, with all its databases, a read-only replica. It returns at once, and connects
// in the background: see [Follower.Ready]. The primary's data replaces whatever db holds, in its Dir too.
//
// It ends any earlier follower of the store, and goes on from where that was if the primary can.
func Follow(db *redkit.DB, options Options) (*Follower, error) {
	if err := options.validate(); err != nil {
		return nil, named(err)
	}
	access := uplink.Access{
		User: options.User, Password: options.Password, TLS: options.TLS, Dial: options.Dial, Timeout: cmp.Or(options.Timeout, time.Minute),
	}
	config := uplink.Config{Addr: options.Addr, Access: func() uplink.Access { return access }, Logger: cmp.Or(options.Logger, slog.Default())}
	if options.Addr == "" {
		config.Locate = newLocator(options.Sentinel, access).locate
	}
	inside := bridge.Open(db)
	link, err := uplink.Start(inside, config)
	if err != nil {
		return nil, named(err)
	}
	return &Follower{link, inside}, nil
}

// Promote ends any follower of db's store, and makes the store writable with the data that it has.
// From then on it removes dead keys and keeps to its caps again.
func Promote(db *redkit.DB) error { return named(bridge.Open(db).Backlog.Promote()) }

func named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("replication: %w", err)
}

// Ready returns once the DB has the primary's data and receives its writes. It fails if the follower has
// ended. If ctx ends first, the error also says why the last attempt failed, such as a wrong password.
func (f *Follower) Ready(ctx context.Context) error { return named(f.link.AwaitStreaming(ctx)) }

// CatchUp is [Follower.Ready], and then waits for every write that the primary had taken before
// the call. It opens a connection to ask, so it suits tests and rare events, not every read.
func (f *Follower) CatchUp(ctx context.Context) error { return named(f.link.CatchUp(ctx)) }

// Done is closed when the follower has ended for good. [Follower.Err] says why.
func (f *Follower) Done() <-chan struct{} { return f.link.Done() }

// Err returns why the follower has ended, or nil.
func (f *Follower) Err() error {
	if status := f.link.Status(); status.State == uplink.Stopped {
		return named(status.Err)
	}
	return nil
}

// Close disconnects and joins the follower's goroutines. The DB keeps its data, and stays read-only
// until [Promote]. Closing again does nothing. Do not call it inside a transaction's callback.
func (f *Follower) Close() { f.link.Stop() }

// Stats describes a follower.
type Stats struct {
	Primary   string // its address, or "" until a Sentinel has given one
	Connected bool   // the DB has the primary's data, and receives its writes
	Loading   bool   // a full resync is under way
	Err       error  // why it is not connected, if an attempt has failed

	Offset int64 // how much of the stream has been applied: compare the primary's master_repl_offset
	// Lag is the time since the DB had last applied all that the primary had sent. While
	// nothing is written, it rises to the primary's repl-ping-replica-period.
	Lag time.Duration

	FullSyncs, PartialSyncs int64
}

// Stats never waits for the primary or for a command.
func (f *Follower) Stats() Stats {
	s, log := f.link.Status(), f.inside.Backlog
	return Stats{
		Primary: s.Addr, Connected: s.State == uplink.Streaming, Loading: s.State == uplink.Loading, Err: s.Err,
		Offset: log.Status().Offset, Lag: log.Lag(), FullSyncs: s.FullSyncs, PartialSyncs: s.PartialSyncs,
	}
}
