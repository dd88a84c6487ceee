package zset

import (
	"cmp"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func collect(seq iter.Seq2[string, float64]) (pairs []Pair) {
	for member, score := range seq {
		pairs = append(pairs, Pair{member, score})
	}
	return pairs
}

// A model runs each operation on a set and on a sorted slice.
type model struct {
	t       *testing.T
	set     Set
	want    []Pair
	limits  Limits
	members int             // how many different members are in use
	tied    bool            // every score is 0
	pick    func(n int) int // chooses in [0, n)

	twin     Set // the other side of the latest Clone
	twinWant []Pair
}

// member returns integers, text, and lengths at which a ziplist's headers widen.
func (m *model) member() string {
	i := m.pick(m.members)
	switch {
	case i == 0:
		return ""
	case i%3 == 0:
		return strconv.Itoa(i*i - 50)
	case i > 20 && i%7 == 0:
		return strings.Repeat("\xff", 245+i%8) + strconv.Itoa(i)
	}
	return "m" + strconv.Itoa(i)
}

func (m *model) score() float64 {
	if m.tied {
		return 0
	}
	n := float64(m.pick(21) - 10)
	return [...]float64{n, n, n / 3, n * 1e17, n * 1e-300, math.Inf(int(n))}[m.pick(6)]
}

func (m *model) flag() bool { return m.pick(6) == 1 }

func (m *model) find(member string) int {
	return slices.IndexFunc(m.want, func(p Pair) bool { return p.Member == member })
}

func (m *model) add() {
	member, score := m.member(), m.score()
	o := AddOptions{m.flag(), m.flag(), m.flag(), m.flag(), m.flag()}
	got, err := m.set.AddWith(member, score, o, m.limits)
	var want AddResult
	if i := m.find(member); i >= 0 {
		old := m.want[i].Score
		if o.Increment {
			score += old
		}
		if math.IsNaN(score) && !o.IfAbsent {
			require.ErrorIs(m.t, err, ErrNaN)
			return
		}
		want = AddResult{Skipped, old, old}
		if !o.IfAbsent && (!o.IfGreater || score > old) && (!o.IfLess || score < old) {
			want = AddResult{map[bool]Outcome{true: Unchanged, false: Updated}[score == old], score, old}
			m.want[i].Score = score
		}
	} else if !o.IfPresent {
		want = AddResult{Added, score, 0}
		m.want = append(m.want, Pair{member, score})
	}
	require.NoError(m.t, err)
	require.Equal(m.t, want, got)
	slices.SortFunc(m.want, func(a, b Pair) int {
		return cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(a.Member, b.Member))
	})
}

func (m *model) ranges() {
	scores := ScoreRange{Min: m.score(), Max: m.score(), ExcludeMin: m.flag(), ExcludeMax: m.flag()}
	lo, hi := m.set.RanksByScore(scores)
	inside := func(p Pair) bool { return scores.Contains(p.Score) }
	if m.tied && !m.flag() {
		a, b := LexBound{Member: m.member()}, LexBound{Member: m.member()}
		for _, bound := range []*LexBound{&a, &b} {
			for range m.pick(4) {
				bound.Kind++
			}
		}
		lo, hi = m.set.RanksByLex(LexRange{Min: a, Max: b})
		inside = func(p Pair) bool {
			return [...]bool{p.Member >= a.Member, p.Member > a.Member, true, false}[a.Kind] &&
				[...]bool{p.Member <= b.Member, p.Member < b.Member, false, true}[b.Kind]
		}
	}
	want := slices.DeleteFunc(slices.Clone(m.want), func(p Pair) bool { return !inside(p) })
	require.Len(m.t, want, hi-lo)
	require.True(m.t, slices.Equal(want, collect(m.set.Ascend(lo, hi))))
	slices.Reverse(want)
	require.True(m.t, slices.Equal(want, collect(m.set.Descend(lo, hi))))
}

func (m *model) lookUpAndRemove() {
	member := m.member()
	i, want := m.find(member), Pair{}
	if i >= 0 {
		want = m.want[i]
	}
	rank, ok := m.set.Rank(member)
	require.Equal(m.t, []any{max(i, 0), i >= 0}, []any{rank, ok})
	pair, ok := m.set.At(i)
	require.Equal(m.t, []any{want, i >= 0}, []any{pair, ok})
	for _, call := range []func(string) (float64, bool){m.set.Score, m.set.Remove} {
		score, ok := call(member)
		require.Equal(m.t, []any{want.Score, i >= 0}, []any{score, ok})
	}
	m.want = slices.Delete(m.want, max(i, 0), i+1)
}

func (m *model) rebuild() {
	var err error
	if b, ok := m.set.Ziplist(); ok && m.flag() {
		m.set, err = FromZiplist(b, m.limits)
	} else {
		var pairs []Pair
		for cursor, more := uint64(0), true; more; more = cursor != 0 {
			pairs, cursor = m.set.Scan(pairs, cursor)
		}
		m.set, err = Build(pairs, m.limits)
	}
	require.NoError(m.t, err)
}

func (m *model) step() {
	t, n := m.t, len(m.want)
	switch m.pick(12) {
	default:
		for range 1 + m.pick(8) {
			m.add()
		}
	case 1, 2:
		m.ranges()
	case 3, 4:
		m.lookUpAndRemove()
	case 5:
		lo := m.pick(n+4) - 2
		hi := lo + m.pick(8) - 1
		from := min(max(lo, 0), n)
		to := min(max(hi, from), n)
		require.Equal(t, to-from, m.set.RemoveRange(lo, hi))
		m.want = slices.Delete(m.want, from, to)
	case 6:
		pop, i := m.set.PopMin, 0
		if m.pick(2) == 0 {
			pop, i = m.set.PopMax, n-1
		}
		pair, ok := pop()
		require.Equal(t, n > 0, ok)
		if ok {
			require.Equal(t, m.want[i], pair)
			m.want = slices.Delete(m.want, i, i+1)
		}
	case 7:
		require.NoError(t, m.twin.Check())
		require.True(t, slices.Equal(m.twinWant, collect(m.twin.All())), "a clone changed")
		if m.twin, m.twinWant = m.set.Clone(), slices.Clone(m.want); m.pick(2) == 0 {
			m.set, m.twin = m.twin, m.set
		}
	case 8:
		if m.flag() {
			m.rebuild()
		}
	}
	require.NoError(t, m.set.Check())
	require.Equal(t, len(m.want), m.set.Len())
	require.True(t, slices.Equal(m.want, collect(m.set.All())), "contents differ")
}

func testLimits() []Limits { return []Limits{{}, {8, 8}, DefaultLimits(), {1000, 1000}} }

func TestRandomHistories(t *testing.T) {
	seed := uint64(0)
	for _, limits := range testLimits() {
		for _, members := range []int{3, 20, 400} {
			for _, tied := range []bool{false, true} {
				seed++
				t.Run("seed "+strconv.FormatUint(seed, 10), func(t *testing.T) {
					m := &model{t: t, limits: limits, members: members, tied: tied, pick: rand.New(rand.NewPCG(seed, 0)).IntN}
					for range 600 {
						m.step()
					}
				})
			}
		}
	}
}

func FuzzSet(f *testing.F) {
	for seed := range byte(8) {
		script := make([]byte, 2000)
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(script)
		f.Add(seed*35, script)
	}
	f.Fuzz(func(t *testing.T, shape byte, script []byte) {
		m := &model{t: t, limits: testLimits()[shape%4], members: int(shape) + 1, tied: shape&4 != 0}
		m.pick = func(n int) (choice int) {
			if len(script) > 0 {
				choice, script = int(script[0]), script[1:]
			}
			return choice % n
		}
		for len(script) > 0 {
			m.step()
		}
	})
}
