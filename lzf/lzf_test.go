package lzf_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/lzf"
)

// expand is the model: a decoder that moves one byte at a time.
func expand(src []byte) (out []byte, ok bool) {
	for len(src) > 0 {
		first := int(src[0])
		size := 2
		if first < 32 {
			size += first
		} else if first >= 7<<5 {
			size++
		}
		if size > len(src) {
			return out, false
		}
		token := src[:size]
		src = src[size:]
		if first < 32 {
			out = append(out, token[1:]...)
			continue
		}
		length, distance := first>>5+2, first&31<<8+int(token[size-1])+1
		if size == 3 {
			length += int(token[1])
		}
		if distance > len(out) {
			return out, false
		}
		for range length {
			out = append(out, out[len(out)-distance])
		}
	}
	return out, true
}

func noise(rng *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(rng.Uint32())
	}
	return b
}

// roundTrip checks Compress against both decoders, and reports whether src shrank.
func roundTrip(t *testing.T, src []byte) bool {
	t.Helper()
	out, ok := lzf.Compress([]byte("kept"), src)
	require.Equal(t, "kept", string(out[:4]))
	packed := out[4:]
	if !ok {
		require.Empty(t, packed)
		return false
	}
	require.Less(t, len(packed), len(src))
	require.LessOrEqual(t, len(src), lzf.MaxDecompressedLen(len(packed)))
	got, valid := expand(packed)
	require.True(t, valid)
	require.Equal(t, src, got)
	clear(got)
	require.NoError(t, lzf.Decompress(got, packed))
	require.Equal(t, src, got)
	return true
}

func TestRandomInputs(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	shrank := 0
	for range 2000 {
		size := rng.IntN(1 << rng.IntN(18))
		src := noise(rng, 1)
		for len(src) < size {
			src = append(src, noise(rng, rng.IntN(1<<rng.IntN(8)))...)
			distance := 1 + rng.IntN(min(len(src), 1<<rng.IntN(15)))
			for range rng.IntN(1 << rng.IntN(11)) {
				src = append(src, src[len(src)-distance])
			}
		}
		if roundTrip(t, src[:size]) {
			shrank++
		}
	}
	require.Greater(t, shrank, 900)
}

func TestEveryMatchLength(t *testing.T) {
	for n := range 1100 {
		require.Equal(t, n >= 5, roundTrip(t, make([]byte, n)), "length %d", n)
	}
}

func TestDistanceLimit(t *testing.T) {
	const marker = "0123456789abcdef"
	size := func(distance int) int {
		src := make([]byte, distance, distance+len(marker))
		copy(src, marker)
		src = append(src, marker...)
		require.True(t, roundTrip(t, src))
		packed, _ := lzf.Compress(nil, src)
		return len(packed)
	}
	require.Less(t, size(8192)+10, size(8193))
	size(1 << 16) // a position's low 16 bits repeat
}

func TestDecompressesWhatAServerWrote(t *testing.T) {
	// From the DUMP of this text on Valkey 9.1.
	packed, err := hex.DecodeString("087468652063617420732003036f6e2074200e036d61743b6008e0061700684017007ae0ff00e01800017a7a")
	require.NoError(t, err)
	want := "the cat sat on the mat; the cat sat on the hat; " + strings.Repeat("z", 300)
	got := make([]byte, len(want))
	require.NoError(t, lzf.Decompress(got, packed))
	require.Equal(t, want, string(got))
}

func TestDecompressNamesTheDamage(t *testing.T) {
	for _, c := range []struct {
		src  string
		size int
		want string
	}{
		{"\x02ab", 3, "byte 0 is cut short"},
		{"\x00a\x20", 4, "byte 2 is cut short"},
		{"\x00a\xe0", 10, "byte 2 is cut short"},
		{"\x00a\xe0\x00", 10, "byte 2 is cut short"},
		{"\x00a\x20\x01", 4, "before the start"},
		{"\x01ab", 1, "past the stated length"},
		{"\x00a\x20\x00", 3, "past the stated length"},
		{"\x00a", 2, "expands to 1 bytes, not the stated 2"},
	} {
		err := lzf.Decompress(make([]byte, c.size), []byte(c.src))
		require.ErrorIs(t, err, lzf.ErrCorrupt)
		require.ErrorContains(t, err, c.want)
	}
}

func TestMaxDecompressedLenSaturates(t *testing.T) {
	require.Equal(t, 264, lzf.MaxDecompressedLen(3))
	require.Equal(t, math.MaxInt, lzf.MaxDecompressedLen(math.MaxInt/2))
}

func TestReusedBuffersDoNotAllocate(t *testing.T) {
	for _, size := range []int{100, 1000, 10000} {
		src, restored := records(size), make([]byte, size)
		packed, _ := lzf.Compress(nil, src)
		var err error
		require.Zero(t, testing.AllocsPerRun(10, func() {
			packed, _ = lzf.Compress(packed[:0], src)
			err = lzf.Decompress(restored, packed)
		}))
		require.NoError(t, err)
	}
}

func FuzzCodec(f *testing.F) {
	packed, _ := lzf.Compress(nil, records(500))
	f.Add(packed)
	f.Add(records(200))
	f.Add([]byte("\x00a\xe0\xff\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		roundTrip(t, data)

		want, ok := expand(data)
		guard := bytes.Repeat([]byte{0xa5}, 64)
		buf := append(make([]byte, len(want)), guard...)
		err := lzf.Decompress(buf[:len(want)], data)
		require.Equal(t, ok, err == nil)
		require.Equal(t, guard, buf[len(want):])
		if ok {
			require.Equal(t, string(want), string(buf[:len(want)]))
		}
	})
}

// records returns n bytes of JSON-like text.
func records(n int) []byte {
	rng := rand.New(rand.NewPCG(3, 4))
	var b []byte
	for len(b) < n {
		b = fmt.Appendf(b, `{"user_id":%d,"user_name":"user%x","active":%t}`, rng.IntN(1e6), rng.IntN(1e4), rng.IntN(2) == 0)
	}
	return b[:n]
}

func BenchmarkCodec(b *testing.B) {
	for _, size := range []int{32, 512, 8192, 1 << 20} {
		for kind, src := range map[string][]byte{"records": records(size), "noise": noise(rand.New(rand.NewPCG(5, 6)), size)} {
			packed, ok := lzf.Compress(nil, src)
			b.Run(fmt.Sprintf("Compress/%s/%d", kind, size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					packed, _ = lzf.Compress(packed[:0], src)
				}
				b.ReportMetric(float64(len(packed)), "packed-bytes")
			})
			if !ok {
				continue
			}
			b.Run(fmt.Sprintf("Decompress/%s/%d", kind, size), func(b *testing.B) {
				b.SetBytes(int64(size))
				dst := make([]byte, size)
				for b.Loop() {
					if err := lzf.Decompress(dst, packed); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
