package command

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/keyspace"
)

// sortedText joins what SortWith returns, with "-" for a missing value.
func (f *fixture) sortedText(key string, options SortOptions) string {
	f.t.Helper()
	values, err := f.SortWith(key, options)
	require.NoError(f.t, err)
	texts := make([]string, len(values))
	for i, v := range values {
		if texts[i] = v.Value; !v.OK {
			texts[i] = "-"
		}
	}
	return strings.Join(texts, " ")
}

func TestSortNumbers(t *testing.T) {
	f := newFixture(t)
	f.pushList("l", "10", "inf", "1e1", "0", "-0", "-2.5", "9", "-inf", "-10")
	values, err := f.Sort("l")
	require.NoError(t, err)
	require.Equal(t, strings.Fields("-inf -10 -2.5 -0 0 9 10 1e1 inf"), values)
	require.Equal(t, "1e1 10", f.sortedText("l", SortOptions{Desc: true, Offset: 1, Count: 2}))
	require.Equal(t, "1e1 inf", f.sortedText("l", SortOptions{Offset: 7, Count: math.MaxInt}))
	require.Empty(t, f.sortedText("l", SortOptions{Offset: math.MaxInt, Count: math.MaxInt}))
	require.Empty(t, f.sortedText("missing", SortOptions{}))

	f.pushList("l", "nan")
	_, err = f.Sort("l")
	require.ErrorIs(t, err, ErrNotFloat)
	require.NoError(t, f.Set("text", "1"))
	_, err = f.Sort("text")
	require.ErrorIs(t, err, ErrWrongType)
}

func TestSortPatterns(t *testing.T) {
	f := newFixture(t)
	f.pushList("l", "a", "b", "c", "d")
	require.NoError(t, f.Set("w:a", "10"))
	require.NoError(t, f.Set("w:b", "9"))
	require.NoError(t, f.SetEx("w:c", "99", time.Second))
	f.pushList("w:d", "another type")
	require.NoError(t, f.Set("a->", "arrow"))
	_, err := f.HSet("h:c", "age", "-1")
	require.NoError(t, err)
	f.advance(2 * time.Second)

	require.Equal(t, "c d b a", f.sortedText("l", SortOptions{By: "w:*"}))
	require.Equal(t, "c d a b", f.sortedText("l", SortOptions{By: "w:*", Alpha: true}))
	require.Equal(t, "c -1 - a - 10", f.sortedText("l", SortOptions{By: "h:*->age", Get: []string{"#", "h:*->age", "w:*"}, Count: 2}))
	require.Equal(t, "arrow -", f.sortedText("l", SortOptions{By: "nosort", Get: []string{"*->", "w:a"}, Count: 1}))
	require.Equal(t, "c b", f.sortedText("l", SortOptions{By: "nosort", Desc: true, Offset: 1, Count: 2}))

	_, err = f.SortWith("l", SortOptions{By: "*->"})
	require.ErrorIs(t, err, ErrNotFloat)
	f.pushList("long", listOfNumbers(5000)...)
	_, err = f.SortWith("long", SortOptions{Get: make([]string, 5000)})
	require.ErrorIs(t, err, ErrOutOfRange)
}

func TestSortSetsAndSortedSets(t *testing.T) {
	f := newFixture(t)
	_, err := f.SAdd("s", "9", "10", "2")
	require.NoError(t, err)
	_, err = f.ZAdd("z", Z{Member: "9", Score: 1}, Z{Member: "10", Score: 2}, Z{Member: "2", Score: 3})
	require.NoError(t, err)
	require.Equal(t, "2 9 10", f.sortedText("s", SortOptions{}))
	require.Equal(t, "2 9 10", f.sortedText("z", SortOptions{}))
	require.Equal(t, "2 10", f.sortedText("z", SortOptions{By: "nosort", Desc: true, Count: 2}))
	require.Equal(t, "9", f.sortedText("s", SortOptions{By: "nosort", Offset: 1, Count: 1}))
	_, err = f.SortStore("s", "s", SortOptions{By: "nosort"})
	require.NoError(t, err)
	f.requireList("s", "10", "2", "9")
}

func TestSortStore(t *testing.T) {
	f := newFixture(t, func(s *keyspace.Settings) { s.MaxMemory = 1 << 20 })
	f.pushList("l", "2", "1")
	require.NoError(t, f.SetEx("out", "text", time.Second))
	length, err := f.SortStore("out", "l", SortOptions{Get: []string{"#", "missing:*"}})
	require.NoError(t, err)
	require.Equal(t, 4, length)
	f.advance(time.Minute)

	require.NoError(t, f.Set("big:1", strings.Repeat("x", 100_000)))
	_, err = f.SortStore("out", "l", SortOptions{Get: slices.Repeat([]string{"big:*"}, 100_000)})
	require.ErrorIs(t, err, ErrTooLarge)
	f.requireList("out", "1", "", "2", "")

	_, err = f.SortStore("out", "missing", SortOptions{})
	require.NoError(t, err)
	f.requireList("out")
}

func TestSortWithALimitIsAPartOfTheWholeOrder(t *testing.T) {
	f, rng := newFixture(t), rand.New(rand.NewPCG(6, 7))
	want := make([]string, 500)
	for i := range want {
		want[i] = []string{"", "prefix..", "\xff", "\x00"}[rng.IntN(4)] + strconv.Itoa(rng.IntN(100))
	}
	f.pushList("l", want...)
	slices.Sort(want)
	for _, desc := range []bool{false, true} {
		for count := 1; count < 200; count += 7 {
			offset := rng.IntN(count)
			got := f.sortedText("l", SortOptions{Alpha: true, Desc: desc, Offset: offset, Count: count})
			require.Equal(t, strings.Join(want[offset:offset+count], " "), got)
		}
		slices.Reverse(want)
	}
}

func TestSortManyNumbers(t *testing.T) {
	f, rng := newFixture(t), rand.New(rand.NewPCG(10, 11))
	var want []string
	for score := -1e6; score < 1e6; score += rng.Float64() * 4000 {
		want = append(want, strconv.FormatFloat(score, 'f', -1, 64))
	}
	for _, i := range rng.Perm(len(want)) {
		f.pushList("l", want[i])
	}
	got, err := f.Sort("l")
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func BenchmarkSort(b *testing.B) {
	f := newFixture(b)
	for i, n := range rand.New(rand.NewPCG(8, 9)).Perm(10_000) {
		f.pushList("l", strconv.Itoa(n))
		require.NoError(b, f.Set("w:"+strconv.Itoa(i), strconv.Itoa(n)))
	}
	for name, options := range map[string]SortOptions{"Numeric": {}, "Alpha": {Alpha: true}, "Top10": {Count: 10}, "By": {By: "w:*"}} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = f.SortWith("l", options)
			}
		})
	}
}
