package queuetest

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/queue"
)

var errBoom = errors.New("boom, with spaces\nand lines")

func order(f *fixture) {
	a, b := f.open(Options{}), f.open(Options{})
	a.Dry()
	a.Put("z", "y")
	b.Put("x")
	a.Has(queue.Counts{Ready: 3})

	z := b.Take("z")
	require.Equal(f, 1, z.Attempt)
	require.WithinDuration(f, time.Now(), z.Added, time.Minute)
	a.Has(queue.Counts{Ready: 2, Active: 1})
	require.NoError(f, a.Release(f.ctx, z.Lease))
	require.ErrorIs(f, a.Finish(f.ctx, z.Lease), queue.ErrLeaseLost)
	for _, id := range []string{"y", "x", "z"} {
		job := a.Take(id)
		require.Equal(f, 1, job.Attempt)
		require.NoError(f, b.Finish(f.ctx, job.Lease))
		require.NoError(f, b.Finish(f.ctx, job.Lease), "a repeat")
		require.ErrorIs(f, b.Fail(f.ctx, job.Lease, errBoom), queue.ErrLeaseLost)
	}
	a.Dry()
	a.Has(queue.Counts{Finished: 3})
	require.Empty(f, a.Info("x").Value)
}

func duplicates(f *fixture) {
	q := f.open(Options{})
	again := func(want queue.State) {
		added, err := q.AddWith(f.ctx, "another value", queue.AddOptions{ID: "a"})
		require.NoError(f, err)
		require.True(f, added.Duplicate)
		require.Equal(f, want, q.Info("a").State)
	}
	q.Put("a")
	again(queue.Ready)
	job := q.Take("a")
	again(queue.Active)
	require.NoError(f, q.Fail(f.ctx, job.Lease, queue.Permanent(errBoom)))
	again(queue.Dead)
	require.NoError(f, q.Requeue(f.ctx, "a"))
	require.NoError(f, q.Finish(f.ctx, q.Take("a").Lease))
	again(queue.Finished)
	q.Dry()

	first, err := q.Add(f.ctx, "same")
	require.NoError(f, err)
	second, err := q.Add(f.ctx, "same")
	require.NoError(f, err)
	require.NotEqual(f, first, second)
	q.Has(queue.Counts{Ready: 2, Finished: 1})
}

func forgetting(f *fixture) {
	q := f.open(Options{Remember: -1})
	q.Put("a")
	require.NoError(f, q.Finish(f.ctx, q.Take("a").Lease))
	q.Has(queue.Counts{})

	q = f.open(Options{Remember: Short})
	q.Put("a")
	require.NoError(f, q.Finish(f.ctx, q.Take("a").Lease))
	Await(f, func() bool {
		_, ok, err := q.Lookup(f.ctx, "a")
		require.NoError(f, err)
		return !ok
	})
	q.Put("a")
	q.Has(queue.Counts{Ready: 1})
	q.Take("a")
}

func delays(f *fixture) {
	q := f.open(Options{})
	add := func(options queue.AddOptions) {
		_, err := q.AddWith(f.ctx, options.ID, options)
		require.NoError(f, err)
	}
	tomorrow := time.Now().Add(24 * time.Hour).Truncate(time.Second)
	add(queue.AddOptions{ID: "hour", Delay: time.Hour})
	add(queue.AddOptions{ID: "tomorrow", At: tomorrow})
	q.Has(queue.Counts{Delayed: 2})
	q.Dry()
	info := q.Info("hour")
	require.Equal(f, time.Hour, info.At.Sub(info.Added))
	require.True(f, tomorrow.Equal(q.Info("tomorrow").At))

	add(queue.AddOptions{ID: "past", At: time.Unix(-5, 0)})
	add(queue.AddOptions{ID: "soon", Delay: 4 * Short})
	q.Take("past")
	job := q.Take("soon")
	claimed := q.Info("soon").At.Add(-time.Hour)
	require.GreaterOrEqual(f, claimed.Sub(job.Added), 4*Short)
	q.Has(queue.Counts{Delayed: 2, Active: 2})
}

func leases(f *fixture) {
	slow, other := f.open(Options{Lease: Short}), f.open(Options{})
	slow.Put("a")
	first := slow.Take("a")
	second := other.Take("a")
	require.Equal(f, 2, second.Attempt)
	require.Equal(f, "the lease ran out", second.LastError)

	before := other.Info("a")
	require.ErrorIs(f, slow.Finish(f.ctx, first.Lease), queue.ErrLeaseLost)
	require.ErrorIs(f, slow.Extend(f.ctx, first.Lease, time.Second), queue.ErrLeaseLost)
	require.ErrorIs(f, slow.Fail(f.ctx, first.Lease, errBoom), queue.ErrLeaseLost)
	require.ErrorIs(f, slow.Release(f.ctx, first.Lease), queue.ErrLeaseLost)
	require.ErrorIs(f, slow.Finish(f.ctx, queue.Lease{ID: "nothing"}), queue.ErrLeaseLost)
	require.Equal(f, before, other.Info("a"))

	require.NoError(f, other.Extend(f.ctx, second.Lease, 3*time.Hour))
	require.GreaterOrEqual(f, other.Info("a").At.Sub(before.At), 2*time.Hour)
	require.NoError(f, other.Extend(f.ctx, second.Lease, Short))
	third := other.Take("a")
	require.NoError(f, other.Finish(f.ctx, third.Lease))
	require.ErrorIs(f, other.Finish(f.ctx, second.Lease), queue.ErrLeaseLost, "it was not this lease that finished the job")
	other.Has(queue.Counts{Finished: 1})
}

func retries(f *fixture) {
	q := f.open(Options{MaxAttempts: 3, Backoff: func(attempt int) time.Duration {
		return []time.Duration{1: Short, 2: time.Hour}[attempt]
	}})
	q.Put("a")
	require.NoError(f, q.Fail(f.ctx, q.Take("a").Lease, errBoom))
	job := q.Take("a")
	require.Equal(f, 2, job.Attempt)
	require.Equal(f, errBoom.Error(), job.LastError)
	require.NoError(f, q.Fail(f.ctx, job.Lease, queue.RetryAfter(0, errBoom)))
	require.NoError(f, q.Fail(f.ctx, q.Take("a").Lease, errors.New(strings.Repeat("x", 5000))))
	info := q.Info("a")
	require.Equal(f, queue.Dead, info.State)
	require.Equal(f, 3, info.Attempts)
	require.Len(f, info.LastError, 4096)

	q.Put("b")
	require.NoError(f, q.Fail(f.ctx, q.Take("b").Lease, nil))
	require.NoError(f, q.Fail(f.ctx, q.Take("b").Lease, nil))
	q.Dry()
	q.Has(queue.Counts{Delayed: 1, Dead: 1})
}

func deadLetters(f *fixture) {
	const n = 70 // more than two pages
	q := f.open(Options{MaxAttempts: 1, Lease: Short})
	for i := range n {
		q.Put(strconv.Itoa(i))
		q.Take(strconv.Itoa(i))
	}
	Await(f, func() bool {
		q.Dry()
		counts, err := q.Counts(f.ctx)
		require.NoError(f, err)
		return counts == queue.Counts{Dead: n}
	})
	var requeued []string
	for letter, err := range q.DeadLetters(f.ctx) {
		require.NoError(f, err)
		require.Equal(f, letter.ID, letter.Value)
		require.NoError(f, q.Requeue(f.ctx, letter.ID))
		requeued = append(requeued, letter.ID)
	}
	q.Has(queue.Counts{Ready: n})
	require.ErrorIs(f, q.Requeue(f.ctx, "0"), queue.ErrNotDead)
	require.ErrorIs(f, q.Requeue(f.ctx, "nothing"), queue.ErrNotFound)
	require.Equal(f, 1, q.Take(requeued[0]).Attempt)
}

func deleting(f *fixture) {
	q := f.open(Options{})
	q.Put("active", "dead", "delayed", "finished", "first", "ready", "last")
	active := q.Take("active")
	require.NoError(f, q.Fail(f.ctx, q.Take("dead").Lease, queue.Permanent(errBoom)))
	require.NoError(f, q.Fail(f.ctx, q.Take("delayed").Lease, queue.RetryAfter(time.Hour, errBoom)))
	require.NoError(f, q.Finish(f.ctx, q.Take("finished").Lease))
	for _, id := range []string{"active", "dead", "delayed", "finished", "ready"} {
		require.Equal(f, id, q.Info(id).State.String())
		require.NoError(f, q.Delete(f.ctx, id))
		require.ErrorIs(f, q.Delete(f.ctx, id), queue.ErrNotFound)
	}
	q.Has(queue.Counts{Ready: 2})
	q.Put("ready", "active")
	for _, id := range []string{"first", "last", "ready", "active"} {
		q.Take(id)
	}
	require.ErrorIs(f, q.Finish(f.ctx, active.Lease), queue.ErrLeaseLost, "that job had the same id")
}

func values(f *fixture) {
	q := f.open(Options{})
	q.Put("\x00\xff {}\r\n", "007")
	q.Take("\x00\xff {}\r\n")
	q.Take("007")

	raw := Open(f, f.connect(f.T), f.name, queue.Options[[]byte]{})
	for _, value := range [][]byte{{}, []byte(strings.Repeat("\x00large", 400_000))} {
		_, err := raw.Add(f.ctx, value)
		require.NoError(f, err)
		job, err := raw.Claim(f.ctx)
		require.NoError(f, err)
		require.Equal(f, value, job.Value)
	}

	type mail struct{ To string }
	typed := Open(f, f.connect(f.T), f.name, queue.Options[mail]{})
	q.Put("not JSON")
	_, err := typed.Add(f.ctx, mail{"ada"})
	require.NoError(f, err)
	job, err := typed.Claim(f.ctx)
	require.NoError(f, err)
	require.Equal(f, mail{"ada"}, job.Value)
	info, _, err := typed.Lookup(f.ctx, "not JSON")
	require.NoError(f, err)
	require.Equal(f, queue.Dead, info.State)
	require.Error(f, info.ValueErr)
	require.Equal(f, "not JSON", q.Info("not JSON").Value)
}
