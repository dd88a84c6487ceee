package redkit_test

import (
	"errors"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/redkit/redkit"
)

func TestWatchNoticesChanges(t *testing.T) {
	type action = func(db *redkit.DB)
	cases := []struct {
		name     string
		key      string
		between  action
		conflict bool
	}{
		{"nothing", "k", func(*redkit.DB) {}, false},
		{"a read", "k", func(db *redkit.DB) { orNil(db.Get("k")) }, false},
		{"another key", "k", func(db *redkit.DB) { check(db.Set("other", "v")) }, false},
		{"another database", "k", func(db *redkit.DB) { check(must(db.Select(1)).Set("k", "v")) }, false},
		{"a refused write", "k", func(db *redkit.DB) { must(db.SetNX("k", "v")) }, false},
		{"a rollback", "k", func(db *redkit.DB) {
			_ = db.Update(t.Context(), func(tx *redkit.Tx) error { return errors.Join(tx.Set("k", "v"), tx.FlushDB(), errAbort) })
		}, false},
		{"flush of a missing key", "missing", func(db *redkit.DB) { check(db.FlushAll()) }, false},
		{"removal of a key already dead", "dead", func(db *redkit.DB) { must(db.DBSize()) }, false},
		{"the same value", "k", func(db *redkit.DB) { check(db.Set("k", "5")) }, true},
		{"created and deleted", "missing", func(db *redkit.DB) { check(db.Set("missing", "v")); must(db.Del("missing")) }, true},
		{"a new TTL", "k", func(db *redkit.DB) { must(db.Expire("k", time.Hour)) }, true},
		{"a rename", "missing", func(db *redkit.DB) { check(db.Rename("k", "missing")) }, true},
		{"expiry that nobody has met", "k", func(*redkit.DB) { time.Sleep(100 * time.Millisecond) }, true},
		{"eviction", "k", func(db *redkit.DB) { check(db.SetMaxMemory(1)) }, true},
		{"a flush", "k", func(db *redkit.DB) { check(db.FlushDB()) }, true},
		{"a swap", "k", func(db *redkit.DB) { check(db.SwapDB(1, 0)) }, true},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, _ *redkit.DB) {
				db := open(t, redkit.Options{Eviction: redkit.AllKeysLRU})
				db.StopSweeping()
				check(db.SetEx("dead", "v", time.Millisecond))
				time.Sleep(time.Second)
				check(db.SetEx("k", "5", 50*time.Millisecond))
				ran := false
				err := db.Watch(t.Context(), func(w *redkit.Watch) error {
					c.between(db)
					return w.Update(t.Context(), func(*redkit.Tx) error { ran = true; return nil })
				}, c.key, "bystander", c.key)
				assert.Equal(t, !c.conflict, ran)
				if c.conflict {
					assert.ErrorIs(t, err, redkit.ErrConflict)
				} else {
					assert.NoError(t, err)
				}
			})
		})
	}
}

func TestWatchLosesNoUpdate(t *testing.T) {
	inBothWorlds(t, func(t *testing.T, db *redkit.DB) {
		check(db.Set("n", "0"))
		increment := func(w *redkit.Watch) error {
			n := must(strconv.Atoi(orNil(db.Get("n"))))
			return w.Update(t.Context(), func(tx *redkit.Tx) error { return tx.Set("n", strconv.Itoa(n+1)) })
		}
		var workers sync.WaitGroup
		for range 4 {
			workers.Go(func() {
				for range 500 {
					for errors.Is(db.Watch(t.Context(), increment, "n"), redkit.ErrConflict) {
						continue
					}
					must(db.Incr("n"))
				}
			})
		}
		workers.Wait()
		assert.Equal(t, "4000", orNil(db.Get("n")))
	})
}
