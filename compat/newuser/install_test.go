package newuser

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	modules "golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

// TestInstall follows the README in an empty folder with an empty module cache. The
// checkout's own downloads stand in for the proxy that serves the dependencies.
func TestInstall(t *testing.T) {
	run(t, root, nil, "go", "mod", "download")
	downloads := "file://" + filepath.Join(strings.TrimSpace(run(t, root, nil, "go", "env", "GOMODCACHE")), "cache", "download")
	version := modules.Version{Path: module, Version: "v0.1.0"}
	proxy, modCache := t.TempDir(), t.TempDir()
	archive := publish(t, proxy, version)

	t.Run("zip", func(t *testing.T) { install(t, modCache, "GOPROXY=file://"+proxy+","+downloads, "GONOPROXY=none") })
	t.Run("git", func(t *testing.T) {
		repository := filepath.Join(t.TempDir(), "redkit")
		require.NoError(t, zip.Unzip(repository, version, archive))
		run(t, repository, nil, "git", "init", "--quiet")
		run(t, repository, nil, "git", "add", ".")
		run(t, repository, nil, "git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "--quiet", "--message", "Test")
		run(t, repository, nil, "git", "tag", version.Version)
		install(t, modCache, "GOPROXY="+downloads, "GONOPROXY="+module, "GIT_ALLOW_PROTOCOL=file",
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+repository+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	})
}

// publish lays out the checkout as a proxy serves it, and returns the zip's path.
func publish(t *testing.T, proxy string, version modules.Version) string {
	var archive bytes.Buffer
	require.NoError(t, zip.CreateFromDir(&archive, version, root))
	goMod, err := os.ReadFile(filepath.Join(root, "go.mod"))
	require.NoError(t, err)
	dir := filepath.Join(proxy, module, "@v")
	require.NoError(t, os.MkdirAll(dir, 0o700))
	for name, content := range map[string][]byte{
		"list":                    []byte(version.Version + "\n"),
		version.Version + ".info": []byte(`{"Version": "` + version.Version + `"}`),
		version.Version + ".mod":  goMod,
		version.Version + ".zip":  archive.Bytes(),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return filepath.Join(dir, version.Version+".zip")
}

var promisedOutput = regexp.MustCompile(`(?m)fmt\.Print.* // (.*)$`)

// install empties modCache first. With one path for both sources, the second finds its packages compiled.
func install(t *testing.T, modCache string, source ...string) {
	require.NoError(t, os.RemoveAll(modCache))
	app, bin := t.TempDir(), t.TempDir()
	env := append([]string{"GOMODCACHE=" + modCache, "GOBIN=" + bin, "GOSUMDB=off", "GOFLAGS=-modcacherw " + os.Getenv("GOFLAGS")}, source...)
	program := snippetsOf(t, "README.md")[0]
	require.True(t, program.isProgram())
	require.NoError(t, os.WriteFile(filepath.Join(app, "main.go"), []byte(program.code), 0o600))
	promised := ""
	for _, comment := range promisedOutput.FindAllStringSubmatch(program.code, -1) {
		promised += comment[1] + "\n"
	}
	require.NotEmpty(t, promised)

	run(t, app, env, "go", "mod", "init", "app")
	run(t, app, env, "go", "get", module)
	assert.Equal(t, promised, run(t, app, env, "go", "run", "."))

	linked := strings.Fields(run(t, app, env, "go", "list", "-deps", "."))
	assert.Contains(t, linked, module)
	assert.NotContains(t, linked, "net")
	assert.NotRegexp(t, "lua|go-redis", strings.Join(linked, " "))

	run(t, app, env, "go", "install", module+"/cmd/redkit@latest")
	assert.Contains(t, run(t, app, env, filepath.Join(bin, "redkit"), "export", "dump.rdb"), "session:42")
}
