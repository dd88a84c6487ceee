package hyperloglog

import (
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/heaptest"
)

func numbered(tb testing.TB, from, to int) *Sketch {
	var s Sketch
	for i := from; i < to; i++ {
		if _, err := s.Add(strconv.Itoa(i), DefaultLimits()); err != nil {
			tb.Fatal(err)
		}
	}
	return &s
}

// The figures are Redis 8.8's, after PFADD of the numbers from 0 on, PFCOUNT and GET.
func TestMatchesRedis(t *testing.T) {
	for _, want := range []struct {
		elements, count, bytes int
		checksum               uint32
	}{
		{1, 1, 21, 0x755f6c4b},
		{10, 10, 48, 0xff2e4d51},
		{200, 201, 507, 0x57528c0a},
		{1500, 1512, 2766, 0xdf606c5a},
		{2000, 2007, 12304, 0x79f179eb},
		{300000, 301169, 12304, 0x600b0c43},
	} {
		s := numbered(t, 0, want.elements)
		count, err := s.Refresh()
		require.NoError(t, err)
		assert.Equal(t, int64(want.count), count)
		assert.Len(t, s.Bytes(), want.bytes)
		assert.Equal(t, want.checksum, crc32.ChecksumIEEE(s.Bytes()), want.elements)
	}
}

// play turns every three bytes into a write on one of two sketches, and compares them with plain arrays.
func play(t *testing.T, script []byte, limits Limits) {
	var sketches [2]Sketch
	var models [2]ranks
	for ; len(script) >= 3; script = script[3:] {
		kind, which := script[0]>>1, script[0]&1
		s, model := &sketches[which], &models[which]
		register, rank := (int(script[1])<<8|int(script[2]))%Registers, 1+kind%3
		switch {
		case kind == 127 && register < 2000:
			var u Union
			require.NoError(t, u.Add(&sketches[1-which]))
			require.NoError(t, s.Merge(&u, limits))
			for i, other := range &models[1-which] {
				model[i] = max(model[i], other)
			}
			continue
		case kind == 126 && register < 1000:
			rank = 30 + script[2]%22
		case kind < 60: // crowded, at either end, so that runs split and join
			register = (Registers - 20 + register%40) % Registers
		}
		changed, err := s.raise(register, rank, limits)
		require.NoError(t, err)
		require.Equal(t, rank > model[register], changed)
		model[register] = max(model[register], rank)
		s.Invalidate()
	}
	for i := range sketches {
		s := &sketches[i]
		require.NoError(t, s.Check())
		require.Equal(t, models[i][:], s.Layout().Ranks)
		require.True(t, s.Dense() || len(s.Bytes()) <= max(limits.SparseBytes, len(empty)))
		var h histogram
		for _, rank := range &models[i] {
			h[rank]++
		}
		count, err := s.Count()
		require.NoError(t, err)
		require.Equal(t, h.estimate(), count)
	}
}

func FuzzModel(f *testing.F) {
	f.Add([]byte("\x00\x00\x01\x00\x00\x02\x00\x00\x03\x02\x00\x02\x81\x3f\xff\xfe\x00\x00"), uint16(3000))
	f.Add([]byte("\x80\x3f\xff\xfc\x00\x15\xff\x00\x00"), uint16(22))
	f.Fuzz(func(t *testing.T, script []byte, limit uint16) { play(t, script, Limits{int(limit)}) })
}

func TestRandomAgainstModel(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	rng := rand.New(source)
	for range 60 {
		script := make([]byte, rng.IntN(1<<rng.IntN(15)))
		_, _ = source.Read(script)
		play(t, script, Limits{rng.IntN(5000)})
	}
}

func FuzzDamagedBytes(f *testing.F) {
	sound := string(numbered(f, 0, 300).Bytes())
	for _, seed := range []string{
		"", empty, sound, sound + "hello", sound[:len(sound)-9], empty[:17], empty[:16], empty + "\x7f\xff\x83",
		"HYLL\x00" + empty[5:], "HYLL\x02" + empty[5:], "HYLL\x00" + string(slices.Repeat([]byte{0xff}, 11+denseSize)),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		_, verdict := FromBytes(b)
		s, err := Wrap(slices.Clone(b))
		if err != nil {
			require.ErrorIs(t, verdict, ErrNotSketch)
			return
		}
		require.Len(t, s.Layout().Ranks, Registers)
		var u Union
		require.NoError(t, u.Add(numbered(t, 0, 5)))
		for _, write := range []func() error{
			func() error { _, err := s.Add("a", DefaultLimits()); return err },
			func() error { _, err := s.Add("b", Limits{}); return err },
			func() error { _, err := s.Refresh(); return err },
			func() error { return s.Merge(&u, DefaultLimits()) },
			s.ToDense,
		} {
			before := s.Clone()
			if err := write(); err != nil {
				require.ErrorIs(t, verdict, err)
				require.Equal(t, before.Bytes(), s.Bytes())
			}
			require.Equal(t, verdict, s.Check(), "a write neither makes nor hides damage")
		}
	})
}

func TestSeekAgreesWithWalking(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		var sparse []byte // any runs at all, as in foreign bytes
		for total := 0; total < Registers; {
			rank, length := uint8(rng.IntN(2)*rng.IntN(maxSparseRank+1)), 1+rng.IntN(maxValueRun)
			if rank == 0 {
				length = 1 + rng.IntN(1<<rng.IntN(11))
			}
			length = min(length, Registers-total)
			sparse, total = appendRun(sparse, rank, length), total+length
		}
		at, previous := 0, 0
		require.NoError(t, checkRuns(sparse))
		require.ErrorIs(t, checkRuns(sparse[:len(sparse)-1]), ErrCorrupt)
		require.ErrorIs(t, checkRuns(append(sparse, 0)), ErrCorrupt)
		for first, want := range allRuns(sparse) {
			before := rng.IntN(want.length)
			if r, a, p, b := seek(sparse, first+before); r != want || [...]int{a, p, b} != [...]int{at, previous, before} {
				t.Fatalf("register %d of %x", first+before, sparse)
			}
			at, previous = at+want.size, at
		}
	}
}

func TestCovers(t *testing.T) {
	for _, n := range []int{0, 500, 5000} {
		s := numbered(t, 0, n)
		for i := n - 100; i < n+100; i++ {
			covered := s.Covers(strconv.Itoa(i))
			changed, err := s.Add(strconv.Itoa(i), DefaultLimits())
			require.NoError(t, err)
			require.Equal(t, !changed, covered)
		}
	}
}

func TestAssemblyAgreesWithPortable(t *testing.T) {
	dense := make([]byte, denseSize)
	var fast, portable ranks
	source := rand.NewChaCha8([32]byte{2})
	for range 3 {
		_, _ = source.Read(dense)
		fast.mergeDense(dense)
		mergePortable(portable[:], dense)
		require.Equal(t, portable, fast)
		require.Equal(t, fast.histogramPortable(), fast.histogram())
		packed := make([]byte, denseSize)
		fast.pack(packed)
		packPortable(dense, portable[:])
		require.Equal(t, dense, packed)
	}
}

func TestExtremeRegisters(t *testing.T) {
	var h histogram
	h[rankBits+1] = Registers
	assert.Equal(t, int64(math.MaxInt64), h.estimate())
	h[rankBits+1], h[30] = Registers/2, Registers/2
	assert.InEpsilon(t, 2*Registers*(1<<30)/(2*math.Ln2), h.estimate(), 1e-4)
}

func TestHeapSize(t *testing.T) {
	sketches, counted := make([]Sketch, 300), 0
	measured := heaptest.Growth(func() {
		for i := range sketches {
			sketches[i] = *numbered(t, 0, 7*i)
			counted += sketches[i].HeapSize()
		}
	})
	assert.InEpsilon(t, measured, counted, 0.03)
	require.NoError(t, sketches[299].Check())
}

func BenchmarkAdd(b *testing.B) {
	for _, n := range []int{10, 1000, 100_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			s := numbered(b, 0, n)
			for i := 0; b.Loop(); i++ {
				_, _ = s.Add(strconv.Itoa(i%min(n, 100)), DefaultLimits())
			}
		})
	}
}

func BenchmarkCount(b *testing.B) {
	for _, n := range []int{10, 1000, 100_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			s := numbered(b, 0, n)
			for b.Loop() {
				_, _ = s.Count()
			}
		})
	}
}

func BenchmarkUnion(b *testing.B) {
	for _, n := range []int{10, 500, 100_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			x, y := numbered(b, 0, n), numbered(b, n, 2*n)
			for b.Loop() {
				var u Union
				_, _ = u.Add(x), u.Add(y)
				u.Count()
			}
		})
	}
}
