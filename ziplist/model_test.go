package ziplist

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/alloc"
)

func texts(l *List) []string {
	out := []string{}
	for e := range l.All() {
		out = append(out, e.String())
	}
	return out
}

func listOf(values ...string) List {
	var l List
	l.PushBack(values...)
	return l
}

// requireHolds checks l against want through every way of reading it.
func requireHolds(t *testing.T, want []string, l *List) {
	t.Helper()
	require.NoError(t, l.Check())
	require.Equal(t, len(want), l.Len())
	require.True(t, slices.Equal(want, texts(l)), "forward")
	i := len(want)
	for e := range l.Backward() {
		if i--; !e.Equal(want[i]) {
			require.Equal(t, want[i], e.String(), "backward at %d", i)
		}
	}
	require.Zero(t, i)
	require.Equal(t, alloc.Size(l.HeapSize()), l.HeapSize(), "the block is a whole size class")
}

// A script deals out the bytes that drive a model run.
type script []byte

func (s *script) next() int {
	if len(*s) == 0 {
		return 0
	}
	n := (*s)[0]
	*s = (*s)[1:]
	return int(n)
}

// value favours the sizes at which a prevlen field changes width.
func (s *script) value() string {
	kind, n := s.next(), s.next()
	switch {
	case kind == 255:
		return strings.Repeat("h", 16380+n*n)
	case kind%8 < 4:
		return strings.Repeat(string(rune('a'+kind%26)), 245+n%8)
	case kind%8 == 4:
		return strconv.FormatInt(int64(1)<<(n%64)-int64(kind/8%2), 10)
	case kind%8 == 5:
		return strconv.FormatInt(int64(-1)<<(n%64)-int64(kind/8%2), 10)
	case kind%8 == 6:
		return strings.Repeat("m", n*2)
	}
	return strings.Repeat("s", n%10)
}

func runModel(t *testing.T, s script) {
	var l List
	var want []string
	for len(s) > 0 {
		op, i := s.next(), s.next()%(len(want)+1)
		p := l.Index(i)
		switch op % 12 {
		case 0, 1:
			values := []string{s.value(), s.value(), s.value()}[:s.next()%4]
			at := l.Insert(p, values...)
			want = slices.Insert(want, i, values...)
			require.Equal(t, l.Index(i), at)
		case 2:
			v := s.value()
			l.PushFront(v)
			want = slices.Insert(want, 0, v)
		case 3:
			v := s.value()
			l.PushBack(v)
			want = append(want, v)
		case 4:
			if p != None {
				want[i] = s.value()
				l.Replace(p, want[i])
			}
		case 5:
			n := s.next() % 4
			next := l.Delete(p, n)
			want = slices.Delete(want, i, min(i+n, len(want)))
			require.Equal(t, l.Index(i), next)
		case 6:
			l.DropFront()
			want = want[min(1, len(want)):]
		case 7:
			l.DropBack()
			want = want[:max(0, len(want)-1)]
		case 8:
			rest := l.Split(p)
			requireHolds(t, want[:i], &l)
			requireHolds(t, want[i:], &rest)
			rest.Merge(&l)
			l, want = rest, slices.Concat(want[i:], want[:i])
		case 9:
			front, back := s.next()*s.next(), s.next()*4
			l.Reserve(front, back)
		case 10:
			v, skip := s.value(), s.next()%3
			for i < len(want) && want[i] != v {
				i += skip + 1
			}
			require.Equal(t, l.Index(i), l.Find(p, v, skip))
		case 11:
			c, err := FromBytes(l.Bytes())
			require.NoError(t, err)
			l = c.Clone()
		}
		requireHolds(t, want, &l)
	}
}

func randomScript(seed uint64, n int) script {
	r := rand.New(rand.NewPCG(seed, 0))
	s := make(script, n)
	for i := range s {
		s[i] = byte(r.Uint32())
	}
	return s
}

func TestRandomEditsMatchASlice(t *testing.T) {
	for seed := range uint64(50) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) { runModel(t, randomScript(seed, 1000)) })
	}
}

func FuzzEdits(f *testing.F) {
	for seed := range uint64(4) {
		f.Add([]byte(randomScript(seed, 100)))
	}
	f.Fuzz(func(t *testing.T, s []byte) { runModel(t, s[:min(len(s), 1000)]) })
}
