package command

import (
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/view"
)

func setOfNumbers(prefix string, from, to int) (members []string) {
	for i := from; i < to; i++ {
		members = append(members, prefix+strconv.Itoa(i))
	}
	return members
}

func TestSetMembership(t *testing.T) {
	compactAndTable(t, func(t *testing.T, f *fixture) {
		gives(t, 2)(f.SAdd("s", "1", "2", "1"))
		gives(t, false)(f.SIsMember("s", "01"))
		gives(t, 2)(f.SAdd("s", "01", ""))
		gives(t, []bool{true, false, true})(f.SMIsMember("s", "1", "3", ""))
		gives(t, 4)(f.SCard("s"))
		givesAll(t, "1", "2", "01", "")(f.SMembers("s"))
		require.Equal(t, []string{"srem s", "del s"}, f.changesOf(func() {
			gives(t, 0)(f.SAdd("s", "1"))
			gives(t, 0)(f.SRem("s", "3"))
			gives(t, 4)(f.SRem("s", "1", "2", "01", "", "1"))
			gives(t, 0)(f.SAdd("s"))
		}))
		gives(t, 0)(f.Del("s"))
	})
}

func TestSMove(t *testing.T) {
	compactAndTable(t, func(t *testing.T, f *fixture) {
		require.NoError(t, f.Set("text", "v"))
		gives(t, false)(f.SMove("a", "text", "x"))
		gives(t, 1)(f.SAdd("a", "x"))
		require.Equal(t, []string{"srem a", "del a", "sadd b"}, f.changesOf(func() {
			failsWith[bool](t, ErrWrongType)(f.SMove("a", "text", "x"))
			gives(t, true)(f.SMove("a", "a", "x"))
			gives(t, false)(f.SMove("a", "b", "y"))
			gives(t, true)(f.SMove("a", "b", "x"))
		}))
		givesAll(t, "x")(f.SMembers("b"))
	})
}

func TestSetPopsEachMemberOnce(t *testing.T) {
	compactAndTable(t, func(t *testing.T, f *fixture) {
		all := setOfNumbers("", 0, 50)
		gives(t, 50)(f.SAdd("s", all...))
		failsWith[[]string](t, ErrOutOfRange)(f.SPopN("s", -1))
		failsWith[[]string](t, ErrOutOfRange)(f.SRandMemberN("s", -MaxRandomRepeats-1))
		givesAll(t, all...)(f.SRandMemberN("s", math.MaxInt))
		first, _, err := f.SPop("s")
		require.NoError(t, err)
		popped := []string{first}
		require.Equal(t, []string{"spop s", "spop s", "spop s", "del s"}, f.changesOf(func() {
			for _, count := range []int{0, 2, 20, math.MaxInt} {
				members, err := f.SPopN("s", count)
				require.NoError(t, err)
				require.Len(t, members, min(count, len(all)-len(popped)))
				popped = append(popped, members...)
			}
		}))
		require.ElementsMatch(t, all, popped)
		misses[string](t)(f.SPop("s"))
		misses[string](t)(f.SRandMember("s"))
	})
}

func TestSetAlgebra(t *testing.T) {
	compactAndTable(t, func(t *testing.T, f *fixture) {
		gives(t, 3)(f.SAdd("a", "1", "2", "3"))
		gives(t, 3)(f.SAdd("b", "2", "3", "x"))
		require.NoError(t, f.SetEx("text", "v", time.Second))
		givesAll(t, "2", "3")(f.SInter("a", "b", "a"))
		givesAll(t, "1", "2", "3", "x")(f.SUnion("a", "missing", "b"))
		givesAll(t, "x")(f.SDiff("b", "missing", "a"))
		gives(t, 2)(f.SInterCard(0, "a", "b"))
		gives(t, 1)(f.SInterCard(1, "a", "b"))
		failsWith[int](t, ErrOutOfRange)(f.SInterCard(-1, "a"))
		failsWith[[]string](t, ErrWrongType)(f.SInter("missing", "text"))
		failsWith[int](t, ErrOutOfRange)(f.SUnionStore("a"))

		require.Equal(t, []string{"sinterstore text", "sunionstore a", "del b"}, f.changesOf(func() {
			gives(t, 2)(f.SInterStore("text", "a", "b"))
			gives(t, 4)(f.SUnionStore("a", "a", "b"))
			gives(t, 0)(f.SDiffStore("b", "b", "a"))
		}))
		f.advance(time.Minute)
		givesAll(t, "2", "3")(f.SMembers("text"))
	})
}

func TestSetRollsBack(t *testing.T) {
	compactAndTable(t, func(t *testing.T, f *fixture) {
		all := setOfNumbers("", 0, 9)
		gives(t, 9)(f.SAdd("s", all...))
		f.rolledBack(func(tx *Commands) {
			buffer := []byte("1x")
			gives(t, 1)(tx.SRem("s", view.String(buffer[:1])))
			gives(t, 1)(tx.SAdd("s", "2", view.String(buffer[1:])))
			gives(t, true)(tx.SMove("s", "t", "3"))
			for _, count := range []int{2, 100} {
				members, err := tx.SPopN("s", count)
				require.NoError(t, err)
				clear(members)
			}
			clear(buffer)
		})
		givesAll(t, all...)(f.SMembers("s"))
		gives(t, 0)(f.Del("t"))
	})
}

func TestSScanFindsEveryMatch(t *testing.T) {
	compactAndTable(t, func(t *testing.T, f *fixture) {
		gives(t, 100)(f.SAdd("s", setOfNumbers("m", 0, 100)...))
		var found []string
		for member, err := range f.SScan("s", ScanOptions{Match: "m9?", Count: 3}) {
			require.NoError(t, err)
			found = append(found, member)
		}
		slices.Sort(found)
		require.Equal(t, setOfNumbers("m", 90, 100), found)
	})
}

func BenchmarkSets(b *testing.B) {
	for _, size := range []int{16, 100_000} {
		f, members := newFixture(b), setOfNumbers("member:", 0, size*3/2)
		for key, some := range map[string][]string{"a": members[:size], "b": members[size/2:]} {
			_, err := f.SAdd(key, some...)
			require.NoError(b, err)
		}
		benchCommands(b, size, map[string]func(i int) error{
			"SIsMember":   func(i int) error { _, err := f.SIsMember("a", members[i]); return err },
			"SMembers":    func(int) error { _, err := f.SMembers("a"); return err },
			"SInter":      func(int) error { _, err := f.SInter("a", "b"); return err },
			"SUnionStore": func(int) error { _, err := f.SUnionStore("c", "a", "b"); return err },
			"SPopAndSAdd": func(int) error {
				member, _, err := f.SPop("a")
				if err == nil {
					_, err = f.SAdd("a", member)
				}
				return err
			},
		})
	}
}
