package persist

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	benchKeys = 1 << 16
	keySize   = 16
	pairSize  = keySize + 32
)

// pairs returns keys and values end to end. The values are random letters, or
// padded numbers that LZF shrinks.
func pairs(compressible bool) string {
	rng := rand.New(rand.NewPCG(1, 2))
	var b strings.Builder
	for i := range benchKeys {
		fmt.Fprintf(&b, "key:%012d", i)
		if compressible {
			fmt.Fprintf(&b, "value:%026d", i)
			continue
		}
		for range pairSize - keySize {
			b.WriteByte('a' + byte(rng.IntN(26)))
		}
	}
	return b.String()
}

func savePairs(out io.Writer, options WriterOptions, data string) error {
	w := NewWriter(out, options)
	for ; data != ""; data = data[pairSize:] {
		w.Key(data[:keySize], Meta{})
		w.String(data[keySize:pairSize])
	}
	return w.Close()
}

// checkFile reads a file to its end and keeps nothing.
func checkFile(in io.Reader, options ReaderOptions) error {
	r, err := NewReader(in, options)
	for err == nil {
		_, err = r.Next()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func BenchmarkStringKeys(b *testing.B) {
	for _, c := range []struct {
		name    string
		data    string
		options WriterOptions
	}{
		{"random", pairs(false), WriterOptions{}},
		{"compressible", pairs(true), WriterOptions{}},
		{"compression off", pairs(false), WriterOptions{NoCompression: true}},
	} {
		var file bytes.Buffer
		require.NoError(b, savePairs(&file, c.options, c.data))
		run := func(name string, pass func() error) {
			b.Run(name+"/"+c.name, func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, pass())
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/benchKeys, "ns/key")
			})
		}
		run("write", func() error { return savePairs(io.Discard, c.options, c.data) })
		run("read", func() error { return checkFile(bytes.NewReader(file.Bytes()), ReaderOptions{}) })
	}
}

func BenchmarkChecksum(b *testing.B) {
	data := []byte(pairs(false)[:bufferSize])
	b.SetBytes(bufferSize)
	for b.Loop() {
		updateChecksum(0, data)
	}
}
