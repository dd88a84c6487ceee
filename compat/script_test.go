package compat

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
)

var record = flag.Bool("record", false, "write Redis's replies into the Lua package's test data")

// The Lua package tests itself against these replies, with no server.
func TestScriptsAnswerAsRecorded(t *testing.T) {
	const path = "../lua/testdata/redis.txt"
	recorded, err := os.ReadFile(path)
	require.NoError(t, err)
	redis := realserver.Redis88.Start(t).Dial(t)
	redis.Must("HELLO", "3")
	var answered strings.Builder
	for line := range strings.Lines(string(recorded)) {
		if strings.HasPrefix(line, "\t") {
			continue
		}
		answered.WriteString(line)
		if script := strings.TrimSpace(line); script != "" && script[0] != '#' {
			redis.Must("FLUSHALL")
			answered.WriteString("\t" + redis.Do("EVAL", script, "1", "k", "3", "010").String() + "\n")
		}
	}
	if *record {
		require.NoError(t, os.WriteFile(path, []byte(answered.String()), 0o600))
		return
	}
	assert.Equal(t, answered.String(), string(recorded))
}
