package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/persist"
)

// hostile would retitle a terminal, clear it, and reverse the text after it.
const hostile = "\x1b]0;x\a\u009b2J\u202e\x7f"

type outcome struct {
	code     int
	out, err string
}

// invoke runs a command line, and checks that what it prints is safe for a terminal.
func invoke(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var out, err bytes.Buffer
	code := run(t.Context(), &console{strings.NewReader(stdin), &out, &err}, args)
	all := out.String() + err.String()
	assert.True(t, utf8.ValidString(all))
	assert.Equal(t, -1, strings.IndexFunc(all, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }), "%q", all)
	return outcome{code, out.String(), err.String()}
}

// succeed returns the output of a command line that must work without a word on standard error.
func succeed(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	got := invoke(t, stdin, args...)
	require.Equal(t, outcome{out: got.out}, got)
	return got.out
}

func (o outcome) assertFailure(t *testing.T, code int, cause string) {
	t.Helper()
	assert.Equal(t, code, o.code, o.err)
	assert.Contains(t, o.err, cause)
}

func snapshot(t *testing.T, fill func(w *persist.Writer)) string {
	var b strings.Builder
	w := persist.NewWriter(&b, persist.WriterOptions{})
	fill(w)
	require.NoError(t, w.Close())
	return b.String()
}

func writeFile(t *testing.T, name, contents string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(contents), 0o600))
	return path
}

func readFile(t *testing.T, path string) string {
	contents, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(contents)
}

func putString(w *persist.Writer, key, value string, meta persist.Meta) {
	w.Key(key, meta)
	w.String(value)
}

func expiring(at int64) persist.Meta { return persist.Meta{ExpireAt: at, HasExpiry: true} }

// farFuture is 2200-01-01 in Unix milliseconds.
const farFuture = 7258118400000

// sample has every type, in two databases.
func sample(t *testing.T) string {
	return snapshot(t, func(w *persist.Writer) {
		w.Aux("redis-ver", "7.0.0")
		w.Aux("ctime", "86400")
		w.Select(0)
		putString(w, "user:1", "ada", expiring(farFuture))
		putString(w, "gone", "x", expiring(1000))
		w.Key("user:2", persist.Meta{Idle: 7, HasIdle: true})
		w.Begin(persist.Hash, 1)
		w.Field("name", "\xff\x00")
		w.Key("queue", persist.Meta{Frequency: 5, HasFrequency: true})
		w.Begin(persist.List, 2)
		w.Member("b")
		w.Member("")
		w.Select(3)
		w.Key("tags", persist.Meta{})
		w.Begin(persist.Set, 1)
		w.Member("é\n")
		w.Key("board", persist.Meta{})
		w.Begin(persist.SortedSet, 1)
		w.Scored("top", 1.5)
	})
}
