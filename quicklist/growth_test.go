package quicklist

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGrowthIsAnUpperBound(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	texts := []string{string(noise(40_000)), strings.Repeat("7", 40_000)}
	for _, o := range []Options{{}, {Fill: 1}, {Fill: 5}, {Fill: -1}, {Fill: -5}, {CompressDepth: 1}, {Fill: 3, CompressDepth: 2}} {
		for _, lengths := range [][2]int{{0, 4}, {0, 70}, {246, 256}, {0, 3000}, {0, 40_000}} {
			value := func() string { return texts[rng.IntN(2)][:lengths[0]+rng.IntN(lengths[1]-lengths[0])] }
			l := New(o)
			for step := range 600 {
				var bound int
				before, end := l.HeapSize(), End(rng.IntN(2) == 0)
				switch v, i := value(), rng.IntN(l.Len()+1); rng.IntN(8) {
				case 0:
					bound = l.InsertGrowth(v)
					l.Insert(i, v)
				case 1:
					if bound = l.SetGrowth(i, v); bound > 0 {
						l.Set(i, v)
					}
				case 2:
					if l.Drop(end); rng.IntN(10) == 0 {
						l = New(o)
					}
					continue
				default:
					values := []string{v}
					for rng.IntN(4) == 0 || len(values) > 3 && rng.IntN(20) > 0 {
						values = append(values, value())
					}
					bound = l.PushGrowth(end, values...)
					for _, v := range values {
						l.Push(end, v)
					}
				}
				require.LessOrEqual(t, l.HeapSize()-before, bound, "%+v, lengths %v, step %d", o, lengths, step)
			}
		}
	}
}

func TestGrowthIsZeroWhenThereIsRoom(t *testing.T) {
	var l List
	l.Push(Back, "1000")
	l.Push(Back, "text")
	require.Zero(t, l.SetGrowth(0, "2000"))
	require.Positive(t, l.SetGrowth(0, "text"))
	require.Zero(t, l.SetGrowth(1, "next"))
	require.Positive(t, l.SetGrowth(1, "longer"))

	free := 0
	for range 10_000 {
		if l.PushGrowth(Back, "element") == 0 {
			free++
		}
		l.Push(Back, "element")
	}
	require.Greater(t, free, 9000)
}
