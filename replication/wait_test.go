package replication_test

import (
	"context"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/replication"
)

// lingering dials connections whose closing the primary never sees, as when the network drops them.
func lingering(t *testing.T) func(context.Context, string, string) (net.Conn, error) {
	var copying sync.WaitGroup
	t.Cleanup(copying.Wait)
	return func(_ context.Context, network, addr string) (net.Conn, error) {
		socket, err := net.Dial(network, addr)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(t.Context(), func() { _ = socket.Close() })
		near, far := net.Pipe()
		copying.Go(func() { _, _ = io.Copy(socket, far) })
		copying.Go(func() { _, _ = io.Copy(far, socket) })
		return near, nil
	}
}

func TestAReplicaThatReconnectsCountsOnce(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		primary := newNode(t, redkit.Options{}, map[string]string{"min-replicas-to-write": "1", "min-replicas-max-lag": "60"})
		db, options := open(t, redkit.Options{}), replication.Options{Addr: primary.Addr(), Dial: lingering(t)}
		follow(t, db, options)
		eventually(t, func() bool { return primary.DB.Set("k", "v") == nil })
		require.Equal(t, ":1", primary.do("WAIT 1 0"))

		if restarts { // and so has nothing that tells who it was
			require.NoError(t, db.Close())
			db = open(t, redkit.Options{})
		}
		follow(t, db, options)
		eventually(t, func() bool { return primary.acked("slave1") > 0 })
		assert.Equal(t, ":1", primary.do("WAIT 2 1"))
		assert.Equal(t, "1", primary.info("min_slaves_good_slaves"))
		primary.do("CONFIG SET min-replicas-to-write 2")
		assert.Contains(t, primary.do("SET k w"), "NOREPLICAS")

		// Another on the same host, which announces no port either, is a second copy.
		follow(t, open(t, redkit.Options{}), options)
		assert.Equal(t, ":2", primary.do("WAIT 2 0"))
		assert.Equal(t, ok, primary.do("SET k w"))
	}
}

// Containers behind one host's address all announce the same port.
func TestReplicasThatAnnounceOneAddressCountApart(t *testing.T) {
	primary := newNode(t, redkit.Options{}, map[string]string{"repl-ping-replica-period": "3600"})
	for range 3 {
		newNode(t, redkit.Options{}, map[string]string{"replica-announce-port": "6379"}).replicate(primary)
	}
	assert.Equal(t, ":3", primary.do("WAIT 3 0"))
}
