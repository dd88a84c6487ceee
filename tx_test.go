package redkit_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
)

func TestTransactionSeesItsOwnWrites(t *testing.T) {
	inBothWorlds(t, func(t *testing.T, db *redkit.DB) {
		require.NoError(t, db.Update(t.Context(), func(tx *redkit.Tx) error {
			got := []any{
				tx.Set("k", "1"), orNil(tx.Get("k")), must(tx.Del("k")), orNil(tx.Get("k")),
				must(tx.RPush("l", "a", "b")), must(tx.Keys("*")), orNil(tx.LPop("l")), orNil(tx.LPop("l")), must(tx.Exists("l")),
			}
			assert.Equal(t, []any{nil, "1", 1, "(nil)", 2, []string{"l"}, "a", "b", 0}, got)
			return nil
		}))
	})
}

func TestNobodySeesUncommittedWrites(t *testing.T) {
	for want, outcome := range map[string]error{"new": nil, "old": errAbort} {
		inBubble(t, func(t *testing.T, db *redkit.DB) {
			check(db.Set("k", "old"))
			seen := make(chan string, 3)
			err := db.Update(t.Context(), func(tx *redkit.Tx) error {
				check(tx.Set("k", "halfway"))
				go func() { seen <- orNil(db.Get("k")) }()
				go func() { seen <- must(db.MGet("k", "other"))[0].Value }()
				go func() { seen <- must(db.GetRange("k", 0, -1)) }()
				synctest.Wait()
				check(tx.Set("k", "new"))
				return outcome
			})
			assert.Equal(t, outcome, err)
			assert.Equal(t, []string{want, want, want}, []string{<-seen, <-seen, <-seen})
		})
	}
}

func TestTimeStandsStill(t *testing.T) {
	inBubble(t, func(t *testing.T, db *redkit.DB) {
		check(db.SetEx("k", "5", 50*time.Millisecond))
		require.NoError(t, db.Update(t.Context(), func(tx *redkit.Tx) error {
			result := must(tx.SetWith("k", "0", redkit.SetOptions{NX: true, Expiry: redkit.ExpiresIn(time.Minute)}))
			assert.False(t, result.Applied)
			time.Sleep(100 * time.Millisecond)
			assert.EqualValues(t, 6, must(tx.Incr("k")))
			life := must(tx.Lifetime("k"))
			assert.Equal(t, 50*time.Millisecond, life.Deadline.Sub(life.Now))
			return nil
		}))
		assert.Equal(t, "(nil)", orNil(db.Get("k")))
	})
}

// The transaction has not touched the key when its deadline passes, so no lock protects it.
func TestKeyIsNeverDeadAndThenAlive(t *testing.T) {
	inBubble(t, func(t *testing.T, db *redkit.DB) {
		check(db.SetEx("k", "v", 50*time.Millisecond))
		var readers sync.WaitGroup
		require.NoError(t, db.Update(t.Context(), func(tx *redkit.Tx) error {
			time.Sleep(5 * time.Second) // the sweeper comes by
			readers.Go(func() { assert.Equal(t, "v", orNil(db.Get("k"))) })
			readers.Go(func() { assert.Equal(t, 1, must(db.Exists("k"))) })
			readers.Go(func() { assert.False(t, must(db.SetNX("k", "usurper"))) })
			time.Sleep(5 * time.Second)
			assert.True(t, must(tx.Persist("k")))
			return nil
		}))
		readers.Wait()
		assert.Zero(t, db.Stats().Expired)
	})
}

func TestSweepingResumesAfterATransaction(t *testing.T) {
	inBubble(t, func(t *testing.T, db *redkit.DB) {
		check(db.SetEx("before", "v", time.Second))
		check(db.Update(t.Context(), func(tx *redkit.Tx) error {
			time.Sleep(time.Minute)
			check(tx.SetEx("inside", "v", time.Second))
			return tx.SwapDB(0, 1)
		}))
		time.Sleep(5 * time.Second)
		assert.Equal(t, redkit.Stats{Expired: 2}, db.Stats())
	})
}

// describe lists the value and deadline of every key in two databases.
func describe(db *redkit.DB) (lines []string) {
	for number := range 2 {
		db := must(db.Select(number))
		for _, key := range must(db.Keys("*")) {
			lines = append(lines, fmt.Sprintf("%d %s %q %v", number, key, orNil(db.Dump(key)), must(db.Lifetime(key)).Deadline))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestRollbackOfEditsToALargeValueThatWasRenamed(t *testing.T) {
	inBubble(t, func(t *testing.T, db *redkit.DB) {
		for i := range 2000 {
			must(db.RPush("list", fmt.Sprint("element:", i)))
			must(db.Append("text", "0123456789"))
			must(db.ZAdd("zset", redkit.Z{Member: strconv.Itoa(i), Score: float64(i)}))
		}
		read := func() []any {
			return []any{must(db.LRange("list", 0, -1)), orNil(db.Get("text")), must(db.ZRange("zset", 0, -1))}
		}
		before := read()
		assert.Equal(t, errAbort, db.Update(t.Context(), func(tx *redkit.Tx) error {
			for _, key := range []string{"list", "text", "zset"} {
				check(tx.Rename(key, key+"2"))
				check(tx.Rename(key+"2", key+"3"))
			}
			check(tx.LTrim("list3", 5, 6))
			must(tx.Append("text3", strings.Repeat("x", 100_000)))
			must(tx.ZRemRangeByRank("zset3", 0, -1))
			return errAbort
		}))
		assert.Equal(t, before, read())
	})
}

func TestRollbackRestoresEverything(t *testing.T) {
	edit := func(tx *redkit.Tx) {
		check(tx.Set("expiring", "forever"))
		must(tx.Expire("string", time.Second))
		must(tx.Append("string", strings.Repeat("x", 100)))
		must(tx.RPush("list", "c"))
		must(tx.HSet("hash", "long", strings.Repeat("x", 100)))
		must(tx.SAdd("set", "word"))
		must(tx.ZRem("zset", "m"))
		check(tx.Rename("list", "moved"))
		for i := range 40 {
			check(tx.SetEx("new"+strconv.Itoa(i), "v", time.Minute))
		}
	}
	changes := map[string]func(*redkit.Tx){
		"edit":  edit,
		"flush": func(tx *redkit.Tx) { edit(tx); check(tx.FlushAll()); check(tx.SetEx("late", "v", time.Hour)) },
		"swap":  func(tx *redkit.Tx) { edit(tx); check(tx.SwapDB(0, 1)); must(must(tx.Select(1)).Del("hash", "new1")) },
	}
	endings := map[string]func() error{
		"error":  func() error { return errAbort },
		"panic":  func() error { panic(errAbort) },
		"Goexit": func() error { runtime.Goexit(); return nil },
	}
	for changeName, change := range changes {
		for endingName, end := range endings {
			t.Run(changeName+"/"+endingName, func(t *testing.T) {
				inBubble(t, func(t *testing.T, db *redkit.DB) {
					check(db.Set("string", "v"))
					check(db.SetEx("expiring", "v", time.Hour))
					check(must(db.Select(1)).SetEx("elsewhere", "v", time.Hour))
					must(db.RPush("list", "a", "b"))
					must(db.HSet("hash", "f", "v"))
					must(db.SAdd("set", "1", "2"))
					must(db.ZAdd("zset", redkit.Z{Member: "m", Score: 1}))
					before, stats := describe(db), db.Stats()

					var outcome any
					var caller sync.WaitGroup
					caller.Add(1)
					go func() {
						defer caller.Done()
						defer func() {
							if p := recover(); p != nil {
								outcome = p
							}
						}()
						outcome = db.Update(t.Context(), func(tx *redkit.Tx) error { change(tx); return end() })
					}()
					caller.Wait()

					if endingName != "Goexit" {
						assert.Equal(t, errAbort, outcome)
					}
					assert.Equal(t, stats, db.Stats())
					assert.Equal(t, before, describe(db))
					time.Sleep(2 * time.Hour)
					assert.EqualValues(t, 2, db.Stats().Expired, "the old deadlines are swept, and no others")
				})
			})
		}
	}
}

// callEach calls every method of a DB or a transaction, and returns the error of each that has one.
func callEach(t *testing.T, receiver any) map[string]error {
	file := filepath.Join(t.TempDir(), "empty")
	check(os.WriteFile(file, nil, 0o600))
	examples := []any{
		t.Context(), file, []byte("1"), 1, int64(1), 1.0, time.Hour, time.Now().Add(time.Hour),
		new(bytes.Buffer), redkit.ExpiresIn(time.Hour), redkit.Meters,
	}
	argument := func(kind reflect.Type) reflect.Value {
		for _, example := range examples {
			if v := reflect.ValueOf(example); v.Type().AssignableTo(kind) {
				return v
			}
		}
		return reflect.Zero(kind)
	}
	errs := map[string]error{}
	for method, call := range reflect.ValueOf(receiver).Methods() {
		if method.Name == "StopSweeping" {
			continue
		}
		var args []reflect.Value
		for kind := range call.Type().Ins() {
			if call.Type().IsVariadic() && len(args) == call.Type().NumIn()-1 {
				kind = kind.Elem()
			}
			args = append(args, argument(kind))
		}
		results := call.Call(args)
		last := results[len(results)-1]
		if last.Kind() == reflect.Func {
			errs[method.Name] = nil
			for _, err := range last.Seq2() {
				errs[method.Name], _ = err.Interface().(error)
			}
		} else if last.Type() == reflect.TypeFor[error]() {
			errs[method.Name], _ = last.Interface().(error)
		}
	}
	return errs
}

func assertAllFail(t *testing.T, errs map[string]error, want error) {
	t.Helper()
	assert.Greater(t, len(errs), 50)
	for name, err := range errs {
		assert.ErrorIs(t, err, want, name)
	}
}

func TestEveryMethodFailsInsideACallback(t *testing.T) {
	inBothWorlds(t, func(t *testing.T, db *redkit.DB) {
		sub, feed := must(db.Subscribe("c")), must(db.Events(t.Context(), redkit.EventOptions{}))
		other := must(db.Select(1))
		require.NoError(t, db.Watch(t.Context(), func(w *redkit.Watch) error {
			misuse := func() error {
				errs := callEach(t, other)
				assert.NoError(t, errs["Select"], "it only makes a handle")
				delete(errs, "Select")
				errs["Watch.Update"] = w.Update(t.Context(), nil)
				_, errs["Subscription.Receive"] = sub.Receive(t.Context())
				_, errs["EventFeed.Receive"] = feed.Receive(t.Context())
				assertAllFail(t, errs, redkit.ErrInTransaction)
				return nil
			}
			check(db.View(t.Context(), func(*redkit.ReadTx) error { return misuse() }))
			return db.Update(t.Context(), func(tx *redkit.Tx) error {
				check(tx.FlushAll()) // holds every lock
				check(misuse())
				return tx.Set("k", "v")
			})
		}, "watched"))
		assert.Equal(t, "v", orNil(db.Get("k")))
	})
}

func TestEveryMethodFailsAfterTheEnd(t *testing.T) {
	db := open(t, redkit.Options{})
	var kept []any
	var watch *redkit.Watch
	check(db.Update(t.Context(), func(tx *redkit.Tx) error { kept = append(kept, tx, must(tx.Select(1))); return nil }))
	check(db.View(t.Context(), func(tx *redkit.ReadTx) error { kept = append(kept, tx); return nil }))
	check(db.Watch(t.Context(), func(w *redkit.Watch) error { watch = w; return nil }, "k"))
	assert.ErrorIs(t, watch.Update(t.Context(), nil), redkit.ErrTxDone)
	// An old Tx must not join whichever transaction runs now.
	check(db.Update(t.Context(), func(*redkit.Tx) error {
		for _, tx := range kept {
			assertAllFail(t, callEach(t, tx), redkit.ErrTxDone)
		}
		return nil
	}))
}

func TestAnotherStoreWorksInsideACallback(t *testing.T) {
	first, second := open(t, redkit.Options{}), open(t, redkit.Options{})
	assert.NoError(t, first.Update(t.Context(), func(*redkit.Tx) error {
		return second.Update(t.Context(), func(tx *redkit.Tx) error { return tx.Set("k", "v") })
	}))
}

func TestInnocentCallersWaitHoweverLong(t *testing.T) {
	inBubble(t, func(t *testing.T, db *redkit.DB) {
		commit := holdTransaction(t, db, func(tx *redkit.Tx) error { return tx.Set("n", "100") })
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() { must(db.Incr("n")) })
			callers.Go(func() {
				check(db.Update(t.Context(), func(tx *redkit.Tx) error { must(tx.Incr("n")); return nil }))
			})
		}
		time.Sleep(24 * time.Hour)
		commit()
		callers.Wait()
		assert.Equal(t, "140", orNil(db.Get("n")))
	})
}

func TestGoroutinesMayShareATx(t *testing.T) {
	db := open(t, redkit.Options{})
	check(db.Update(t.Context(), func(tx *redkit.Tx) error {
		var workers sync.WaitGroup
		for range 4 {
			workers.Go(func() {
				for range 250 {
					must(tx.Incr("n"))
				}
			})
		}
		workers.Wait()
		return nil
	}))
	assert.Equal(t, "1000", orNil(db.Get("n")))
}

func TestWaitingHonoursTheContext(t *testing.T) {
	inBubble(t, func(t *testing.T, db *redkit.DB) {
		var empty bytes.Buffer
		check(db.WriteSnapshot(t.Context(), &empty))
		calls := map[string]func(context.Context) error{
			"Update":        func(ctx context.Context) error { return db.Update(ctx, nil) },
			"View":          func(ctx context.Context) error { return db.View(ctx, nil) },
			"Watch":         func(ctx context.Context) error { return db.Watch(ctx, nil, "k") },
			"BLPop":         func(ctx context.Context) error { _, _, err := db.BLPop(ctx, "k"); return err },
			"Events":        func(ctx context.Context) error { _, err := db.Events(ctx, redkit.EventOptions{}); return err },
			"WriteSnapshot": func(ctx context.Context) error { return db.WriteSnapshot(ctx, new(bytes.Buffer)) },
			"LoadSnapshot":  func(ctx context.Context) error { return db.LoadSnapshot(ctx, bytes.NewReader(empty.Bytes())) },
		}
		var commit func()
		// Ending the Watch must not wait for the transaction that holds its key either.
		check(db.Watch(t.Context(), func(w *redkit.Watch) error {
			commit = holdTransaction(t, db, func(tx *redkit.Tx) error { return tx.Set("k", "v") })
			calls["Watch.Update"] = func(ctx context.Context) error { return w.Update(ctx, nil) }
			for name, call := range calls {
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				start := time.Now()
				assert.ErrorIs(t, call(ctx), context.DeadlineExceeded, name)
				assert.Equal(t, time.Second, time.Since(start), name)
				cancel()
			}
			return nil
		}, "k"))
		commit()

		ctx, cancel := context.WithCancel(t.Context())
		assert.NoError(t, db.Update(ctx, func(tx *redkit.Tx) error { cancel(); return tx.Set("k", "kept") }))
		assert.ErrorIs(t, db.Update(ctx, nil), context.Canceled)
		assert.Equal(t, "kept", orNil(db.Get("k")))
	})
}

func TestOvershootUnderACap(t *testing.T) {
	const limit = 1 << 20
	value := strings.Repeat("v", 1000)
	fill := func(set func(key, value string) error, prefix, value string, n int) (int, error) {
		for i := range n {
			if err := set(prefix+strconv.Itoa(i), value); err != nil {
				return i, err
			}
		}
		return n, nil
	}
	for name, options := range map[string]redkit.Options{"bytes": {MaxMemory: limit}, "keys": {MaxKeys: 1000}} {
		t.Run(name, func(t *testing.T) {
			options.Eviction = redkit.AllKeysLRU
			db := open(t, options)
			must(fill(db.Set, "old", value, 2000))
			before := db.Stats()
			assert.ErrorIs(t, db.Update(t.Context(), func(tx *redkit.Tx) error {
				stored, err := fill(tx.Set, "new", value, 5000)
				assert.InDelta(t, 1000, stored, 50)
				return err
			}), redkit.ErrOutOfMemory)
			assert.Equal(t, before.Keys, db.Stats().Keys)
			assert.Equal(t, before.Evicted, db.Stats().Evicted)

			check(db.Update(t.Context(), func(tx *redkit.Tx) error {
				must(fill(tx.Set, "new", value, 500))
				assert.Equal(t, before.Keys+500, must(tx.DBSize()), "nothing is evicted before the commit")
				return nil
			}))
			assert.Len(t, must(db.Keys("new*")), 500)
			assert.InDelta(t, before.Keys, db.Stats().Keys, 50)
		})
	}
	t.Run("growing every key", func(t *testing.T) {
		db := open(t, redkit.Options{MaxMemory: limit, Eviction: redkit.AllKeysLRU})
		must(fill(db.Set, "k", value, 800))
		check(db.Update(t.Context(), func(tx *redkit.Tx) error { must(fill(tx.Set, "k", value+value, 800)); return nil }))
		assert.LessOrEqual(t, db.Stats().Memory, int64(limit))
	})
	t.Run("no eviction, no overshoot", func(t *testing.T) {
		db := open(t, redkit.Options{MaxKeys: 10})
		must(fill(db.Set, "old", "v", 8))
		check(db.Update(t.Context(), func(tx *redkit.Tx) error {
			_, err := fill(tx.Set, "new", "v", 10)
			assert.ErrorIs(t, err, redkit.ErrOutOfMemory)
			return nil
		}))
		assert.Equal(t, 10, db.Stats().Keys)
	})
}
