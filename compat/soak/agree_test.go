package soak

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/rig"
)

// settle waits for the load to die down, with the clock stopped, and returns the digest that the primary and the replica share.
func (w *world) settle() (digest uint64) {
	ctx, cancel := context.WithTimeout(w.t.Context(), patience)
	defer cancel()
	require.NoError(w.t, w.follower.Ready(ctx))
	w.await(func() error {
		waiters, _ := bridge.Open(w.primary.DB).Handle.Store().Blocked()
		if s := w.server.Stats(); s.Clients != 2 || s.BlockedClients != 0 || waiters != 0 {
			return fmt.Errorf("%d clients and %d waiters are left, and only the regular and the replica should be", s.Clients, waiters)
		}
		return nil
	})
	// The cache finishes abandoned loads and deletes keys again, so the primary may still change.
	w.await(func() error {
		digest = w.digestOf(w.primary.DB)
		require.NoError(w.t, w.follower.CatchUp(ctx))
		replica := w.digestOf(w.replica.DB)
		if w.digestOf(w.primary.DB) != digest {
			return errors.New("the primary keeps changing")
		}
		if replica != digest {
			w.explain(w.replica.DB, "the replica")
		}
		return nil
	})
	return digest
}

func (w *world) digestOf(db *redkit.DB) uint64 {
	digest, err := db.Digest()
	require.NoError(w.t, err)
	return digest
}

// explain fails the test, with a key in which a store differs from the primary.
func (w *world) explain(db *redkit.DB, name string) {
	dump := func(db *redkit.DB) rig.Contents {
		snapshot, err := rig.Dump(bridge.Open(db).Handle.Store(), w.clock.now().UnixMilli())
		require.NoError(w.t, err, "%s has another digest than the primary", name)
		return snapshot.Contents
	}
	w.t.Fatalf("%s has another digest than the primary: %v", name, dump(db).Diff(dump(w.primary.DB), 0))
}

func (w *world) requireHolds(dir string, digest uint64, name string) {
	db, err := redkit.Open(redkit.Options{Dir: dir, Clock: w.clock.now, Logger: quiet})
	require.NoError(w.t, err, name)
	defer func() { require.NoError(w.t, db.Close()) }()
	require.Empty(w.t, db.PersistenceStatus().TornTail, name)
	if w.digestOf(db) != digest {
		w.explain(db, name)
	}
}

// requireAgreement checks all copies of the data, and what the load has promised of it.
func (w *world) requireAgreement() {
	scratch := w.t.TempDir()
	defer func() { require.NoError(w.t, os.RemoveAll(scratch)) }()
	digest := w.settle()
	w.requireHolds(w.copyDir(w.primary, scratch), digest, "the primary's directory")
	w.requireHolds(w.copyDir(w.replica, scratch), digest, "the replica's directory")

	require.NoError(w.t, bridge.Open(w.primary.DB).Handle.Store().Check())
	require.NoError(w.t, bridge.Open(w.replica.DB).Handle.Store().Check())
	require.LessOrEqual(w.t, w.primary.Stats().Memory, int64(maxMemory))
	require.NoError(w.t, audit(w.t.Context(), w.books))

	counts, err := w.queue.Counts(w.t.Context())
	require.NoError(w.t, err)
	done, err := w.books.IncrBy(jobsDone, 0)
	require.NoError(w.t, err)
	require.Equal(w.t, w.jobs.Load(), done+int64(counts.Ready+counts.Delayed+counts.Active), "each job is done once, or waits")
}
