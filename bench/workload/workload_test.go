package workload

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTraceAsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{
		"7\n8\n9\n8\n",
		"7\r\n8\r\n9\r\n8",
		"\ufeff7\n8\n9\n8\n",
		"\xff\xfe7\x00\n\x008\x00\n\x009\x00\n\x008\x00",
		"# key\n\n 7 \n*\n8\n09\n8\n\n",
		"7 3 0 0\n8\t1\t0\t1\n",
	} {
		ids, err := parseTrace(strings.NewReader(text))
		assert.NoError(t, err, "%q", text)
		assert.Equal(t, []uint32{0, 1, 2, 1}, ids, "%q", text)
	}
}

func TestBadTraceNamesTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"key\n1\n":                       `line 1, "key"`,
		"1\n\n2.5\n":                     "line 3",
		"1\r2\r3\r4\r":                   "CR alone",
		"1,1,0,0\n":                      "line 1",
		"1 234\n":                        "line 1",
		"1 x 0 0\n":                      "line 1",
		"1 1 0 0\n2\n":                   "earlier lines have 4",
		"1 999999999999 0 0":             "at most 100000000 requests",
		"1\n" + strings.Repeat("1", 1e5): "line 2",
		"\n":                             "no requests",
	} {
		_, err := parseTrace(strings.NewReader(text))
		assert.ErrorContains(t, err, want, "%.30q", text)
	}
}

func TestGzipTrace(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte("5\n6\n5\n"))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	path := filepath.Join(t.TempDir(), "trace.gz")

	require.NoError(t, os.WriteFile(path, packed.Bytes(), 0o666))
	ids, err := ReadTrace(path)
	require.NoError(t, err)
	assert.Equal(t, []uint32{0, 1, 0}, ids)

	require.NoError(t, os.WriteFile(path, packed.Bytes()[:packed.Len()-4], 0o666))
	_, err = ReadTrace(path)
	assert.ErrorContains(t, err, "unexpected EOF")
}

func TestKeysAndValues(t *testing.T) {
	keys := Render([]uint32{0, 42, 1<<32 - 1, 7})
	assert.Equal(t, "key:004294967295", keys.Part(1, 2).At(0))
	assert.Equal(t, Key(42), keys.At(1))
	value := Value(Key(42), 99, 32)
	assert.True(t, Belongs(value, Key(42), 32))
	assert.False(t, Belongs(value, Key(43), 32))
	assert.Equal(t, uint64(99), Stamp(value))
}

func TestZipfFallsWithRank(t *testing.T) {
	counts := make([]int, 1000)
	for _, id := range Zipf(len(counts), 200_000, 0.99) {
		counts[id]++
	}
	slices.Sort(counts)
	slices.Reverse(counts)
	assert.InEpsilon(t, 10, float64(counts[1])/float64(counts[19]), 0.15)
	assert.Positive(t, counts[999])
}
