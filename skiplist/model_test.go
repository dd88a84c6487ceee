package skiplist

import (
	"cmp"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

type entry struct {
	score  float64
	member int
}

func compareEntries(a, b entry) int {
	return cmp.Or(cmp.Compare(a.score, b.score), cmp.Compare(a.member, b.member))
}

func collect(seq iter.Seq2[float64, int]) (entries []entry) {
	for score, member := range seq {
		entries = append(entries, entry{score, member})
	}
	return entries
}

// A model runs each operation on a list and on a sorted slice.
type model struct {
	t      *testing.T
	list   *List[int]
	want   []entry
	scores int             // how many finite scores are in use; few means many ties
	pick   func(n int) int // chooses in [0, n)
}

func (m *model) score() float64 {
	if m.scores > 1 && m.pick(50) == 1 {
		return math.Inf(m.pick(2) - 1)
	}
	return float64(m.pick(m.scores) - m.scores/2)
}

// entry returns one that is present about half of the time.
func (m *model) entry() entry {
	if len(m.want) > 0 && m.pick(2) == 0 {
		return m.want[m.pick(len(m.want))]
	}
	return entry{m.score(), m.pick(1 << 16)}
}

func (m *model) find(e entry) (int, bool) { return slices.BinarySearchFunc(m.want, e, compareEntries) }

func (m *model) insert(e entry) {
	err := m.list.Insert(e.score, e.member)
	if i, found := m.find(e); found {
		require.ErrorIs(m.t, err, ErrExists)
	} else {
		require.NoError(m.t, err)
		m.want = slices.Insert(m.want, i, e)
	}
}

func (m *model) update(e entry, score float64) {
	err, moved := m.list.Update(e.score, e.member, score), entry{score, e.member}
	i, found := m.find(e)
	_, taken := m.find(moved)
	switch {
	case !found:
		require.ErrorIs(m.t, err, ErrNotFound)
	case taken && moved != e:
		require.ErrorIs(m.t, err, ErrExists)
	default:
		require.NoError(m.t, err)
		m.want = slices.Delete(m.want, i, i+1)
		i, _ = m.find(moved)
		m.want = slices.Insert(m.want, i, moved)
	}
}

// requireRanks checks that [lo, hi) holds exactly the entries that are inside.
func (m *model) requireRanks(lo, hi int, inside func(entry) bool) {
	require.LessOrEqual(m.t, lo, hi)
	for i, e := range m.want {
		if inside(e) != (lo <= i && i < hi) {
			require.Failf(m.t, "wrong ranks", "%v at rank %d, range [%d, %d)", e, i, lo, hi)
		}
	}
}

func (m *model) step() {
	t, e := m.t, m.entry()
	rank, found := m.find(e)
	lo := m.pick(len(m.want)+4) - 2
	hi := lo + m.pick(80) - 2
	from := min(max(lo, 0), len(m.want))
	to := min(max(hi, from), len(m.want))
	switch m.pick(10) {
	case 0:
		for range m.pick(200) {
			m.insert(m.entry())
		}
	case 1:
		require.Equal(t, found, m.list.Delete(e.score, e.member))
		m.want = slices.Delete(m.want, rank, rank+bit(found))
	case 2:
		m.update(e, m.score())
	case 3:
		m.update(e, e.score+float64((m.pick(9)-4)*bit(m.scores > 1)))
	case 4:
		require.Equal(t, to-from, m.list.DeleteRange(lo, hi))
		m.want = slices.Delete(m.want, from, to)
	case 5:
		if err := m.list.Append(e.score, e.member); rank < len(m.want) {
			require.ErrorIs(t, err, ErrOrder)
		} else {
			require.NoError(t, err)
			m.want = append(m.want, e)
		}
	case 6:
		got, ok := m.list.Rank(e.score, e.member)
		require.Equal(t, rank, got)
		require.Equal(t, found, ok)
		score, member, ok := m.list.At(lo)
		require.Equal(t, lo >= 0 && lo < len(m.want), ok)
		if ok {
			got := entry{score, member}
			require.Equal(t, m.want[lo], got)
		}
	case 7:
		want := append([]entry(nil), m.want[from:to]...)
		require.Equal(t, want, collect(m.list.Ascend(lo, hi)))
		slices.Reverse(want)
		require.Equal(t, want, collect(m.list.Descend(lo, hi)))
	case 8:
		r := ScoreRange{e.score, m.score(), m.pick(2) == 0, m.pick(2) == 0}
		lo, hi = m.list.RanksByScore(r)
		m.requireRanks(lo, hi, func(e entry) bool { return r.Contains(e.score) })
	case 9:
		if m.scores > 1 {
			m.list = m.list.Clone()
			break
		}
		a, b := Bound[int]{e.member, BoundKind(m.pick(4))}, Bound[int]{m.entry().member, BoundKind(m.pick(4))}
		lo, hi = m.list.RanksByMember(MemberRange[int]{a, b})
		m.requireRanks(lo, hi, func(e entry) bool {
			return [...]bool{e.member >= a.Member, e.member > a.Member, true, false}[a.Kind] &&
				[...]bool{e.member <= b.Member, e.member < b.Member, false, true}[b.Kind]
		})
	}
}

func (m *model) verify() {
	require.NoError(m.t, m.list.Check())
	require.Equal(m.t, len(m.want), m.list.Len())
	require.True(m.t, slices.Equal(m.want, collect(m.list.All())), "contents differ")
}

func TestRandomHistories(t *testing.T) {
	for seed, scores := range []int{1, 3, 200, 60000} {
		t.Logf("seed %d", seed)
		m := &model{t: t, list: New[int](), scores: scores, pick: rand.New(rand.NewPCG(uint64(seed), 0)).IntN}
		for range 400 {
			m.step()
			m.verify()
		}
		for m.list.levels < 4 {
			if e := (entry{m.score(), m.pick(1 << 16)}); m.list.Insert(e.score, e.member) == nil {
				m.want = append(m.want, e)
			}
		}
		slices.SortFunc(m.want, compareEntries)
		for len(m.want) > 0 {
			lo := m.pick(len(m.want)) * m.pick(2)
			hi := min(lo+m.pick(len(m.want)/8+100), len(m.want))
			require.Equal(t, hi-lo, m.list.DeleteRange(lo, hi))
			m.want = slices.Delete(m.want, lo, hi)
			m.step()
			m.verify()
		}
		require.Zero(t, m.list.HeapSize())
	}
}

func FuzzList(f *testing.F) {
	for seed := range byte(4) {
		script := make([]byte, 6000)
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(script)
		f.Add(seed*seed, script)
	}
	f.Fuzz(func(t *testing.T, scores byte, script []byte) {
		m := &model{t: t, list: New[int](), scores: int(scores) + 1, pick: func(n int) (choice int) {
			for span := 1; span < n && len(script) > 0; span <<= 8 {
				choice, script = choice<<8|int(script[0]), script[1:]
			}
			return choice % n
		}}
		for len(script) > 0 {
			m.step()
			m.verify()
		}
	})
}
