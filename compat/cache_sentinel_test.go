package compat

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/cachetest"
	"github.com/redkit/redkit/remote"
)

func TestCacheThroughSentinel(t *testing.T) {
	t.Parallel()
	primary := realserver.Redis88.Start(t, "--repl-diskless-sync-delay", "0")
	host, port, err := net.SplitHostPort(primary.Addr)
	require.NoError(t, err)
	realserver.Redis88.Start(t, "--replicaof", host, port)
	admin := primary.Dial(t)
	replicated := func() bool {
		admin.Must("INCR", "probe")
		return admin.Must("WAIT", "1", "100").Int == 1
	}
	direct := cachetest.NewWorld(t, cacheBackend(t, remote.Options{Addrs: []string{primary.Addr}}))
	direct.Await(replicated)
	sentinels := realserver.Redis88.StartSentinels(t, 3, primary.Addr, 1)
	w := cachetest.NewWorld(t, cacheBackend(t, remote.Options{Addrs: sentinels.Addrs, MasterName: sentinels.Name}))
	p := w.Start(cachetest.Options{Load: cachetest.Echo})
	require.NoError(t, p.Set(t.Context(), "kept", "before"))
	require.Equal(t, "before", direct.Start(cachetest.Options{Load: cachetest.Echo}).Read("kept"))
	w.Await(replicated)

	primary.Kill()
	require.Equal(t, "=k", p.Read("k"))
	sentinels.AwaitFailover(primary.Addr)
	w.Await(func() bool { return p.Set(t.Context(), "k", "after") == nil })
	require.Equal(t, "after", p.Read("k"))
	require.Equal(t, "before", p.Read("kept"))
}
