package command

import (
	"context"
	"math"
	"strconv"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/zset"
)

func zinBothEncodings(t *testing.T, test func(t *testing.T, f *fixture)) {
	for name, limits := range map[string]zset.Limits{"packed": {MaxEntries: 512, MaxValue: 64}, "indexed": {}} {
		t.Run(name, func(t *testing.T) {
			test(t, newFixture(t, func(s *keyspace.Settings) { s.Limits.ZSet = limits }))
		})
	}
}

// zmust returns a command's result, which must have no error.
func zmust[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func zerr[T any](_ T, err error) error { return err }

func zof(member string, score float64) Z { return Z{Member: member, Score: score} }

// zcounting returns members m0, m1 and so on, scored by their numbers.
func zcounting(n int) []Z {
	members := make([]Z, n)
	for i := range members {
		members[i] = zof("m"+strconv.Itoa(i), float64(i))
	}
	return members
}

func TestZScoreText(t *testing.T) {
	zinBothEncodings(t, func(t *testing.T, f *fixture) {
		for sent, want := range map[string]string{
			"1.1": "1.1", "0.00001": "0.00001", "1e-7": "1e-7", "1318516439.857131": "1318516439.857131",
			"2.5339988685347402e-65": "2.5339988685347402e-65", "1e17": "100000000000000000", "4e18": "4000000000000000000",
			"5e18": "5e+18", "65100926077290603": "65100926077290600", "+inf": "inf", "-0": "0",
		} {
			score, _ := number.ParseFloat(sent)
			zmust(f.ZAdd("z", zof(sent, score)))
			got := zmust(f.ZMScore("z", sent))[0]
			assert.True(t, got.OK)
			assert.Equal(t, want, number.FormatFloat(got.Score))
			assert.False(t, math.Signbit(got.Score))
		}
	})
}

func TestZAddConditions(t *testing.T) {
	zinBothEncodings(t, func(t *testing.T, f *fixture) {
		assert.Zero(t, zmust(f.ZAdd("z")))
		assert.Zero(t, zmust(f.ZAddWith("z", ZAddOptions{XX: true}, zof("a", 1))))
		assert.Zero(t, zmust(f.Del("z")))
		assert.Equal(t, 2, zmust(f.ZAdd("z", zof("a", 1), zof("b", 5))))
		assert.Equal(t, ZAddResult{Added: 1, Updated: 1}, zmust(f.ZAddWith("z", ZAddOptions{GT: true}, zof("a", 2), zof("b", 2), zof("c", 0))))
		assert.Equal(t, ZAddResult{Updated: 1}, zmust(f.ZAddWith("z", ZAddOptions{LT: true, XX: true}, zof("a", 9), zof("b", 4), zof("d", 0))))
		_, ok, err := f.ZIncrByWith("z", "a", 1, ZAddOptions{NX: true})
		require.NoError(t, err)
		assert.False(t, ok)
		assert.Equal(t, "2.5", number.FormatFloat(zmust(f.ZIncrBy("z", "a", 0.5))))
		assert.Equal(t, []Z{zof("c", 0), zof("a", 2.5), zof("b", 4)}, zmust(f.ZRangeWithScores("z", ZSpan{})))
		rank, ok, err := f.ZRevRank("z", "c")
		assert.Equal(t, []any{2, true, nil}, []any{rank, ok, err})
	})
}

func TestZBadInputChangesNothing(t *testing.T) {
	f, nan, want := newFixture(t), math.NaN(), []Z{zof("a", math.Inf(1))}
	zmust(f.ZAdd("z", want...))
	require.NoError(t, f.Set("text", "x"))
	_, _, noCount := f.ZMPop(ZMin, 0, "z")
	_, _, noKeys := f.BZPopMin(t.Context())
	_, _, badStep := f.ZScanPage("z", 0, ScanOptions{Count: -1})
	for cause, errs := range map[error][]error{
		ErrNotFloat: {
			zerr(f.ZAdd("z", zof("b", 1), zof("c", nan))), zerr(f.ZCount("z", nan, 1)), zerr(f.ZRemRangeByScore("z", 0, nan)),
			zerr(f.ZRangeStore("z", "z", ByScore(nan, 1))), zerr(f.ZUnionStoreWith("z", ZCombineOptions{Weights: []float64{nan}}, "z")),
		},
		ErrNaN: {zerr(f.ZIncrBy("z", "a", math.Inf(-1)))},
		ErrOptions: {
			zerr(f.ZAddWith("z", ZAddOptions{NX: true, GT: true}, zof("b", 1))),
			zerr(f.ZInterWith(ZCombineOptions{Weights: []float64{1, 2}}, "z")), zerr(f.ZInterWith(ZCombineOptions{Aggregate: 3}, "z")),
		},
		ErrOutOfRange: {
			noCount, noKeys, badStep, zerr(f.ZPopMinN("z", -1)), zerr(f.ZUnionStore("z")), zerr(f.ZInterCard(-1, "z")),
			zerr(f.ZRandMemberN("z", math.MinInt)), zerr(f.ZRandMemberN("z", -MaxRandomRepeats-1)),
		},
		ErrWrongType: {zerr(f.ZAdd("text", zof("a", 1))), zerr(f.ZCard("text")), zerr(f.ZInterStore("z", "missing", "text"))},
	} {
		for i, err := range errs {
			var named *Error
			require.ErrorIs(t, err, cause, i)
			require.ErrorAs(t, err, &named)
		}
	}
	assert.Equal(t, want, zmust(f.ZRangeWithScores("z", ZSpan{})))
}

func TestZSpans(t *testing.T) {
	zinBothEncodings(t, func(t *testing.T, f *fixture) {
		zmust(f.ZAdd("z", zof("a", 0), zof("b", 1), zof("c", 2), zof("d", 3)))
		for span, want := range map[ZSpan]string{
			{}: "abcd", ByRank(1, -2): "bc", ByRank(0, 1).Rev(): "dc", ByRank(2, 1): "", ByRank(0, -5): "",
			ByRank(math.MinInt, math.MaxInt): "abcd", ByRank(math.MaxInt, math.MaxInt).ExcludeMin(): "",
			ByRank(0, 2).ExcludeMin().ExcludeMax(): "b", ByScore(1, 3).ExcludeMax(): "bc", ByScore(3, 1): "",
			ByScore(0, 0).Limit(-1, 1): "", ByScore(0, 0).Limit(0, -1): "a", ByScore(0, 3).Limit(0, 0): "",
			ByScore(0, 3).Rev().Limit(1, 2): "cb", ByScore(0, 3).Limit(1, math.MaxInt): "bcd", ByScore(0, 3).Limit(math.MaxInt, 1): "",
			ByLex("", "b"): "ab", ByLex("a", "c").ExcludeMin(): "bc", ByLexFrom("c").Rev(): "dc",
		} {
			got := ""
			for _, member := range zmust(f.ZRangeWith("z", span)) {
				got += member
			}
			assert.Equal(t, want, got, "%+v", span)
			assert.Equal(t, len(want), zmust(f.ZCountWith("z", span)))
			assert.Equal(t, len(want), zmust(f.ZRangeStore("copy", "z", span)))
			assert.Equal(t, len(want), zmust(f.ZCard("copy")))
		}
		assert.Equal(t, 2, zmust(f.ZLexCount("z", "b", "c")))
		assert.Equal(t, 1, zmust(f.ZRemRangeByLex("z", "b", "b")))
		assert.Equal(t, 1, zmust(f.ZRemRangeByRank("z", -1, -1)))
		assert.Equal(t, []string{"a", "c"}, zmust(f.ZRange("z", 0, -1)))
	})
}

func TestZExclusiveBoundSkipsEveryTie(t *testing.T) {
	zinBothEncodings(t, func(t *testing.T, f *fixture) {
		for i := range 300 {
			zmust(f.ZAdd("t", zof(strconv.Itoa(i), 5)))
		}
		above := ByScore(5, math.Inf(1)).ExcludeMin()
		assert.Zero(t, zmust(f.ZCountWith("t", above)))
		assert.Zero(t, zmust(f.ZRemRangeWith("t", above)))
		assert.Equal(t, 300, zmust(f.ZCount("t", 5, 5)))
	})
}

func TestZSharesNoBytes(t *testing.T) {
	zinBothEncodings(t, func(t *testing.T, f *fixture) {
		buffer := []byte("abc")
		zmust(f.ZAdd("z", zof(view.String(buffer), 1), zof("next", 2)))
		f.rolledBack(func(tx *Commands) {
			zmust(tx.ZIncrBy("z", view.String(buffer), 5))
			zmust(tx.ZRem("z", view.String(buffer)))
			buffer[0] = 'X'
		})
		before := zmust(f.ZRange("z", 0, -1))
		_ = append(zmust(f.ZRange("z", 0, 0)), "other")
		assert.Equal(t, before, zmust(f.ZRange("z", 0, -1)))
		zmust(f.ZAdd("z", zof("zzz", 0)))
		zmust(f.ZRem("z", "abc"))
		assert.Equal(t, []string{"abc", "next"}, before)
	})
}

func TestZRollback(t *testing.T) {
	zinBothEncodings(t, func(t *testing.T, f *fixture) {
		want := zcounting(200)
		zmust(f.ZAdd("z", want...))
		for _, empty := range []func(tx *Commands){
			func(tx *Commands) { zmust(tx.ZPopMaxN("z", math.MaxInt)) },
			func(tx *Commands) { zmust(tx.ZRem("z", zmust(tx.ZRange("z", 0, -1))...)) },
			func(tx *Commands) { zmust(tx.ZDiffStore("z", "z", "z")) },
		} {
			f.rolledBack(func(tx *Commands) {
				zmust(tx.ZAdd("z", zof("new", 1), zof("m3", -1), zof("new", 2), zof("m3", 500)))
				zmust(tx.ZRemRangeByScore("z", 10, 90))
				zmust(tx.ZPopMinN("z", 3))
				empty(tx)
				assert.Equal(t, 1, zmust(tx.ZAdd("z", zof("m7", 0))))
			})
			assert.Equal(t, want, zmust(f.ZRangeWithScores("z", ZSpan{})))
		}
	})
}

func TestZCombine(t *testing.T) {
	zinBothEncodings(t, func(t *testing.T, f *fixture) {
		zmust(f.ZAdd("x", zof("a", 1), zof("b", 2), zof("i", math.Inf(1))))
		zmust(f.ZAdd("y", zof("b", 10), zof("i", math.Inf(-1))))
		zmust(f.ZAdd("many", zcounting(9)...))
		zmust(f.ZAdd("one", zof("m4", 0)))
		assert.Equal(t, []Z{zof("i", 0), zof("a", 1), zof("b", 12)}, zmust(f.ZUnion("x", "missing", "y")))
		weighted := ZCombineOptions{Weights: []float64{7, 0}, Aggregate: AggregateMin}
		assert.Equal(t, []Z{zof("b", 0), zof("i", 0)}, zmust(f.ZInterWith(weighted, "x", "y")))
		assert.Empty(t, zmust(f.ZInter("x", "missing")))
		assert.Equal(t, []Z{zof("a", 1)}, zmust(f.ZDiff("x", "y", "missing")))
		assert.Equal(t, 8, zmust(f.ZDiffStore("many", "many", "one")))
		zmust(f.ZAdd("fifty", zcounting(50)...))
		zmust(f.ZAdd("rest", zcounting(90)[49:]...))
		assert.Equal(t, []Z{zof("m49", 98)}, zmust(f.ZInter("fifty", "rest")))
		assert.Equal(t, zcounting(49), zmust(f.ZDiff("fifty", "rest")))
		assert.Equal(t, 2, zmust(f.ZInterCard(0, "x", "y")))
		assert.Equal(t, 1, zmust(f.ZInterCard(1, "x", "y")))
	})
}

func TestZCombinePlainSets(t *testing.T) {
	f := newFixture(t)
	zmust(f.SAdd("plain", "a", "7"))
	zmust(f.ZAdd("few", zof("7", 5)))
	zmust(f.ZAdd("more", zof("a", 2), zof("b", 2), zof("c", 2)))
	assert.Equal(t, []Z{zof("a", 1), zof("7", 6)}, zmust(f.ZUnion("plain", "few")))
	assert.Equal(t, []Z{zof("7", 8)}, zmust(f.ZInterWith(ZCombineOptions{Weights: []float64{3, 1}}, "plain", "few")))
	assert.Equal(t, []Z{zof("a", 3)}, zmust(f.ZInter("plain", "more")))
	assert.Equal(t, []Z{zof("7", 1)}, zmust(f.ZDiff("plain", "more")))
}

func TestZScanAndRandom(t *testing.T) {
	zinBothEncodings(t, func(t *testing.T, f *fixture) {
		all := zcounting(100)
		zmust(f.ZAdd("z", all...))
		assert.ElementsMatch(t, all, zmust(f.ZRandMemberN("z", math.MaxInt)))
		drawn := zmust(f.ZRandMemberN("z", -150))
		assert.Len(t, drawn, 150)
		assert.Subset(t, all, drawn)
		for member, err := range f.ZScan("z", ScanOptions{Match: "m??", Count: 5}) {
			require.NoError(t, err)
			assert.Equal(t, 1, zmust(f.ZRem("z", member.Member)))
		}
		assert.Equal(t, all[:10], zmust(f.ZRangeWithScores("z", ZSpan{})))
	})
}

func TestZAddAtTheCap(t *testing.T) {
	f := newFixture(t, func(s *keyspace.Settings) { s.MaxMemory = 64 << 10 })
	var err error
	for i := 0; err == nil; i++ {
		_, err = f.ZAdd("z"+strconv.Itoa(i%2), zof(strconv.Itoa(i), float64(i)))
	}
	require.ErrorIs(t, err, ErrOutOfMemory)
	assert.Greater(t, zmust(f.ZCard("z0")), 350, "the estimate wastes much of the cap")
	assert.Zero(t, zmust(f.ZAdd("z0", zof("0", 0))))
	assert.Zero(t, zmust(f.ZAddWith("z0", ZAddOptions{XX: true}, zcounting(5000)...)))
}

func TestBZPopServesInOrderAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		cancelled, cancel := context.WithCancel(t.Context())
		var gaveUp error
		var lowest Z
		var highest []Z
		for _, wait := range []func(){
			func() { _, _, gaveUp = f.BZPopMax(cancelled, "z") },
			func() { _, lowest, _ = f.BZPopMin(t.Context(), "other", "z") },
			func() { _, highest, _ = f.BZMPop(t.Context(), ZMax, 9, "z") },
		} {
			go wait()
			synctest.Wait()
		}
		cancel()
		synctest.Wait()
		zmust(f.ZAdd("source", zcounting(3)...))
		assert.Equal(t, 3, zmust(f.ZUnionStore("z", "source")))
		synctest.Wait()
		require.ErrorIs(t, gaveUp, context.Canceled)
		assert.Equal(t, zof("m0", 0), lowest)
		assert.Equal(t, []Z{zof("m2", 2), zof("m1", 1)}, highest)
		assert.Zero(t, zmust(f.Del("z")))
	})
}
