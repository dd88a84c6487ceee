package command

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/keyspace"
)

// listWaiter is a blocking call that runs in a synctest bubble.
type listWaiter struct {
	t     testing.TB
	done  atomic.Bool
	value string
	err   error
}

// startWaiter returns once call has finished or is blocked.
func (f *fixture) startWaiter(call func() (string, error)) *listWaiter {
	w := &listWaiter{t: f.t}
	go func() {
		w.value, w.err = call()
		w.done.Store(true)
	}()
	synctest.Wait()
	return w
}

// startBLPop starts a waiter whose value is "key=element".
func (f *fixture) startBLPop(ctx context.Context, keys ...string) *listWaiter {
	return f.startWaiter(func() (string, error) {
		key, value, err := f.BLPop(ctx, keys...)
		return key + "=" + value, err
	})
}

func (f *fixture) startBLMove(source, destination string) *listWaiter {
	return f.startWaiter(func() (string, error) { return f.BLMove(f.t.Context(), source, destination, Left, Right) })
}

func (w *listWaiter) requireWaiting() {
	w.t.Helper()
	synctest.Wait()
	require.False(w.t, w.done.Load(), "no longer waiting")
}

func (w *listWaiter) requireEnded(value string, cause error) {
	w.t.Helper()
	synctest.Wait()
	require.True(w.t, w.done.Load(), "still waiting")
	require.ErrorIs(w.t, w.err, cause)
	require.Equal(w.t, value, w.value)
}

func (f *fixture) listTransaction(fn func(tx *Blocking)) error {
	var tx keyspace.Tx
	inside := on(f.handle().In(&tx))
	return f.handle().Transact(f.t.Context(), "Update", keyspace.Rollback, &tx, nil, func() error {
		fn(&inside)
		return nil
	})
}

func TestBlockedPopsAreServedInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		first := f.startBLPop(t.Context(), "other", "q", "q")
		second := f.startWaiter(func() (string, error) {
			_, values, err := f.BLMPop(t.Context(), Left, 2, "q")
			return values[0] + values[1], err
		})
		third := f.startWaiter(func() (string, error) {
			_, value, err := f.BRPop(t.Context(), "q")
			return value, err
		})
		length, err := f.RPush("q", "a", "b", "c")
		require.NoError(t, err)
		require.Equal(t, 3, length)
		f.requireList("q") // served before RPush returns, so that nobody can jump the queue
		first.requireEnded("q=a", nil)
		second.requireEnded("bc", nil)
		third.requireWaiting()

		f.pushList("other", "stays")
		f.pushList("q", "d", "e")
		third.requireEnded("e", nil)
		f.requireList("other", "stays")
	})
}

func TestBlockedPopsAreWokenByWhateverFillsTheKey(t *testing.T) {
	elsewhere := func(f *fixture) *Blocking {
		h, err := f.handle().Select(1)
		require.NoError(t, err)
		db := on(h)
		_, err = db.RPush("q", "1", "2")
		require.NoError(t, err)
		return &db
	}
	second := func(_ any, err error) error { return err }
	for name, fill := range map[string]func(f *fixture) error{
		"LPUSH":  func(f *fixture) error { return second(f.LPush("q", "2", "1")) },
		"RENAME": func(f *fixture) error { return f.Rename("t", "q") },
		"COPY":   func(f *fixture) error { return second(f.Copy("t", "q")) },
		"MOVE":   func(f *fixture) error { return second(elsewhere(f).Move("q", 0)) },
		"SWAPDB": func(f *fixture) error { return elsewhere(f).SwapDB(0, 1) },
		"SORT":   func(f *fixture) error { return second(f.SortStore("q", "t", SortOptions{})) },
		"SORT over a string": func(f *fixture) error {
			require.NoError(t, f.Set("q", "text"))
			return second(f.SortStore("q", "t", SortOptions{}))
		},
		"RPUSH after a flush": func(f *fixture) error {
			require.NoError(t, f.FlushAll())
			return second(f.RPush("q", "1", "2"))
		},
		"transaction": func(f *fixture) error {
			return f.listTransaction(func(tx *Blocking) {
				require.NoError(t, second(tx.RPush("q", "2")))
				require.NoError(t, second(tx.LPush("q", "1")))
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t)
				f.pushList("t", "1", "2")
				a, b := f.startBLPop(t.Context(), "q"), f.startBLPop(t.Context(), "q")
				require.NoError(t, fill(f))
				a.requireEnded("q=1", nil)
				b.requireEnded("q=2", nil)
				f.requireList("q")
			})
		})
	}
}

func TestBlockedPopsSeeNoPartOfATransaction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		w := f.startBLPop(ctx, "q")
		f.rolledBack(func(tx *Commands) {
			_, err := tx.RPush("q", "x")
			require.NoError(t, err)
			w.requireWaiting()
		})
		require.NoError(t, f.listTransaction(func(tx *Blocking) {
			_, err := tx.RPush("q", "x")
			require.NoError(t, err)
			_, err = tx.Del("q")
			require.NoError(t, err)
		}))
		w.requireWaiting()
		time.Sleep(time.Second)
		w.requireEnded("=", context.DeadlineExceeded)
		f.pushList("q", "z")
		f.requireList("q", "z")
	})
}

func TestBlockedMovesChain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		require.NoError(t, f.Set("text", "x"))
		refused := f.startBLMove("a", "text")
		chain := []*listWaiter{f.startBLMove("c", "a"), f.startBLMove("b", "c"), f.startBLMove("a", "a"), f.startBLMove("a", "b")}
		last := f.startBLPop(t.Context(), "a")
		f.pushList("a", "x")
		refused.requireEnded("", ErrWrongType)
		for _, w := range chain {
			w.requireEnded("x", nil)
		}
		last.requireEnded("a=x", nil)
		keys, err := f.Keys("*")
		require.NoError(t, err)
		require.Equal(t, []string{"text"}, keys)
	})
}

func TestBlockedPopsRefuseBadCalls(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.Set("text", "x"))
	_, _, err := f.BLPop(t.Context(), "missing", "text")
	require.ErrorIs(t, err, ErrWrongType)
	_, _, err = f.BLPop(t.Context())
	require.ErrorContains(t, err, "no key")
	_, _, err = f.BLMPop(t.Context(), Left, 0, "q")
	require.ErrorIs(t, err, ErrOutOfRange)
}

func TestCloseWakesBlockedPops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, err := keyspace.New(keyspace.Config{Databases: 1}, keyspace.Settings{})
		require.NoError(t, err)
		h, err := store.Handle(0)
		require.NoError(t, err)
		f := &fixture{Blocking: on(h), t: t}
		pop, move := f.startBLPop(t.Context(), "a", "b"), f.startBLMove("a", "b")
		require.NoError(t, store.Close())
		pop.requireEnded("=", ErrClosed)
		move.requireEnded("", ErrClosed)
		f.startBLPop(t.Context(), "a").requireEnded("=", ErrClosed)
	})
}

func TestEachElementComesOutOnce(t *testing.T) {
	const goroutines, steps = 500, 40
	f := newFixture(t)
	pushed, popped := make([][]string, goroutines), make([][]string, goroutines)
	var group sync.WaitGroup
	for g := range goroutines {
		group.Go(func() {
			rng := rand.New(rand.NewPCG(uint64(g), 5))
			for step := range steps {
				if rng.IntN(5) < 2 {
					value := strconv.Itoa(g*steps + step)
					pushed[g] = append(pushed[g], value)
					_, err := f.RPush("q", value)
					assert.NoError(t, err)
					continue
				}
				values, err := listPopOrCancel(f, rng)
				if err != nil {
					assert.ErrorIs(t, err, context.Canceled)
					assert.Empty(t, values)
				}
				popped[g] = append(popped[g], values...)
			}
		})
	}
	group.Wait()
	left, err := f.LRange("q", 0, -1)
	require.NoError(t, err)
	in, out := slices.Concat(pushed...), append(slices.Concat(popped...), left...)
	slices.Sort(in)
	slices.Sort(out)
	require.Equal(t, in, out)
	waiters, keys := f.store.Blocked()
	require.Zero(t, waiters+keys)
}

// listPopOrCancel pops from "q" in some way, and cancels at about the time that it may be served.
func listPopOrCancel(f *fixture, rng *rand.Rand) (values []string, err error) {
	ctx, cancel := context.WithCancel(f.t.Context())
	defer cancel()
	go func(yields int) {
		for range yields {
			runtime.Gosched()
		}
		cancel()
	}(rng.IntN(8))
	var value string
	switch rng.IntN(5) {
	case 0:
		return f.LPopN("q", 1)
	case 1:
		_, values, err = f.BLMPop(ctx, Right, 3, "q")
		return values, err
	case 2:
		_, err = f.BLMove(ctx, "q", "q", Left, Right)
		return nil, err
	default:
		_, value, err = f.BLPop(ctx, "idle", "q")
	}
	if value == "" {
		return nil, err
	}
	return []string{value}, err
}
