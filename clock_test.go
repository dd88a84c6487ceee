package redkit_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
)

// openAt returns a store without a sweeper, and the Unix milliseconds that its clock shows.
func openAt(t *testing.T, millis int64) (*redkit.DB, *atomic.Int64) {
	var now atomic.Int64
	now.Store(millis)
	db := open(t, redkit.Options{Clock: func() time.Time { return time.UnixMilli(now.Load()) }})
	db.StopSweeping()
	return db, &now
}

func TestAClockBefore1970IsRefused(t *testing.T) {
	_, err := redkit.Open(redkit.Options{Clock: func() time.Time { return time.Time{} }})
	require.ErrorContains(t, err, "before 1970")
}

func TestAClockMayStartAtZeroAndGoBack(t *testing.T) {
	db, now := openAt(t, 0)
	require.Zero(t, must(db.DBSize()))
	check(db.SetEx("k", "v", time.Second))
	now.Store(-1000)
	check(db.SetEx("earlier", "v", time.Second))
	now.Store(1000)
	require.Equal(t, 2, must(db.DBSize()))
	now.Store(1001)
	require.Zero(t, must(db.DBSize()))
}

func TestTimeStandsStillInATransactionAtZero(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, now := openAt(t, 0)
		check(db.SetEx("k", "v", time.Second))
		seen := make(chan string, 1)
		check(db.Update(t.Context(), func(tx *redkit.Tx) error {
			now.Store(5000)
			go func() { seen <- orNil(db.Get("k")) }()
			synctest.Wait()
			_, err := tx.Persist("k")
			return err
		}))
		require.Equal(t, "v", <-seen)
	})
}

func TestDBSizeInATransactionLeavesOutDeadKeys(t *testing.T) {
	db, now := openAt(t, 1_800_000_000_000)
	for i := range 3000 {
		check(db.SetEx(keyName(i), "v", time.Duration(1+i)*time.Second))
	}
	now.Add(1_000_001)
	before := db.Stats()
	require.ErrorIs(t, db.Update(t.Context(), func(tx *redkit.Tx) error {
		require.Equal(t, 2000, must(tx.DBSize()))
		return errAbort
	}), errAbort)
	require.Equal(t, before, db.Stats())
	require.Equal(t, 2000, must(db.DBSize()))
}

// Waking every second of such a sleep would take minutes.
func TestABubbleCanSleepForYears(t *testing.T) {
	inBubble(t, func(t *testing.T, db *redkit.DB) {
		const ttl = 50 * 365 * 24 * time.Hour
		check(db.SetEx("k", "v", ttl))
		time.Sleep(ttl + 100*time.Millisecond)
		require.Zero(t, db.Stats().Keys)
	})
}
