package compat

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/cachetest"
	"github.com/redkit/redkit/remote"
)

func cacheBackend(t *testing.T, options remote.Options) *remote.Client {
	client, err := remote.Open(options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	return client
}

func TestCacheSuite(t *testing.T) {
	t.Parallel()
	cachetest.Run(t, cacheBackend(t, remote.Options{Addrs: []string{realserver.Redis70.Start(t).Addr}}))
}

func TestCacheOnACluster(t *testing.T) {
	t.Parallel()
	cluster := realserver.Redis88.StartCluster(t, 3, 0)
	client := cacheBackend(t, remote.Options{Addrs: cluster.Addrs(), Cluster: true})
	cachetest.Run(t, client)
}

func TestCacheOnAServerInTrouble(t *testing.T) {
	t.Parallel()
	server := realserver.Redis88.Start(t)
	w := cachetest.NewWorld(t, cacheBackend(t, remote.Options{Addrs: []string{server.Addr}}))
	p := w.Start(cachetest.Options{Load: cachetest.Echo})
	require.NoError(t, p.Set(t.Context(), "set", "old"))
	require.NoError(t, p.Set(t.Context(), "deleted", "old"))

	server.Dial(t).Must("CONFIG", "SET", "maxmemory", "1")
	assert.ErrorIs(t, p.Set(t.Context(), "set", "new"), redkit.ErrOutOfMemory)
	require.NoError(t, p.Delete(t.Context(), "deleted"))
	assert.Equal(t, "=set", p.Read("set"))
	assert.Equal(t, "=deleted", p.Read("deleted"))

	server.Kill()
	p = w.Start(cachetest.Options{Load: cachetest.Echo, BackendTimeout: 20 * time.Millisecond})
	assert.Equal(t, "=k", p.Read("k"))
	assert.EqualValues(t, 1, p.Stats().BackendErrors)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	assert.Error(t, p.Delete(ctx, "k"))
}
