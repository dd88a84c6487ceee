package quicklist

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/lzf"
	"github.com/redkit/redkit/ziplist"
)

func listOf(o Options, values ...string) *List {
	l := New(o)
	for _, v := range values {
		l.Push(Back, v)
	}
	return &l
}

func texts(l *List) (out []string) {
	for _, e := range l.All() {
		out = append(out, e.String())
	}
	return out
}

func nodeLens(l *List) (lens []int) {
	for n := range l.Nodes() {
		lens = append(lens, n.Len)
	}
	return lens
}

func TestFillBySize(t *testing.T) {
	for fill, size := range map[int]int{
		0: 8 << 10, -1: 4 << 10, -2: 8 << 10, -3: 16 << 10, -4: 32 << 10, -5: 64 << 10,
		math.MinInt: 64 << 10, math.MaxInt: 8 << 10,
	} {
		first := filled(Options{Fill: fill}, 4000).Layout().Nodes[0]
		require.InDelta(t, size-16, first.Size, 16, "fill %d", fill)
		require.Equal(t, size, first.Heap, "fill %d", fill)
	}
}

func TestSplitAndMerge(t *testing.T) {
	l := listOf(Options{Fill: 4}, strings.Fields("a b c d e f g h i j k l")...)
	require.Equal(t, []int{4, 4, 4}, nodeLens(l))
	l.Insert(6, "x")
	require.Equal(t, []int{4, 3, 2, 4}, nodeLens(l))
	l.Remove("x", Front, 1, nil)
	require.Equal(t, []int{4, 4, 4}, nodeLens(l))
	l.Delete(2, 8)
	require.Equal(t, []int{4}, nodeLens(l))
	requireHolds(t, strings.Fields("a b k l"), l)
}

func TestEditsNextToLongEntries(t *testing.T) {
	for a := 248; a <= 257; a++ {
		for b := 248; b <= 257; b++ {
			first, second := strings.Repeat("A", a), strings.Repeat("B", b)
			l := listOf(Options{}, "one", "two", first, second, "three", "10")
			l.Remove(first, Front, 1, nil)
			l.Insert(slices.Collect(l.Find(second, Front, l.Len()))[0]+1, "7")
			want := []string{"one", "two", second, "7", "three", "10"}
			requireHolds(t, want, l)
			for _, v := range slices.Backward(want) {
				got, _ := l.Pop(Back)
				require.Equal(t, v, got)
			}
		}
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	l := listOf(Options{}, "a", "b")
	for _, i := range []int{math.MinInt, -1, 3, math.MaxInt} {
		_, ok := l.At(i)
		require.False(t, ok)
		require.False(t, l.Set(i, "x"))
		require.False(t, l.Insert(i, "x"))
		require.Zero(t, l.Delete(i, math.MaxInt))
	}
	l.Trim(math.MinInt, math.MaxInt)
	require.ErrorIs(t, l.AppendZiplist([]byte("not a ziplist")), ziplist.ErrCorrupt)
	requireHolds(t, []string{"a", "b"}, l)
}

// Long runs at the ends cross node boundaries and the points where spare room changes.
func TestGrowAndDrainFromEachEnd(t *testing.T) {
	for _, o := range []Options{{}, {Fill: 100, CompressDepth: 2}, {Fill: -5}} {
		for _, ends := range [][2]End{{Back, Front}, {Front, Back}, {Back, Back}, {Front, Front}} {
			const n = 5000
			l := New(o)
			for i := range n {
				l.Push(ends[0], fmt.Sprintf("item:%011d", i))
			}
			for i := range n {
				if i%500 == 0 || l.Len() == 10 {
					require.NoError(t, l.Check())
					require.Less(t, l.HeapSize(), 40*l.Len()+400)
				}
				if ends[0] == ends[1] {
					i = n - 1 - i
				}
				got, _ := l.Pop(ends[1])
				require.Equal(t, fmt.Sprintf("item:%011d", i), got)
			}
			require.False(t, l.Drop(Front))
		}
	}
}

func TestRotatingWithoutACopy(t *testing.T) {
	for _, n := range []int{3, 100, 1000} {
		for _, from := range []End{Front, Back} {
			l := filled(Options{}, n)
			want := texts(l)
			for range 2 * n {
				e, _ := l.Peek(from)
				text, _ := e.Text()
				l.Push(!from, view.String(text))
				l.Drop(from)
			}
			requireHolds(t, want, l)
		}
	}
}

func TestNodesRebuildTheList(t *testing.T) {
	l := filled(Options{CompressDepth: 1}, 2000)
	l.Insert(1000, strings.Repeat("big", 5000))
	l.Push(Back, strings.Repeat("end", 5000))
	var rebuilt List
	kinds := map[[2]bool]bool{}
	for n := range l.Nodes() {
		kinds[[2]bool{n.Plain, n.Compressed}] = true
		data := n.Data
		if n.Compressed {
			data = make([]byte, n.Size)
			require.NoError(t, lzf.Decompress(data, n.Data))
		}
		if n.Plain {
			rebuilt.Push(Back, string(data))
		} else {
			require.NoError(t, rebuilt.AppendZiplist(data))
		}
	}
	require.Len(t, kinds, 4)
	require.Equal(t, nodeLens(l), nodeLens(&rebuilt))
	requireHolds(t, texts(l), &rebuilt)
}

func TestReadersShareACompressedList(t *testing.T) {
	l := filled(Options{CompressDepth: 1}, 2000)
	want, before := texts(l), l.Layout()
	var readers sync.WaitGroup
	var got [2][]string
	for i := range got {
		readers.Go(func() { got[i] = texts(l) })
	}
	c := l.Clone()
	c.Remove(want[1000], Front, 1, nil)
	c.Set(0, "changed")
	readers.Wait()
	require.Equal(t, [2][]string{want, want}, got)
	require.Equal(t, before, l.Layout())
	requireHolds(t, want, l)
}

func TestASmallListIsOneTightAllocation(t *testing.T) {
	require.LessOrEqual(t, int(unsafe.Sizeof(List{})), 32)
	for _, end := range []End{Front, Back} {
		var l List
		for n := 1; n <= 25; n++ {
			l.Push(end, item)
			require.Equal(t, alloc.Size(ziplist.EmptySize+18*n), l.HeapSize())
		}
		l.Trim(0, 0)
		require.Zero(t, l.HeapSize())
	}
}

func TestCuttingALongListFreesItsSpareRoom(t *testing.T) {
	l := filled(Options{}, 20*454+3)
	l.Trim(l.Len()-3, l.Len())
	require.Less(t, l.HeapSize(), 200)
}

func TestALongListSpendsTwoBytesAnElement(t *testing.T) {
	for _, end := range []End{Front, Back} {
		var l List
		for range 200_000 {
			l.Push(end, item)
		}
		require.InDelta(t, 18.1, float64(l.HeapSize())/float64(l.Len()), 0.1)
	}
}

// While a node stays put, each push lands one entry away from the one before.
func TestAQueueRarelyMovesANode(t *testing.T) {
	for _, n := range []int{100, 454, 5000} {
		for _, in := range []End{Front, Back} {
			l, moves := filled(Options{}, n), 0
			const rounds = 2000
			for range rounds {
				pushed := newest(l, in)
				l.Push(in, item)
				l.Drop(!in)
				if gap := newest(l, in) - pushed; gap != 18 && -gap != 18 {
					moves++
				}
			}
			require.Less(t, moves, rounds*24/min(n, 454), "%d elements", n)
		}
	}
}

func TestALongQueueReusesItsBlocks(t *testing.T) {
	for _, in := range []End{Front, Back} {
		l := filled(Options{}, 5000)
		const nodes = 20
		// It counts bytes, as the race detector moves a few small variables to the heap.
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range nodes * 454 {
			l.Push(in, item)
			l.Drop(!in)
		}
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(nodes/2*8<<10))
		require.NoError(t, l.Check())
	}
}

// newest returns the address of the element at an end.
func newest(l *List, end End) uintptr {
	e, _ := l.Peek(end)
	text, _ := e.Text()
	return uintptr(unsafe.Pointer(&text[0]))
}

func TestHeapSizeMatchesTheRuntime(t *testing.T) {
	for _, o := range []Options{{}, {Fill: 3}, {Fill: 50, CompressDepth: 1}} {
		var before, after runtime.MemStats
		lists, counted := make([]List, 100), 0
		runtime.GC()
		runtime.GC() // the second empties sync.Pools
		runtime.ReadMemStats(&before)
		for i := range lists {
			l := filled(o, 6*i)
			if i%5 == 0 {
				l.Insert(i/2, string(noise(9000)))
			}
			l.Delete(i/4, i/8)
			lists[i] = *l
			counted += l.HeapSize()
		}
		runtime.GC()
		runtime.ReadMemStats(&after)
		require.InEpsilon(t, after.HeapAlloc-before.HeapAlloc, counted, 0.03, "%+v", o)
		runtime.KeepAlive(lists)
	}
}
