package persist

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func TestChecksum(t *testing.T) {
	require.Equal(t, uint64(0xe9c6d914c4b8d9ca), updateChecksum(0, []byte("123456789")))

	data := everything()
	var crc uint64
	for i, b := range data {
		require.Equal(t, crc, updateChecksum(0, data[:i]))
		crc = updateChecksum(crc, []byte{b})
	}
}

func TestCutAtEveryByte(t *testing.T) {
	file := everything()
	for n := range file {
		_, err := load(bytes.NewReader(file[:n]))
		require.ErrorIs(t, err, io.ErrUnexpectedEOF, "cut at %d", n)
		require.ErrorIs(t, err, ErrCorrupt)
		var where *ReadError
		require.ErrorAs(t, err, &where)
		require.LessOrEqual(t, where.Offset, int64(n))
	}
}

func TestEveryFlippedBitIsNoticed(t *testing.T) {
	file, payload := everything(), payloadOf(codeHashListpack, pairListpack)
	flipped := func(data []byte, bit int) []byte {
		data = slices.Clone(data)
		data[bit/8] ^= 1 << (bit % 8)
		return data
	}
	for bit := range 8 * len(file) {
		require.Error(t, checkFile(bytes.NewReader(flipped(file, bit)), ReaderOptions{RequireChecksum: true}), "bit %d", bit)
	}
	for bit := range 8 * len(payload) {
		_, err := ParseDump(flipped(payload, bit))
		require.ErrorIs(t, err, ErrChecksum)
		_, err = ParseDump(payload[:bit/8])
		require.ErrorIs(t, err, ErrCorrupt)
	}
}

// ascending returns the items of n entries that have their master's one field.
func ascending(n int) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(" 2 " + strconv.Itoa(i) + " 0 v 4")
	}
	return b.String()
}

func TestMalformedValues(t *testing.T) {
	for _, c := range []struct {
		code        byte
		value, want string
	}{
		{0, "\x82", "no length starts with 0x82"},
		{0, "\xc4", "no length starts with 0xc4"},
		{0, "\xc3\x02\x04\x20\x00", "lzf"},
		{1, "\xc0", "no length starts with 0xc0"},
		{3, "\x01\x01a\xfd", "not a number"},
		{3, "\x01\x01a\x02no", `not a number: "no"`},
		{5, "\x01\x01a" + unhex("01 00 00 00 00 00 f8 7f"), "not a number"},
		{9, str("\x01\x01f\x01\x09v\xff"), "zipmap: entry 1"},
		{9, str("\x01\x01f\x01\xff"), "zipmap: entry 1"},
		{9, str("\x01\xfe\x00\xff"), "zipmap: entry 0"},
		{9, str("\x02\x01f\x01\x00v\xff"), "not the stated 2"},
		{9, str("\x00\x01f\xff"), "has no value"},
		{9, str("\x00"), "no end mark"},
		{9, str("\x00\xff"), "zipmap is empty"},
		{10, str("junk"), "ziplist"},
		{11, str(intsetOf()), "intset is empty"},
		{11, str(unhex("02000000 02000000 0900 0300")), "intset"},
		{12, str(ziplistOf("a", "1", "b", "nan")), "not a number"},
		{13, str(ziplistOf("f")), "has no value"},
		{14, "\x02" + str(ziplistOf("a")) + str("junk"), "ziplist"},
		{16, str(listpackOf(1, "\x01\x01")), "has no value"},
		{17, str(listpackOf(2, "\x01\x01\x80\x01")), "not a number"},
		{18, "\x01\x03" + pairListpack, "container 3"},
		{20, str(listpackOf(2, "\x01\x01")), "not the stated 2"},
		{20, str(listpackOf(1, "\x01\x02")), "back-length"},
		{20, str(listpackOf(1, "\x01")), "back-length"},
		{20, str(listpackOf(1, "\xf5\x01")), "unknown encoding"},
		{20, str(listpackOf(1, "\xc0")), "past the end"},
		{20, str(listpackOf(1, "\xf0\xff\xff\xff\xff\x05")), "past the end"},
		{20, str(listpackOf(1, "\x01\x01") + "\xff"), "do not match its size"},
		{24, ms(-9) + "\x01\x02\x01a\x01b", "deadline is out of range"},
		{24, ms(MaxFieldExpiry) + "\x01\x02\x01a\x01b", "deadline is out of range"},
		{25, ms(0) + pairListpack, "no deadline"},
		{25, ms(0) + str(listpackOf(3, "\x01\x01\x01\x01\x81a\x02")), "deadline is out of range"},
		{15, "\x01\x01x" + pairListpack, "ID has 1 bytes"},
		{15, "\x01" + nodeOf(""), "node is malformed"},
		{15, "\x01" + nodeOf("2 0 1 f 0  2 0 0 a 4"), "node is malformed"},
		{15, "\x01" + nodeOf("1 0 1 f 0  3 0 0 a 4"), "node is malformed"},
		{15, "\x01" + nodeOf("1 0 1 f 1  2 0 0 a 4"), "node is malformed"},
		{15, "\x01" + nodeOf("1 0 1 f 0  2 0 0 a 5"), "node is malformed"},
		{15, "\x01" + nodeOf("1 0 1 f 0  2 x 0 a 4"), "node is malformed"},
		{15, "\x01" + nodeOf("1 0 1 f 0  2 0 -1 a 4"), "node is malformed"},
		{15, "\x01" + nodeOf("1 0 1 f 0  0 0 0 0 4"), "node is malformed"},
		{15, "\x01" + nodeOf("1 0 -1 0"), "node is malformed"},
		{15, "\x01" + nodeOf("1 0 1 f 0  0 0 0 -9223372036854775807 a b 6"), "node is malformed"},
		{15, "\x01" + nodeOf("2 0 1 f 0  2 0 0 a 4  2 0 0 a 4"), "out of order"},
		{15, "\x01" + nodeOf("3000 0 1 "+strings.Repeat("f", 50_000)+" 0"+ascending(3000)), "expands past the limit"},
		{15, "\x01" + nodeOf("1 0 1 f 0  2 0 0 a 4") + "\x01\x05\x04\x00", "past the stream's last ID"},
		{19, streamStart + "\x00\x00\x00\x00\x01\x00", "more entries than were added"},
		{19, streamGroup + "\x00", "has no owner"},
		{19, streamGroup + "\x01" + rawID(7, 0), "7-0 is not pending"},
		{19, streamGroup + "\x02" + rawID(5, 5) + rawID(5, 5), "two owners"},
		{19, streamGroup + streamOwned + "\xfa" + str(activeTimesAux) + str("short"), "active times"},
		{99, "", "unknown type code 99"},
	} {
		file := fileOf(keyOf(c.code, c.value))
		_, loadErr := load(bytes.NewReader(file))
		_, dumpErr := ParseDump(payloadOf(c.code, c.value))
		for _, err := range []error{loadErr, dumpErr, checkFile(bytes.NewReader(file), ReaderOptions{})} {
			require.ErrorIs(t, err, ErrCorrupt, c.want)
			require.ErrorContains(t, err, c.want)
		}
	}
}

func TestMalformedRecords(t *testing.T) {
	for records, want := range map[string]string{
		"\xfe\x80\xff\xff\xff\xff":     "database number 4294967295",
		"\xf4\x80\x00\x00\x40\x00\x00": "slot number 16384",
		"\xfc12345678":                 "has no key",
	} {
		require.ErrorContains(t, checkFile(bytes.NewReader(fileOf(records)), ReaderOptions{}), want)
	}
}

func TestEmptyCollections(t *testing.T) {
	for code, value := range map[byte]string{
		codeList:         "\x00",
		codeSortedSet:    "\x00",
		codeHashZiplist:  str(ziplistOf()),
		codeListZiplists: "\x02" + str(ziplistOf()) + str(ziplistOf()),
		codeSetListpack:  str(listpackOf(0, "")),
	} {
		r := open(t, fileOf(keyOf(code, value)+keyOf(codeString, str("v"))))
		require.Equal(t, KindEmptyKey, next(t, r).Kind)
		require.Equal(t, "v", string(next(t, r).Value))

		_, err := ParseDump(payloadOf(code, value))
		require.ErrorIs(t, err, ErrCorrupt)
		require.ErrorContains(t, err, "empty")
	}
}

func TestDumpPayloads(t *testing.T) {
	rec, err := ParseDump([]byte(unhex("111111000000040081780205018179020601ff0b00421b1dca8588184f")))
	require.NoError(t, err)
	texts, err := contents(rec)
	require.NoError(t, err)
	require.Equal(t, []string{"x=5", "y=6"}, texts)

	for payload, want := range map[string]string{
		unhex("1407070000000000ff0b002b78475d0d6c1434"):           "empty",
		unhex("0b0c0200000002000000090003000b00b1a7c65d5e734fe7"): "intset",
		string(payloadOf(codeString, "\x01ab")):                   "1 bytes follow",
		string(payloadOf(codeString, "\x02a")):                    "unexpected EOF",
		string(payloadOf(28, "")):                                 "unsupported type: array",
		string(sealed("\x00\x01a\x0f\x00")):                       "unknown RDB version 15",
	} {
		_, err := ParseDump([]byte(payload))
		require.ErrorContains(t, err, want)
	}
}

func TestFalseLengthsAllocateLittle(t *testing.T) {
	const gigabyte, huge = "\x80\x40\x00\x00\x00", "\x81\xff\xff\xff\xff\xff\xff\xff\xff"
	for _, record := range []string{
		"\x00" + gigabyte,
		keyOf(codeString, gigabyte),
		keyOf(codeString, huge),
		keyOf(codeString, "\xc3\x02"+gigabyte),
		keyOf(codeString, "\xc3"+gigabyte+gigabyte),
		keyOf(codeHash, huge),
		keyOf(codeStream, huge),
		keyOf(codeStream, streamStart+huge),
		keyOf(codeStream, streamStart+"\x01\x01g\x00\x00"+huge),
		keyOf(codeListZiplists, huge),
	} {
		file := fileOf(record + strings.Repeat("x", 100_000))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := checkFile(bytes.NewReader(file), ReaderOptions{})
		runtime.ReadMemStats(&after)
		require.ErrorIs(t, err, ErrCorrupt)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
	}
}

// FuzzReader checks that no input panics, that the outcome depends neither on how
// the bytes arrive nor on whether values are read, and that what loads can be saved.
func FuzzReader(f *testing.F) {
	for _, v := range values {
		f.Add([]byte(keyOf(v.code, v.value)))
	}
	for _, u := range unsupportedRecords {
		f.Add([]byte(u.record))
	}
	whole := everything()
	f.Add(whole[len(header) : len(whole)-checksumSize-1])
	f.Fuzz(func(t *testing.T, records []byte) {
		if rec, err := ParseDump(sealed(string(records) + "\x0a\x00")); err == nil {
			texts, err := contents(rec)
			require.NoError(t, err)
			require.NotEmpty(t, texts)
		}

		file := fileOf(string(records))
		keys, err := load(bytes.NewReader(file))
		slowKeys, slowErr := load(iotest.OneByteReader(bytes.NewReader(file)))
		require.Equal(t, keys, slowKeys)
		require.Equal(t, err, slowErr)
		require.Equal(t, err, checkFile(bytes.NewReader(file), ReaderOptions{}))
		if skipErr := checkFile(bytes.NewReader(file), ReaderOptions{SkipUnsupported: true}); !errors.Is(err, errors.ErrUnsupported) {
			require.Equal(t, err, skipErr)
		}
		if err != nil {
			return
		}
		again, err := load(bytes.NewReader(rewrite(t, file)))
		require.NoError(t, err)
		require.Equal(t, keys, again)
	})
}

// rewrite copies the keys of a valid file into a new one, element by element.
func rewrite(t *testing.T, file []byte) []byte {
	t.Helper()
	keys, err := load(bytes.NewReader(file))
	require.NoError(t, err)
	var out bytes.Buffer
	r, w := open(t, file), NewWriter(&out, WriterOptions{Target: Redis74})
	for _, key := range keys {
		rec := next(t, r)
		for rec.Kind != KindKey {
			rec = next(t, r)
		}
		w.Select(rec.DB)
		w.Key(key.name, rec.Meta)
		switch {
		case rec.Type == String:
			w.String(string(rec.Value))
		case rec.Type == Stream:
			w.Stream(rec.Stream, collect(rec).all)
		case rec.FieldTTLs:
			w.BeginExpiring(len(key.contents), 1)
		default:
			w.Begin(rec.Type, len(key.contents))
		}
		for e, err := range rec.Elements() {
			if require.NoError(t, err); rec.FieldTTLs {
				w.ExpiringField(string(e.Member), string(e.Value), e.ExpireAt)
			} else {
				putElement(&w.Encoder, rec.Type, e)
			}
		}
	}
	require.NoError(t, w.Close())
	return out.Bytes()
}
