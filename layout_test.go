package redkit_test

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const modulePath = "github.com/redkit/redkit"

// rows lists the packages from the top down. None imports from a row above its
// own. A name covers the folders beneath it, and "." is the root.
var rows = []string{
	"cmd examples",
	"server lua cache internal/cachetest queue internal/queuetest remote replication internal/migrate internal/tour internal/uplink",
	".",
	"internal/backend internal/backlog internal/bridge internal/durable internal/rig",
	"internal/dispatch internal/history internal/pubsub",
	"command",
	"internal/codec internal/describe internal/pubsub",
	"internal/keyspace",
	"internal/hash internal/set internal/str internal/keyed",
	"zset quicklist stream persist layout",
	"sds intset lzf ziplist dict skiplist expire evict bloom hyperloglog slot resp",
	"internal/alloc internal/bitmap internal/clock internal/geohash internal/glob internal/goroutine internal/heaptest internal/lock internal/number internal/payload internal/prefetch internal/thin internal/view",
}

func rowOf(t *testing.T, importPath string) int {
	name := "."
	if importPath != modulePath {
		name = strings.TrimPrefix(importPath, modulePath+"/")
	}
	row := slices.IndexFunc(rows, func(row string) bool {
		return slices.ContainsFunc(strings.Fields(row), func(p string) bool { return strings.HasPrefix(name+"/", p+"/") })
	})
	require.NotEqual(t, -1, row, "give %s a row", name)
	return row
}

func goTool(t *testing.T, args ...string) string {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	return string(out)
}

func TestImportsPointDown(t *testing.T) {
	listing := goTool(t, "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	require.Contains(t, listing, modulePath+"/command ")
	for line := range strings.Lines(listing) {
		paths := strings.Fields(line)
		row := rowOf(t, paths[0])
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, modulePath) {
				assert.GreaterOrEqual(t, rowOf(t, imported), row, "%s imports %s", paths[0], imported)
			}
		}
	}
}

// Whatever the root module requires, even for a test, enters every user's module graph.
func TestModuleStaysSmall(t *testing.T) {
	allowed := []string{
		"github.com/cespare/xxhash/v2",
		"github.com/gofrs/flock",
		"github.com/google/btree",
		"github.com/natefinch/atomic",
		"github.com/redis/go-redis/v9", // for remote
		"github.com/yuin/gopher-lua",   // for lua
		"github.com/spf13/pflag",       // for cmd/redkit
		"github.com/stretchr/testify",
		"go.yaml.in/yaml/v3", // for testify
		"go.uber.org/atomic", // for go-redis
		"golang.org/x/exp",
		"golang.org/x/time", // for cache
		"golang.org/x/sys",
		"golang.org/x/term", // for cmd/redkit
	}
	var module struct {
		Require, Tool []struct{ Path string }
		Replace       []json.RawMessage
	}
	require.NoError(t, json.Unmarshal([]byte(goTool(t, "mod", "edit", "-json")), &module))
	require.NotEmpty(t, module.Require)
	for _, required := range module.Require {
		assert.Contains(t, allowed, required.Path)
	}
	assert.Empty(t, module.Tool)
	assert.Empty(t, module.Replace, "go install refuses a module that has a replace")
}

func TestEmbeddingLinksNoNetwork(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		t.Setenv("GOOS", system)
		t.Setenv("GOARCH", "amd64")
		linked := strings.Fields(goTool(t, "list", "-deps", ".", "./resp", "./internal/dispatch"))
		require.Contains(t, linked, modulePath+"/internal/keyspace")
		for _, unwanted := range []string{
			"net", "testing", "github.com/spf13/pflag", "golang.org/x/term", "github.com/yuin/gopher-lua", "github.com/redis/go-redis/v9",
		} {
			assert.NotContains(t, linked, unwanted, system)
		}
	}
}
