package dict

import (
	"hash/maphash"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

func filled(n int) *Dict[int, int] {
	d := new(Dict[int, int])
	for i := range n {
		d.Set(i, i)
	}
	return d
}

// runModel reads each pair of bytes as an operation on a run of keys.
func runModel(t *testing.T, d *Dict[int, int], script []byte) {
	model := map[int]int{}
	for step := 0; step+1 < len(script); step += 2 {
		op, first := script[step], int(script[step+1])*4
		for key := first; key <= first+int(op>>3)*4; key++ {
			want, present := model[key]
			switch op & 7 {
			case 0, 1:
				require.Equal(t, !present, d.Set(key, step))
				model[key] = step
			case 2, 3, 4:
				got, ok := d.Delete(key)
				require.True(t, ok == present && got == want, "delete %d", key)
				delete(model, key)
			case 5:
				got, ok := d.Get(key)
				require.True(t, ok == present && got == want, "get %d", key)
			}
		}
		switch op & 7 {
		case 6:
			d.Hold(op&8 != 0)
		case 7:
			d = d.Clone()
		}
		require.NoError(t, d.Check())
	}
	require.Equal(t, model, maps.Collect(d.All()))
}

func FuzzModel(f *testing.F) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		script := make([]byte, 400)
		for i := range script {
			script[i] = byte(rng.Uint32())
		}
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		runModel(t, new(Dict[int, int]), script)
		runModel(t, WithHasher[int, int](func(key int) uint64 { return uint64(key % 50) }), script)
	})
}

func TestAWriteMovesABoundedNumberOfChains(t *testing.T) {
	d := filled(64 * bucketSlots)
	require.True(t, d.Rehash())
	moved := d.Layout().Moved
	for key := -1; d.table.Rehashing(); key-- {
		require.Less(t, moved, 64)
		d.Set(key, 0)
		if l := d.Layout(); l.Next != nil {
			require.Equal(t, moved+growStep, l.Moved)
			moved = l.Moved
		}
	}
	require.Equal(t, 64-growStep, moved)
}

func TestHeldResizingIsForcedAtFiveTimesTheLoad(t *testing.T) {
	var d Dict[int, int]
	d.Reserve(16 * bucketSlots)
	d.Hold(true)
	for i := range 5 * 16 * bucketSlots {
		d.Set(i, i)
	}
	require.Len(t, d.Layout().Old, 16)
	require.Positive(t, d.table.ResizeGrowth())
	d.Set(-1, 0)
	require.Len(t, d.Layout().Next, 32)
}

func TestMemoryIsCountedAndComesBack(t *testing.T) {
	live := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc)
	}
	before := live()
	d := filled(200_000)
	full := d.HeapSize()
	require.InEpsilon(t, live()-before, full, 0.03)
	for i := 2000; i < 200_000; i++ {
		d.Delete(i)
	}
	require.Less(t, d.HeapSize(), full/10)
	for i := range 2000 {
		d.Delete(i)
	}
	require.Zero(t, d.HeapSize())
}

func TestScanSeesStableKeysExactlyOnceWhileResizing(t *testing.T) {
	const stable = 300
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 0))
		d, top, goal := filled(stable), stable, stable
		seen := map[int]int{}
		for cursor, more := uint64(0), true; more; more = cursor != 0 {
			var items []Item[int, int]
			items, cursor = d.Scan(nil, cursor)
			for _, item := range items {
				seen[item.Key]++
			}
			if top == goal {
				goal = stable + rng.IntN(2)*rng.IntN(8000)
			}
			for range 300 {
				if top < goal {
					d.Set(top, 0)
					top++
				} else if top > goal {
					top--
					d.Delete(top)
				}
			}
		}
		for key := range stable {
			require.Equal(t, 1, seen[key], "seed %d, key %d", seed, key)
		}
	}
}

func TestAllLetsTheLoopBodyWrite(t *testing.T) {
	d, yielded := filled(1000), 0
	for key := range d.All() {
		_, present := d.Delete(key)
		require.True(t, present)
		d.Delete(key ^ 1)
		yielded++
	}
	require.Equal(t, 500, yielded)
}

func TestRandomIsFairAlsoDuringARehash(t *testing.T) {
	for _, n := range []int{5, 300, 64*bucketSlots + 8} {
		d := WithHasher[int, int](func(key int) uint64 { return rand.NewPCG(uint64(key), 1).Uint64() })
		for i := range n {
			d.Set(i, i)
		}
		require.Equal(t, n > 300, d.table.Rehashing())
		rng, counts := rand.New(rand.NewPCG(3, 4)), make([]float64, n)
		const each = 500
		for range n * each {
			item, _ := d.Random(rng)
			counts[item.Key]++
		}
		chiSquare := 0.0
		for _, c := range counts {
			chiSquare += (c - each) * (c - each) / each
		}
		require.InDelta(t, n, chiSquare, 5*math.Sqrt(2*float64(n)))
	}
}

func TestNaNKeyPanics(t *testing.T) {
	require.Panics(t, func() { new(Dict[float64, int]).Set(math.NaN(), 1) })
}

func TestSharedNeverMissesAPresentElement(t *testing.T) {
	seed := maphash.MakeSeed()
	hash := func(key int) uint64 { return maphash.Comparable(seed, key) }
	var s Shared[int]
	s.Init(func(e **int) uint64 { return hash(**e) })
	const stable = 40
	for key := range stable {
		s.Insert(hash(key), &key)
	}
	var done atomic.Bool
	var misses atomic.Int64
	var readers sync.WaitGroup
	readers.Go(func() {
		for key := 0; !done.Load(); key = (key + 1) % stable {
			if s.Load(hash(key), func(e *int) bool { return *e == key }) == nil {
				misses.Add(1)
			}
		}
	})
	for range 200 {
		for key := stable; key < 600; key++ {
			s.Insert(hash(key), &key)
		}
		for key := stable; key < 600; key++ {
			s.Remove(hash(key), func(e **int) bool { return **e == key })
		}
	}
	done.Store(true)
	readers.Wait()
	require.Zero(t, misses.Load())
	require.NoError(t, s.Check())
}

func TestGrowthBoundsInsertions(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var d Dict[int, int]
	for range 2000 {
		n := rng.IntN(1 << rng.IntN(11))
		if rng.IntN(2) == 0 {
			for range 2 * n {
				d.Delete(d.Len() - 1)
			}
			continue
		}
		limit := d.HeapSize() + d.table.Growth(n)
		if rng.IntN(2) == 0 {
			d.Reserve(n)
		}
		for range n {
			d.Set(d.Len(), 0)
		}
		require.LessOrEqual(t, d.HeapSize(), limit)
	}
	require.Equal(t, math.MaxInt/2, d.table.Growth(math.MaxInt/2))
}

func TestShrinkFreesWhatWasReservedInVain(t *testing.T) {
	var d Dict[int, int]
	d.Reserve(100_000)
	d.Set(1, 1)
	d.table.Shrink()
	require.NoError(t, d.Check())
	require.Equal(t, filled(1).HeapSize(), d.HeapSize())
}
