package bitmap

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func bitAt(b []byte, offset int64) bool { return ByteAt(b, offset)&Mask(offset) != 0 }

// random returns bytes that are noise, or nearly all zeros or ones.
func random(rng *rand.Rand, n int) []byte {
	b := slices.Repeat([]byte{byte(-rng.IntN(2))}, n)
	for range [...]int{0, 1, 2 * n}[rng.IntN(3)] * min(n, 1) {
		b[rng.IntN(n)] = byte(rng.Uint32())
	}
	return b
}

func TestCountAndFind(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		b := random(rng, 1+rng.IntN(1<<rng.IntN(12)))
		last := rng.Int64N(8 * int64(len(b)))
		first, bit := rng.Int64N(last+1), rng.IntN(2) == 0
		var count, offset int64
		found := false
		for i := first; i <= last; i++ {
			if bitAt(b, i) {
				count++
			}
			if !found && bitAt(b, i) == bit {
				offset, found = i, true
			}
		}
		require.Equal(t, count, Count(b, first, last))
		got, ok := Find(b, bit, first, last)
		require.Equal(t, found, ok)
		require.Equal(t, offset, got)
	}
	const long = 3<<20 + 300
	require.Equal(t, int64(8*long), Count(slices.Repeat([]byte{0xff}, long), 0, 8*long-1))
}

func TestCombine(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 40 {
		sources, length := make([][]byte, 1+rng.IntN(4)), 0
		for i := range sources {
			sources[i] = random(rng, rng.IntN([...]int{3, 100, 3 * chunk}[rng.IntN(3)]))
			length = max(length, len(sources[i]))
		}
		results := map[Operator][]byte{}
		for _, o := range []Operator{And, Or, Xor, Not, Diff, Diff1, AndOr, One} {
			if o.Takes(len(sources)) {
				results[o] = random(rng, length)
				o.Combine(results[o], sources)

				inPlace := slices.Clone(sources)
				longest := slices.IndexFunc(sources, func(s []byte) bool { return len(s) == length })
				inPlace[longest] = append([]byte{}, sources[longest]...)
				o.Combine(inPlace[longest], inPlace)
				require.Equal(t, results[o], inPlace[longest], "%s onto source %d", o, longest)
			}
		}
		for i := int64(0); i < 8*int64(length); i += 7 {
			first, n := bitAt(sources[0], i), 0
			for _, source := range sources {
				if bitAt(source, i) {
					n++
				}
			}
			for _, c := range []struct {
				Operator
				want bool
			}{
				{And, n == len(sources)}, {Or, n > 0}, {Xor, n%2 == 1}, {Not, !first}, {One, n == 1},
				{Diff, first && n == 1}, {Diff1, !first && n > 0}, {AndOr, first && n > 1},
			} {
				if result, ok := results[c.Operator]; ok && bitAt(result, i) != c.want {
					t.Fatalf("%s of %d sources is wrong at bit %d", c.Operator, len(sources), i)
				}
			}
		}
	}
}

func TestFields(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 5000 {
		f := Field{Offset: rng.Int64N(8), Width: 1 + rng.IntN(64), Signed: rng.IntN(2) == 0}
		f.Signed = f.Signed || f.Width == 64
		before, value := Window(random(rng, len(Window{}))), int64(rng.Uint64())
		after := before
		f.Put(&after, value)
		for i := range int64(8 * len(after)) {
			want := bitAt(before[:], i)
			if below := f.Offset + int64(f.Width) - 1 - i; i >= f.Offset && below >= 0 {
				want = value>>below&1 == 1
			}
			if bitAt(after[:], i) != want {
				t.Fatalf("%+v: bit %d is wrong after writing %d", f, i, value)
			}
		}
		old := f.Get(&after)
		lo, hi := f.Range()
		require.Equal(t, f.Wrap(value), old)
		require.True(t, lo <= old && old <= hi)
		require.Equal(t, lo, f.Wrap(hi+1))

		n := [...]int64{math.MinInt64, math.MaxInt64, int64(rng.Uint64()) >> rng.IntN(64)}[rng.IntN(3)]
		sum := new(big.Int).Add(big.NewInt(old), big.NewInt(n))
		want := slices.SortedFunc(slices.Values([]*big.Int{big.NewInt(lo), sum, big.NewInt(hi)}), (*big.Int).Cmp)[1]
		got, exact := f.Saturate(old, n)
		require.Equal(t, want.Int64(), got)
		require.Equal(t, want.Cmp(sum) == 0, exact)
	}
}
