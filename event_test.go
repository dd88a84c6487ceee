package redkit_test

import (
	"errors"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
)

func TestEventsHaveReasonsAndFilters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := open(t, redkit.Options{MaxKeys: 1, Eviction: redkit.AllKeysLRU})
		feed := func(options redkit.EventOptions) *redkit.EventFeed { return must(db.Events(t.Context(), options)) }
		all := feed(redkit.EventOptions{})
		lost := feed(redkit.EventOptions{Reasons: redkit.ReasonExpired | redkit.ReasonEvicted})
		matching := feed(redkit.EventOptions{Match: "x*", AllDatabases: true})

		must(db.RPush("l", "v"))
		orNil(db.LPop("l"))
		check(db.SetEx("a", "v", time.Second))
		time.Sleep(time.Minute)
		check(db.Set("b", "v"))
		check(db.Rename("b", "c"))
		check(must(db.Select(1)).Set("x", "v"))
		check(db.FlushDB())

		assert.Equal(t, []string{
			"set 0 l rpush", "set 0 l lpop", "deleted 0 l del",
			"set 0 a set", "set 0 a expire", "expired 0 a expired",
			"set 0 b set", "deleted 0 b rename_from", "set 0 c rename_to", "evicted 0 c evicted", "flushed 0 flush",
		}, drain(t, all.Receive))
		assert.Equal(t, []string{"expired 0 a expired", "evicted 0 c evicted"}, drain(t, lost.Receive))
		assert.Equal(t, []string{"set 1 x set", "flushed 0 flush"}, drain(t, matching.Receive))

		_, err := db.Events(t.Context(), redkit.EventOptions{Reasons: 128})
		assert.ErrorContains(t, err, "Reason(128)")
	})
}

func TestOverwritingADeadKeyReportsItsExpiryOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, db *redkit.DB) {
		db.StopSweeping()
		check(db.SetEx("k", "a", time.Second))
		feed := must(db.Events(t.Context(), redkit.EventOptions{}))
		time.Sleep(2 * time.Second)
		assert.Equal(t, errAbort, db.Update(t.Context(), func(tx *redkit.Tx) error { check(tx.Set("k", "undone")); return errAbort }))
		check(db.Set("k", "b"))
		assert.Equal(t, "b", orNil(db.Get("k")))
		assert.Equal(t, []string{"expired 0 k expired", "set 0 k set"}, drain(t, feed.Receive))
	})
}

func TestTransactionsEventsArriveAllOrNone(t *testing.T) {
	inBubble(t, func(t *testing.T, db *redkit.DB) {
		feed := must(db.Events(t.Context(), redkit.EventOptions{Buffer: redkit.Buffer{Messages: 3}}))
		setTwo := func(tx *redkit.Tx) error { return errors.Join(tx.Set("a", "v"), tx.Set("b", "v")) }
		commit := holdTransaction(t, db, setTwo)
		assert.Empty(t, drain(t, feed.Receive))
		commit()
		check(db.Update(t.Context(), setTwo))
		check(db.Set("c", "v"))
		assert.Equal(t, []string{"set 0 a set", "set 0 b set", "missed 2", "set 0 c set"}, drain(t, feed.Receive))
	})
}

// Otherwise a subscriber could read a key, and never hear that the transaction then changed it.
func TestSubscribingWaitsForARunningTransaction(t *testing.T) {
	inBubble(t, func(t *testing.T, db *redkit.DB) {
		time.AfterFunc(time.Minute, holdTransaction(t, db, func(tx *redkit.Tx) error { return tx.Set("k", "v") }))
		must(db.Events(t.Context(), redkit.EventOptions{}))
		assert.Equal(t, 1, db.Stats().Keys)
	})
}

func TestWokenSubscriberSeesTheWholeTransaction(t *testing.T) {
	db := open(t, redkit.Options{})
	feed := must(db.Events(t.Context(), redkit.EventOptions{Match: "first*"}))
	seen := make(chan struct{})
	go func() {
		for i := range 500 {
			check(db.Update(t.Context(), func(tx *redkit.Tx) error {
				return errors.Join(tx.Set("first"+strconv.Itoa(i), "v"), tx.Set("last"+strconv.Itoa(i), "v"))
			}))
			<-seen
		}
		feed.Close()
	}()
	n := 0
	for event, err := range feed.All(t.Context()) {
		require.NoError(t, err)
		assert.Equal(t, "first"+strconv.Itoa(n), event.Key)
		assert.Equal(t, 2*(n+1), db.Stats().Keys)
		assert.Equal(t, "v", orNil(db.Get("last"+strconv.Itoa(n))))
		n++
		seen <- struct{}{}
	}
	assert.Equal(t, 500, n)
}

func TestEventsCostNothingWithoutAFeed(t *testing.T) {
	db := open(t, redkit.Options{})
	must(db.PSubscribe("*"))
	allocations := func() float64 { return testing.AllocsPerRun(100, func() { check(db.Set("some key", "v")) }) }
	feed := must(db.Events(t.Context(), redkit.EventOptions{}))
	assert.Positive(t, allocations())
	feed.Close()
	assert.Zero(t, allocations())
}
