package resp

import (
	"bytes"
	"io"
	"math"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// In the replies, | stands for CRLF.
var replyCases = []struct {
	write        func(*Writer)
	resp2, resp3 string
}{
	{(*Writer).OK, "+OK|", "+OK|"},
	{func(w *Writer) { w.Simple("a\nb") }, "+a b|", "+a b|"},
	{func(w *Writer) { w.Error("ERR \r\n+OK") }, "-ERR   +OK|", "-ERR   +OK|"},
	{func(w *Writer) { w.Int(math.MinInt64) }, ":-9223372036854775808|", ":-9223372036854775808|"},
	{func(w *Writer) { w.Array(4); w.Int(9); w.Int(10); w.Int(99); w.Int(100) }, "*4|:9|:10|:99|:100|", "*4|:9|:10|:99|:100|"},
	{func(w *Writer) { w.Bulks([]string{"", "\r\n"}) }, "*2|$0||$2|||", "*2|$0||$2|||"},
	{func(w *Writer) { w.BulkUint(math.MaxUint64) }, "$20|18446744073709551615|", "$20|18446744073709551615|"},
	{(*Writer).Null, "$-1|", "_|"},
	{(*Writer).NullArray, "*-1|", "_|"},
	{func(w *Writer) { w.Push(2); w.Bool(true); w.Bool(false) }, "*2|:1|:0|", ">2|#t|#f|"},
	{func(w *Writer) { w.Set(2); w.Double(5e18); w.Double(math.Inf(-1)) }, "*2|$5|5e+18|$4|-inf|", "~2|,5e+18|,-inf|"},
	{func(w *Writer) { w.BigNumber("123") }, "$3|123|", "(123|"},
	{func(w *Writer) { w.Verbatim("txt", "hi") }, "$2|hi|", "=6|txt:hi|"},
	{func(w *Writer) { w.Map(1); w.Int(1); w.Int(2) }, "*2|:1|:2|", "%1|:1|:2|"},
	{func(w *Writer) { w.Pairs(1); w.Pair(); w.Int(1); w.Int(2) }, "*2|:1|:2|", "*1|*2|:1|:2|"},
	{func(w *Writer) {
		outer := w.Defer()
		w.EndMap(w.Defer(), 0)
		inner := w.Defer()
		w.Int(1)
		w.EndArray(w.Defer(), 0)
		w.EndArray(inner, 2)
		w.EndMap(outer, 1)
	}, "*2|*0|*2|:1|*0|", "%1|%0|*2|:1|*0|"},
}

func crlf(text string) string { return strings.ReplaceAll(text, "|", "\r\n") }

func TestWriteAndReadBack(t *testing.T) {
	for _, c := range replyCases {
		for resp3, want := range map[bool]string{false: crlf(c.resp2), true: crlf(c.resp3)} {
			w := Writer{RESP3: resp3}
			assert.Zero(t, testing.AllocsPerRun(5, func() {
				w.Buf = w.Buf[:0]
				c.write(&w)
			}), want)
			assert.Equal(t, want, string(w.Buf))

			v, err := Decode([]byte(want))
			require.NoError(t, err, want)
			w.Buf = nil
			w.Value(v)
			assert.Equal(t, want, string(w.Buf))

			for cut := 1; cut < len(want); cut++ {
				_, err = Decode([]byte(want[:cut]))
				assert.ErrorIs(t, err, io.ErrUnexpectedEOF, "%q", want[:cut])
			}
		}
	}
}

func TestReadStream(t *testing.T) {
	long := strings.Repeat("x", 10_000)
	r := NewReader(iotest.OneByteReader(strings.NewReader("|1\r\n" + crlf("+a|+b|%1|:1|#t|!5|ERR x|=5|mkd:a|*-1|$10000|"+long+"|"))))
	for _, want := range []string{`%[:1 #1]`, `-"ERR x"`, `=mkd"a"`, `*nil`, `"` + long + `"`} {
		v, err := r.Read()
		require.NoError(t, err)
		assert.Equal(t, want, v.String())
	}
	_, err := r.Read()
	assert.Equal(t, io.EOF, err)
}

func TestReadRefuses(t *testing.T) {
	for _, input := range []string{
		"|", "+a\n", "+a\rb|", "?1|", "N|", ":1x|", "$-2|", "*-2|", "%-1|", "$?|", "#x|", "_x|", "$1|ab|", "=2|ab|", "+a|+b|",
		"%9223372036854775807|", strings.Repeat("*1|", MaxDepth+1) + ":1|",
	} {
		_, err := Decode([]byte(crlf(input)))
		assert.ErrorAs(t, err, new(ProtocolError), "%.40q", input)
	}
}

func TestReadTrustsNoLength(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, input := range []string{"$2000000000|abc", "*2000000000|:1|"} {
		_, err := Decode([]byte(crlf(input)))
		assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
	}
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

// What the reader accepts, the writer writes in a form that reads back and is then stable.
func FuzzRead(f *testing.F) {
	for _, c := range replyCases {
		f.Add([]byte(crlf(c.resp2)), false)
		f.Add([]byte(crlf(c.resp3)), true)
	}
	f.Fuzz(func(t *testing.T, input []byte, resp3 bool) {
		v, err := NewReader(bytes.NewReader(input)).Read()
		if err != nil {
			return
		}
		first, second := Writer{RESP3: resp3}, Writer{RESP3: resp3}
		first.Value(v)
		v, err = Decode(first.Buf)
		require.NoError(t, err)
		second.Value(v)
		require.Equal(t, first.Buf, second.Buf)
	})
}

func BenchmarkWriteBulk(b *testing.B) {
	var w Writer
	value := strings.Repeat("v", 32)
	for b.Loop() {
		w.Buf = w.Buf[:0]
		w.Bulk(value)
	}
}
