package keyed

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEntriesOfEveryLengthSurviveCollection(t *testing.T) {
	lengths := []int{254, 255, 256, 70_000}
	for n := range 82 {
		lengths = append(lengths, n)
	}
	keys, values := strings.Repeat("key", 30_000), strings.Repeat("value", 30_000)
	var entries []entry
	for _, k := range lengths {
		for _, v := range lengths {
			entries = append(entries, newEntry(keys[:k], values[:v]))
		}
	}
	runtime.GC()
	for i, e := range entries {
		key, value := keys[:lengths[i/len(lengths)]], values[:lengths[i%len(lengths)]]
		newEntry(values[:len(key)], keys[:len(value)]) // would reuse a block that was wrongly freed
		require.Equal(t, key, e.key())
		require.Equal(t, value, e.value())
	}
}

func TestBareEntriesFillTheirSizeClass(t *testing.T) {
	text := strings.Repeat("x", 64)
	for lengths, want := range map[[2]int]int{{16, 0}: 16, {15, 0}: 16, {17, 0}: 24, {16, 32}: 48, {48, 48}: 96, {16, 31}: 64} {
		assert.Equal(t, want, newEntry(text[:lengths[0]], text[:lengths[1]]).heapSize(), lengths)
	}
}
