package command

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/set"
	"github.com/redkit/redkit/internal/view"
)

// compactAndTable runs a test on small hashes and sets, and again with every one in a table.
func compactAndTable(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Run("compact", func(t *testing.T) { test(t, newFixture(t)) })
	t.Run("table", func(t *testing.T) {
		test(t, newFixture(t, func(s *keyspace.Settings) { s.Limits.Hash, s.Limits.Set = hash.Limits{}, set.Limits{} }))
	})
}

// givesAll is gives for elements in any order.
func givesAll[T any](t *testing.T, want ...T) func([]T, error) {
	return func(got []T, err error) {
		t.Helper()
		require.NoError(t, err)
		require.ElementsMatch(t, want, got)
	}
}

// changesOf returns "event key" for each change that fn makes.
func (f *fixture) changesOf(fn func()) (events []string) {
	f.listen(func(c keyspace.Change) { events = append(events, c.Event+" "+c.Key) })
	defer f.listen(func(keyspace.Change) {})
	fn()
	return events
}

func hashOfNumbers(n int) []Field {
	fields := make([]Field, n)
	for i := range fields {
		fields[i] = Field{"field:" + strconv.Itoa(i), strconv.Itoa(i)}
	}
	return fields
}

func TestHashWritesAndReads(t *testing.T) {
	compactAndTable(t, func(t *testing.T, f *fixture) {
		gives(t, true)(f.HSet("h", "a", "1"))
		gives(t, false)(f.HSet("h", "a", "100"))
		gives(t, 1)(f.HMSet("h", Field{"b", "lost"}, Field{"b", ""}))
		gives(t, false)(f.HSetNX("h", "b", "ignored"))
		gives(t, true)(f.HSetNX("h", "", "z"))

		finds(t, "100")(f.HGet("h", "a"))
		misses[string](t)(f.HGet("h", "c"))
		gives(t, []Optional{{"", true}, {}, {"z", true}})(f.HMGet("h", "b", "c", ""))
		gives(t, 3)(f.HStrLen("h", "a"))
		gives(t, true)(f.HExists("h", "b"))
		gives(t, 3)(f.HLen("h"))
		gives(t, map[string]string{"a": "100", "b": "", "": "z"})(f.HGetAll("h"))
		givesAll(t, "a", "b", "")(f.HKeys("h"))
		givesAll(t, "100", "", "z")(f.HVals("h"))

		require.Equal(t, []string{"hdel h", "del h"}, f.changesOf(func() {
			gives(t, 0)(f.HDel("h", "c"))
			gives(t, 3)(f.HDel("h", "a", "a", "b", ""))
			gives(t, 0)(f.HMSet("h"))
		}))
		gives(t, map[string]string{})(f.HGetAll("h"))
		gives(t, 0)(f.Del("h"))
	})
}

func TestHashCommandsRefuseAnotherType(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.Set("k", "v"))
	failsWith[bool](t, ErrWrongType)(f.HSet("k", "f", "v"))
	failsWith[int](t, ErrWrongType)(f.HMSet("k"))
	failsWith[int](t, ErrWrongType)(f.HDel("k", "f"))
	failsWith[[]Optional](t, ErrWrongType)(f.HMGet("k", "f"))
	failsWith[map[string]string](t, ErrWrongType)(f.HGetAll("k"))
	finds(t, "v")(f.Get("k"))
}

func TestHashCounters(t *testing.T) {
	compactAndTable(t, func(t *testing.T, f *fixture) {
		failsWith[float64](t, ErrNaN)(f.HIncrByFloat("h", "x", math.Inf(1)))
		failsWith[float64](t, ErrNotFloat)(f.HIncrByFloat("h", "x", math.NaN()))
		gives(t, 0)(f.Del("h"))

		gives(t, int64(math.MinInt64))(f.HIncrBy("h", "n", math.MinInt64))
		failsWith[int64](t, ErrOverflow)(f.HIncrBy("h", "n", -1))
		gives(t, int64(-1))(f.HIncrBy("h", "n", math.MaxInt64))
		gives(t, 0.1)(f.HIncrByFloat("h", "x", 0.1))
		gives(t, "0.3")(f.HIncrByDecimal("h", "x", "0.2"))
		failsWith[int64](t, ErrNotInteger)(f.HIncrBy("h", "x", 1))
		gives(t, map[string]string{"n": "-1", "x": "0.3"})(f.HGetAll("h"))
	})
}

func TestHashSharesNoBytesWithItsCaller(t *testing.T) {
	compactAndTable(t, func(t *testing.T, f *fixture) {
		key, field, value := []byte("h"), []byte("f"), []byte("abc")
		gives(t, true)(f.HSetBytes(key, field, value))
		gives(t, true)(f.HSet("h", "next", "door"))
		got, _, err := f.AppendHGet(nil, key, field)
		require.NoError(t, err)
		key[0], field[0], value[0], got[1] = 'X', 'X', 'X', 'Y'
		require.Equal(t, "aYc overrun", string(append(got, " overrun"...)))
		gives(t, map[string]string{"f": "abc", "next": "door"})(f.HGetAll("h"))

		kept, _, err := f.HGet("h", "f")
		gives(t, false)(f.HSet("h", "f", "xyz"))
		gives(t, "abc")(kept, err)
	})
}

func TestHashRollsBack(t *testing.T) {
	compactAndTable(t, func(t *testing.T, f *fixture) {
		gives(t, 2)(f.HMSet("h", Field{"a", "1"}, Field{"b", "2"}))
		f.rolledBack(func(tx *Commands) {
			buffer := []byte("ac")
			a, c := view.String(buffer[:1]), view.String(buffer[1:])
			gives(t, 1)(tx.HMSet("h", Field{a, "5"}, Field{c, "3"}, Field{c, "4"}))
			gives(t, int64(6))(tx.HIncrBy("h", a, 1))
			gives(t, 3)(tx.HDel("h", a, "b", c))
			gives(t, true)(tx.HSet("h", "d", "4"))
			clear(buffer)
		})
		gives(t, map[string]string{"a": "1", "b": "2"})(f.HGetAll("h"))
	})
}

func TestHashPicksAtRandom(t *testing.T) {
	compactAndTable(t, func(t *testing.T, f *fixture) {
		misses[Field](t)(f.HRandField("h"))
		only := Field{"a", "1"}
		gives(t, 1)(f.HMSet("h", only))
		finds(t, only)(f.HRandField("h"))
		givesAll(t, only)(f.HRandFieldN("h", math.MaxInt))
		givesAll(t, only, only, only)(f.HRandFieldN("h", -3))
		givesAll[Field](t)(f.HRandFieldN("h", 0))
		failsWith[[]Field](t, ErrOutOfRange)(f.HRandFieldN("h", math.MinInt))
	})
}

func TestHScanLetsItsLoopWrite(t *testing.T) {
	f := newFixture(t)
	gives(t, 2000)(f.HMSet("h", hashOfNumbers(2000)...))
	for field, err := range f.HScan("h", ScanOptions{Match: "*[1-9]"}) {
		require.NoError(t, err)
		_, err = f.HDel("h", field.Name)
		require.NoError(t, err)
	}
	gives(t, 200)(f.HLen("h"))
	_, _, err := f.HScanPage("h", 0, ScanOptions{Count: -1})
	require.ErrorIs(t, err, ErrOutOfRange)
}

func TestAFullStoreTakesHashAndSetWritesThatDoNotGrow(t *testing.T) {
	compactAndTable(t, func(t *testing.T, f *fixture) {
		gives(t, true)(f.HSet("h", "n", "1000"))
		gives(t, 1)(f.SAdd("s", "m"))
		require.NoError(t, f.store.Configure(t.Context(), func(s *keyspace.Settings) error {
			s.MaxMemory = 4096
			return nil
		}))
		failsWith[int](t, ErrTooLarge)(f.HMSet("h", hashOfNumbers(1000)...))
		require.NoError(t, f.store.Configure(t.Context(), func(s *keyspace.Settings) error {
			s.MaxMemory = 1
			return nil
		}))
		gives(t, false)(f.HSet("h", "n", "2000"))
		gives(t, int64(2001))(f.HIncrBy("h", "n", 1))
		gives(t, 0)(f.SAdd("s", "m"))
		failsWith[bool](t, ErrTooLarge)(f.SMove("s", "t", "m"))
		givesAll(t, "m")(f.SMembers("s"))
	})
}

func BenchmarkHash(b *testing.B) {
	for _, size := range []int{16, 100_000} {
		f, fields := newFixture(b), hashOfNumbers(size)
		_, err := f.HMSet("h", fields...)
		require.NoError(b, err)
		writes := 0
		next := func() string { writes++; return fields[writes%7].Value } // an equal value would be no write
		benchCommands(b, size, map[string]func(i int) error{
			"HGet":       func(i int) error { _, _, err := f.HGet("h", fields[i].Name); return err },
			"HSet":       func(i int) error { _, err := f.HSet("h", fields[i].Name, next()); return err },
			"HIncrBy":    func(i int) error { _, err := f.HIncrBy("h", fields[i].Name, 1); return err },
			"HFields":    func(int) error { _, err := f.HFields("h"); return err },
			"HRandField": func(int) error { _, _, err := f.HRandField("h"); return err },
		})
	}
}

// benchCommands times each command, on indexes that go round a collection of this size.
func benchCommands(b *testing.B, size int, commands map[string]func(i int) error) {
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		b.Run(name+"/"+strconv.Itoa(size), func(b *testing.B) {
			b.ReportAllocs()
			run := commands[name]
			for i := 0; b.Loop(); i++ {
				if err := run(i % size); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
