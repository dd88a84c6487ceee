package server_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/server/servertest"
)

func TestTheDocsListEveryCommand(t *testing.T) {
	page, err := os.ReadFile("../docs/compatibility.md")
	require.NoError(t, err)
	_, section, _ := strings.Cut(string(page), "## Commands")
	section, _, _ = strings.Cut(section, "\n## ")
	var listed []string
	for _, match := range regexp.MustCompile("`([A-Z][A-Z_ -]*)`").FindAllStringSubmatch(section, -1) {
		listed = append(listed, strings.ReplaceAll(strings.ToLower(match[1]), " ", "|"))
	}
	served := rig.Leaves(dial(t, servertest.New(t)).do("COMMAND LIST"))
	// A command that only holds subcommands is listed through them, and HELP is left out.
	holders := map[string]bool{}
	for _, name := range served {
		if holder, _, ok := strings.Cut(name, "|"); ok && holder != "command" {
			holders[holder] = true
		}
	}
	assert.ElementsMatch(t, slices.DeleteFunc(served, func(name string) bool { return holders[name] || strings.HasSuffix(name, "|help") }), listed)
}
