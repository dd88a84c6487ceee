package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/resp"
)

func TestEveryCommandHasACaseOrAReason(t *testing.T) {
	a := newArena(t)
	var timed, excused []string
	for _, c := range allCases() {
		timed = append(timed, a.namesIn(c.run)...)
	}
	for _, names := range untimed {
		excused = append(excused, names...)
	}
	assert.Subset(t, a.names, excused)
	for _, name := range a.names {
		container, subcommand, _ := strings.Cut(name, "|")
		if subcommand != "help" && !a.containers[name] {
			hasReason := slices.Contains(excused, name) || slices.Contains(excused, container)
			assert.NotEqual(t, hasReason, slices.Contains(timed, name), "%s needs either a case or a reason", name)
		}
	}
}

// The measurement itself fails on an error, a miss, unlike replies, or data that drifts.
func TestEveryCaseIsSound(t *testing.T) {
	a := newArena(t)
	for _, c := range allCases() {
		t.Run(c.title(), func(t *testing.T) {
			a.tb, a.ours.tb, a.theirs.tb = t, t, t
			r := a.prepare(c, size{"tiny", small.elements, small.bytes, 2}, a.ours, a.theirs).measure(0)
			assert.Positive(t, r.wire)
		})
	}
}

func TestRepliesAreJudged(t *testing.T) {
	decode := func(text string) resp.Value {
		v, err := resp.Decode([]byte(strings.ReplaceAll(text, " ", "\r\n") + "\r\n"))
		require.NoError(t, err)
		return v
	}
	for _, miss := range []string{":0", ":-2", "$-1", "*0", "*2 $-1 :-2"} {
		assert.True(t, isMiss(decode(miss)), miss)
	}
	assert.False(t, isMiss(decode("*2 $-1 $1 a")))
	assert.True(t, alike(decode("*2 :1 $1 a"), decode("*2 :1 $1 b")))
	for _, other := range []string{"*2 :2 $1 a", "*2 :1 $-1", "*1 :1", ":1"} {
		assert.False(t, alike(decode("*2 :1 $1 a"), decode(other)), other)
	}
}
