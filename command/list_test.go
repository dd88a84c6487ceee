package command

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/quicklist"
)

func (f *fixture) pushList(key string, values ...string) {
	f.t.Helper()
	_, err := f.RPush(key, values...)
	require.NoError(f.t, err)
}

// requireList checks a list, or with no elements that the key is missing.
func (f *fixture) requireList(key string, want ...string) {
	f.t.Helper()
	got, err := f.LRange(key, 0, -1)
	require.NoError(f.t, err)
	require.Equal(f.t, want, got)
}

func listOfNumbers(n int) []string {
	values := make([]string, n)
	for i := range values {
		values[i] = "n" + strconv.Itoa(i)
	}
	return values
}

func TestListPushAndPop(t *testing.T) {
	f := newFixture(t)
	for _, push := range []func() (int, error){
		func() (int, error) { return f.LPushX("l", "a") },
		func() (int, error) { return f.RPushX("l", "a") },
		func() (int, error) { return f.RPush("l") },
	} {
		n, err := push()
		require.NoError(t, err)
		require.Zero(t, n)
		f.requireList("l")
	}
	f.pushList("l", "c", "", "7")
	n, err := f.LPushX("l", "b", "a")
	require.NoError(t, err)
	require.Equal(t, 5, n)
	f.requireList("l", "a", "b", "c", "", "7")

	values, err := f.LPopN("l", 0)
	require.NoError(t, err)
	require.Equal(t, []string{}, values)
	_, err = f.LPopN("l", -1)
	require.ErrorIs(t, err, ErrOutOfRange)
	values, err = f.RPopN("l", 2)
	require.NoError(t, err)
	require.Equal(t, []string{"7", ""}, values)
	key, values, err := f.LMPop(Left, math.MaxInt, "missing", "l")
	require.NoError(t, err)
	require.Equal(t, "l", key)
	require.Equal(t, []string{"a", "b", "c"}, values)

	values, err = f.LPopN("l", 0)
	require.NoError(t, err)
	require.Nil(t, values)
	_, _, err = f.LMPop(Left, 0, "l")
	require.ErrorIs(t, err, ErrOutOfRange)
}

func TestListRanges(t *testing.T) {
	f := newFixture(t)
	for _, c := range []struct {
		start, stop int
		want        string
	}{
		{0, -1, "abcd"}, {1, 2, "bc"}, {-2, -1, "cd"}, {2, 1, ""}, {4, 9, ""}, {-9, -5, ""}, {-9, -4, "a"},
		{math.MinInt, math.MaxInt, "abcd"}, {math.MaxInt, math.MinInt, ""},
	} {
		f.pushList("l", "a", "b", "c", "d")
		got, err := f.LRange("l", c.start, c.stop)
		require.NoError(t, err)
		require.Equal(t, c.want, strings.Join(got, ""), "%+v", c)
		require.NoError(t, f.LTrim("l", c.start, c.stop))
		got, err = f.LPopN("l", 9)
		require.NoError(t, err)
		require.Equal(t, c.want, strings.Join(got, ""), "%+v", c)
	}
}

func TestListIndexes(t *testing.T) {
	f := newFixture(t)
	require.ErrorIs(t, f.LSet("l", 0, "x"), ErrNoSuchKey)
	f.pushList("l", "a", "b")
	for _, index := range []int{2, -3, math.MinInt, math.MaxInt} {
		require.ErrorIs(t, f.LSet("l", index, "x"), ErrOutOfRange)
		_, ok, err := f.LIndex("l", index)
		require.NoError(t, err)
		require.False(t, ok)
	}
	require.NoError(t, f.LSet("l", -2, "x"))
	value, _, err := f.LIndex("l", 0)
	require.NoError(t, err)
	require.Equal(t, "x", value)
}

func TestListSearches(t *testing.T) {
	f := newFixture(t)
	f.pushList("l", "a", "c", "b", "c", "c")
	index, ok, err := f.LPos("l", "c")
	require.NoError(t, err)
	require.True(t, ok)
	require.Equal(t, 1, index)
	for options, want := range map[LPosOptions][]int{
		{}: {1, 3, 4}, {Rank: 2}: {3, 4}, {Rank: -1, Count: 2}: {4, 3}, {MaxLen: 4}: {1, 3},
		{Rank: -2, MaxLen: 2}: {3}, {Rank: math.MinInt}: nil, {Rank: math.MaxInt}: nil,
	} {
		got, err := f.LPosWith("l", "c", options)
		require.NoError(t, err)
		require.Equal(t, want, got, "%+v", options)
	}
	_, err = f.LPosWith("l", "c", LPosOptions{MaxLen: -1})
	require.ErrorIs(t, err, ErrOutOfRange)

	length, ok, err := f.LInsertBefore("l", "missing", "x")
	require.NoError(t, err)
	require.False(t, ok)
	require.Equal(t, 5, length)
	_, err = f.LRem("l", -2, "c")
	require.NoError(t, err)
	f.requireList("l", "a", "c", "b")
	removed, err := f.LRem("l", math.MinInt, "c")
	require.NoError(t, err)
	require.Equal(t, 1, removed)
}

func TestListMove(t *testing.T) {
	f := newFixture(t)
	f.pushList("l", "a", "b", "c")
	require.NoError(t, f.Set("text", "x"))
	_, _, err := f.LMove("l", "text", Left, Left)
	require.ErrorIs(t, err, ErrWrongType)
	require.ErrorContains(t, err, `LMOVE "text"`)

	for _, ends := range [][2]End{{Left, Left}, {Right, Right}, {Right, Left}} {
		_, _, err = f.LMove("l", "l", ends[0], ends[1])
		require.NoError(t, err)
	}
	f.requireList("l", "c", "a", "b")
	for range 4 {
		_, _, err = f.LMove("l", "other", Left, Left)
		require.NoError(t, err)
	}
	f.requireList("l")
	f.requireList("other", "b", "a", "c")
}

func TestListEvents(t *testing.T) {
	f := newFixture(t)
	var events []string
	f.listen(func(c keyspace.Change) { events = append(events, c.Event+" "+c.Key) })
	f.pushList("a", "1")
	for _, destination := range []string{"a", "b"} {
		_, _, err := f.LMove("a", destination, Right, Left)
		require.NoError(t, err)
	}
	_, err := f.LRem("b", 0, "missing")
	require.NoError(t, err)
	_, err = f.SortStore("c", "b", SortOptions{})
	require.NoError(t, err)
	require.NoError(t, f.LTrim("c", 1, 0))
	require.Equal(t, []string{"rpush a", "lpush a", "rpop a", "lpush b", "rpop a", "del a", "sortstore c", "ltrim c", "del c"}, events)
}

func TestListSharesNoBytesWithItsCaller(t *testing.T) {
	f := newFixture(t)
	for _, size := range []int{3, 20_000} {
		want := strings.Repeat("a", size)
		b := []byte(want)
		f.pushList("l", view.String(b), "next")
		b[0] = 'X'
		read, err := f.LRange("l", 0, -1)
		require.NoError(t, err)
		require.NoError(t, f.LSet("l", 0, strings.Repeat("b", size)))
		require.NoError(t, f.LTrim("l", 1, 0))
		require.Equal(t, []string{want, "next"}, read)
	}
}

func TestListTransactionSeesItsOwnWrites(t *testing.T) {
	newFixture(t).rolledBack(func(tx *Commands) {
		n, err := tx.RPush("l", "a", "b")
		require.NoError(t, err)
		require.Equal(t, 2, n)
		for _, want := range []string{"a", "b"} {
			value, _, err := tx.LPop("l")
			require.NoError(t, err)
			require.Equal(t, want, value)
		}
		n, err = tx.Exists("l")
		require.NoError(t, err)
		require.Zero(t, n)
	})
}

func TestListEditsBesideLongEntries(t *testing.T) {
	f := newFixture(t)
	for lengthA := 248; lengthA <= 257; lengthA++ {
		for lengthB := 248; lengthB <= 257; lengthB++ {
			a, b := strings.Repeat("A", lengthA), strings.Repeat("B", lengthB)
			f.pushList("l", "one", "two", a, b, "three", "10")
			_, err := f.LRem("l", 1, a)
			require.NoError(t, err)
			_, _, err = f.LInsertAfter("l", b, "7")
			require.NoError(t, err)
			want := []string{"one", "two", b, "7", "three", "10"}
			f.requireList("l", want...)
			for _, value := range slices.Backward(want) {
				got, _, err := f.RPop("l")
				require.NoError(t, err)
				require.Equal(t, value, got)
			}
		}
	}
}

// A list of several nodes is not copied by a transaction, so each edit has to undo itself.
func TestListRollsBackLargeLists(t *testing.T) {
	for _, options := range []quicklist.Options{{}, {Fill: 4, CompressDepth: 1}} {
		f := newFixture(t, func(s *keyspace.Settings) { s.Limits.List = options })
		want := slices.Repeat(listOfNumbers(1000), 3)
		f.pushList("a", want...)
		f.pushList("b", want...)
		rng := rand.New(rand.NewPCG(3, 4))
		for range 100 {
			f.rolledBack(func(tx *Commands) {
				for range 1 + rng.IntN(6) {
					require.NoError(t, listRandomEdit(tx, rng, want))
				}
			})
			f.requireList("a", want...)
			f.requireList("b", want...)
		}
	}
}

func listRandomEdit(c *Commands, rng *rand.Rand, values []string) (err error) {
	key, end := string(rune('a'+rng.IntN(2))), End(rng.IntN(2) == 0)
	buffer := []byte(values[rng.IntN(len(values))])
	defer clear(buffer)
	switch value := view.String(buffer); rng.IntN(8) {
	case 0:
		_, err = c.LPush(key, slices.Repeat([]string{value}, rng.IntN(40))...)
	case 1:
		_, _, err = c.RPop(key)
	case 2:
		_, values, err = c.LMPop(end, 1<<rng.IntN(13), key)
		clear(values)
	case 3:
		_, _, err = c.LMove(key, "a", end, End(rng.IntN(2) == 0))
	case 4:
		_, _, err = c.LInsertAfter(key, value, value)
	case 5:
		_, err = c.LRem(key, rng.IntN(5)-2, value)
	case 6:
		err = c.LTrim(key, rng.IntN(2000), -rng.IntN(2000))
	default:
		if n, _ := c.LLen(key); n > 0 {
			err = c.LSet(key, rng.IntN(n), value)
		}
	}
	return err
}

func TestListUnderACap(t *testing.T) {
	const limit = 200 << 10
	f := newFixture(t, func(s *keyspace.Settings) { s.MaxMemory = limit })
	f.pushList("source", strings.Repeat("x", 30_000))
	var err error
	for err == nil {
		_, err = f.RPush("l", "sixteen bytes ..")
	}
	require.ErrorIs(t, err, ErrOutOfMemory)
	require.InDelta(t, limit-10<<10, f.store.Stats().Memory, 10<<10)

	_, _, err = f.LMove("source", "l", Left, Left)
	require.Error(t, err)
	f.requireList("source", strings.Repeat("x", 30_000))
	require.NoError(t, f.LSet("l", 500, "the same length."))
	_, _, err = f.LPop("l")
	require.NoError(t, err)
}

func BenchmarkList(b *testing.B) {
	for _, size := range []int{100, 1_000_000} {
		f := newFixture(b)
		f.pushList("l", listOfNumbers(size)...)
		for _, c := range []struct {
			name string
			run  func()
		}{
			{"RPush+LPop", func() { _, _ = f.RPush("l", "n0123456"); _, _, _ = f.LPop("l") }},
			{"RPush+BLPop", func() { _, _ = f.RPush("l", "n0123456"); _, _, _ = f.BLPop(b.Context(), "l") }},
			{"LPush+LTrim", func() { _, _ = f.LPush("l", "n0123456"); _ = f.LTrim("l", 0, size-1) }},
			{"LMove", func() { _, _, _ = f.LMove("l", "l", Left, Right) }},
			{"LIndex", func() { _, _, _ = f.LIndex("l", size/2) }},
			{"LRange100", func() { _, _ = f.LRange("l", 0, 99) }},
		} {
			b.Run(fmt.Sprint(c.name, "/", size), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					c.run()
				}
			})
		}
	}
}
