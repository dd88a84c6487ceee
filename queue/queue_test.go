package queue_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/queuetest"
	"github.com/redkit/redkit/queue"
	"github.com/redkit/redkit/slot"
)

const prefix = "redkit:queue:{q}:"

var errBoom = errors.New("boom")

type options = queuetest.Options

func openDB(tb testing.TB, o redkit.Options) *redkit.DB {
	tb.Helper()
	db, err := redkit.Open(o)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, db.Close()) })
	return db
}

func durable(tb testing.TB) redkit.Options {
	return redkit.Options{Dir: tb.TempDir(), Fsync: redkit.FsyncNever}
}

func open(t *testing.T, b redkit.Backend, o options) queuetest.Handle {
	t.Helper()
	o.AllowNonDurable = true
	return queuetest.Handle{Queue: queuetest.Open(t, b, "q", o), T: t}
}

// inBubble runs a test on a fake clock, with a queue in memory.
func inBubble(t *testing.T, o options, test func(*testing.T, *redkit.DB, queuetest.Handle)) {
	synctest.Test(t, func(t *testing.T) {
		db := openDB(t, redkit.Options{})
		test(t, db, open(t, db, o))
	})
}

func TestSuite(t *testing.T) {
	db := openDB(t, durable(t))
	queuetest.Run(t, func(*testing.T) redkit.Backend { return db })
}

func TestRefusesStoreThatIsNotDurable(t *testing.T) {
	snapshots := redkit.Options{Dir: t.TempDir(), Persistence: redkit.Persistence{SnapshotsOnly: true}}
	for _, o := range []redkit.Options{{}, snapshots} {
		db := openDB(t, o)
		_, err := queue.New(t.Context(), db, "q", options{})
		require.ErrorIs(t, err, queue.ErrNotDurable)
		_, err = queue.New(t.Context(), db, "q", options{AllowNonDurable: true, Spool: db})
		require.ErrorIs(t, err, queue.ErrNotDurable, "a spool must be, regardless")
		require.Zero(t, db.Stats().Keys)
	}
}

func TestBadInput(t *testing.T) {
	ctx, db := t.Context(), openDB(t, durable(t))
	for _, name := range []string{"", "a{", "}", strings.Repeat("n", 257)} {
		_, err := queue.New(ctx, db, name, options{})
		require.ErrorContains(t, err, "the name is")
	}
	for _, o := range []options{{Lease: -1}, {MaxAttempts: -1}, {Replicas: -1}, {ReplicaTimeout: -1}, {SpoolAfter: -1}} {
		_, err := queue.New(ctx, db, "q", o)
		require.ErrorContains(t, err, "negative")
	}
	_, err := queue.New(ctx, nil, "q", options{})
	require.ErrorContains(t, err, "no backend")

	q := open(t, db, options{})
	for want, o := range map[string]queue.AddOptions{
		"the id has 257 bytes": {ID: strings.Repeat("i", 257)},
		"not both":             {Delay: 1, At: time.Now()},
		"too far ahead":        {At: time.Unix(1<<60, 0)},
	} {
		_, err = q.AddWith(ctx, "", o)
		require.ErrorContains(t, err, want)
	}
	_, err = q.Add(ctx, strings.Repeat("v", 64<<20+1))
	require.ErrorContains(t, err, "the value has")
	_, err = queuetest.Open(t, db, "q", queue.Options[func()]{}).Add(ctx, nil)
	require.ErrorContains(t, err, "unsupported type")
	require.ErrorContains(t, q.Extend(ctx, queue.Lease{ID: "a"}, 0), "must be positive")
	require.Error(t, q.Work(ctx, queue.WorkOptions{}, nil))
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	_, err = q.Add(cancelled, "")
	require.ErrorIs(t, err, context.Canceled)
	q.Has(queue.Counts{})
}

func TestJoinsTransaction(t *testing.T) {
	ctx, db := t.Context(), openDB(t, redkit.Options{})
	third, err := db.Select(3)
	require.NoError(t, err)
	q := open(t, third, options{})
	add := func(result error) error {
		return db.Update(ctx, func(tx *redkit.Tx) error {
			for _, duplicate := range []bool{false, true} {
				added, err := q.AddIn(tx, "a", queue.AddOptions{ID: "a"})
				require.NoError(t, err)
				require.Equal(t, duplicate, added.Duplicate)
			}
			_, err := q.Add(ctx, "b")
			require.ErrorIs(t, err, redkit.ErrInTransaction)
			_, err = q.Claim(ctx)
			require.ErrorIs(t, err, redkit.ErrInTransaction)
			return result
		})
	}
	require.ErrorIs(t, add(errBoom), errBoom)
	q.Has(queue.Counts{})
	require.NoError(t, add(nil))

	job := q.Take("a")
	finish := func(db *redkit.DB, result error) error {
		return db.Update(ctx, func(tx *redkit.Tx) error {
			_, err := tx.Incr("paid")
			return errors.Join(err, q.FinishIn(tx, job.Lease), result)
		})
	}
	require.ErrorIs(t, finish(db, errBoom), errBoom)
	require.ErrorContains(t, finish(openDB(t, redkit.Options{}), nil), "another store")
	q.Has(queue.Counts{Active: 1})
	require.NoError(t, finish(db, nil))
	require.ErrorIs(t, finish(db, nil), queue.ErrLeaseLost)
	paid, _, err := db.Get("paid")
	require.NoError(t, err)
	require.Equal(t, "1", paid)
}

func TestEvictionTakesNoJob(t *testing.T) {
	const jobs = 200
	flood := func(db *redkit.DB) {
		for i := range 3000 {
			require.NoError(t, db.SetEx(strconv.Itoa(i), strings.Repeat("x", 500), time.Hour))
		}
	}
	for _, policy := range []redkit.Policy{redkit.AllKeysLRU, redkit.AllKeysLFU, redkit.AllKeysRandom, redkit.AllKeysAdaptive, redkit.VolatileTTL} {
		o := durable(t)
		o.Eviction = policy
		db := openDB(t, o)
		q := open(t, db, options{})
		for i := range jobs {
			q.Put(strconv.Itoa(i))
		}
		flood(db)
		if policy%2 == 0 { // so that both a log and a snapshot are loaded
			require.NoError(t, db.Rewrite(t.Context()))
		}
		require.NoError(t, db.Close())

		o.MaxMemory = 512 << 10 // a third of what there is to load
		db = openDB(t, o)
		require.NotZero(t, db.Stats().Evicted)
		flood(db)
		require.NoError(t, errors.Join(db.SetMaxMemory(0), db.SetMaxMemory(256<<10)))
		q = open(t, db, options{})
		for i := range jobs {
			q.Take(strconv.Itoa(i))
		}
	}
}

func TestFullQueueRefusesJobsAndDrains(t *testing.T) {
	ctx, db := t.Context(), openDB(t, redkit.Options{MaxMemory: 256 << 10, Eviction: redkit.AllKeysLRU})
	q := open(t, db, options{Remember: -1})
	value := strings.Repeat("v", 1000)

	var together sync.WaitGroup
	for i := range 20 {
		together.Go(func() {
			if i == 10 {
				_, err := q.Add(ctx, strings.Repeat(value, 300))
				assert.ErrorIs(t, err, redkit.ErrTooLarge)
			}
			_, err := q.Add(ctx, value)
			assert.NoError(t, err, "a job that is too large fails alone")
		})
	}
	together.Wait()
	added := 20
	for _, size := range []int{1000, 1} {
		_, err := q.Add(ctx, value[:size])
		for ; err == nil; _, err = q.Add(ctx, value[:size]) {
			added++
		}
		require.ErrorIs(t, err, redkit.ErrOutOfMemory)
	}
	q.Has(queue.Counts{Ready: added})
	require.ErrorIs(t, db.Set("other", strings.Repeat(value, 100)), redkit.ErrOutOfMemory, "no eviction can make room")

	var leases []queue.Lease
	for range added {
		job, err := q.Claim(ctx)
		require.NoError(t, err)
		leases = append(leases, job.Lease)
	}
	for _, lease := range leases {
		require.NoError(t, q.Finish(ctx, lease))
	}
	q.Put("room again")
}

func TestWakesAtOnce(t *testing.T) {
	inBubble(t, options{Lease: 300 * time.Millisecond}, func(t *testing.T, db *redkit.DB, q queuetest.Handle) {
		other := open(t, db, options{Lease: 300 * time.Millisecond})
		for _, delay := range []time.Duration{0, 70 * time.Millisecond, 50 * time.Second} {
			id, start := delay.String(), time.Now()
			time.AfterFunc(10*time.Millisecond, func() {
				_, err := other.AddWith(t.Context(), id, queue.AddOptions{ID: id, Delay: delay})
				assert.NoError(t, err)
			})
			q.Take(id)
			require.Equal(t, delay+10*time.Millisecond, time.Since(start))
			require.NoError(t, q.Finish(t.Context(), q.Take(id).Lease))
			require.Equal(t, delay+310*time.Millisecond, time.Since(start))
		}
	})
}

func TestDefaultBackoff(t *testing.T) {
	inBubble(t, options{}, func(t *testing.T, _ *redkit.DB, q queuetest.Handle) {
		q.Put("a")
		for attempt := 1; attempt < 20; attempt++ {
			require.NoError(t, q.Fail(t.Context(), q.Take("a").Lease, errBoom))
			delay, most := time.Until(q.Info("a").At), min(time.Second<<(attempt-1), time.Hour)
			require.True(t, delay >= most/2 && delay <= most, "attempt %d: %v", attempt, delay)
			time.Sleep(delay)
		}
		require.NoError(t, q.Fail(t.Context(), q.Take("a").Lease, errBoom))
		q.Has(queue.Counts{Dead: 1})
	})
}

// The data is written out by hand, as format 1 must open in every later release.
func TestFormat1(t *testing.T) {
	ctx := t.Context()
	db := openDB(t, redkit.Options{Clock: func() time.Time { return time.UnixMilli(5000) }})
	spool := openDB(t, redkit.Options{Dir: t.TempDir(), Clock: func() time.Time { return time.UnixMilli(100) }})
	write := func(db *redkit.DB, name, key string, args ...string) {
		_, err := db.Do(ctx, append([]string{name, prefix + key}, args...)...)
		require.NoError(t, err)
	}
	write(db, "SET", "format", "1")
	write(db, "HSET", "jobs", "r", "ready 0 10 10 1 ", "d", "delayed 1 10 4000 2 no route", "a", "active 2 10 9000 77 ",
		"x", "dead 20 10 3000 4 gave up", "f", "finished 1 10 9000 5 ")
	write(db, "HSET", "payloads", "r", "r", "d", "d", "a", "a", "x", "x")
	write(db, "RPUSH", "ready", "", "r")
	write(db, "ZADD", "delayed", "4000", "d")
	write(db, "ZADD", "active", "9000", "a")
	write(db, "ZADD", "dead", "3000", "x")
	write(db, "ZADD", "finished", "9000", "f")
	write(spool, "RPUSH", "spool", "in 1100 2 s1one", "at 7000 2 s2two")

	q := open(t, db, options{Spool: spool})
	queuetest.Await(t, func() bool { n, err := q.Spooled(); return err != nil || n == 0 })
	q.Has(queue.Counts{Ready: 1, Delayed: 3, Active: 1, Dead: 1, Finished: 1})
	require.Equal(t, queue.Info[string]{
		ID: "x", State: queue.Dead, Value: "x", Attempts: 20, LastError: "gave up", Added: time.UnixMilli(10), At: time.UnixMilli(3000),
	}, q.Info("x"))
	for id, want := range map[string]string{"s1": "one 6000", "s2": "two 7000"} {
		require.Equal(t, want, fmt.Sprint(q.Info(id).Value, " ", q.Info(id).At.UnixMilli()))
	}
	require.NoError(t, q.Finish(ctx, queue.Lease{ID: "a", Token: 77}))
	record, _, err := db.HGet(prefix+"jobs", "a")
	require.NoError(t, err)
	require.Equal(t, "finished 2 10 605000 77 ", record)
	keys, err := db.Keys("*")
	require.NoError(t, err)
	for _, key := range keys {
		require.Equal(t, slot.Of("q"), slot.Of(key), key)
	}
	q.Take("r")
	require.Equal(t, "no route", q.Take("d").LastError)

	write(db, "SET", "format", "2")
	_, err = queue.New(ctx, db, "q", options{AllowNonDurable: true})
	require.ErrorIs(t, err, queue.ErrFormat)
}

func TestDamageStopsNoOtherJob(t *testing.T) {
	ctx, db := t.Context(), openDB(t, redkit.Options{})
	q := open(t, db, options{})
	q.Put("garbled", "gone", "deleted", "sound")
	for _, text := range []string{"", "ready", "absent 0 1 1 1 ", "ready -1 1 1 1 ", "ready 0 1 1 x ", "ready 0 1 1 1"} {
		_, err := db.HMSet(prefix+"jobs", redkit.Field{Name: "garbled", Value: text}, redkit.Field{Name: "deleted", Value: text})
		require.NoError(t, err)
		_, _, err = q.Lookup(ctx, "garbled")
		require.ErrorIs(t, err, queue.ErrFormat, text)
	}
	_, err := db.HDel(prefix+"jobs", "gone")
	require.NoError(t, err)
	_, err = db.ZAdd(prefix+"active", redkit.Z{Member: "stray", Score: 1})
	require.NoError(t, err)
	require.NoError(t, q.Delete(ctx, "deleted"))

	q.Take("sound")
	q.Has(queue.Counts{Active: 1, Dead: 1})
	require.NoError(t, q.Requeue(ctx, "garbled"))
	q.Take("garbled")
}

func TestEmbeddedStoreWithoutReplicas(t *testing.T) {
	inBubble(t, options{Replicas: 1}, func(t *testing.T, _ *redkit.DB, q queuetest.Handle) {
		for range 2 { // a duplicate is no more replicated than its original
			_, err := q.AddWith(t.Context(), "a", queue.AddOptions{ID: "a"})
			require.ErrorIs(t, err, queue.ErrNotReplicated)
		}
		q.Take("a")
	})
}
