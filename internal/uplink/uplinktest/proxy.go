// Package uplinktest puts a proxy between a replica and its primary, so that a test can break the link.
package uplinktest

import (
	"io"
	"math"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Proxy forwards connections on loopback until the test ends.
type Proxy struct {
	Addr string

	mu      sync.Mutex
	resumed sync.Cond
	sockets []net.Conn
	budget  int64 // the bytes from the target before the next cut
	holding bool
	cuts    int
}

// NewProxy starts a proxy for a server of the test's own.
func NewProxy(tb testing.TB, target string) *Proxy {
	tb.Helper()
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(tb, err)
	p := &Proxy{Addr: l.Addr().String(), budget: math.MaxInt64}
	p.resumed.L = &p.mu
	var accepting, copying sync.WaitGroup
	accepting.Go(func() {
		for {
			near, err := l.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", target)
			if err != nil {
				_ = near.Close()
				continue
			}
			p.mu.Lock()
			p.sockets = append(p.sockets, near, far)
			p.mu.Unlock()
			copying.Go(func() { relay(far, near, far) })
			copying.Go(func() { relay(near, far, metered{p, near}) })
		}
	})
	tb.Cleanup(func() {
		_ = l.Close()
		accepting.Wait()
		p.Hold(false)
		p.Cut()
		copying.Wait()
	})
	return p
}

func relay(to, from net.Conn, through io.Writer) {
	_, _ = io.Copy(through, from) // any error ends the connection
	_, _ = to.Close(), from.Close()
}

type metered struct {
	*Proxy
	to net.Conn
}

func (m metered) Write(b []byte) (int, error) {
	m.mu.Lock()
	for m.holding {
		m.resumed.Wait()
	}
	allowed := min(int64(len(b)), m.budget)
	if m.budget -= allowed; allowed < int64(len(b)) {
		m.budget, m.cuts = math.MaxInt64, m.cuts+1
	}
	m.mu.Unlock()
	return m.to.Write(b[:allowed]) // a short write ends the copy
}

// CutAfter ends the connection that carries the byte after the next n from the target.
func (p *Proxy) CutAfter(n int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.budget = n
}

// Cuts returns how often [Proxy.CutAfter] has taken effect.
func (p *Proxy) Cuts() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cuts
}

// Cut ends every connection now.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, socket := range p.sockets {
		_ = socket.Close() // it may be closed already
	}
	p.sockets = nil
}

// Hold stops passing on what the target sends, or goes on.
func (p *Proxy) Hold(on bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.holding = on
	p.resumed.Broadcast()
}
