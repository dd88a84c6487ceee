package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/redkit/redkit/internal/backend"
)

// Options says where the server is.
type Options struct {
	// Addrs has host:port of the server, of the Sentinels, or of some nodes of the cluster.
	Addrs []string
	// MasterName selects Sentinel, and is the name under which it monitors the primary.
	MasterName string
	// Cluster selects Redis Cluster.
	Cluster bool

	User, Password                 string
	SentinelUser, SentinelPassword string
	// Database is the number to SELECT. A cluster has only 0.
	Database int
	// TLS, if set, secures every connection.
	TLS *tls.Config
	// Dial replaces the dialer, TLS included.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)

	// PoolSize caps the connections to each server: 10 a processor by default.
	// A queue whose workers are idle holds one more.
	PoolSize int
	// Timeout bounds one attempt to connect, send or receive: 3 s by default.
	Timeout time.Duration
	// Patience is how long a call goes on trying while the server is away, if its context
	// allows: 10 s by default. To ride out a failover, make it longer than one takes.
	Patience time.Duration
}

func (o *Options) validate() error {
	switch {
	case len(o.Addrs) == 0:
		return errors.New("there is no address in Addrs")
	case o.Cluster && o.MasterName != "":
		return errors.New("set Cluster or MasterName, not both")
	case len(o.Addrs) > 1 && !o.Cluster && o.MasterName == "":
		return errors.New("several Addrs need Cluster or MasterName")
	case o.Cluster && o.Database != 0:
		return errors.New("a cluster has only database 0")
	case o.Database < 0 || o.PoolSize < 0 || o.Timeout < 0 || o.Patience < 0:
		return errors.New("none of Database, PoolSize, Timeout and Patience may be negative")
	case o.TLS != nil && o.Dial != nil:
		return errors.New("set TLS or Dial, not both")
	}
	for _, addr := range o.Addrs {
		if _, _, err := net.SplitHostPort(addr); err != nil {
			return err
		}
	}
	return nil
}

func (o *Options) universal() redis.UniversalOptions {
	timeout := cmp.Or(o.Timeout, 3*time.Second)
	return redis.UniversalOptions{
		Addrs: slices.Clone(o.Addrs), MasterName: o.MasterName, IsClusterMode: o.Cluster, DB: o.Database,
		Username: o.User, Password: o.Password,
		SentinelUsername: o.SentinelUser, SentinelPassword: o.SentinelPassword,
		TLSConfig: o.TLS, Dialer: o.Dial,
		PoolSize: o.PoolSize, PipelinePoolSize: -1,
		DialTimeout: timeout, ReadTimeout: timeout, WriteTimeout: timeout, ContextTimeoutEnabled: true,

		MaxRetries: -1, DialerRetries: 1, // only this package knows what is safe to repeat
		Protocol:                 2,
		DisableIdentity:          true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	}
}

// The alias keeps the embedded field unexported.
type provider = backend.Provider

// Client is a redkit.Backend on a server. It is safe for concurrent use, and one serves any number of caches and queues.
type Client struct {
	provider
	store *store
}

// maxWaits is how many queues can have idle workers at once before the others fall back on polling.
const maxWaits = 4096

// Open checks the options. It connects only when there is something to send, so a program
// can start while the server is down: see [Client.Ping].
func Open(options Options) (*Client, error) {
	if err := options.validate(); err != nil {
		return nil, fmt.Errorf("remote: Open: %w", err)
	}
	patience := cmp.Or(options.Patience, 10*time.Second)
	waiting := options.universal()
	waiting.PoolSize = maxWaits
	s := &store{
		calls:  newRouter(options.universal(), patience),
		waits:  newRouter(waiting, patience),
		absent: rand.Text()[:16],
	}
	return &Client{backend.Provide(s), s}, nil
}

// Ping returns nil once a primary answers.
func (c *Client) Ping(ctx context.Context) error {
	_, err := c.store.calls.ask(ctx, "", "PING")
	return err
}

// Close closes every connection, and fails the calls that are under way. Close the caches and queues first.
func (c *Client) Close() error {
	return errors.Join(c.store.calls.close(), c.store.waits.close())
}
