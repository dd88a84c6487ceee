package replication_test

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/replication"
)

func setJournal(t *testing.T, db *redkit.DB, j keyspace.Journal) {
	require.NoError(t, bridge.Open(db).Handle.Store().Exclusively(t.Context(), "test", func(op *keyspace.Op) error {
		op.SetJournal(j)
		return nil
	}))
}

// brokenDisk is a journal whose answers are fixed.
type brokenDisk struct{ refusal, outcome error }

func (d brokenDisk) Err() error                    { return d.refusal }
func (brokenDisk) Append(*keyspace.Effects) uint64 { return 1 }
func (brokenDisk) Latest() uint64                  { return 1 }
func (d brokenDisk) Wait(uint64) error             { return d.outcome }

func TestPrimaryWithAFailedDiskCanHandOver(t *testing.T) {
	primary := plainNode(t)
	early := plainNode(t).replicate(primary)
	setJournal(t, primary.DB, brokenDisk{outcome: redkit.ErrOutcomeUnknown})
	require.ErrorIs(t, primary.DB.Set("k", "v"), redkit.ErrOutcomeUnknown)
	setJournal(t, primary.DB, brokenDisk{redkit.ErrWritesRefused, redkit.ErrOutcomeUnknown})
	late := plainNode(t).replicate(primary)
	assert.Equal(t, ":2", primary.do("WAIT 2 0"))
	assert.Equal(t, ok, primary.do("FAILOVER TO %s", early.at))
	eventually(t, func() bool { return early.info("role") == "master" })
	assert.Equal(t, []string{"v", "v"}, []string{get(t, early.DB, "k"), get(t, late.DB, "k")})
}

// While a rewrite mends the log, waiting succeeds, though the failed write is in no file yet.
func TestFollowerAcknowledgesNothingUntilItsDiskIsMended(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, f, s, c := following(t, redkit.Options{})
		setJournal(t, db, brokenDisk{outcome: redkit.ErrOutcomeUnknown})
		c.write(wire("INCR n"))
		c = s.accept()
		setJournal(t, db, brokenDisk{refusal: redkit.ErrWritesRefused})
		c.write("+CONTINUE " + history + "\r\n")
		synctest.Wait()
		require.Negative(t, c.acked.Load())
		assert.ErrorIs(t, f.Stats().Err, redkit.ErrWritesRefused)

		setJournal(t, db, nil)
		c = s.accept()
		c.write("+CONTINUE " + history + "\r\n")
		c.play("INCR n")
		assert.Equal(t, "2", get(t, db, "n"))
	})
}

// slowDisk is a journal that has made nothing durable until it is closed.
type slowDisk chan struct{}

func (slowDisk) Err() error                      { return nil }
func (slowDisk) Append(*keyspace.Effects) uint64 { return 1 }
func (slowDisk) Latest() uint64                  { return 1 }
func (d slowDisk) Wait(uint64) error             { <-d; return nil }

func TestReplicaGetsOnlyWhatIsDurable(t *testing.T) {
	primary, db, disk := plainNode(t), open(t, redkit.Options{}), make(slowDisk)
	follow(t, db, replication.Options{Addr: primary.Addr()})
	assert.Equal(t, ":1", primary.do("WAIT 1 0"))
	setJournal(t, primary.DB, disk)
	go func() { _ = primary.DB.Set("k", "v") }()
	eventually(t, func() bool { return get(t, primary.DB, "k") == "v" })
	briefly, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	acknowledged, err := primary.DB.WaitReplicas(briefly, 1)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Zero(t, acknowledged)
	assert.Empty(t, get(t, db, "k"))

	close(disk)
	_, err = primary.DB.WaitReplicas(patiently(t), 1)
	require.NoError(t, err)
	assert.Equal(t, "v", get(t, db, "k"))
}

func TestLoadThatBeganBeforeFollowingIsRefused(t *testing.T) {
	for _, dir := range []string{"", t.TempDir()} {
		db, s := open(t, redkit.Options{Dir: dir, Fsync: redkit.FsyncNever}), newStage(t)
		file, loaded := snapshot(t, "SET k own"), make(chan error)
		r, w := io.Pipe()
		go func() { loaded <- db.LoadSnapshot(t.Context(), r) }()
		_, err := io.WriteString(w, file[:1])
		require.NoError(t, err)
		f := s.follow(db)
		s.accept().write(fullResync(snapshot(t, "SET k shared")))
		require.NoError(t, f.Ready(patiently(t)))
		_, err = io.WriteString(w, file[1:])
		require.NoError(t, err)
		assert.ErrorIs(t, <-loaded, redkit.ErrReadOnly)
		assert.Equal(t, "shared", get(t, db, "k"))
	}
}
