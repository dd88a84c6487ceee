package aof

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/persist"
)

func TestManifestWithCarriageReturns(t *testing.T) {
	want := Manifest{Files: []Entry{{"a", 1, Base}, {"b", 1, Increment}}}
	ours := want.Encode()
	for _, text := range []string{string(ours), "file a seq 1 type b\nfile b seq 1 type i\n"} {
		got, _, err := ParseManifest([]byte(strings.ReplaceAll(text, "\n", "\r\n")))
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	for i := range ours {
		_, _, err := ParseManifest([]byte(string(ours[:i]) + "\r" + string(ours[i+1:])))
		require.ErrorIs(t, err, persist.ErrCorrupt, "byte %d", i)
	}
}
