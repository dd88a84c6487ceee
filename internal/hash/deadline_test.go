package hash

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/expire"
)

// pointerOffsets lists where the garbage collector finds pointers in a struct of pointers and integers.
func pointerOffsets(t reflect.Type, base uintptr) (offsets []uintptr) {
	if kind := t.Kind(); kind == reflect.Pointer || kind == reflect.UnsafePointer {
		return []uintptr{base}
	}
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		offsets = append(offsets, pointerOffsets(t.Field(i).Type, base+t.Field(i).Offset)...)
	}
	return offsets
}

func TestOverlayMatchesTheStore(t *testing.T) {
	hash, over := reflect.TypeFor[Hash](), reflect.TypeFor[overlay]()
	assert.Equal(t, hash.Size(), over.Size())
	assert.Equal(t, pointerOffsets(hash, 0), pointerOffsets(over, 0))
}

// runDeadlineModel reads triples of bytes as operations, and mirrors them on a map.
func runDeadlineModel(t *testing.T, entries uint8, program []byte) {
	t.Helper()
	limits := Limits{Entries: int(entries), Value: 64}
	var h Hash
	model := map[string]Field{}
	for ; len(program) >= 3; program = program[3:] {
		name, deadline := text(program[1]), int64(program[2])
		was, present := model[name]
		bound := h.HeapSize() + h.DeadlineGrowth([]string{name}, deadline)
		var old Field
		switch program[0] % 16 {
		case 0:
			require.Equal(t, present, h.Take(name, &old))
			require.Equal(t, was.Deadline, old.Deadline)
			delete(model, name)
		case 1:
			for _, dead := range h.RemoveDead(nil, deadline/4, 3) {
				require.True(t, expire.Passed(model[dead].Deadline, deadline/4))
				delete(model, dead)
			}
		case 2:
			original := h
			h = h.At(deadline).Clone()
			original.Put(Field{name, "changed", 7}, limits, nil)
		case 3:
			checkView(t, h.At(deadline), model, deadline)
		case 4, 5, 6:
			if present {
				require.Equal(t, was.Deadline, h.SetDeadline(name, deadline))
				require.True(t, deadline == expire.None || h.HeapSize() <= bound)
				model[name] = Field{name, was.Value, deadline}
			}
		case 7:
			deadline = expire.None
			fallthrough
		default:
			model[name] = Field{name, text(program[0]), deadline}
			require.Equal(t, !present, h.Put(model[name], limits, &old))
			require.Equal(t, [2]any{was.Value, was.Deadline}, [2]any{old.Value, old.Deadline})
		}
	}
	require.NoError(t, h.Check())
	checkView(t, &h, model, 0)
}

func checkView(t *testing.T, h *Hash, model map[string]Field, now int64) {
	t.Helper()
	live, soonest, end, endless := maps.Clone(model), expire.None, expire.None, false
	for name, f := range model {
		end, endless = max(end, f.Deadline), endless || f.Deadline == expire.None
		if expire.Passed(f.Deadline, now) {
			delete(live, name)
		} else if expire.Sooner(f.Deadline, soonest) {
			soonest = f.Deadline
		}
		value, ok := h.Get(name)
		if want, alive := live[name]; ok != alive || h.Contains(name) != alive || value != want.Value || h.Deadline(name) != want.Deadline {
			t.Fatalf("at %d, %v reads as %q, %v", now, f, value, ok)
		}
	}
	if endless {
		end = expire.None
	}
	require.Equal(t, [3]int64{int64(len(live)), soonest, end}, [3]int64{int64(h.Len()), h.Soonest(), h.End()})

	listed, scanned := map[string]Field{}, map[string]Field{}
	for f := range h.Fields() {
		listed[f.Name] = f
	}
	for cursor, more := uint64(0), true; more; more = cursor != 0 {
		cursor = h.Scan(cursor, 10, func(name, value string) { scanned[name] = Field{name, value, h.Deadline(name)} })
	}
	require.True(t, maps.Equal(live, listed) && maps.Equal(live, scanned))

	rng := rand.New(rand.NewPCG(1, uint64(now)))
	for _, n := range []int{2, 300} {
		sample := maps.Collect(h.Sample(n, rng))
		require.Len(t, sample, min(n, len(live)))
		maps.Insert(sample, h.Draw(n, rng))
		for name, value := range sample {
			if f, alive := live[name]; !alive || f.Value != value {
				t.Fatalf("at %d, %q is picked", now, name)
			}
		}
	}
	_, _, ok := h.Random(rng)
	require.Equal(t, len(live) > 0, ok)
}

func FuzzDeadlines(f *testing.F) {
	f.Add(uint8(2), []byte{8, 0, 5, 8, 1, 9, 3, 0, 6, 7, 2, 0, 2, 0, 6, 4, 1, 0, 1, 0, 99, 3, 0, 6})
	f.Fuzz(runDeadlineModel)
}

func TestRandomDeadlines(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	for _, entries := range []uint8{0, 4, 255} {
		for _, size := range []int{10, 30, 100, 800} {
			program := make([]byte, 3*size)
			_, _ = random.Read(program)
			runDeadlineModel(t, entries, program)
		}
	}
}

func TestLosingTheLastDeadlineFreesItsMemory(t *testing.T) {
	for _, n := range []int{3, 1000} {
		h := filled(n)
		plain := h.HeapSize()
		for _, deadline := range []int64{5, expire.None} {
			for i := range n {
				h.SetDeadline(field(i), deadline)
			}
			assert.Equal(t, deadline != expire.None, h.Timed())
		}
		assert.Equal(t, plain, h.HeapSize())
	}
}

func TestDeadlinesAreBroughtWithinRange(t *testing.T) {
	h := filled(2)
	h.SetDeadline(field(0), -5)
	h.SetDeadline(field(1), 1<<62)
	assert.Equal(t, [2]int64{1, MaxDeadline}, [2]int64{h.Soonest(), h.End()})
}

func TestAViewPicksLiveFieldsEvenly(t *testing.T) {
	const n, draws = 1000, 20_000
	for _, c := range []struct{ live, untimed int }{{40, 20}, {40, 0}, {3, 0}} {
		h := filled(n)
		for i := c.untimed; i < n; i++ {
			h.SetDeadline(field(i), int64(n-i))
		}
		view, rng, counts := h.At(int64(n-c.live+1)), rand.New(rand.NewPCG(1, 2)), map[string]int{}
		for range draws {
			name, value, _ := view.Random(rng)
			counts[name+value]++
		}
		require.Len(t, counts, c.live)
		for i := range c.live {
			assert.Greater(t, counts[field(i)+field(i)+field(i)], draws/c.live*7/10, c)
		}
	}
}

func BenchmarkRandomAmongTheDead(b *testing.B) {
	h, rng := timedHashOf(100_003), rand.New(rand.NewPCG(1, 2))
	view := h.At(h.End() - 1000)
	for b.Loop() {
		view.Random(rng)
	}
}

func timedHashOf(n int) *Hash {
	h := filled(n)
	for i := range n {
		h.SetDeadline(field(i), 1_800_000_000_000+int64(i)*7919%1_000_003)
	}
	return h
}

func BenchmarkSetDeadline(b *testing.B) {
	for _, n := range []int{10, 1000, 1_000_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			h, names := timedHashOf(n), make([]string, min(n, 1<<16))
			for i := range names {
				names[i] = field(rand.IntN(n))
			}
			for i := 0; b.Loop(); i++ {
				h.SetDeadline(names[i%len(names)], 1_800_002_000_000+int64(i))
			}
			b.ReportMetric(float64(h.HeapSize())/float64(n), "B/field")
		})
	}
}
