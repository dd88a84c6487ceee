package persist

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/lzf"
)

func putElement(e *Encoder, t Type, element Element) {
	switch t {
	case Hash:
		e.Field(string(element.Member), string(element.Value))
	case SortedSet:
		e.Scored(string(element.Member), element.Score)
	default:
		e.Member(string(element.Member))
	}
}

func randomText(rng *rand.Rand) string {
	switch size := rng.IntN(1 << rng.IntN(1+rng.IntN(19))); rng.IntN(3) {
	case 0:
		return strconv.FormatInt(int64(rng.Uint64())>>rng.IntN(64), 10)
	case 1:
		return strings.Repeat("ab", size/2)
	default:
		b := make([]byte, size)
		for i := range b {
			b[i] = byte(rng.Uint32())
		}
		return string(b)
	}
}

// putRandomKey encodes a key and returns what a reader should make of it.
func putRandomKey(e *Encoder, rng *rand.Rand) loadedKey {
	key := loadedKey{db: rng.IntN(100), name: randomText(rng), typ: String + Type(rng.IntN(5))}
	switch rng.IntN(4) {
	case 0:
		key.meta = Meta{HasExpiry: true, ExpireAt: rng.Int64(), HasIdle: true, Idle: rng.Uint64() >> rng.IntN(64)}
	case 1:
		key.meta = Meta{HasFrequency: true, Frequency: uint8(rng.Uint32())}
	}
	e.Select(key.db)
	e.Key(key.name, key.meta)
	if key.typ == String {
		key.contents = []string{randomText(rng)}
		e.String(key.contents[0])
		return key
	}
	n := 1 + rng.IntN(10)
	e.Begin(key.typ, n)
	for range n {
		member, value, score := randomText(rng), randomText(rng), rng.NormFloat64()
		putElement(e, key.typ, Element{Member: []byte(member), Value: []byte(value), Score: score})
		key.contents = append(key.contents, member+map[Type]string{Hash: "=" + value, SortedSet: fmt.Sprint("=", score)}[key.typ])
	}
	return key
}

func TestRandomRoundTrips(t *testing.T) {
	for seed := range uint64(8) {
		rng := rand.New(rand.NewPCG(seed, 0))
		options := WriterOptions{NoCompression: seed&1 != 0, NoChecksum: seed&2 != 0}
		var file bytes.Buffer
		var want []loadedKey
		w, batch := NewWriter(&file, options), NewBatch(options)
		for range 100 {
			want = append(want, putRandomKey(&w.Encoder, rng))
			batch.Reset(nil)
			for range rng.IntN(4) {
				want = append(want, putRandomKey(&batch.Encoder, rng))
			}
			records, err := batch.Bytes()
			require.NoError(t, err)
			require.Len(t, records, batch.Len())
			require.NoError(t, w.WriteBatch(records))
		}
		require.NoError(t, w.Close())
		require.LessOrEqual(t, cap(w.buf), 2*bufferSize)
		require.Equal(t, options.NoChecksum, bytes.HasSuffix(file.Bytes(), make([]byte, checksumSize)))

		got, err := load(iotest.DataErrReader(&file))
		require.NoError(t, err, "seed %d", seed)
		require.Equal(t, want, got, "seed %d", seed)
	}
}

func TestStringForms(t *testing.T) {
	repeated := strings.Repeat("a", 21)
	for text, want := range map[string]string{
		"":           "\x00",
		"-128":       "\xc0\x80",
		"128":        "\xc1\x80\x00",
		"32768":      "\xc2\x00\x80\x00\x00",
		"2147483648": str("2147483648"),
		"007":        str("007"),
		repeated[1:]: str(repeated[1:]),
		repeated:     "\xc3\x05\x15\x00a\xe0\x0b\x00",
	} {
		got, err := AppendDump([]byte("kept"), WriterOptions{}, func(e *Encoder) { e.String(text) })
		require.NoError(t, err)
		require.Equal(t, "kept"+string(payloadOf(codeString, want)), string(got))
	}
}

func TestLengthForms(t *testing.T) {
	for n, want := range map[uint64]string{
		63: "3f", 64: "4040", 16383: "7fff", 16384: "80 00004000", 1 << 32: "81 0000000100000000",
	} {
		require.Equal(t, unhex(want), string(appendLength(nil, n)))
	}
}

func TestNodesAreWrittenAsTheyAre(t *testing.T) {
	node, set := ziplistOf(strings.Repeat("a", 30), "1"), intsetOf(1, 2)
	packed, ok := lzf.Compress(nil, []byte(node))
	require.True(t, ok)

	var file bytes.Buffer
	w := NewWriter(&file, WriterOptions{NoCompression: true})
	w.Aux("a", "b")
	w.Resize(5, 0)
	for _, typ := range []Type{List, SortedSet, Hash} {
		w.Key("k", Meta{})
		w.Ziplist(typ, []byte(node))
	}
	w.Key("k", Meta{})
	w.Intset([]byte(set))
	w.Key("k", Meta{})
	w.BeginNodes(2)
	w.Node([]byte(node))
	w.CompressedNode(packed, len(node))
	require.NoError(t, w.Close())

	compressed := string([]byte{0xc3, byte(len(packed)), byte(len(node))}) + string(packed)
	require.Equal(t, fileOf("\xfa\x01a\x01b\xfb\x05\x00"+keyOf(10, str(node))+keyOf(12, str(node))+keyOf(13, str(node))+
		keyOf(11, str(set))+keyOf(14, "\x02"+str(node)+compressed)), file.Bytes())
}

func TestCompressionResumesAfterMisses(t *testing.T) {
	var batch Batch
	size := func(keys int, value string) int {
		before := batch.Len()
		for range keys {
			batch.Key("k", Meta{})
			batch.String(value)
		}
		return batch.Len() - before
	}
	const noise = "abcdefghijklmnopqrstuvwxyz"
	size(100, noise)
	require.Less(t, size(1, strings.Repeat("a", shortLen)), 20, "long strings are always tried")
	size(retryEvery, strings.Repeat("a", 60))
	require.Less(t, size(1, strings.Repeat("a", 60)), 20)
}

func TestRefusedCalls(t *testing.T) {
	for want, calls := range map[string]func(*Encoder){
		"expected a value, got a new record": func(*Encoder) {},
		"expected Member, got a new record":  func(e *Encoder) { e.Begin(Set, 2); e.Member("a") },
		"expected Field, got Member":         func(e *Encoder) { e.Begin(Hash, 1); e.Member("a") },
		"or the end, got Member":             func(e *Encoder) { e.Begin(Set, 1); e.Member("a"); e.Member("b") },
		"cannot have 0 elements":             func(e *Encoder) { e.Begin(List, 0) },
		"a string is not a collection":       func(e *Encoder) { e.Begin(String, 1) },
		"a ziplist cannot hold a set":        func(e *Encoder) { e.Ziplist(Set, nil) },
		"a score is not a number":            func(e *Encoder) { e.Begin(SortedSet, 1); e.Scored("a", math.NaN()) },
		"past the limit":                     func(e *Encoder) { e.BeginNodes(1); e.CompressedNode(nil, MaxStringLen+1) },
	} {
		var file bytes.Buffer
		w := NewWriter(&file, WriterOptions{})
		w.Key("k", Meta{})
		calls(&w.Encoder)
		require.ErrorContains(t, w.Close(), want)
		require.ErrorIs(t, checkFile(&file, ReaderOptions{}), io.ErrUnexpectedEOF)

		var batch Batch
		batch.Key("k", Meta{})
		calls(&batch.Encoder)
		_, err := batch.Bytes()
		require.ErrorContains(t, err, want)

		out, err := AppendDump([]byte("kept"), WriterOptions{}, calls)
		require.ErrorContains(t, err, want)
		require.Equal(t, "kept", string(out))
	}

	_, err := AppendDump(nil, WriterOptions{}, func(e *Encoder) { e.String("a"); e.Select(0) })
	require.ErrorContains(t, err, "one value and nothing else")

	w := NewWriter(io.Discard, WriterOptions{})
	w.Select(-1)
	require.ErrorContains(t, w.Err(), "negative")

	w = NewWriter(io.Discard, WriterOptions{})
	require.NoError(t, w.Close())
	require.ErrorContains(t, w.WriteBatch(nil), "closed")
}

var errFull = errors.New("disk full")

// smallDisk fails the write after its last good one.
type smallDisk struct{ writesLeft int }

func (d *smallDisk) Write(p []byte) (int, error) {
	if d.writesLeft--; d.writesLeft == -1 {
		return 0, errFull
	}
	return len(p), nil
}

func TestEveryFailedWriteIsReported(t *testing.T) {
	data := pairs(false)[:5000*pairSize]
	var counter smallDisk
	counter.writesLeft = 100
	require.NoError(t, savePairs(&counter, WriterOptions{}, data))
	writes := 100 - counter.writesLeft
	require.Greater(t, writes, 3)
	for good := range writes {
		disk := smallDisk{good}
		require.ErrorIs(t, savePairs(&disk, WriterOptions{}, data), errFull)
		require.Equal(t, -1, disk.writesLeft, "nothing is written after a failure")
	}
}

func TestWritingDoesNotAllocateForEachKey(t *testing.T) {
	w, value := NewWriter(io.Discard, WriterOptions{}), strings.Repeat("ab", 100)
	require.Zero(t, testing.AllocsPerRun(1000, func() {
		w.Key("k", Meta{HasExpiry: true})
		w.Begin(Hash, 1)
		w.Field("12", value)
	}))
	require.NoError(t, w.Close())
}
