package persist

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func TestEveryEncoding(t *testing.T) {
	for _, v := range values {
		dumped, err := ParseDump(payloadOf(v.code, v.value))
		require.NoError(t, err, v.want)
		for _, rec := range []*Record{dumped, next(t, open(t, fileOf(keyOf(v.code, v.value))))} {
			texts, err := contents(rec)
			require.NoError(t, err)
			require.Equal(t, v.want, fmt.Sprint(rec.Type, rec.Encoding, texts))
		}
	}
}

func TestBothBackLengthWidths(t *testing.T) {
	for size, spellings := range map[int][]string{
		16383:   {"\x7f\xff", "\x00\xff\xff"},
		2097151: {"\x7f\xff\xff", "\x00\xff\xff\xff"},
	} {
		text := strings.Repeat("x", size-5)
		head := string([]byte{0xf0, byte(len(text)), byte(len(text) >> 8), byte(len(text) >> 16), 0})
		for _, back := range spellings {
			keys, err := load(bytes.NewReader(fileOf(keyOf(codeSetListpack, str(listpackOf(2, head+text+back+"\xdf\xff\x02"))))))
			require.NoError(t, err)
			require.Equal(t, []string{text, "-1"}, keys[0].contents)
		}
	}
}

func TestRecordsAndMeta(t *testing.T) {
	r := open(t, fileOf("\xfe\x03\xfb\x05\x02\xf4\x7f\xff\x04\x01"+
		"\xfc\x01\x02\x00\x00\x00\x00\x00\x00\xf8\x41\x00\x00\x01a\x01x"+
		"\xfa\x04bits\xc0\x40"+
		"\xfd\x02\x00\x00\x00\xf9\xc8\x02\x01b\x01\x01y"))
	for _, want := range []Record{
		{Kind: KindSelect},
		{Kind: KindResize, Count: 5, Expiring: 2},
		{Kind: KindSlot, Slot: 16383, Count: 4, Expiring: 1},
		{
			Kind: KindKey, Type: String, Encoding: Plain, Key: []byte("a"), Value: []byte("x"),
			Meta: Meta{ExpireAt: 513, HasExpiry: true, Idle: 256, HasIdle: true},
		},
		{Kind: KindAux, Key: []byte("bits"), Value: []byte("64")},
		{
			Kind: KindKey, Type: Set, Encoding: Plain, Key: []byte("b"), Count: 1,
			Meta: Meta{ExpireAt: 2000, HasExpiry: true, Frequency: 200, HasFrequency: true},
		},
	} {
		want.DB, want.reader = 3, r
		require.Equal(t, want, *next(t, r))
	}
	for range 2 {
		_, err := r.Next()
		require.Same(t, io.EOF, err)
	}
}

func TestHeaders(t *testing.T) {
	for text, version := range map[string]int{"REDIS0005": 5, "REDIS0014": 14, "VALKEY080": 80} {
		file := sealed(text + "\xff")
		require.Equal(t, version, open(t, file).Version())
		require.NoError(t, checkFile(bytes.NewReader(file), ReaderOptions{RequireChecksum: true}))
	}
	for text, want := range map[string]error{
		"REDIS0000": ErrVersion, "REDIS0015": ErrVersion, "REDIS0080": ErrVersion, "VALKEY081": ErrVersion,
		"REDIS+010": ErrCorrupt, "000000010": ErrCorrupt, "REDIS": io.ErrUnexpectedEOF, "": io.ErrUnexpectedEOF,
	} {
		_, err := NewReader(strings.NewReader(text), ReaderOptions{})
		require.ErrorIs(t, err, want, text)
	}
}

func TestMissingChecksum(t *testing.T) {
	for _, file := range []string{"REDIS0004\xff", header + "\xff" + strings.Repeat("\x00", 8)} {
		require.NoError(t, checkFile(strings.NewReader(file), ReaderOptions{}))
		require.ErrorIs(t, checkFile(strings.NewReader(file), ReaderOptions{RequireChecksum: true}), ErrChecksum)
	}
}

func TestRestAndOffset(t *testing.T) {
	file, tail := everything(), strings.Repeat("*1\r\n$4\r\nPING\r\n", 10000)
	r := open(t, append(file, tail...))
	var err error
	for err == nil {
		_, err = r.Next()
	}
	require.Same(t, io.EOF, err)
	require.Equal(t, int64(len(file)), r.Offset())
	rest, err := io.ReadAll(r.Rest())
	require.NoError(t, err)
	require.Equal(t, tail, string(rest))
}

func TestSourceErrors(t *testing.T) {
	file, broken := everything(), errors.New("disk on fire")
	after := func(n int) error {
		return checkFile(io.MultiReader(bytes.NewReader(file[:n]), iotest.ErrReader(broken)), ReaderOptions{})
	}
	require.NoError(t, after(len(file)), "nothing past the end is asked for")
	require.ErrorIs(t, after(100), broken)
	require.NotErrorIs(t, after(100), ErrCorrupt)
}

func TestBreakingOutKeepsThePlace(t *testing.T) {
	r := open(t, everything())
	keys := 0
	for {
		rec, err := r.Next()
		if err != nil {
			require.Same(t, io.EOF, err)
			break
		}
		for _, err := range rec.Elements() {
			require.NoError(t, err)
			break
		}
		if rec.Kind == KindKey {
			keys++
		}
	}
	require.Len(t, values, keys)
}

func TestAdoptingNodes(t *testing.T) {
	first, second := ziplistOf("a", "1"), ziplistOf("b", "2.5")
	r := open(t, fileOf(keyOf(codeListZiplists, "\x03"+str(first)+str(ziplistOf())+str(second))+
		keyOf(codeSetIntset, str(intsetOf(1, 2)))+
		keyOf(codeSortedSetZiplist, str(second))+
		keyOf(codeSortedSetZiplist, str(ziplistOf("a", "nan")))))
	nodes := func(rec *Record) (all []string, err error) {
		for list, err := range rec.Ziplists() {
			if err != nil {
				return all, err
			}
			all = append(all, string(list.Bytes()))
			list.Replace(list.First(), "z") // the caller owns it
		}
		return all, nil
	}

	rec := next(t, r)
	_, ok := rec.Intset()
	require.False(t, ok)
	got, err := nodes(rec)
	require.NoError(t, err)
	require.Equal(t, []string{first, second}, got)

	rec = next(t, r)
	_, err = nodes(rec)
	require.ErrorContains(t, err, "encoding is intset")
	set, ok := rec.Intset()
	require.True(t, ok)
	require.Equal(t, intsetOf(1, 2), string(set.Bytes()))
	_, ok = rec.Intset()
	require.False(t, ok)

	got, err = nodes(next(t, r))
	require.NoError(t, err)
	require.Equal(t, []string{second}, got)

	got, err = nodes(next(t, r))
	require.ErrorIs(t, err, ErrCorrupt)
	require.Empty(t, got)
}

// The ID of module type "vectorset", and items of each kind.
const (
	moduleID    = "\x81\xbd\xe7\x2d\xa2\xbb\x1e\xb4\x00"
	moduleItems = "\x01\x05\x02\x05\x031234\x0412345678\x05\x01x\x00"
)

var unsupportedRecords = []struct{ record, typ, key string }{
	{"\xfc12345678" + keyOf(7, moduleID+moduleItems), "module type vectorset", "k"},
	{keyOf(28, "\x04\x01\x03\x00\x00\x01a\x01\x0112345678\x02\x0212345678\x03\x03\x01b"), "array", "k"},
	{keyOf(27, streamGroup+ms(80)+"\x00"+streamOwned+noProducers), "stream with NACKed entries", "k"},
	{keyOf(26, streamStart+streamCounts+"\x00\x09\x09\x01\x01p\x01\x01i\x05\x05\x01\x00"), "stream with idempotent producers", "k"},
	{"\xfc12345678\xf3\x01name" + moduleItems + keyOf(codeList, "\x02\x01a\x01b"), "key with module metadata", "k"},
	{"\xf7" + moduleID + "\x02\x01" + moduleItems, "data of module type vectorset", ""},
	{"\xf6\x01f\x03LUA\x01\x01d\x01c", "pre-release function", ""},
}

func TestUnsupportedData(t *testing.T) {
	for _, u := range unsupportedRecords {
		want := UnsupportedError{Type: u.typ}
		if u.key != "" {
			want.HasKey, want.Key, want.DB = true, u.key, 2
		}
		file := fileOf("\xfe\x02" + u.record + "\x00\x01a\x01b")
		_, err := load(bytes.NewReader(file))
		var got *UnsupportedError
		require.ErrorAs(t, err, &got)
		require.Equal(t, want, *got)
		require.ErrorIs(t, err, errors.ErrUnsupported)
		require.NotErrorIs(t, err, ErrCorrupt)

		r, err := NewReader(bytes.NewReader(file), ReaderOptions{SkipUnsupported: true})
		require.NoError(t, err)
		next(t, r)
		rec := next(t, r)
		require.Equal(t, KindUnsupported, rec.Kind)
		require.Equal(t, want, *rec.Unsupported)
		require.Equal(t, "b", string(next(t, r).Value), u.typ)
	}
	err := checkFile(bytes.NewReader(fileOf(keyOf(6, moduleID))), ReaderOptions{SkipUnsupported: true})
	require.EqualError(t, err, `persist: at byte 21: key "k": unsupported type: pre-release module type vectorset`)

	slotImport := sealed("VALKEY080\xf3\x03job\x01\x01\x02\xff")
	require.ErrorContains(t, checkFile(bytes.NewReader(slotImport), ReaderOptions{}), "slot import")
	require.NoError(t, checkFile(bytes.NewReader(slotImport), ReaderOptions{SkipUnsupported: true}))
}

func TestReadingDoesNotAllocateForEachKey(t *testing.T) {
	var records string
	keys := 0
	for _, v := range values {
		if v.code != codeSetIntset && formats[v.code].typ != Stream {
			records, keys = records+keyOf(v.code, v.value), keys+1
		}
	}
	r := open(t, fileOf(strings.Repeat(records, 20)))
	elements := 0
	require.Zero(t, testing.AllocsPerRun(10, func() {
		for range keys {
			rec, err := r.Next()
			if err != nil {
				t.Fatal(err)
			}
			for range rec.Elements() {
				elements++
			}
		}
	}))
	require.Positive(t, elements)
}
