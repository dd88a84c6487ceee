package quicklist

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/ziplist"
)

// requireHolds checks l against want in both directions.
func requireHolds(t *testing.T, want []string, l *List) {
	t.Helper()
	require.NoError(t, l.Check())
	require.Equal(t, len(want), l.Len())
	requireWalk(t, want, l, Front, 0)
	requireWalk(t, want, l, Back, len(want)-1)
}

func requireWalk(t *testing.T, want []string, l *List, from End, next int) {
	t.Helper()
	for i, e := range l.Walk(from, next) {
		if i != next || !e.Equal(want[i]) {
			require.Failf(t, "wrong element", "got %d: %.20q, want %d: %.20q", i, e.String(), next, want[next])
		}
		next += from.step()
	}
	require.True(t, next < 0 || next >= len(want), "stopped at %d", next)
}

// A model applies the operations that input spells to a List and to a slice.
type model struct {
	t     *testing.T
	input []byte
	list  List
	want  []string
}

func (m *model) pick(n int) int {
	if len(m.input) == 0 {
		return 0
	}
	b := m.input[0]
	m.input = m.input[1:]
	return int(b) % n
}

func noise(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return b
}

// samples are few, so that searches hit, and cover every kind of node.
var samples = []string{
	"", "a", "7", "-70000", "007", "medium-sized-element",
	strings.Repeat("p", 250), strings.Repeat("q", 251), string(noise(300)),
	strings.Repeat("k", 1500), strings.Repeat("n", 4078), strings.Repeat("z", 9000), string(noise(8200)),
}

func (m *model) value() string { return samples[m.pick(len(samples))] }

// matches returns the indexes of v, nearest to an end first.
func (m *model) matches(v string, from End, within int) []int {
	var found []int
	for d := range min(within, len(m.want)) {
		if i := from.index(len(m.want)) + d*from.step(); m.want[i] == v {
			found = append(found, i)
		}
	}
	return found
}

func (m *model) remove(v string, from End, limit int) {
	before, gone := slices.Clone(m.want), m.matches(v, from, len(m.want))
	gone = gone[:min(limit, len(gone))]
	slices.Sort(gone)
	for _, i := range slices.Backward(gone) {
		m.want = slices.Delete(m.want, i, i+1)
	}
	var told []int
	require.Equal(m.t, len(gone), m.list.Remove(v, from, limit, func(i int) { told = append(told, i) }))
	undone := m.list.Clone()
	for _, i := range slices.Backward(told) {
		require.True(m.t, undone.Insert(i, v))
	}
	requireHolds(m.t, before, &undone)
}

func (m *model) step() {
	t, l, n := m.t, &m.list, len(m.want)
	op, end, i, v := m.pick(16), End(m.pick(2) == 1), m.pick(n+1), m.value()
	switch op {
	case 0, 1, 2:
		for range 1 + m.pick(4) {
			l.Push(end, v)
			m.want = slices.Insert(m.want, end.index(len(m.want)+1), v)
		}
	case 3, 4:
		got, ok := l.Pop(end)
		require.Equal(t, n > 0, ok)
		if i = end.index(n); ok {
			require.Equal(t, m.want[i], got)
			m.want = slices.Delete(m.want, i, i+1)
		}
	case 5, 6:
		require.True(t, l.Insert(i, v))
		m.want = slices.Insert(m.want, i, v)
	case 7, 8:
		require.Equal(t, i < n, l.Set(i, v))
		if i < n {
			m.want[i] = v
		}
	case 9:
		count := m.pick(12)
		require.Equal(t, min(count, n-i), l.Delete(i, count))
		m.want = slices.Delete(m.want, i, min(i+count, n))
	case 10:
		start, stop := min(m.pick(4), n), max(n-m.pick(4), 0)
		l.Trim(start, stop)
		m.want = m.want[start:max(start, stop)]
	case 11:
		m.remove(v, end, m.pick(8))
	case 12:
		require.Equal(t, m.matches(v, end, i), slices.Collect(l.Find(v, end, i)))
	case 13:
		got, ok := l.At(i)
		require.Equal(t, i < n, ok)
		require.True(t, !ok || got == m.want[i])
		requireWalk(t, m.want, l, end, i)
	case 14:
		values := []string{v, m.value(), m.value()}[:m.pick(4)]
		var zl ziplist.List
		zl.PushBack(values...)
		require.NoError(t, l.AppendZiplist(zl.Bytes()))
		m.want = append(m.want, values...)
	case 15:
		e, ok := l.Peek(end)
		require.Equal(t, n > 0, ok)
		require.True(t, !ok || e.Equal(m.want[end.index(n)]))
	}
	requireHolds(t, m.want, l)
}

func runModel(t *testing.T, o Options, input []byte) {
	m := model{t: t, input: input, list: New(o)}
	for len(m.input) > 0 {
		m.step()
	}
}

func TestRandomEditsMatchASlice(t *testing.T) {
	input := noise(1 << 16)
	for _, fill := range []int{0, -1, -5, 1, 2, 5} {
		for depth := range 3 {
			t.Run(fmt.Sprintf("fill=%d,depth=%d", fill, depth), func(t *testing.T) {
				runModel(t, Options{Fill: fill, CompressDepth: depth}, input[:1000])
			})
			input = input[1000:]
		}
	}
}

func FuzzEdits(f *testing.F) {
	for i := range 6 {
		f.Add(int8(i-2), uint8(i), noise(200 * (i + 1))[200*i:])
	}
	f.Fuzz(func(t *testing.T, fill int8, depth uint8, input []byte) {
		runModel(t, Options{Fill: int(fill), CompressDepth: int(depth % 4)}, input[:min(len(input), 600)])
	})
}
