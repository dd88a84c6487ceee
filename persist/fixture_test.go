package persist

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/intset"
	"github.com/redkit/redkit/ziplist"
)

const header = "REDIS0010"

func unhex(text string) string {
	b, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return string(b)
}

// str stores s as it is, after its length.
func str(s string) string {
	return string(appendLength(nil, uint64(len(s)))) + s
}

func sealed(data string) []byte {
	return binary.LittleEndian.AppendUint64([]byte(data), updateChecksum(0, []byte(data)))
}

func fileOf(records string) []byte { return sealed(header + records + "\xff") }

func payloadOf(code byte, value string) []byte {
	return sealed(string([]byte{code}) + value + "\x0a\x00")
}

func keyOf(code byte, value string) string {
	return string([]byte{code}) + str("k") + value
}

func ziplistOf(entries ...string) string {
	var list ziplist.List
	list.PushBack(entries...)
	return string(list.Bytes())
}

func intsetOf(members ...int64) string { return string(intset.New(members...).Bytes()) }

// listpackOf frames entries that already have their back-lengths.
func listpackOf(count uint16, entries string) string {
	head := binary.LittleEndian.AppendUint32(nil, uint32(listpackHeaderSize+len(entries)+1))
	return string(binary.LittleEndian.AppendUint16(head, count)) + entries + "\xff"
}

// contents returns a value as text: one string an element.
func contents(rec *Record) (texts []string, err error) {
	if rec.Type == String {
		return []string{string(rec.Value)}, nil
	}
	if rec.Type == Stream {
		for e := range rec.Entries() {
			texts = append(texts, fmt.Sprintf("%v%s", e.ID, e.Pairs))
		}
		return append(texts, fmt.Sprint(*rec.Stream)), nil
	}
	for e, err := range rec.Elements() {
		if err != nil {
			return nil, err
		}
		text := string(e.Member)
		switch rec.Type {
		case Hash:
			text += "=" + string(e.Value)
		case SortedSet:
			text += fmt.Sprint("=", e.Score)
		}
		if e.ExpireAt != 0 {
			text += fmt.Sprint("@", e.ExpireAt)
		}
		texts = append(texts, text)
	}
	return texts, nil
}

type loadedKey struct {
	db       int
	name     string
	meta     Meta
	typ      Type
	contents []string
}

func load(in io.Reader) (keys []loadedKey, err error) {
	r, err := NewReader(in, ReaderOptions{})
	if err != nil {
		return nil, err
	}
	for {
		rec, err := r.Next()
		if errors.Is(err, io.EOF) {
			return keys, nil
		}
		if err != nil {
			return nil, err
		}
		if rec.Kind != KindKey {
			continue
		}
		texts, err := contents(rec)
		if err != nil {
			return nil, err
		}
		keys = append(keys, loadedKey{rec.DB, string(rec.Key), rec.Meta, rec.Type, texts})
	}
}

func open(t *testing.T, file []byte) *Reader {
	t.Helper()
	r, err := NewReader(bytes.NewReader(file), ReaderOptions{})
	require.NoError(t, err)
	return r
}

func next(t *testing.T, r *Reader) *Record {
	t.Helper()
	rec, err := r.Next()
	require.NoError(t, err)
	return rec
}

var pairListpack = str(listpackOf(4, "\x81a\x02\x07\x01\x81b\x02\x832.5\x04"))

var tripleListpack = str(listpackOf(6, "\x81a\x02\x07\x01\x09\x01\x81b\x02\x80\x01\x00\x01"))

func ms(n int64) string { return string(binary.LittleEndian.AppendUint64(nil, uint64(n))) }

func rawID(ms, seq uint64) string { return string(appendRawID(nil, StreamID{ms, seq})) }

// nodeOf makes a stream's node, with master ID 5-5, from items that spaces divide.
func nodeOf(items string) string {
	var b listpackBuilder
	b.reset()
	for item := range strings.FieldsSeq(items) {
		b.string(item)
	}
	return str(rawID(5, 5)) + str(string(b.finish()))
}

// A stream has entries 5-5 and 7-0, and between them one that is deleted. Its group g has delivered 5-5 to consumer c.
var (
	streamStart   = "\x01" + nodeOf("2 1 1 f 0  2 0 0 a 4  3 1 0 b 4  0 2 -5 2 x 1 y 2 8") + "\x02\x07\x00"
	streamCounts  = "\x05\x05\x06\x05\x03"
	streamPending = "\x01" + rawID(5, 5) + ms(70) + "\x02"
	streamGroup   = streamStart + streamCounts + "\x01\x01g\x05\x05\x01" + streamPending + "\x01\x01c" + ms(90)
	streamOwned   = "\x01" + rawID(5, 5)
)

const (
	streamEntries = "stream listpack [5-5[f a] 7-0[x 1 y 2] "
	noProducers   = "\x09\x09\x00\x00\x00"
	activeAt80    = streamEntries + "{7-0 6-5 3 [{g 5-5 1 [{c 90 80}] [{5-5 0 70 2}]}]}]"
)

// values has a value for every code that is read.
var values = []struct {
	code  byte
	value string
	want  string
}{
	{0, str("text"), "string plain [text]"},
	{0, "\x81\x00\x00\x00\x00\x00\x00\x00\x02hi", "string plain [hi]"},
	{0, "\xc0\x80", "string plain [-128]"},
	{0, "\xc1\x00\x80", "string plain [-32768]"},
	{0, "\xc2\xff\xff\xff\x7f", "string plain [2147483647]"},
	{0, "\xc3\x07\x0f\x02abc\xe0\x03\x02", "string plain [abcabcabcabcabc]"},
	{1, "\x02\x01a\xc0\x05", "list plain [a 5]"},
	{2, "\x02\x01a\x01b", "set plain [a b]"},
	{3, "\x03\x01a\x031.5\x01b\xfe\x01c\xff", "zset plain [a=1.5 b=+Inf c=-Inf]"},
	{4, "\x02\xc0\x01\xc0\x02\x01f\x00", "hash plain [1=2 f=]"},
	{5, "\x01\x01a" + unhex("00 00 00 00 00 00 f8 bf"), "zset plain [a=-1.5]"},
	{9, str("\x02\x01f\x01\x02v..\x01g\xfe\x02\x00\x00\x00\x00ww\xff"), "hash zipmap [f=v g=ww]"},
	{9, str("\xfe\x01f\x00\x00\xff"), "hash zipmap [f=]"},
	{10, str(ziplistOf("a", "-70000")), "list ziplist [a -70000]"},
	{11, str(intsetOf(3, -1<<40)), "set intset [-1099511627776 3]"},
	{12, str(ziplistOf("1", "2", "b", "inf")), "zset ziplist [1=2 b=+Inf]"},
	{13, str(ziplistOf("1", "2", "f", "")), "hash ziplist [1=2 f=]"},
	{14, "\x03" + str(ziplistOf()) + str(ziplistOf("a", "b")) + str(ziplistOf("c")), "list ziplist [a b c]"},
	{16, pairListpack, "hash listpack [a=7 b=2.5]"},
	{17, pairListpack, "zset listpack [a=7 b=2.5]"},
	{18, "\x03\x02" + pairListpack + "\x01\x03big\x01\x00", "list listpack [a 7 b 2.5 big ]"},
	{
		20, str(listpackOf(0xffff, unhex("d000 02  cfff 02  f1 0080 03  f2 000080 04  f3 00000080 05  f4 ffffffffffffff7f 09  e001 78 03"))),
		"set listpack [-4096 4095 -32768 -8388608 -2147483648 9223372036854775807 x]",
	},
	{22, "\x02\x09\x01a\x01b\x00\x01c\x01d", "hash plain [a=b@9 c=d]"},
	{23, tripleListpack, "hash listpack [a=7@9 b=]"},
	{24, ms(100) + "\x02\x09\x01a\x01b\x00\x01c\x01d", "hash plain [a=b@108 c=d]"},
	{25, ms(3) + tripleListpack, "hash listpack [a=7@9 b=]"},
	{15, "\x00\x00\x00\x00\x00", "stream listpack [{0-0 0-0 0 []}]"},
	{
		15, streamStart + "\x01\x01g\x05\x05" + streamPending + "\x01\x01c" + ms(90) + streamOwned,
		streamEntries + "{7-0 0-0 2 [{g 5-5 1 [{c 90 90}] [{5-5 0 70 2}]}]}]",
	},
	{19, streamGroup + streamOwned + "\xfa" + str(activeTimesAux) + str(ms(80)), activeAt80},
	{21, streamGroup + ms(80) + streamOwned, activeAt80},
	{26, streamGroup + ms(80) + streamOwned + noProducers, activeAt80},
	{27, streamGroup + ms(80) + streamOwned + "\x00" + noProducers, activeAt80},
}

// everything is a file with every value and every other record.
func everything() []byte {
	records := "\xfa\x01a\x01b\xfe\x01\xfb\x02\x01\xf4\x01\x02\x03\xf5\x02#!\xfc12345678\xf8\x01\xf9\x02"
	for _, v := range values {
		records += keyOf(v.code, v.value)
	}
	return fileOf(records)
}
