package geohash

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The figures are Redis 8.8's.
func TestKnownPlaces(t *testing.T) {
	for _, c := range []struct {
		given, kept Point
		hash        uint64
		text        string
	}{
		{Point{13.361389, 38.115556}, Point{13.361389338970184, 38.1155563954963}, 3479099956230698, "sqc8b49rny0"},
		{Point{}, Point{2.682209014892578e-6, 1.2673605809254695e-6}, 3377699720527872, "s0000000000"},
		{Point{MaxLongitude, MaxLatitude}, Point{MaxLongitude, MaxLatitude}, 13510798882111488, "bp05b5048p0"},
	} {
		assert.Equal(t, c.hash, Encode(c.given))
		assert.Equal(t, c.kept, Decode(c.hash))
		assert.Equal(t, c.text, Text(c.kept))
	}
	assert.False(t, Point{math.NaN(), 0}.Valid())
	for _, score := range []float64{math.Inf(-1), -1, 0.5, 1e19, math.Inf(1)} {
		assert.True(t, Decode(FromScore(score)).Valid(), score)
	}
}

// near draws a point within a spread of another, or on the edge that it would pass.
func near(rng *rand.Rand, p Point, spread float64) Point {
	step := func() float64 { return float64(spread * (rng.Float64() - rng.Float64())) }
	longitude := p.Longitude + float64(4*step())
	if rng.IntN(10) > 0 {
		longitude = math.Remainder(longitude, 2*MaxLongitude)
	}
	return Point{min(max(longitude, -MaxLongitude), MaxLongitude), min(max(p.Latitude+step(), -MaxLatitude), MaxLatitude)}
}

// A processor that fuses a multiplication and an addition where another does not gets another checksum.
func TestEveryProcessorAgrees(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	whole := func(limit int64) float64 { return float64(rng.Int64N(2*limit*1e6)-limit*1e6) / 1e6 }
	var all []byte
	for range 3000 {
		a := Point{whole(180), whole(85)}
		b := Decode(Encode(Point{whole(180), whole(85)})>>rng.IntN(40)&(1<<rng.IntN(52)-1) ^ Encode(a))
		for _, f := range []float64{b.Longitude, b.Latitude, Distance(a, b)} {
			all = binary.LittleEndian.AppendUint64(all, math.Float64bits(f))
		}
	}
	assert.Equal(t, uint32(0xf985f960), crc32.ChecksumIEEE(all))
}

// series returns the sine, or with a first power of 0 the cosine, to 150 bits.
func series(x *big.Float, power int64) *big.Float {
	sum, term := new(big.Float).SetPrec(150), big.NewFloat(1).SetPrec(150)
	if power == 1 {
		term.Set(x)
	}
	for n := power; n < 50; n += 2 {
		sum.Add(sum, term)
		term.Mul(term, x).Mul(term, x).Quo(term, big.NewFloat(float64(-(n+1)*(n+2))))
	}
	return sum
}

func TestTrigonometryRoundsToNearest(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		fraction := math.Ldexp(rng.Float64(), -rng.IntN(3)*rng.IntN(12))
		if rng.IntN(4) == 0 {
			fraction = 1 - fraction
		}
		x := math.Pi * fraction * float64(1-2*rng.IntN(2))
		wantSin, _ := series(big.NewFloat(x), 1).Float64()
		wantCos, _ := series(big.NewFloat(x), 0).Float64()
		require.Equal(t, [2]float64{wantSin, wantCos}, [2]float64{sin(x), cos(x)}, x)

		// The true arcsine lies between the midpoints to the answer's neighbours.
		angle := asin(fraction)
		for _, side := range []float64{-1, 1} {
			mid := big.NewFloat(math.Nextafter(angle, angle+side)).SetPrec(150)
			mid.Add(mid, big.NewFloat(angle)).Quo(mid, big.NewFloat(2))
			require.Equal(t, int(side), series(mid, 1).Cmp(big.NewFloat(fraction)), fraction)
		}
	}
	assert.Equal(t, [2]float64{0, math.Pi / 2}, [2]float64{asin(0), asin(1)})
}

// Every place in an area is in exactly one range, at the poles, the date line and the map's edges too.
func TestRangesCoverTheArea(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	insiders := 0
	for range 1500 {
		center := near(rng, Point{float64(rng.IntN(3)-1) * 180, float64(rng.IntN(5)-2) * 42}, math.Ldexp(60, -rng.IntN(3)*rng.IntN(12)))
		size := math.Ldexp(4e7*rng.Float64(), -rng.IntN(1+rng.IntN(28)))
		if rng.IntN(50) == 0 {
			size = [...]float64{0, math.Inf(1)}[rng.IntN(2)]
		}
		a, height := Circle(center, size), size*(0.01+3*rng.Float64())
		if rng.IntN(2) == 0 {
			a = Box(center, size, height)
		}
		var ranges [][2]uint64
		for first, last := range a.Ranges() {
			ranges = append(ranges, [2]uint64{first, last})
		}
		require.Less(t, len(ranges), 100)
		for range 60 {
			hash := Encode(near(rng, center, min(size/earthRadius/degree, 90)*3*rng.Float64()))
			p := Decode(hash)
			want := Distance(center, p) <= size
			if a.box {
				want = northward(center, p) <= height/2 && Distance(p, Point{center.Longitude, p.Latitude}) <= size/2
			}
			holders := 0
			for _, r := range ranges {
				if r[0] <= hash && hash <= r[1] {
					holders++
				}
			}
			if _, inside := a.Measure(hash); inside != want || want && holders != 1 {
				t.Fatalf("%+v is inside: %v, but is measured as %v and is in %d ranges of %+v", p, want, inside, holders, a)
			}
			if want {
				insiders++
			}
		}
	}
	assert.Greater(t, insiders, 20_000)
}
