package redkit_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	codeBlock   = regexp.MustCompile("(?s)```.*?```")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
	localLink   = regexp.MustCompile(`\]\(([^):# ]*)(?:#([^) ]+))?\)`)
)

func proseOf(t *testing.T, page string) string {
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	return codeBlock.ReplaceAllString(string(text), "")
}

func TestLinksInDocsLeadSomewhere(t *testing.T) {
	var pages, linked []string
	for _, pattern := range []string{"*.md", "*/*.md", "docs/*/*.md"} {
		found, err := filepath.Glob(pattern)
		require.NoError(t, err)
		pages = append(pages, found...)
	}
	require.Contains(t, pages, "README.md")

	for _, page := range pages {
		for _, link := range localLink.FindAllStringSubmatch(proseOf(t, page), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); !assert.NoError(t, err, page) {
				continue
			}
			if page == "README.md" {
				linked = append(linked, target)
			}
			assert.True(t, anchor == "" || slices.ContainsFunc(heading.FindAllStringSubmatch(proseOf(t, target), -1), func(h []string) bool {
				return anchor == strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-")
			}), "%s: %s has no heading for #%s", page, target, anchor)
		}
	}
	for _, page := range pages {
		assert.True(t, !strings.HasPrefix(page, "docs") || slices.Contains(linked, page), "the README does not lead to %s", page)
	}
}
