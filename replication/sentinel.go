package replication

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/redkit/redkit/internal/uplink"
)

// Sentinel names a primary that Redis Sentinels watch. The follower asks
// every second, and keeps to one Sentinel for as long as that answers.
type Sentinel struct {
	Addrs []string
	Name  string // as in "sentinel monitor"

	// User and Password are for the Sentinels themselves. [Options.TLS] applies to them too.
	User, Password string
}

// sentinelTimeout is short, as there are others to ask.
const sentinelTimeout = 2 * time.Second

// locator is for one goroutine at a time.
type locator struct {
	name   string
	addrs  []string // the one to ask first comes first
	access uplink.Access
	conn   *uplink.Conn // to that one; it ends with the context that it was made under
}

func newLocator(s Sentinel, access uplink.Access) *locator {
	access.User, access.Password, access.Timeout = s.User, s.Password, min(access.Timeout, sentinelTimeout)
	return &locator{name: s.Name, addrs: slices.Clone(s.Addrs), access: access}
}

func (l *locator) locate(ctx context.Context) (addr string, err error) {
	if l.conn != nil {
		if addr, err = l.ask(); err == nil {
			return addr, nil
		}
	}
	var failures []error
	for range l.addrs {
		if l.conn, err = l.access.Connect(ctx, l.addrs[0]); err == nil {
			if addr, err = l.ask(); err == nil {
				return addr, nil
			}
		}
		failures = append(failures, fmt.Errorf("the Sentinel at %s: %w", l.addrs[0], err))
		l.addrs = append(l.addrs[1:], l.addrs[0])
	}
	return "", errors.Join(failures...)
}

// ask closes the connection if it fails.
func (l *locator) ask() (addr string, err error) {
	reply, err := l.conn.Do("SENTINEL", "GET-MASTER-ADDR-BY-NAME", l.name)
	if err == nil && len(reply.Elems) != 2 {
		err = fmt.Errorf("it knows no primary named %q", l.name)
	}
	if err != nil {
		l.conn.Close()
		l.conn = nil
		return "", err
	}
	return net.JoinHostPort(reply.Elems[0].Text, reply.Elems[1].Text), nil
}
