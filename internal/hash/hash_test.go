package hash

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/heaptest"
	"github.com/redkit/redkit/internal/keyed"
	"github.com/redkit/redkit/ziplist"
)

func text(b byte) string {
	n := int(b / 4)
	return []string{strconv.Itoa(n - 9), fmt.Sprintf("%016d", n), strings.Repeat("x", n), fmt.Sprint("0", n)}[b%4]
}

// runModel reads triples of bytes as operations, and mirrors them on a map.
func runModel(t *testing.T, entries, longest uint8, program []byte) {
	t.Helper()
	limits := Limits{Entries: int(entries), Value: int(longest)}
	var h Hash
	model, encoding := map[string]string{}, "ziplist"
	var returned [][2]string // what a call gave, and what it must still be at the end
	for ; len(program) >= 3; program = program[3:] {
		field, value := text(program[1]), text(program[2])
		want, present := model[field]
		got, ok := h.Get(field)
		appended, found := h.AppendValue([]byte(">"), field)
		require.Equal(t, [3]bool{present, present, present}, [3]bool{ok, found, h.Contains(field)})
		require.Equal(t, ">"+want, string(appended))
		returned = append(returned, [2]string{got, want})

		switch program[0] % 8 {
		case 0:
			require.Equal(t, present, h.Delete(field))
			delete(model, field)
			continue
		case 1:
			var old Field
			require.Equal(t, present, h.Take(field, &old))
			returned = append(returned, [2]string{old.Value, want})
			delete(model, field)
			continue
		case 2:
			original := h
			h = h.Clone()
			original.Set(field, "changed", limits)
			for field, value := range h.All() {
				returned = append(returned, [2]string{value, model[field]})
			}
			continue
		case 3, 4:
			var old Field
			ok = h.Put(Field{Name: field, Value: value}, limits, &old)
			returned = append(returned, [2]string{old.Value, want})
		default:
			ok = h.Set(field, value, limits)
		}
		require.Equal(t, !present, ok)
		if model[field] = value; len(model) > limits.Entries || max(len(field), len(value)) > limits.Value {
			encoding = "hashtable"
		}
		require.Equal(t, encoding, h.Encoding())
		require.Equal(t, len(model), h.Len())
	}
	require.NoError(t, h.Check())
	require.Equal(t, model, maps.Collect(h.All()))
	for _, r := range returned {
		if r[0] != r[1] {
			t.Fatalf("got %q, want %q", r[0], r[1])
		}
	}
}

func FuzzModel(f *testing.F) {
	f.Add(uint8(2), uint8(20), []byte{5, 0, 1, 3, 0, 2, 5, 1, 3, 2, 0, 0, 3, 2, 200, 1, 0, 0})
	f.Fuzz(runModel)
}

func TestRandomOperations(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, limits := range [][2]uint8{{0, 0}, {4, 64}, {100, 64}, {255, 60}, {255, 255}} {
		for _, size := range []int{10, 100, 700} {
			program := make([]byte, 3*size)
			_, _ = random.Read(program)
			runModel(t, limits[0], limits[1], program)
		}
	}
}

func field(i int) string { return fmt.Sprintf("field:%010d", i) }

// filled returns a hash of n fields of 16 bytes, each with itself twice as its value.
func filled(n int) *Hash {
	var h Hash
	for i := range n {
		f := field(i)
		h.Set(f, f+f, DefaultLimits())
	}
	return &h
}

func TestFromZiplist(t *testing.T) {
	encode := func(entries ...string) []byte {
		var list ziplist.List
		list.PushBack(entries...)
		return list.Bytes()
	}
	for limits, encoding := range map[Limits]string{
		{Entries: 2, Value: 4}: "ziplist", {Entries: 1, Value: 4}: "hashtable", {Entries: 2, Value: 3}: "hashtable",
	} {
		encoded := encode("a", "1000", "7", "a")
		h, err := FromZiplist(encoded, limits)
		require.NoError(t, err)
		clear(encoded)
		assert.Equal(t, encoding, h.Encoding())
		assert.Equal(t, encoding == "ziplist", h.Ziplist() != nil)
		assert.Equal(t, map[string]string{"a": "1000", "7": "a"}, maps.Collect(h.All()))

		for want, bad := range map[error][]byte{
			keyed.ErrDuplicate: encode("a", "1", "b", "2", "a", "3"),
			keyed.ErrUnpaired:  encode("a", "1", "b"),
			ziplist.ErrCorrupt: encode("a", "1")[1:],
		} {
			_, err = FromZiplist(bad, limits)
			require.ErrorIs(t, err, want)
		}
	}
}

func TestReserve(t *testing.T) {
	h := filled(3)
	h.Reserve(512, DefaultLimits())
	assert.Equal(t, "ziplist", h.Encoding())
	h.Reserve(513, DefaultLimits())
	assert.Equal(t, "hashtable", h.Encoding())
	assert.Equal(t, maps.Collect(filled(3).All()), maps.Collect(h.All()))
}

func TestRandomFieldsComeWithTheirValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{20, 600} {
		h := filled(size)
		field, value, _ := h.Random(rng)
		assert.Equal(t, field+field, value)
		for _, n := range []int{1, 10, 20} {
			sample := maps.Collect(h.Sample(n, rng))
			assert.Len(t, sample, n)
			maps.Insert(sample, h.Draw(n, rng))
			h.Scan(0, n, func(field, value string) { sample[field] = value })
			for field, value := range sample {
				require.Equal(t, field+field, value)
			}
		}
	}
}

func TestAllocations(t *testing.T) {
	assert.LessOrEqual(t, unsafe.Sizeof(Hash{}), uintptr(32))
	small, large, name, buf := filled(100), filled(600), field(7), make([]byte, 0, 64)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		large.Get(name)
		small.AppendValue(buf, name)
		small.Set(name, "0123456789abcdef0123456789abcdef", DefaultLimits())
	}))
	assert.LessOrEqual(t, testing.AllocsPerRun(10, func() {
		for field := range small.All() {
			name = field
		}
	}), 1.0)
}

func TestHeapSizeIsTrue(t *testing.T) {
	for _, size := range []int{5, 40, 20_000} {
		hashes, counted := make([]Hash, 20_000/size), 0
		measured := heaptest.Growth(func() {
			for i := range hashes {
				for j := range size {
					hashes[i].Set(field(j), text(byte(i+j)), DefaultLimits())
					hashes[i].Set(field(j/2), text(byte(j)), DefaultLimits())
				}
				for j := range size / 3 {
					hashes[i].Delete(field(j))
				}
				for j := size / 2; j < size && i%2 == 0; j++ {
					hashes[i].SetDeadline(field(j), 1_800_000_000_000+int64(j))
				}
				counted += hashes[i].HeapSize()
			}
		})
		assert.InEpsilon(t, measured, counted, 0.03, size)

		h := &hashes[0]
		full := h.HeapSize()
		for j := range size - 1 {
			h.Delete(field(j))
		}
		assert.Less(t, h.HeapSize(), max(full/100, 200), size)
	}
}

func BenchmarkHash(b *testing.B) {
	for _, size := range []int{16, 512, 1_000_000} {
		h, rng := filled(size), rand.New(rand.NewPCG(1, 1))
		fields := make([]string, 1<<16)
		for i := range fields {
			fields[i] = field(rng.IntN(size))
		}
		values := [2]string{strings.Repeat("a", 32), strings.Repeat("b", 32)}
		b.Run(fmt.Sprint("Get/", size), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				h.Get(fields[uint16(i)])
			}
			b.ReportMetric(float64(h.HeapSize())/float64(size), "B/field")
		})
		b.Run(fmt.Sprint("Set/", size), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				h.Set(fields[uint16(i)], values[i>>16&1], DefaultLimits())
			}
		})
	}
}
