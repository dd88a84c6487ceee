package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryKeyAndTheLeaderboardSurvive(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	const leaders = `leaderboard: \[\{green 325\} \{red 310\} \{blue 290\}\]\n`
	keys := regexp.MustCompile(`^` + leaders + `cache: (\d+) keys in \d+ of 4096 KiB, [1-9]\d+ evicted, hit ratio [5-9]\d%\n` +
		`reloaded (\d+) keys, ` + leaders + `$`).FindStringSubmatch(out.String())
	require.NotNil(t, keys, out.String())
	require.Equal(t, keys[1], keys[2])
}
