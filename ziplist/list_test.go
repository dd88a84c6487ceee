package ziplist

import (
	"encoding/hex"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/internal/view"
)

// brink returns n values whose entries are one byte short of needing a wide prevlen.
func brink(n int) []string {
	return slices.Repeat([]string{strings.Repeat("b", 250)}, n)
}

func TestEncodings(t *testing.T) {
	for value, want := range map[string]string{
		"0": "f1", "12": "fd", "13": "fe0d", "-1": "feff", "127": "fe7f", "-128": "fe80",
		"128": "c08000", "-129": "c07fff", "32767": "c0ff7f", "-32768": "c00080",
		"32768": "f0008000", "-32769": "f0ff7fff", "8388607": "f0ffff7f", "-8388608": "f0000080",
		"8388608": "d000008000", "-8388609": "d0ffff7fff", "2147483647": "d0ffffff7f", "-2147483648": "d000000080",
		"2147483648": "e00000008000000000", "-2147483649": "e0ffffff7fffffffff",
		"9223372036854775807": "e0ffffffffffffff7f", "-9223372036854775808": "e00000000000000080",
		"9223372036854775808": "1339", "": "00", "-": "012d", "-0": "022d30", "+1": "022b31", "01": "023031", "1 ": "023120", //nolint:gocritic // the space is the case
		strings.Repeat("a", 63): "3f61", strings.Repeat("a", 64): "404061",
		strings.Repeat("a", 16383): "7fff61", strings.Repeat("a", 16384): "800000400061",
	} {
		l := listOf(value)
		got := hex.EncodeToString(l.Bytes()[headerSize+1:])
		require.Equal(t, want, got[:len(want)], "%.24q", value)
		requireHolds(t, []string{value}, &l)
		require.Equal(t, l.First(), l.Find(l.First(), value, 0))

		e := l.Get(l.First())
		_, isInt := e.Int()
		_, isText := e.Text()
		require.Equal(t, want >= "c", isInt)
		require.NotEqual(t, isInt, isText)
		require.Equal(t, ">"+value, string(e.AppendTo([]byte(">"))))
		require.Equal(t, strings.Compare(value, "128"), e.Compare("128"))
	}
}

func TestEditsNextToLongEntries(t *testing.T) {
	for a := 248; a <= 257; a++ {
		for b := 248; b <= 257; b++ {
			first, second := strings.Repeat("A", a), strings.Repeat("B", b)
			l := listOf("one", "two", first, second, "three", "10")
			l.Delete(l.Find(l.First(), first, 0), 1)
			l.Insert(l.Next(l.Find(l.First(), second, 0)), "7")
			for want := []string{"one", "two", second, "7", "three", "10"}; len(want) > 0; want = want[:len(want)-1] {
				requireHolds(t, want, &l)
				l.DropBack()
			}
		}
	}
}

func TestCascadeWidensTheWholeRun(t *testing.T) {
	const n = 5000
	long := strings.Repeat("x", 300)
	l := listOf(brink(n)...)
	size := l.Size()
	l.PushFront(long)
	want := append([]string{long}, brink(n)...)
	requireHolds(t, want, &l)
	require.Equal(t, size+303+n*widening, l.Size())

	// A deletion can start one too.
	l = listOf(slices.Insert(slices.Clone(want), 1, "short")...)
	l.DeleteAt(1, 1)
	requireHolds(t, want, &l)
	require.Equal(t, size+303+n*widening, l.Size())
}

func TestCountPastTheHeaderField(t *testing.T) {
	var l List
	for range manyEntries + 2 {
		l.PushBack("1")
	}
	for n := manyEntries + 2; n > manyEntries-2; n-- {
		loaded, err := FromBytes(l.Bytes())
		require.NoError(t, err)
		require.Equal(t, n, loaded.Len())
		require.Equal(t, strconv.Itoa(min(n, manyEntries)), l.Layout().Fields[2].Value)
		l.DropFront()
	}
}

func TestDrainingPastTheSpareLimit(t *testing.T) {
	for _, drop := range []func(*List){(*List).DropFront, (*List).DropBack} {
		want := slices.Repeat([]string{strings.Repeat("v", 200)}, 1000)
		l := listOf(want...)
		for range 990 {
			drop(&l)
		}
		requireHolds(t, want[:10], &l)
		require.Less(t, l.HeapSize(), l.Size()+2*maxSpare)
	}
}

func TestValuesMayPointIntoTheList(t *testing.T) {
	for want, edit := range map[string]func(*List, string){
		"third first second third": func(l *List, s string) { l.PushFront(s) },
		"first second third third": func(l *List, s string) { l.PushBack(s) },
		"first third second third": func(l *List, s string) { l.Insert(l.Index(1), s) },
		"first third third":        func(l *List, s string) { l.Replace(l.Index(1), s) },
	} {
		for _, front := range []int{0, 64} {
			l := listOf("first", "second", "third")
			l.Reserve(front, 64)
			text, _ := l.Get(l.Last()).Text()
			edit(&l, view.String(text))
			requireHolds(t, strings.Fields(want), &l)
		}
	}
	l := listOf("a", "b")
	l.Merge(&l)
	requireHolds(t, []string{"a", "b", "a", "b"}, &l)
}

func TestMisusePanics(t *testing.T) {
	l := listOf("a")
	require.PanicsWithValue(t, "ziplist: no entry at this position", func() { l.Get(None) })
	tooMuch := slices.Repeat([]string{strings.Repeat("x", 1<<20)}, MaxSize>>20)
	require.PanicsWithValue(t, tooLarge, func() { l.PushBack(tooMuch...) })
	requireHolds(t, []string{"a"}, &l)
}

func TestHotPathsDoNotAllocate(t *testing.T) {
	l, fields := smallHash(8)
	l.Reserve(0, 64)
	require.Zero(t, testing.AllocsPerRun(10, func() {
		var buf [8]byte
		number := view.String(strconv.AppendInt(buf[:0], 1234, 10))
		p := l.Insert(l.Find(l.First(), fields[3], 1), "key", number)
		l.Replace(l.Next(p), "4321")
		for field, value := range l.Pairs() {
			if field.Equal("key") && value.Compare("4321") == 0 {
				p = l.Find(l.First(), "key", 1)
			}
		}
		l.Delete(p, 2)
	}))
}

func TestCapacityFollowsTheSize(t *testing.T) {
	require.LessOrEqual(t, int(unsafe.Sizeof(List{})), 16)
	var l List
	for range 500 {
		l.PushBack("sixteen bytes...")
		require.Equal(t, alloc.Size(l.Size()), l.HeapSize())
	}
	for l.Len() > 0 {
		require.LessOrEqual(t, l.HeapSize(), alloc.Size(l.Size()*5/4))
		l.DeleteAt(l.Len()/2, 1)
	}
	require.Zero(t, l.HeapSize())
}

func TestHeapSizeMatchesTheRuntime(t *testing.T) {
	var before, after runtime.MemStats
	lists, counted := make([]List, 1500), 0
	runtime.GC()
	runtime.GC() // the second empties sync.Pools
	runtime.ReadMemStats(&before)
	for i := range lists {
		lists[i], _ = smallHash(i % 40)
		lists[i].DeleteAt(0, i%7)
		counted += lists[i].HeapSize()
	}
	runtime.GC()
	runtime.ReadMemStats(&after)
	require.InEpsilon(t, after.HeapAlloc-before.HeapAlloc, counted, 0.03)
	runtime.KeepAlive(lists)
}

func TestLayoutCoversEveryByte(t *testing.T) {
	l := listOf("a", strings.Repeat("b", 300), strings.Repeat("c", 20000), "5", "-5", "500", "50000", "50000000", "5000000000")
	var joined []byte
	var encodings []string
	for _, f := range l.Layout().Fields {
		require.Len(t, joined, f.Offset)
		joined = append(joined, f.Bytes...)
		if f.Name == "encoding" {
			encodings = append(encodings, f.Value)
		}
	}
	require.Equal(t, l.Bytes(), joined)
	require.Equal(t, strings.Fields("str6 str14 str32 immediate int8 int16 int24 int32 int64"), encodings)
}

func TestFindKeepsItsStrideAfterANearMiss(t *testing.T) {
	l := listOf("a:same-suffix", "b:same-suffix", "c:same-suffix", "value", "b:same-suffix", "value")
	require.Equal(t, l.Index(4), l.Find(l.First(), "b:same-suffix", 1))
	require.Equal(t, None, l.Find(l.First(), "d:same-suffix", 0))
}
