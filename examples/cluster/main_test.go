package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// The lesson itself needs Redis, so compat compares it with output.txt.
func TestSaysWhatIsMissing(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := findServer()
	require.ErrorContains(t, err, "needs redis-server")
}
