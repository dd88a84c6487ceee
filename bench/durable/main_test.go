package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryPartPrintsItsRows(t *testing.T) {
	rows := map[string][]string{
		"fsync":  {"redkit", "redis8.8"},
		"file":   {"redkit", "redis8.8", "valkey9.1"},
		"stall":  {"no log +saves", "no log +collections", "FsyncEverySecond +rewrites", "FsyncEverySecond +collections"},
		"huge":   {"hash", "set", "zset", "list"},
		"replay": {"redkit", "redis8.8", "valkey9.1"},
	}
	require.Len(t, parts, len(rows))
	for _, p := range parts {
		t.Run(p.name, func(t *testing.T) {
			var out strings.Builder
			require.NoError(t, p.measure(t, &out, minKeys, 1))
			for _, row := range rows[p.name] {
				require.Regexp(t, `\n`+row+` +\d`, out.String())
			}
		})
	}
}
