package jobs

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/backend"
	"github.com/redkit/redkit/internal/queuetest"
	"github.com/redkit/redkit/queue"
	"github.com/redkit/redkit/remote"
	"github.com/redkit/redkit/slot"
)

func TestCluster(t *testing.T) {
	t.Parallel()
	ctx, cluster := t.Context(), realserver.Redis88.StartCluster(t, 3, 0, logged...)
	where := remote.Options{Addrs: cluster.Addrs(), Cluster: true, Patience: time.Minute}
	t.Run("Suite", func(t *testing.T) { suite(t, where) })

	q, store := open(t, where, options{}), backend.Of(connect(t, where))
	set := func(key string) {
		require.NoError(t, store.Update(ctx, backend.Scope{Key: key}, func(tx backend.Tx) error {
			tx.Set(key, key, 0)
			return nil
		}))
	}
	elsewhere := func(number int) *realserver.Node {
		if cluster.Owner(number) == cluster.Nodes[0] {
			return cluster.Nodes[1]
		}
		return cluster.Nodes[0]
	}
	refused := func(node *realserver.Node, codes ...string) (found bool) {
		stats := node.Must("INFO", "errorstats").Text
		for _, code := range codes {
			found = found || strings.Contains(stats, "errorstat_"+code+":")
		}
		return found
	}

	// A slot that is half moved: a new key is made on the importing node.
	keys := []string{"{k}old", "{k}new"}
	set(keys[0])
	source := cluster.Owner(slot.Of("k"))
	finish := cluster.BeginMove(elsewhere(slot.Of("k")), slot.Of("k"))
	for i := range 50 {
		keys = append(keys, strconv.Itoa(i))
	}
	for _, key := range keys[1:] {
		set(key)
	}
	values, err := store.GetMany(ctx, append(keys, "{k}missing"))
	require.NoError(t, err)
	for i, key := range keys {
		require.Equal(t, backend.Optional{Value: key, OK: true}, values[i])
	}
	require.False(t, values[len(keys)].OK)
	require.True(t, refused(source, "ASK"))
	finish()

	// A queue goes on while the keys that it needs are in one place, even if it empties them. Otherwise it waits.
	q.Put("first", "lapses", "before")
	q.Take("first")
	lapses := q.Take("lapses")
	source = cluster.Owner(slot.Of("q"))
	source.Must("CONFIG", "RESETSTAT")
	finish = cluster.BeginMove(elsewhere(slot.Of("q")), slot.Of("q"))
	require.NoError(t, q.Release(ctx, lapses.Lease))
	require.NoError(t, q.Delete(ctx, "lapses"))
	require.NoError(t, q.Delete(ctx, "first"))
	added := make(chan error)
	go func() {
		_, err := q.AddWith(ctx, "during", queue.AddOptions{ID: "during", Delay: queuetest.Short})
		added <- err
	}()
	queuetest.Await(t, func() bool { return refused(source, "ASK", "TRYAGAIN") })
	finish()
	require.NoError(t, <-added)
	q.Take("before")
	q.Take("during")
	q.Dry()

	// One book of receipts is all that this queue has, and a commit must not leave the key empty on its way.
	lone := queuetest.Handle{Queue: queuetest.Open(t, connect(t, where), "lone", options{}), T: t}
	lone.Put("before")
	finish = cluster.BeginMove(elsewhere(slot.Of("lone")), slot.Of("lone"))
	lone.Put("during")
	finish()
	lone.Has(queue.Counts{Ready: 2})

	elsewhere(slot.Of("q")).Must("CONFIG", "SET", "maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
	_, err = queue.New(ctx, connect(t, where), "q", options{})
	require.ErrorIs(t, err, queue.ErrEvictable, "the slot could move there")
}
