// This lesson is long under the race detector, and starts no goroutine of its own.
//go:build !race

package main

import (
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/examples/internal/lessontest"
)

// The figures vary with each store's hash seed, so this checks what the text says of them.
func TestClaims(t *testing.T) {
	output := lessontest.Golden(t, main)
	hits := map[string][]float64{}
	for _, row := range regexp.MustCompile(`allkeys-(\w+) +~([\d.]+)%`).FindAllStringSubmatch(output, -1) {
		percent, err := strconv.ParseFloat(row[2], 64)
		require.NoError(t, err)
		hits[row[1]] = append(hits[row[1]], percent)
	}
	const steady, crawler, news, loop = 0, 1, 2, 3
	random, lru, lfu, adaptive := hits["random"], hits["lru"], hits["lfu"], hits["adaptive"]
	require.Len(t, adaptive, 4)

	assert.Greater(t, lfu[steady], lru[steady])
	assert.Greater(t, lfu[crawler], lru[crawler])
	assert.Greater(t, lru[news], lfu[news]+5)
	assert.Greater(t, random[loop], lru[loop]+20)
	for lap, percent := range adaptive {
		assert.Greater(t, percent, max(random[lap], lru[lap], lfu[lap])-10, "lap %d", lap+1)
	}
}
