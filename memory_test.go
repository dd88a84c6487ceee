package redkit_test

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/heaptest"
)

func keyName(i int) string { return "key:" + strconv.FormatInt(100_000_000_000+int64(i), 10) }

var value32 = strings.Repeat("v", 32)

func openStore(t testing.TB, options redkit.Options) *redkit.DB {
	db, err := redkit.Open(options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// fill writes keys with varied TTLs of an hour or more.
func fill(t testing.TB, db *redkit.DB, from, to int) {
	for i := from; i < to; i++ {
		if err := db.SetEx(keyName(i), value32, time.Hour+time.Duration(i%3600)*time.Second); err != nil {
			require.NoError(t, err)
		}
	}
}

// growers add one element to a key, for each type.
var growers = map[string]func(db *redkit.DB, key, element string) error{
	"append": func(db *redkit.DB, key, e string) error { _, err := db.Append(key, e); return err },
	"list":   func(db *redkit.DB, key, e string) error { _, err := db.RPush(key, e); return err },
	"hash":   func(db *redkit.DB, key, e string) error { _, err := db.HSet(key, e, value32); return err },
	"set":    func(db *redkit.DB, key, e string) error { _, err := db.SAdd(key, e); return err },
	"intset": func(db *redkit.DB, key, e string) error { _, err := db.SAdd(key, e[4:]); return err },
	"zset":   func(db *redkit.DB, key, e string) error { _, err := db.ZAdd(key, redkit.Z{Member: e}); return err },
}

func TestLiveHeapStaysNearTheCapForEveryType(t *testing.T) {
	const limit = 2 << 20
	sizes := []int{1, 20, 700}
	if testing.Short() {
		sizes = []int{20}
	}
	for name, grow := range growers {
		for _, each := range sizes {
			t.Run(fmt.Sprint(name, "/", each), func(t *testing.T) {
				var db *redkit.DB
				live := heaptest.Growth(func() {
					db = openStore(t, redkit.Options{MaxMemory: limit, Eviction: redkit.AllKeysAdaptive})
					for i := 0; db.Stats().Evicted < int64(8+1500/each); {
						for end := i + 1000; i < end; i++ {
							if err := grow(db, keyName(i/each), keyName(i)); err != nil {
								require.NoError(t, err)
							}
						}
					}
				})
				require.LessOrEqual(t, db.Stats().Memory, int64(limit))
				require.InEpsilon(t, limit, live, 0.1)
			})
		}
	}
}

func TestOneValueCannotOutgrowTheCap(t *testing.T) {
	t.Parallel()
	const limit = 256 << 10
	for name, grow := range growers {
		for _, policy := range []redkit.Policy{redkit.NoEviction, redkit.AllKeysLRU} {
			db := openStore(t, redkit.Options{MaxMemory: limit, Eviction: policy})
			var err error
			for i := 0; err == nil; i++ {
				err = grow(db, "big", keyName(i))
			}
			require.ErrorIs(t, err, redkit.ErrTooLarge, name)
			require.LessOrEqual(t, db.Stats().Memory, int64(limit), name)
			require.Greater(t, db.Stats().Memory, int64(limit/3), name)
		}
	}
}

func TestAKeyWithATTLTakesAtMost96BytesAndGivesThemBack(t *testing.T) {
	const keys = 62_500 // as far between two table sizes as a million is
	synctest.Test(t, func(t *testing.T) {
		db := openStore(t, redkit.Options{MaxMemory: 96 * keys, Eviction: redkit.AllKeysAdaptive})
		full := heaptest.Growth(func() { fill(t, db, 0, keys) })
		require.Equal(t, keys, db.Stats().Keys)
		require.LessOrEqual(t, full, 96*keys)
		require.InEpsilon(t, full, db.Stats().Memory, 0.03)

		again := heaptest.Growth(func() { fill(t, db, 0, keys) })
		require.Less(t, again, full/100, "overwriting must not grow the heap")

		left := full + again + heaptest.Growth(func() {
			for i := keys / 100; i < keys; i++ {
				_, _ = db.Del(keyName(i))
			}
			time.Sleep(time.Second)
		})
		require.Equal(t, keys/100, db.Stats().Keys)
		require.Less(t, left, full/25)
	})
}

func TestGetAndOverwriteAllocateNothing(t *testing.T) {
	db := openStore(t, redkit.Options{MaxMemory: 1 << 20, Eviction: redkit.AllKeysAdaptive})
	require.NoError(t, db.Set("long", strings.Repeat("x", 20_000)))
	_, err := db.Append("edited", "x")
	require.NoError(t, err)
	fill(t, db, 0, 2)
	read, written := keyName(0), keyName(1)
	require.Zero(t, testing.AllocsPerRun(100, func() {
		for _, key := range []string{read, "long", "edited", "missing"} {
			_, _, _ = db.Get(key)
		}
		_ = db.SetEx(written, value32, time.Hour)
	}))
}

func TestDueKeysGoWithin100MillisecondsAmongManyThatAreNot(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db := openStore(t, redkit.Options{})
		fill(t, db, 0, 100_000)
		for i := range 1000 {
			require.NoError(t, db.SetEx(strconv.Itoa(i), "v", time.Second))
		}
		time.Sleep(time.Second)
		require.Equal(t, 101_000, db.Stats().Keys)
		time.Sleep(100 * time.Millisecond)
		require.Equal(t, 100_000, db.Stats().Keys)
		require.Equal(t, int64(1000), db.Stats().Expired)

		time.Sleep(2 * time.Hour)
		require.Zero(t, db.Stats().Keys)
		require.Less(t, db.Stats().Memory, int64(16<<10))
	})
}

func TestTableGrowthDoesNotSetOffMassEviction(t *testing.T) {
	t.Parallel()
	for _, keys := range []int{49_152, 65_536} { // at the first, the tables are due to double
		db := openStore(t, redkit.Options{Eviction: redkit.AllKeysLRU})
		fill(t, db, 0, keys)
		limit := db.Stats().Memory + 64
		require.NoError(t, db.SetMaxMemory(limit))
		fill(t, db, keys, keys+100)
		require.Less(t, db.Stats().Evicted, int64(300))

		require.NoError(t, db.SetMaxMemory(limit/10))
		require.LessOrEqual(t, db.Stats().Memory, limit/10)
		require.Greater(t, db.Stats().Keys, keys/25)
		fill(t, db, 0, 100)
	}
}

func TestAValueLargerThanTheCapEvictsNothing(t *testing.T) {
	db := openStore(t, redkit.Options{MaxMemory: 1 << 20, Eviction: redkit.AllKeysLRU})
	fill(t, db, 0, 100)
	require.ErrorIs(t, db.Set(keyName(0), strings.Repeat("x", 1<<20)), redkit.ErrTooLarge)
	require.Equal(t, 100, db.Stats().Keys)

	large := strings.Repeat("x", 900<<10)
	fill(t, db, 0, 20_000)
	require.NoError(t, db.Set("large", large))
	got, _, err := db.Get("large")
	require.NoError(t, err)
	require.Len(t, got, len(large))
	require.LessOrEqual(t, db.Stats().Memory, int64(1<<20))
}

var evictingPolicies = []redkit.Policy{
	redkit.AllKeysLRU, redkit.AllKeysLFU, redkit.AllKeysRandom, redkit.AllKeysAdaptive,
	redkit.VolatileLRU, redkit.VolatileLFU, redkit.VolatileRandom, redkit.VolatileTTL,
}

func TestEvictionSparesWhatItMustAndTheKeyJustWritten(t *testing.T) {
	t.Parallel()
	for _, policy := range evictingPolicies {
		for _, limit := range []int{3, 500} {
			db := openStore(t, redkit.Options{MaxKeys: limit, Eviction: policy, Protected: []string{"job:"}})
			other, err := db.Select(1)
			require.NoError(t, err)
			require.NoError(t, db.SetEx("job:1", "v", time.Second*100))
			require.NoError(t, db.Set("lasting", "v"))
			for i := range 2*limit + 200 {
				target := []*redkit.DB{db, other}[i%2]
				fill(t, target, i, i+1)
				if n, _ := target.Exists(keyName(i)); n != 1 || db.Stats().Keys != min(limit, i+3) {
					require.Failf(t, "wrong keys", "%v, write %d: %+v", policy, i, db.Stats())
				}
			}
			kept := []string{"job:1"}
			if policy.Volatile() {
				kept = append(kept, "lasting")
			}
			n, err := db.Exists(kept...)
			require.NoError(t, err)
			require.Equal(t, len(kept), n, policy)
		}
	}
}

func TestConcurrentWritersNeverPassACapThatNothingCanBeEvictedFrom(t *testing.T) {
	for _, policy := range []redkit.Policy{redkit.NoEviction, redkit.VolatileLRU} {
		db := openStore(t, redkit.Options{MaxKeys: 1000, Eviction: policy})
		var accepted atomic.Int64
		var wg sync.WaitGroup
		for g := range 8 {
			wg.Go(func() {
				for i := range 500 {
					if db.Set(keyName(g*500+i), "v") == nil {
						accepted.Add(1)
					}
				}
			})
		}
		wg.Wait()
		require.Equal(t, int64(1000), accepted.Load())
		require.Equal(t, 1000, db.Stats().Keys)
		require.ErrorIs(t, db.Set("one more", "v"), redkit.ErrOutOfMemory)
	}
}

func TestReadersSeeWholeValuesThatNeverChange(t *testing.T) {
	db := openStore(t, redkit.Options{MaxKeys: 40, Eviction: redkit.AllKeysAdaptive})
	var torn atomic.Int64
	var wg sync.WaitGroup
	for g := range 4 {
		wg.Go(func() {
			var held [16]string
			for i := range 20_000 {
				key := keyName(i * (g + 1) % 50)
				if i%(g+2) != 0 {
					_ = db.Set(key, strings.Repeat(string(rune('a'+i%26)), 20+i%26%12))
					continue
				}
				// The length follows from the letter, so a mix of two values shows, now or later.
				held[i%len(held)], _, _ = db.Get(key)
				for _, v := range held {
					if v != "" && v != strings.Repeat(v[:1], 20+int(v[0]-'a')%12) {
						torn.Add(1)
					}
				}
			}
		})
	}
	wg.Wait()
	require.Zero(t, torn.Load())
	require.LessOrEqual(t, db.Stats().Keys, 40)
}

func TestRemovalsNeverPassTheCap(t *testing.T) {
	t.Parallel()
	const n = 2000
	for name, c := range map[string]struct{ add, remove func(db *redkit.DB, e string) }{
		"keys": {func(db *redkit.DB, e string) { check(db.Set(e, "")) }, func(db *redkit.DB, e string) { must(db.Del(e)) }},
		"hash": {func(db *redkit.DB, e string) { must(db.HSet("k", e, "")) }, func(db *redkit.DB, e string) { must(db.HDel("k", e)) }},
		"set":  {func(db *redkit.DB, e string) { must(db.SAdd("k", e)) }, func(db *redkit.DB, e string) { must(db.SRem("k", e)) }},
		"zset": {func(db *redkit.DB, e string) { must(db.ZAdd("k", redkit.Z{Member: e})) }, func(db *redkit.DB, e string) { must(db.ZRem("k", e)) }},
	} {
		db, total := open(t, redkit.Options{}), n
		if name == "keys" {
			total *= 8 // a stripe's table shrinks in one step unless it is large
		}
		for i := range total {
			c.add(db, keyName(i))
		}
		for i := total / 3; i < total; i++ { // no table shrinks yet
			c.remove(db, keyName(i))
		}
		for i := range total / 3 {
			limit := db.Stats().Memory
			check(db.SetMaxMemory(limit))
			c.remove(db, keyName(i))
			require.LessOrEqual(t, db.Stats().Memory, limit, "%s, at element %d", name, i)
		}
	}
}

func TestRepeatsInOneCommandTakeNoMemory(t *testing.T) {
	db := open(t, redkit.Options{})
	require.Equal(t, 1, must(db.SAdd("set", make([]string, 50_000)...)))
	require.Equal(t, 1, must(db.HMSet("hash", make([]redkit.Field, 50_000)...)))
	require.Less(t, db.Stats().Memory, int64(2<<10))
}

func TestAFieldNameDoesNotKeepALongValueAlive(t *testing.T) {
	db := open(t, redkit.Options{})
	var names []string
	kept := heaptest.Growth(func() {
		must(db.HSet("k", "name", strings.Repeat("v", 4<<20)))
		names = must(db.HKeys("k"))
		must(db.Del("k"))
	})
	require.Less(t, kept, 1<<20)
	require.Equal(t, []string{"name"}, names)
}
