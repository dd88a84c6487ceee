// Package lessontest checks what a lesson prints.
package lessontest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	golden = "output.txt"
	width  = 80
)

// varying matches a figure marked with a tilde, its padding, and any bar that draws it.
var varying = regexp.MustCompile(` *~[0-9.]+(% \|[# ]*\|)?`)

// Golden runs a lesson and compares what it prints with output.txt, but for the
// figures that vary. With UPDATE_LESSONS set, it writes that file first.
func Golden(t *testing.T, main func()) (output string) {
	t.Helper()
	output = capture(t, main)
	if os.Getenv("UPDATE_LESSONS") != "" {
		require.NoError(t, os.WriteFile(golden, []byte(output), 0o644))
	}
	require.Equal(t, varying.ReplaceAllString(read(t, golden), "~"), varying.ReplaceAllString(output, "~"))
	for line := range strings.SplitSeq(output, "\n") {
		assert.LessOrEqual(t, len(line), width, "too wide for a terminal: %s", line)
	}
	return output
}

func capture(t *testing.T, main func()) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	require.NoError(t, err)
	stdout := os.Stdout
	os.Stdout = file
	defer func() { os.Stdout = stdout }()
	main()
	require.NoError(t, file.Close())
	return read(t, file.Name())
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n") // Git may add them on Windows
}
