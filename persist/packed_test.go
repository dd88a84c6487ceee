package persist

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAppendPacked(t *testing.T) {
	long, pairs := strings.Repeat("x", 5000), listpackOf(2, "\x81a\x02\x07\x01")
	for name, c := range map[string]struct {
		code   byte
		value  string
		target Target
		want   string // the payload's body, or nothing
	}{
		"hash in a ziplist":  {codeHashZiplist, str(ziplistOf("a", "7")), AnyTarget, "\x10" + str(pairs)},
		"hash in a listpack": {codeHashListpack, str(pairs), Valkey91, "\x10" + str(pairs)},
		"sorted set":         {codeSortedSetZiplist, str(ziplistOf("a", "7")), Redis70, "\x11" + str(pairs)},
		"list":               {codeListZiplists, "\x01" + str(ziplistOf("a", "7")), Redis70, "\x12\x01\x02" + str(pairs)},
		"set":                {codeSetListpack, str(pairs), Redis72, "\x14" + str(pairs)},
		"intset":             {codeSetIntset, str(intsetOf(1, 2)), Redis70, "\x0b" + str(intsetOf(1, 2))},
		"set for Redis 7.0":  {codeSetListpack, str(pairs), Redis70, ""},
		"two nodes":          {codeListZiplists, "\x02" + str(ziplistOf("a")) + str(ziplistOf("b")), Redis70, ""},
		"bare element":       {codeListListpacks, "\x01\x01" + str("a"), Redis70, ""},
		"large node":         {codeHashZiplist, str(ziplistOf(long, long)), Redis70, ""},
		"field TTLs":         {codeHashExpiringListpackEarly, str(listpackOf(3, "\x81a\x02\x07\x01\x00\x01")), Redis88, ""},
		"plain":              {codeSet, "\x01" + str("a"), Redis88, ""},
		"string":             {codeString, str("a"), Redis88, ""},
	} {
		r, err := NewReader(bytes.NewReader(fileOf(keyOf(c.code, c.value))), ReaderOptions{})
		require.NoError(t, err)
		rec, err := r.Next()
		require.NoError(t, err, name)
		want := []byte("before")
		if c.want != "" {
			want = append(want, sealed(c.want+string([]byte{byte(c.target.version()), 0}))...)
		}
		got, ok := rec.AppendPacked([]byte("before"), c.target)
		assert.Equal(t, c.want != "", ok, name)
		assert.Equal(t, want, got, name)

		for range rec.Elements() {
			break
		}
		_, ok = rec.AppendPacked(nil, c.target)
		assert.False(t, ok, "%s is no longer whole", name)
	}
}

// A server echoes a listpack as it has got it, so reading one back cannot show a fault in the conversion.
func TestPackingKeepsEveryEntry(t *testing.T) {
	entries := []string{"-0", "007", "9223372036854775808"}
	for bit := range 64 {
		for _, n := range []int64{1<<bit - 1, 1 << bit, -1 << bit, -1<<bit - 1} {
			entries = append(entries, strconv.FormatInt(n, 10))
		}
	}
	for _, size := range []int{0, 63, 64, 125, 126, 127, 253, 254, 4095, 4096} {
		want := append(slices.Clip(entries), strings.Repeat("x", size), "last")
		var parser DumpParser
		rec, err := parser.Parse(payloadOf(codeListZiplist, str(ziplistOf(want...))))
		require.NoError(t, err)
		payload, ok := rec.AppendPacked(nil, Redis70)
		require.True(t, ok)
		rec, err = parser.Parse(payload)
		require.NoError(t, err)
		got, err := contents(rec)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}
