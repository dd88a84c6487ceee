package soak

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/queue"
)

const (
	accounts = "books:accounts"
	jobsDone = "books:jobs"
)

var errPlanned = errors.New("planned failure")

func (w *world) actors() []*actor {
	const ms = time.Millisecond
	return []*actor{
		{name: "commands", rest: 5 * ms, step: w.commands(w.primary.NewSession())},
		{name: "churn", rest: 5 * ms, step: w.addKeys},
		{name: "transactions", rest: 5 * ms, step: w.transact(dispatch.NewTable())},
		{name: "scripts", rest: 10 * ms, step: w.script},
		{name: "waits", rest: ms, step: w.wait},
		{name: "messages", rest: 10 * ms, step: w.publish},
		{name: "jobs", rest: 10 * ms, step: w.addJobs},
		{name: "cache", rest: 5 * ms, step: w.useCache},
		{name: "files", rest: 500 * ms, step: w.save},
		{name: "regular client", rest: 10 * ms, step: w.pipeline},
		{name: "passing clients", rest: 5 * ms, step: w.visit},
		{name: "link", rest: time.Second, step: w.dropLink},
		{name: "replica's readers", rest: 5 * ms, step: w.readReplica},
	}
}

// fresh returns a name that has never been used, so that whatever is kept by name grows unless it is removed.
func (w *world) fresh() string { return "n" + strconv.FormatInt(w.names.Add(1), 10) }

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// unless returns nil for the errors that are expected.
func unless(err error, expected ...error) error {
	if slices.ContainsFunc(expected, func(e error) bool { return errors.Is(err, e) }) {
		return nil
	}
	return err
}

// briefly returns a context that ends within two milliseconds.
func (w *world) briefly(r *rand.Rand) (context.Context, context.CancelFunc) {
	return context.WithTimeout(w.t.Context(), time.Duration(r.Int64N(int64(2*time.Millisecond))))
}

// history returns about n commands of every family. Many are wrong on purpose, so their replies are not looked at.
func (w *world) history(r *rand.Rand, n int) (commands [][]string) {
	all, err := history.New(history.Options{Seed: r.Uint64(), Length: n, Now: w.clock.now().UnixMilli(), ShortTTLs: true, FieldTTLs: true})
	if err != nil {
		panic(err) // it names no family
	}
	for c := range all {
		if c.Args[0] != "FLUSHALL" { // which would hide keys that pile up
			commands = append(commands, c.Args)
		}
	}
	return commands
}

func (w *world) commands(s *redkit.Session) func(*rand.Rand) error {
	return func(r *rand.Rand) error {
		for _, args := range w.history(r, 100) {
			if reply, err := s.Do(w.t.Context(), args...); reply.Kind == 0 {
				return fmt.Errorf("%q has no reply: %w", args, err)
			}
		}
		return nil
	}
}

// addKeys keeps the store at its cap, with keys of every type that are evicted or expire.
func (w *world) addKeys(r *rand.Rand) error {
	for range 20 {
		key, ttl := w.fresh(), strconv.Itoa(1+r.IntN(300))
		value := strings.Repeat(key, pick(r, 1, 5, 5, 50, 200, 2000))
		commands := [][]string{pick(r,
			[]string{"SET", key, value},
			[]string{"RPUSH", key, value, ttl},
			[]string{"SADD", key, value, ttl},
			[]string{"ZADD", key, ttl, value},
			[]string{"HSET", key, "f", value},
			[]string{"HSETEX", key, "PX", ttl, "FIELDS", "1", "f", value},
			[]string{"HSETEX", "fields", "PX", ttl, "FIELDS", "1", key, ttl},
			[]string{"XADD", key, "*", "f", value},
			[]string{"XADD", "events", "MAXLEN", "~", "500", "*", "key", key},
			[]string{"PFADD", key, value},
		)}
		if r.IntN(3) == 0 {
			commands = append(commands, []string{"PEXPIRE", key, ttl})
		}
		for _, args := range commands {
			if _, err := w.churn.Do(w.t.Context(), args...); err != nil {
				return err
			}
		}
	}
	return nil
}

// transact moves money around a history, and rolls half of that back. The accounts always sum to zero.
func (w *world) transact(table *dispatch.Table) func(*rand.Rand) error {
	return func(r *rand.Rand) error {
		ctx, amount := w.t.Context(), r.Int64N(100)
		transfer := func(tx *redkit.Tx) error {
			books, err := tx.Select(booksDB)
			if err != nil {
				return err
			}
			if _, err = books.HIncrBy(accounts, strconv.Itoa(r.IntN(10)), amount); err != nil {
				return err
			}
			s := table.NewSession(keyspace.Handle(tx.Reads))
			for _, args := range w.history(r, 20) {
				_ = s.Do(ctx, args...)
			}
			if r.IntN(2) == 0 {
				w.rollbacks.Add(1)
				return errPlanned
			}
			_, err = books.HIncrBy(accounts, strconv.Itoa(r.IntN(10)), -amount)
			return err
		}
		err := w.primary.Watch(ctx, func(watch *redkit.Watch) error { return watch.Update(ctx, transfer) }, w.fresh(), "string:0")
		// A history can use up the memory that one transaction may take.
		return unless(err, errPlanned, redkit.ErrConflict, redkit.ErrOutOfMemory)
	}
}

func audit(ctx context.Context, books *redkit.DB) error {
	balances, err := books.Do(ctx, "HVALS", accounts)
	sum := 0
	for _, balance := range balances.Elems {
		n, bad := strconv.Atoi(balance.Text)
		sum, err = sum+n, errors.Join(err, bad)
	}
	if sum != 0 {
		return fmt.Errorf("the accounts sum to %d", sum)
	}
	return err
}

// readReplica requires that it never shows a part of a transaction, whatever its link does.
func (w *world) readReplica(*rand.Rand) error {
	books, err := w.replica.Select(booksDB)
	if err != nil {
		return err
	}
	return audit(w.t.Context(), books)
}

// script runs a history through Lua, a script that has never been seen, and a library that replaces another.
func (w *world) script(r *rand.Rand) error {
	ctx, name := w.t.Context(), w.fresh()
	for _, args := range w.history(r, 10) {
		_, _ = w.primary.Do(ctx, append([]string{"EVAL", "return redis.call(unpack(ARGV))", "0"}, args...)...)
	}
	reply, err := w.churn.Do(ctx, "EVAL", "redis.call('SET', KEYS[1], cjson.encode({1})) return '"+name+"'", "1", name)
	if err != nil || reply.Text != name {
		return fmt.Errorf("the script for %s returned %q: %w", name, reply.Text, err)
	}
	library := "#!lua name=soak\nredis.register_function('" + name + "', function(keys) return redis.call('DEL', keys[1]) end)"
	if _, err = w.churn.Do(ctx, "FUNCTION", "LOAD", "REPLACE", library); err != nil {
		return err
	}
	_, _ = w.churn.Do(ctx, "FCALL", name, "1", name) // a history may have flushed it
	return nil
}

// blocking returns a command that waits for ever on a key, and one that would serve it.
func blocking(r *rand.Rand, key string) (wait, serve []string) {
	push := []string{"RPUSH", key, "v"}
	pair := pick(r,
		[2][]string{{"BLPOP", key, key + "b", "0"}, push},
		[2][]string{{"BLMOVE", key, key + "b", "LEFT", "LEFT", "0"}, push},
		[2][]string{{"BZPOPMIN", key, "0"}, {"ZADD", key, "1", "v"}},
		[2][]string{{"XREAD", "BLOCK", "0", "STREAMS", key, "0"}, {"XADD", key, "*", "f", "v"}},
	)
	return pair[0], pair[1]
}

// wait is cancelled, or served, or both at about the same time.
func (w *world) wait(r *rand.Rand) error {
	wait, serve := blocking(r, w.fresh())
	ctx, cancel := w.briefly(r)
	defer cancel()
	served := make(chan error, 1)
	server := time.AfterFunc(time.Duration(r.Int64N(int64(3*time.Millisecond))), func() {
		_, err := w.churn.Do(w.t.Context(), serve...)
		served <- err
	})
	_, err := w.churn.Do(ctx, wait...)
	if errors.Is(err, context.DeadlineExceeded) {
		w.cancelled.Add(1)
		err = nil
	}
	if !server.Stop() {
		err = errors.Join(err, <-served)
	}
	return err
}

// publish subscribes, hears its own message, and leaves with others unread.
func (w *world) publish(*rand.Rand) error {
	ctx, channel := w.t.Context(), w.fresh()
	feed, err := w.churn.Events(ctx, redkit.EventOptions{Buffer: redkit.Buffer{Messages: 4}})
	if err != nil {
		return err
	}
	defer feed.Close()
	s, err := w.primary.SubscribeWith(redkit.SubscribeOptions{Channels: []string{channel}, Patterns: []string{channel + ":*"}})
	if err != nil {
		return err
	}
	defer s.Close()
	for _, to := range []string{channel, channel + ":unread", "news"} {
		if _, err = w.primary.Publish(to, channel); err != nil {
			return err
		}
	}
	if m, err := s.Receive(ctx); err != nil || m.Payload != channel {
		return fmt.Errorf("received %+v on %s: %w", m, channel, err)
	}
	return nil
}

// addJobs holds back while the workers are behind, as jobs are never evicted.
func (w *world) addJobs(r *rand.Rand) error {
	ctx := w.t.Context()
	if counts, err := w.queue.Counts(ctx); err != nil || counts.Ready+counts.Delayed > 100 {
		return err
	}
	for range 5 {
		options := queue.AddOptions{Delay: pick(r, 0, 0, 20*time.Millisecond)}
		if _, err := w.queue.AddWith(ctx, pick(r, "work", "work", "fail once"), options); err != nil {
			return err
		}
		w.jobs.Add(1)
	}
	if r.IntN(10) > 0 {
		return nil
	}
	_, _, err := w.queue.TryClaim(ctx) // as a worker that then dies
	return err
}

// work counts each job in the transaction that finishes it.
func (w *world) work(ctx context.Context) error {
	return w.queue.Work(ctx, queue.WorkOptions{Workers: 4}, func(ctx context.Context, job queue.Job[string]) error {
		if job.Value == "fail once" && job.Attempt == 1 {
			return errPlanned
		}
		return w.books.Update(ctx, func(tx *redkit.Tx) error {
			if _, err := tx.IncrBy(jobsDone, 1); err != nil {
				return err
			}
			return w.queue.FinishIn(tx, job.Lease)
		})
	})
}

// loadFromSource lacks the keys that end in 0, and fails for those that end in 1.
func loadFromSource(_ context.Context, key string) (value string, ok bool, err error) {
	switch key[len(key)-1] {
	case '0':
		return "", false, nil
	case '1':
		return "", false, errPlanned
	}
	return "the value of " + key, true, nil
}

func (w *world) useCache(r *rand.Rand) error {
	ctx := w.t.Context()
	for range 20 {
		key := pick(r, w.fresh(), strconv.Itoa(r.IntN(100)))
		want, wantOK, wantErr := loadFromSource(ctx, key)
		if value, ok, err := w.cache.Get(ctx, key); value != want || ok != wantOK || !errors.Is(err, wantErr) {
			return fmt.Errorf("the cache has %q, %v for %s: %w", value, ok, key, err)
		}
	}
	return w.cache.Delete(ctx, strconv.Itoa(r.IntN(100)))
}

// failingWriter takes this many bytes.
type failingWriter int

func (n *failingWriter) Write(p []byte) (int, error) {
	if *n -= failingWriter(len(p)); *n < 0 {
		return 0, io.ErrShortWrite
	}
	return len(p), nil
}

// save adds to the rewrites that the log asks for itself, and abandons some of the work.
func (w *world) save(r *rand.Rand) error {
	job := pick(r, w.primary.Save, w.primary.Save, w.primary.Rewrite, w.replica.Save)
	if err := job(w.t.Context()); err != nil {
		return err
	}
	ctx, cancel := w.briefly(r)
	defer cancel()
	if err := unless(job(ctx), context.DeadlineExceeded); err != nil {
		return err
	}
	err := w.primary.WriteSnapshot(w.t.Context(), new(failingWriter(r.IntN(100<<10))))
	if err != nil {
		w.interrupts.Add(1)
	}
	return unless(err, io.ErrShortWrite)
}
