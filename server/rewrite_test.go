package server_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/server"
)

func TestConfigRewriteRecordsWhatHasChanged(t *testing.T) {
	config := server.DefaultConfig()
	config.File = filepath.Join(t.TempDir(), "redis.conf")
	require.NoError(t, os.WriteFile(config.File, []byte("# timeout stays\nSLAVE-PRIORITY 100\nmaxclients 10000\nsave 1 1\n  save 2 2\ntimeout 0"), 0o600))
	db, err := redkit.Open(redkit.Options{Dir: t.TempDir(), Fsync: redkit.FsyncNever})
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	s, err := config.NewServer(db, nil)
	require.NoError(t, err)
	defer func() { require.NoError(t, s.Shutdown(t.Context())) }()
	conn, err := s.Dial(t.Context(), "", "")
	c := wrap(t, conn, err)

	requireMode := func(want os.FileMode) {
		info, err := os.Stat(config.File)
		require.NoError(t, err)
		require.True(t, info.Mode() == want || runtime.GOOS == "windows", info.Mode())
	}
	require.NoError(t, os.Chmod(config.File, 0o664))
	c.script(`
		CONFIG SET replica-priority 4 -> +"OK"
		CONFIG REWRITE -> +"OK"`)
	requireMode(0o664)
	c.script(`
		CONFIG SET replica-priority 5 save "60 7" masterauth "a \"b\"\nport 1" -> +"OK"
		CONFIG REWRITE -> +"OK"
		CONFIG SET replica-priority 6 -> +"OK"
		CONFIG REWRITE -> +"OK"`)
	requireMode(0o600)
	text, err := os.ReadFile(config.File)
	require.NoError(t, err)
	assert.Equal(t, `# timeout stays
maxclients 10000
timeout 0
masterauth "a \x22b\x22\x0aport 1"
save ""
save 60 7
replica-priority 6
`, string(text))

	require.NoError(t, os.Remove(config.File))
	c.script(`CONFIG REWRITE -> -"ERR Rewriting config file…`)
}
