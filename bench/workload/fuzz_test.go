package workload

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Keys are numbered in the order of their first request, so a trace of those numbers reads as itself.
func FuzzTrace(f *testing.F) {
	f.Add("\ufeff# lirs\r\n7\n*\n\n9\n7")
	f.Add("10 3 0 0\n11 4 0 1\n18446744073709551615 2 x y")
	f.Add("1\n2 3")
	longRun := regexp.MustCompile(`[^\d\n]\d{4}|\x00`) // valid, and slow; in UTF-16 it cannot be seen
	f.Fuzz(func(t *testing.T, text string) {
		if longRun.MatchString(text) {
			return
		}
		ids, err := parseTrace(strings.NewReader(text))
		if err != nil {
			require.Regexp(t, `^line \d+|no requests`, err.Error())
			return
		}
		var plain strings.Builder
		for _, id := range ids {
			fmt.Fprintln(&plain, id)
		}
		again, err := parseTrace(strings.NewReader(plain.String()))
		require.NoError(t, err)
		require.Equal(t, ids, again)
	})
}
