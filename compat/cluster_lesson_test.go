package compat

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
)

func TestClusterLesson(t *testing.T) {
	t.Parallel()
	const golden = "../examples/cluster/output.txt"
	binary := filepath.Join(t.TempDir(), "lesson")
	output, err := exec.CommandContext(t.Context(), "go", "build", "-C", "..", "-o", binary, "./examples/cluster").CombinedOutput()
	require.NoError(t, err, "%s", output)

	lesson := exec.CommandContext(t.Context(), binary)
	lesson.Env, lesson.Stderr = append(os.Environ(), "PATH="+filepath.Dir(realserver.Redis70.Binary)), t.Output()
	got, err := lesson.Output()
	require.NoError(t, err)
	if os.Getenv("UPDATE_LESSONS") != "" {
		require.NoError(t, os.WriteFile(golden, got, 0o644))
	}
	want, err := os.ReadFile(golden)
	require.NoError(t, err)
	require.Equal(t, string(want), string(got))
}
