package command

import (
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/str"
)

// gives returns a check that a call succeeded with this result.
func gives[T any](t *testing.T, want T) func(T, error) {
	return func(got T, err error) {
		t.Helper()
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

// finds is gives for a comma-ok call that must find something.
func finds[T any](t *testing.T, want T) func(T, bool, error) {
	return func(got T, ok bool, err error) {
		t.Helper()
		gives(t, want)(got, err)
		require.True(t, ok)
	}
}

// misses is gives for a comma-ok call that must find nothing.
func misses[T any](t *testing.T) func(T, bool, error) {
	return func(got T, ok bool, err error) {
		t.Helper()
		require.NoError(t, err)
		require.False(t, ok)
		require.Zero(t, got)
	}
}

// failsWith returns a check that a call failed for this cause.
func failsWith[T any](t *testing.T, cause error) func(T, error) {
	return func(got T, err error) {
		t.Helper()
		require.ErrorIs(t, err, cause)
		require.Zero(t, got)
	}
}

func TestAWriteIsVisibleToTheNextRead(t *testing.T) {
	f := newFixture(t)
	for _, value := range []string{"a", "b"} {
		require.NoError(t, f.Set("k", value))
		finds(t, value)(f.Get("k"))
	}
	gives(t, 1)(f.Del("k"))
	misses[string](t)(f.Get("k"))
}

func TestLargeStringsComeBackWhole(t *testing.T) {
	f := newFixture(t, func(s *keyspace.Settings) { s.MaxMemory = 4 << 20 })
	for _, n := range []int{0, 8191, 8192, 65_535, 65_536, 512_000, 1 << 20} {
		value := strings.Repeat("x", n)
		require.NoError(t, f.Set("k", value))
		finds(t, value)(f.Get("k"))
	}
	huge := strings.Repeat("x", 5<<20)
	require.ErrorIs(t, f.Set("other", huge), ErrTooLarge)
	require.ErrorIs(t, f.MSet(KeyValue{"k", "small"}, KeyValue{"other", huge}), ErrTooLarge)
	failsWith[int](t, ErrTooLarge)(f.Append("k", huge))
	failsWith[int](t, ErrTooLarge)(f.SetRange("other", str.MaxLen-1, "x"))
	gives(t, 1<<20)(f.StrLen("k"))
	gives(t, 1)(f.DBSize())
}

func TestALargeStringIsRewrittenInPlaceOnlyIfNobodyHasIt(t *testing.T) {
	f := newFixture(t)
	old, next := strings.Repeat("a", 50_000), strings.Repeat("b", 50_100)
	room, key := make([]byte, 0, len(next)), []byte("k")
	require.NoError(t, f.Set("k", old))
	require.Zero(t, testing.AllocsPerRun(5, func() {
		_, _, _ = f.AppendGet(room, key)
		_ = f.SetEx("k", next, time.Hour)
	}))
	gives(t, len(next))(f.StrLen("k"))

	require.NoError(t, f.Set("k", old))
	f.rolledBack(func(tx *Commands) { require.NoError(t, tx.Set("k", next)) })
	held, _, err := f.Get("k")
	require.NoError(t, err)
	require.NoError(t, f.Set("k", next))
	require.Equal(t, old, held)

	for _, written := range []string{"source", "copy"} {
		require.NoError(t, f.FlushDB())
		require.NoError(t, f.Set("source", old))
		gives(t, true)(f.Copy("source", "copy"))
		require.NoError(t, f.Set(written, next))
		both, err := f.MGet("source", "copy")
		require.NoError(t, err)
		require.ElementsMatch(t, []string{old, next}, []string{both[0].Value, both[1].Value})
	}
}

func TestCallerAndStoreShareNoBytes(t *testing.T) {
	f := newFixture(t)
	key, in := []byte("k"), []byte("abc")
	require.NoError(t, f.SetBytes(key, in))
	in[0] = 'X'
	out, _, err := f.AppendGet(nil, key)
	require.NoError(t, err)
	out[1] = 'Y'
	finds(t, "abc")(f.Get("k"))

	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		for i := range 2000 {
			value := strings.Repeat(string(rune('a'+i%26)), 3)
			_, err := f.SetRange("k", 0, value)
			if assert.NoError(t, err) && i%4 < 2 {
				assert.NoError(t, f.Set("k", value))
			}
		}
	})
	var held, copies []string
	for range 2000 {
		value, _, err := f.Get("k")
		require.NoError(t, err)
		held, copies = append(held, value), append(copies, strings.Clone(value))
	}
	require.Equal(t, copies, held)
}

func TestSetWith(t *testing.T) {
	f := newFixture(t)
	gives(t, SetResult{})(f.SetWith("k", "a", SetOptions{XX: true}))
	gives(t, SetResult{Applied: true})(f.SetWith("k", "a", SetOptions{NX: true, Expiry: ExpiresIn(time.Microsecond)}))
	gives(t, SetResult{Existed: true, Old: "a"})(f.SetWith("k", "b", SetOptions{NX: true, Get: true}))
	gives(t, SetResult{true, true, "a"})(f.SetWith("k", "b", SetOptions{Get: true, Expiry: KeepTTL()}))
	finds(t, time.Millisecond)(f.TTL("k"))
	finds(t, "b")(f.GetSet("k", "c"))
	misses[time.Duration](t)(f.TTL("k"))

	failsWith[SetResult](t, ErrOptions)(f.SetWith("k", "d", SetOptions{NX: true, XX: true}))
	for _, bad := range []Expiry{ExpiresIn(0), ExpiresIn(-1), ExpiresInMillis(math.MaxInt64), ExpiresAt(time.Time{}), ExpiresAt(time.Unix(1<<60, 0))} {
		failsWith[SetResult](t, ErrInvalidTTL)(f.SetWith("k", "d", SetOptions{Expiry: bad}))
	}
	require.ErrorIs(t, f.SetEx("k", "d", 0), ErrInvalidTTL)
	gives(t, false)(f.SetNX("k", "d"))
	finds(t, "c")(f.Get("k"))

	gives(t, SetResult{Applied: true, Existed: true})(f.SetWith("k", "d", SetOptions{Expiry: ExpiresAt(f.now())}))
	misses[string](t)(f.Get("k"))
}

func TestGetExAndGetDel(t *testing.T) {
	f := newFixture(t)
	misses[string](t)(f.GetEx("k", ExpiresIn(time.Hour)))
	require.NoError(t, f.Set("k", "v"))
	finds(t, "v")(f.GetEx("k", ExpiresIn(time.Hour)))
	finds(t, "v")(f.GetEx("k", KeepTTL()))
	finds(t, time.Hour)(f.TTL("k"))
	finds(t, "v")(f.GetEx("k", Expiry{}))
	gives(t, Lifetime{Exists: true})(f.Lifetime("k"))
	finds(t, "v")(f.GetDel("k"))
	misses[string](t)(f.GetDel("k"))
}

func TestSeveralStringsAtOnce(t *testing.T) {
	f := newFixture(t, func(s *keyspace.Settings) { s.MaxKeys = 3 })
	require.NoError(t, f.MSet(KeyValue{"a", "0"}, KeyValue{"b", ""}, KeyValue{"a", "1"}))
	gives(t, false)(f.MSetNX(KeyValue{"c", "3"}, KeyValue{"b", "2"}))
	require.ErrorIs(t, f.MSet(KeyValue{"a", "9"}, KeyValue{"c", "3"}, KeyValue{"d", "4"}), ErrOutOfMemory)
	gives(t, []Optional{{"1", true}, {"", true}, {}})(f.MGet("a", "b", "c"))
	gives(t, true)(f.MSetNX(KeyValue{"c", "3"}))
}

func TestCounters(t *testing.T) {
	f := newFixture(t)
	gives(t, int64(math.MinInt64))(f.IncrBy("n", math.MinInt64))
	failsWith[int64](t, ErrOverflow)(f.Decr("n"))
	failsWith[int64](t, ErrOverflow)(f.DecrBy("n", math.MinInt64))
	require.NoError(t, f.SetEx("n", "9223372036854775806", time.Hour))
	gives(t, int64(math.MaxInt64))(f.Incr("n"))
	failsWith[int64](t, ErrOverflow)(f.Incr("n"))
	finds(t, time.Hour)(f.TTL("n"))

	gives(t, 0.1)(f.IncrByFloat("x", 0.1))
	gives(t, 0.3)(f.IncrByFloat("x", 0.2))
	failsWith[int64](t, ErrNotInteger)(f.Incr("x"))
	failsWith[float64](t, ErrNotFloat)(f.IncrByFloat("x", math.NaN()))
	failsWith[float64](t, ErrNaN)(f.IncrByFloat("x", math.Inf(1)))
	finds(t, "0.3")(f.Get("x"))
}

func TestCountingDoesNotAllocate(t *testing.T) {
	f := newFixture(t)
	require.Zero(t, testing.AllocsPerRun(100, func() { _, _ = f.Incr("n") }))
	finds(t, "101")(f.Get("n"))
}

func TestSubstrings(t *testing.T) {
	f := newFixture(t)
	gives(t, 0)(f.SetRange("k", math.MaxInt, ""))
	gives(t, 0)(f.Exists("k"))
	gives(t, 4)(f.SetRange("k", 2, "cd"))
	gives(t, 6)(f.Append("k", "ef"))
	finds(t, "\x00\x00cdef")(f.Get("k"))
	gives(t, 6)(f.SetRange("k", 0, "ab"))
	failsWith[int](t, ErrOutOfRange)(f.SetRange("k", -1, "x"))
	failsWith[int](t, ErrTooLong)(f.SetRange("k", str.MaxLen, "x"))
	failsWith[int](t, ErrTooLong)(f.SetRange("k", math.MaxInt, "x"))
	for span, want := range map[[2]int]string{
		{0, -1}: "abcdef", {1, 2}: "bc", {-2, 99}: "ef", {3, 2}: "", {6, 9}: "", {-8, -9}: "", {0, -99}: "a",
		{math.MinInt, math.MaxInt}: "abcdef",
	} {
		gives(t, want)(f.GetRange("k", span[0], span[1]))
		gives(t, "")(f.GetRange("missing", span[0], span[1]))
	}
}

func TestEditsOfAStringRollBack(t *testing.T) {
	for _, n := range []int{10, 100_000} {
		f, value := newFixture(t), strings.Repeat("x", n)
		gives(t, n)(f.SetRange("k", 0, value))
		memory := f.store.Stats().Memory
		var seen string
		f.rolledBack(func(tx *Commands) {
			gives(t, n)(tx.SetRange("k", 1, "a"))
			gives(t, n+1)(tx.Append("k", "b"))
			gives(t, n+2)(tx.SetRange("k", n, "cd"))
			seen, _, _ = tx.Get("k")
			require.NoError(t, tx.Rename("k", "other"))
			gives(t, n+2)(tx.SetRange("other", 0, "e"))
		})
		finds(t, value)(f.Get("k"))
		require.Equal(t, "xa"+value[2:]+"cd", seen)
		require.Equal(t, memory, f.store.Stats().Memory)
	}
}

func TestLCS(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.MSet(KeyValue{"a", "red kite"}, KeyValue{"b", "a redkit"}, KeyValue{"long", strings.Repeat("x", 12_000)}))
	gives(t, "redkit")(f.LCS("a", "b"))
	gives(t, 0)(f.LCSLen("a", "missing"))
	gives(t, LCSResult{"redkit", []LCSMatch{{First: 4, Second: 5, Len: 3}, {First: 0, Second: 2, Len: 3}}})(f.LCSWith("a", "b", LCSOptions{MinMatchLen: 3}))
	gives(t, LCSResult{"redkit", []LCSMatch{}})(f.LCSWith("a", "b", LCSOptions{MinMatchLen: 4}))
	failsWith[int](t, ErrLCSTooLarge)(f.LCSLen("long", "long"))
}

func BenchmarkStrings(b *testing.B) {
	store, err := keyspace.New(keyspace.Config{Databases: 1}, keyspace.Settings{Limits: keyspace.DefaultLimits()})
	require.NoError(b, err)
	defer func() { require.NoError(b, store.Close()) }()
	h, err := store.Handle(0)
	require.NoError(b, err)
	c, value := on(h), strings.Repeat("v", 32)
	var keys []string
	var pairs []KeyValue
	for _, key := range "0123456789" {
		keys, pairs = append(keys, string(key)), append(pairs, KeyValue{string(key), value})
	}
	require.NoError(b, c.MSet(append(pairs, KeyValue{"a", strings.Repeat("gattaca", 143)}, KeyValue{"b", strings.Repeat("tacag", 200)})...))
	for _, bench := range []struct {
		name string
		run  func() error
	}{
		{"SetWith", func() error { _, err := c.SetWith("0", value, SetOptions{XX: true}); return err }},
		{"Incr", func() error { _, err := c.Incr("n"); return err }},
		{"IncrByDecimal", func() error { _, err := c.IncrByDecimal("x", "0.25"); return err }},
		{"Append", func() error { _, err := c.Append("log", "x"); return err }},
		{"SetRange", func() error { _, err := c.SetRange("page", 1000, value); return err }},
		{"MSet10", func() error { return c.MSet(pairs...) }},
		{"MGet10", func() error { _, err := c.MGet(keys...); return err }},
		{"Expire", func() error { _, err := c.Expire("0", time.Hour); return err }},
		{"TTL", func() error { _, _, err := c.TTL("0"); return err }},
		{"LCS1000", func() error { _, err := c.LCS("a", "b"); return err }},
	} {
		b.Run(bench.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := bench.run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
