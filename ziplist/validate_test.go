package ziplist

import (
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func unhex(t testing.TB, s string) []byte {
	t.Helper()
	b, err := hex.DecodeString(strings.ReplaceAll(s, " ", ""))
	require.NoError(t, err)
	return b
}

func TestFromBytesNamesTheDamage(t *testing.T) {
	for input, want := range map[string]string{
		"":                                         "size 0",
		"ffffffff 0a000000 0000 ff":                "claims 4294967295 bytes",
		"0b000000 0a000000 0000 00":                "no end marker",
		"0b000000 0b000000 0000 ff":                "last entry at offset 11",
		"0b000000 0a000000 0100 ff":                "claims 1 entries",
		"0c000000 0a000000 0100 00 ff":             "cut short",
		"0d000000 0a000000 0100 fe00 ff":           "cut short",
		"0d000000 0a000000 0000 fff1 ff":           "cut short",
		"0d000000 0a000000 0100 01f1 ff":           "prevlen 1",
		"0d000000 0a000000 0100 0001 ff":           "past the end",
		"0e000000 0a000000 0100 00c001 ff":         "past the end",
		"0d000000 0a000000 0100 0040 ff":           "bad encoding",
		"0d000000 0a000000 0100 00ff ff":           "bad encoding",
		"0f000000 0a000000 0100 00c10000 ff":       "bad encoding",
		"11000000 0a000000 0100 0080ffffffff ff":   "bad encoding",
		"11000000 0a000000 0100 feffffffff f1 ff":  "prevlen 4294967295",
		"0f000000 0c000000 0200 00f1 03f1      ff": "prevlen 3",
	} {
		_, err := FromBytes(unhex(t, input))
		require.ErrorIs(t, err, ErrCorrupt, input)
		require.ErrorContains(t, err, want, input)
	}
}

// wasteful is valid but not shortest: wide prevlens on short entries, 5 as an
// int32, 7 as text with a 14-bit length, and zllen left uncounted.
const wasteful = "1d000000 14000000 ffff fe00000000 d005000000 fe0a000000 400137 ff"

func TestFromBytesTakesLongerFormsThanWeWrite(t *testing.T) {
	b := unhex(t, wasteful)
	l, err := FromBytes(b)
	require.NoError(t, err)
	clear(b)
	requireHolds(t, []string{"5", "7"}, &l)
	require.Equal(t, l.First(), l.Find(l.First(), "5", 0))
	require.Equal(t, l.Last(), l.Find(l.First(), "7", 0))
}

// requireUsable edits whatever FromBytes accepts.
func requireUsable(t *testing.T, b []byte) {
	t.Helper()
	l, err := FromBytes(b)
	if err != nil {
		require.ErrorIs(t, err, ErrCorrupt)
		return
	}
	long := strings.Repeat("x", 300)
	want := slices.Concat([]string{"a"}, texts(&l), []string{long})
	l.Reserve(16, 0)
	l.PushFront("a")
	l.PushBack(long)
	l.Insert(l.Index(1), long)
	l.DropFront()
	want[0] = long
	requireHolds(t, want, &l)
}

func TestEveryChangedByteIsRefusedOrUsable(t *testing.T) {
	l := listOf("abc", "5", "-300", "", "70000")
	for _, valid := range [][]byte{l.Bytes(), unhex(t, wasteful)} {
		for i := range valid {
			for v := range 256 {
				b := slices.Clone(valid)
				b[i] = byte(v)
				requireUsable(t, b)
			}
		}
	}
}

func FuzzFromBytes(f *testing.F) {
	l := listOf(append(brink(2), "1", "5000000000")...)
	f.Add(l.Bytes())
	f.Add(unhex(f, wasteful))
	f.Fuzz(requireUsable)
}
