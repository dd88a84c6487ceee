package redkit_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
)

const accounts, openingBalance = 300, 100

// An even account is a string, and an odd one a member of a sorted set that is edited in place.
func credit(tx *redkit.Tx, account, amount int) {
	if name := strconv.Itoa(account); account%2 == 0 {
		must(tx.IncrBy(name, int64(amount)))
	} else {
		must(tx.ZIncrBy("ledger", name, float64(amount)))
	}
}

func sumOfAccounts(t *testing.T, db *redkit.DB) (sum int) {
	check(db.View(t.Context(), func(tx *redkit.ReadTx) error {
		for account := 0; account < accounts; account += 2 {
			score, _, err := tx.ZScore("ledger", strconv.Itoa(account+1))
			check(err)
			sum += must(strconv.Atoi(orNil(tx.Get(strconv.Itoa(account))))) + int(score)
		}
		return nil
	}))
	return sum
}

func TestTransfersKeepTheirSum(t *testing.T) {
	inBothWorlds(t, func(t *testing.T, db *redkit.DB) {
		check(db.Update(t.Context(), func(tx *redkit.Tx) error {
			for account := range accounts {
				credit(tx, account, openingBalance)
			}
			return nil
		}))
		var transfers atomic.Int64
		var stop atomic.Bool
		var tellers sync.WaitGroup
		defer tellers.Wait()
		defer stop.Store(true)
		for seed := range uint64(3) {
			tellers.Go(func() {
				for rng := rand.New(rand.NewPCG(seed, 0)); !stop.Load(); runtime.Gosched() {
					if db.Update(t.Context(), func(tx *redkit.Tx) error {
						amount := 1 + rng.IntN(50)
						credit(tx, rng.IntN(accounts), -amount)
						if rng.IntN(4) == 0 {
							return errAbort
						}
						credit(tx, rng.IntN(accounts), amount)
						return nil
					}) == nil {
						transfers.Add(1)
					}
				}
			})
		}
		copied := open(t, redkit.Options{})
		for overlapped := 0; overlapped < 30; {
			require.Equal(t, accounts*openingBalance, sumOfAccounts(t, db))
			var file bytes.Buffer
			before := transfers.Load()
			check(db.WriteSnapshot(t.Context(), &file))
			if transfers.Load() > before {
				overlapped++
			}
			check(copied.LoadSnapshot(t.Context(), &file))
			require.Equal(t, accounts*openingBalance, sumOfAccounts(t, copied))
		}
	})
}

// A bubble fails unless every goroutine in it has ended.
func TestCloseRacesWithEverything(t *testing.T) {
	for round := range 10 {
		inBothWorlds(t, func(t *testing.T, db *redkit.DB) {
			ctx := t.Context()
			sub, feed := must(db.Subscribe("c")), must(db.Events(ctx, redkit.EventOptions{}))
			write := func(tx *redkit.Tx) error { return errors.Join(tx.Set("a", "1"), tx.Set("b", "2")) }
			calls := []func() error{
				func() error { return db.SetEx(strconv.Itoa(rand.IntN(1000)), "v", time.Millisecond) },
				func() error { _, _, err := db.Get("a"); return err },
				func() error { _, err := db.RPush("queue", "v"); return err },
				func() error { _, _, err := db.BLPop(ctx, "queue"); return err },
				func() error { _, _, err := db.BLPop(ctx, "never"); return err },
				func() error { return db.Update(ctx, write) },
				func() error { return db.View(ctx, func(tx *redkit.ReadTx) error { must(tx.DBSize()); return nil }) },
				func() error {
					return db.Watch(ctx, func(w *redkit.Watch) error { return w.Update(ctx, write) }, "quiet")
				},
				func() error { return db.WriteSnapshot(ctx, io.Discard) },
				func() error { _, err := db.Publish("c", "m"); return err },
				func() error { _, err := sub.Receive(ctx); return err },
				func() error { _, err := feed.Receive(ctx); return err },
			}
			var made atomic.Int64
			var callers sync.WaitGroup
			for i, call := range calls {
				callers.Go(func() {
					err := call()
					for ; err == nil; err = call() {
						made.Add(1)
						runtime.Gosched()
					}
					assert.ErrorIs(t, err, redkit.ErrClosed, "call %d", i)
				})
			}
			for made.Load() < int64(round*100) {
				runtime.Gosched()
			}
			callers.Go(func() { assert.NoError(t, db.Close()) })
			assert.NoError(t, db.Close())
			callers.Wait()
		})
	}
}

func TestCloseWaitsForATransaction(t *testing.T) {
	inBubble(t, func(t *testing.T, db *redkit.DB) {
		commit := holdTransaction(t, db, func(tx *redkit.Tx) error { return tx.Set("k", "v") })
		start := time.Now()
		time.AfterFunc(time.Minute, commit)
		require.NoError(t, db.Close())
		assert.Equal(t, time.Minute, time.Since(start))

		errs := callEach(t, db)
		for _, harmless := range []string{"Close", "Select"} {
			assert.NoError(t, errs[harmless])
			delete(errs, harmless)
		}
		assertAllFail(t, errs, redkit.ErrClosed)
	})
}
