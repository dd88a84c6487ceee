package queue_test

import (
	"bytes"
	"context"
	"io/fs"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/backend"
	"github.com/redkit/redkit/internal/queuetest"
	"github.com/redkit/redkit/queue"
)

func TestFullStoreReopensAndDrains(t *testing.T) {
	for _, policy := range []redkit.Policy{redkit.NoEviction, redkit.AllKeysLRU} {
		o := durable(t)
		o.MaxMemory, o.Eviction = 64<<10, policy
		db := openDB(t, o)
		require.NoError(t, db.Set("other", strings.Repeat("v", 5000)))
		jobs := open(t, db, options{}).Overfill()
		require.Greater(t, db.Stats().Memory, 2*o.MaxMemory)
		if policy == redkit.AllKeysLRU { // so that both a log and a snapshot are loaded
			require.NoError(t, db.Rewrite(t.Context()))
		}
		require.NoError(t, db.Close())
		open(t, openDB(t, o), options{Remember: -1}).Drain(jobs)
	}
}

func TestStoreAtMaxKeysReopens(t *testing.T) {
	o := durable(t)
	o.MaxKeys = 4
	db := openDB(t, o)
	q := open(t, db, options{})
	q.Put("a", "b")
	lease := q.Take("a").Lease
	require.Equal(t, 5, db.Stats().Keys)
	require.NoError(t, db.Close())
	require.NoError(t, open(t, openDB(t, o), options{}).Finish(t.Context(), lease))
}

func TestFinishInLiftsTheCapOnlyForItself(t *testing.T) {
	db := openDB(t, redkit.Options{MaxMemory: 64 << 10})
	q := open(t, db, options{})
	q.Overfill()
	job, err := q.Claim(t.Context())
	require.NoError(t, err)
	require.ErrorIs(t, db.Update(t.Context(), func(tx *redkit.Tx) error {
		require.NoError(t, q.FinishIn(tx, job.Lease))
		_, err := q.AddIn(tx, "next", queue.AddOptions{})
		return err
	}), redkit.ErrOutOfMemory)
	require.Equal(t, queue.Active, q.Info(job.ID).State)
}

func TestWrongTypeChangesNothing(t *testing.T) {
	db := openDB(t, redkit.Options{})
	q := open(t, db, options{})
	require.NoError(t, db.Set(prefix+"delayed", "text"))
	_, err := q.AddWith(t.Context(), "a", queue.AddOptions{Delay: time.Hour})
	require.ErrorIs(t, err, redkit.ErrWrongType)
	require.NoError(t, db.Update(t.Context(), func(tx *redkit.Tx) error {
		_, err := q.AddIn(tx, "a", queue.AddOptions{Delay: time.Hour})
		require.ErrorIs(t, err, redkit.ErrWrongType)
		return nil
	}))
	require.Equal(t, 2, db.Stats().Keys)
}

type touchyCodec struct{}

func (touchyCodec) Encode(value string) (string, error) { return value, nil }

func (touchyCodec) Decode(text string) (string, error) {
	if text == "poison" {
		panic("in Decode")
	}
	return text, nil
}

func TestNoCallbackEndsTheWorkers(t *testing.T) {
	o := options{MaxAttempts: 2, Codec: touchyCodec{}, Backoff: func(int) time.Duration { panic("in Backoff") }}
	inBubble(t, o, func(t *testing.T, db *redkit.DB, q queuetest.Handle) {
		q.Put("poison", "exits", "nil pointer", "hollow", "flaky", "fine")
		_, err := db.HDel(prefix+"payloads", "hollow")
		require.NoError(t, err)
		workFor(t, q, time.Minute, queue.WorkOptions{}, func(_ context.Context, j job) error {
			switch {
			case j.ID == "exits":
				runtime.Goexit()
			case j.ID == "nil pointer":
				return (*fs.PathError)(nil)
			case j.ID == "flaky" && j.Attempt == 1:
				return errBoom
			}
			return nil
		})
		q.Has(queue.Counts{Finished: 2, Dead: 4})
		for id, want := range map[string]string{
			"poison": "panic: in Decode", "exits": "ended its goroutine", "nil pointer": "nil pointer dereference",
			"hollow": "not in the store", "flaky": "boom\nBackoff: panic: in Backoff",
		} {
			require.Contains(t, q.Info(id).LastError, want)
		}
		require.ErrorContains(t, q.Info("poison").ValueErr, "in Decode")
	})
}

func TestHandlerKeepsItsJobAfterTheGrace(t *testing.T) {
	inBubble(t, options{Lease: time.Second}, func(t *testing.T, _ *redkit.DB, q queuetest.Handle) {
		q.Put("stubborn")
		workFor(t, q, time.Second, queue.WorkOptions{Grace: -1}, func(context.Context, job) error {
			time.Sleep(time.Minute)
			q.Dry()
			return nil
		})
		q.Has(queue.Counts{Finished: 1})
	})
}

func TestHandlerKeepsItsJobWhileReplicasAreAway(t *testing.T) {
	inBubble(t, options{}, func(t *testing.T, db *redkit.DB, q queuetest.Handle) {
		q.Put("slow", "quick")
		wary := open(t, db, options{Lease: time.Second, Replicas: 1})
		workFor(t, wary, time.Minute, queue.WorkOptions{Workers: 2}, func(ctx context.Context, j job) error {
			if j.ID == "slow" {
				time.Sleep(30 * time.Second)
			}
			assert.NoError(t, ctx.Err())
			return nil
		})
		require.Equal(t, 1, q.Info("slow").Attempts)
		q.Has(queue.Counts{Finished: 2})
	})
}

func TestContentsReplacedUnderWorkers(t *testing.T) {
	inBubble(t, options{}, func(t *testing.T, db *redkit.DB, q queuetest.Handle) {
		ctx := t.Context()
		var snapshot bytes.Buffer
		q.Put("a")
		require.NoError(t, db.WriteSnapshot(ctx, &snapshot))
		old := q.Take("a")
		_, err := db.Do(ctx, "FLUSHALL")
		require.NoError(t, err)
		require.ErrorIs(t, q.Finish(ctx, old.Lease), queue.ErrLeaseLost)
		q.Put("b")
		q.Take("b")

		time.AfterFunc(time.Minute, func() { assert.NoError(t, db.LoadSnapshot(ctx, &snapshot)) })
		time.Sleep(time.Second)
		again := q.Take("a")
		require.ErrorIs(t, q.Finish(ctx, old.Lease), queue.ErrLeaseLost)
		require.NoError(t, q.Finish(ctx, again.Lease))
		q.Has(queue.Counts{Finished: 1})
	})
}

func TestDamageDoesNotHoldUpTheSpool(t *testing.T) {
	db, spool := openDB(t, redkit.Options{}), openDB(t, durable(t))
	_, err := db.HSet(prefix+"jobs", "a", "garbled")
	require.NoError(t, err)
	_, err = spool.RPush(prefix+"spool", "at 0 1 aa", "at 0 1 bb")
	require.NoError(t, err)
	q := open(t, db, options{Spool: spool})
	q.Take("b")
	queuetest.Await(t, func() bool { n, err := q.Spooled(); return err == nil && n == 0 })
}

// fickleStore is a store whose eviction policy can change.
type fickleStore struct {
	backend.Store
	evicts atomic.Bool
}

func (s *fickleStore) Facts(context.Context, string) (facts backend.Facts, err error) {
	if s.evicts.Load() {
		facts.Evicts = "allkeys-lru"
	}
	return facts, nil
}

func TestPolicyIsCheckedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &fickleStore{Store: backend.Of(openDB(t, redkit.Options{}))}
		q := open(t, backend.Provide(store), options{})
		store.evicts.Store(true)
		q.Put("a")
		time.Sleep(61 * time.Second)
		for range 2 {
			_, err := q.Add(t.Context(), "b")
			require.ErrorIs(t, err, queue.ErrEvictable)
		}
		require.NoError(t, q.Finish(t.Context(), q.Take("a").Lease), "it still drains")
		store.evicts.Store(false)
		q.Put("c")
	})
}
