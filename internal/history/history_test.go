package history

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/dispatch"
)

func collect(t *testing.T, o Options) []Command {
	commands, err := New(o)
	require.NoError(t, err)
	return slices.Collect(commands)
}

func TestSeedDecidesHistory(t *testing.T) {
	first := collect(t, Options{Seed: 1, Length: 500})
	assert.Len(t, first, 500)
	assert.Equal(t, first, collect(t, Options{Seed: 1, Length: 500}))
	assert.NotEqual(t, first, collect(t, Options{Seed: 2, Length: 500}))
}

func TestFamilies(t *testing.T) {
	for _, c := range collect(t, Options{FieldTTLs: true, Length: 500, Families: []string{basic}}) {
		assert.Contains(t, []string{"DEL", "GET", "SELECT", "PING", "ECHO", "FUNCTION", "BOGUS"}, strings.ToUpper(c.Args[0]))
	}
	_, err := New(Options{FieldTTLs: true, Families: []string{"lists"}})
	assert.ErrorContains(t, err, `no family is named "lists"`)
}

// A command that no history has escapes every test that is built on them.
func TestEveryCommandIsGenerated(t *testing.T) {
	seen := map[string]bool{}
	for _, c := range collect(t, Options{FieldTTLs: true, Length: 50_000}) {
		seen[strings.ToLower(c.Args[0])] = true
	}
	for spec := range dispatch.NewTable().All() {
		// Histories run on stores with no script engine too. Package lua runs them through scripts instead.
		needsEngine := spec.Flags.Has(dispatch.Scripted) || spec.Name == "script"
		assert.NotEqual(t, needsEngine, seen[spec.Name], spec.Name)
	}
}
