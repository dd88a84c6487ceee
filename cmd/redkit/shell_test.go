package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
)

func TestShellRunsPipedLines(t *testing.T) {
	history := filepath.Join(t.TempDir(), "history")
	script := "\ufeffSET 'a b' \"\\x1b\\xff\\\"\\n\"\r\n\r\n  # it's a comment\r\nget \"a b\"\r\nSELECT 1\nGET 'a b'\nKEYS *\n" +
		"MULTI\nRPUSH l 1 2 3 4 5 6 7 8 9 10\nLRANGE l 0 -1\nEXEC\nPING"
	assert.Equal(t, `OK
"\x1b\xff\"\n"
OK
(nil)
(empty array)
OK
QUEUED
QUEUED
1) (integer) 10
2)  1) "1"
    2) "2"
    3) "3"
    4) "4"
    5) "5"
    6) "6"
    7) "7"
    8) "8"
    9) "9"
   10) "10"
PONG
`, succeed(t, script, "shell", "--history", history))
	assert.NoFileExists(t, history)
	assert.Equal(t, "PONG\n", succeed(t, "PING\nquit\nPING\n", "shell"))
	assert.Equal(t, "(integer) 1000000\n", succeed(t, "APPEND k "+strings.Repeat("x", 1e6), "shell"))
	assert.Equal(t, "2\na b\n\n\n", succeed(t, "RPUSH l 'a b' ''\nLRANGE l 0 -1\nGET k", "shell", "--raw"))
	assert.Equal(t, "\"ada\"\n", succeed(t, "GET user:1", "shell", "--load", writeFile(t, "dump.rdb", sample(t))))
}

func TestShellFailsIfACommandDoes(t *testing.T) {
	got := invoke(t, "PING\n"+quote(hostile)+"\nGET 'k\nPING\n", "shell")
	got.assertFailure(t, exitFailure, "2 commands failed, the first on line 2")
	assert.Equal(t, 2, strings.Count(got.out, "PONG"))
	assert.Contains(t, got.out, `(error) ERR unknown command '\x1b]0;x\a`)

	invoke(t, "MULTI\nSET k v\nINCR k\nEXEC", "shell").assertFailure(t, exitFailure, "1 command failed, the first on line 4")
	invoke(t, "MULTI\nSET k v\n", "shell").assertFailure(t, exitFailure, "ends inside MULTI")
	invoke(t, "\xff\xfeP\x00", "shell").assertFailure(t, exitFailure, "UTF-16")
	invoke(t, "help frob", "shell").assertFailure(t, exitFailure, "line 1")
}

func TestShellDrawsLayouts(t *testing.T) {
	key := quote(hostile)
	assert.Contains(t, succeed(t, "SELECT 1\nHSET "+key+" f "+key+"\nLAYOUT "+key, "shell"), "ziplist")
	assert.Equal(t, "(nil)\n", succeed(t, "layout missing", "shell"))
	invoke(t, "layout\nmulti\nlayout k\ndiscard", "shell").assertFailure(t, exitFailure, "2 commands failed")
}

func TestQuoteReadsBack(t *testing.T) {
	for c := range 256 {
		text := string([]byte{'a', byte(c)})
		for _, typed := range []string{quote(text), asWord(text)} {
			words, err := splitLine(typed)
			require.NoError(t, err)
			assert.Equal(t, []string{text}, words)
			assert.Equal(t, typed, printable(typed))
		}
	}
}

func TestPipedShellAnswersAtOnceAndCanBeInterrupted(t *testing.T) {
	for _, waiting := range []string{"", "BLPOP q 0\n", "SET half"} {
		synctest.Test(t, func(t *testing.T) {
			stdin, script := io.Pipe()
			replies, stdout := io.Pipe()
			ctx, interrupt := context.WithCancel(t.Context())
			code := make(chan int)
			go func() { code <- run(ctx, &console{stdin, stdout, io.Discard}, []string{"shell"}) }()
			_, err := io.WriteString(script, "PING\n"+waiting)
			require.NoError(t, err)
			reply, err := bufio.NewReader(replies).ReadString('\n')
			require.NoError(t, err)
			assert.Equal(t, "PONG\n", reply)
			synctest.Wait()
			interrupt()
			assert.Equal(t, exitInterrupted, <-code)
			require.NoError(t, script.Close())
		})
	}
}

func newShell(t *testing.T) *shell {
	db, err := redkit.Open(redkit.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return &shell{db: db, session: db.NewSession()}
}

func TestPromptEditsAndInterrupts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stdin, keyboard := io.Pipe()
		var screen strings.Builder
		s, done := newShell(t), make(chan error)
		p := newPrompt(t.Context(), s, &console{in: stdin, out: &screen}, new(history))
		go func() { done <- p.loop(t.Context(), func() (int, int, error) { return 80, 24, nil }) }()
		press := func(keys string) string {
			synctest.Wait()
			screen.Reset()
			_, err := io.WriteString(keyboard, keys)
			require.NoError(t, err)
			synctest.Wait()
			return screen.String()
		}

		assert.Equal(t, "select 2\r\nOK\r\nredkit[2]> ", press("select 2\r"))
		assert.Contains(t, press("incr counter\r"), "(integer) 1\r\n")
		assert.Contains(t, press("\x1b[A\r"), "(integer) 2\r\n")
		assert.Contains(t, press("flushall"+ctrlC+"get co\t\r"), "\"2\"\r\n")
		assert.Contains(t, press("hget\t"), "hget  hgetall  hgetdel  hgetex\r\n")
		press(ctrlC + "blpop q 0\r")
		assert.Equal(t, "(interrupted)\r\nredkit[2]> ", press(ctrlC))
		assert.Contains(t, press("set long "+strings.Repeat("x", maxTypedLine)+"\r"), "must be under 4096 characters")
		assert.Contains(t, press("dbsize\r"), "(integer) 1\r\n")
		assert.Contains(t, press("multi\r"), "redkit[2](TX)> ")
		press("\x04")
		require.NoError(t, <-done)
		require.NoError(t, keyboard.Close())
	})
}

func TestCompletion(t *testing.T) {
	s := newShell(t)
	for _, key := range []string{"user:1", "user:2", "a b:1", "a b:2", "x*y", "xzy", "\x1b[2J", "é1", "è2"} {
		require.NoError(t, s.db.Set(key, ""))
	}
	for i := range 2 * maxChoices {
		require.NoError(t, s.db.Set("many:"+strconv.Itoa(i), ""))
	}
	for typed, want := range map[string]string{
		"hgeta":             "hgetall ",
		"HGETA":             "HGETALL ",
		"mul":               "multi ",
		"help zinc":         "help zincrby ",
		"object enc":        "object encoding ",
		"object encoding u": "object encoding user:",
		"get u":             "get user:",
		"get m":             "get many:",
		"set user:1 u":      "set user:1 u",
		"mset a b u":        "mset a b user:",
		"blpop u":           "blpop user:",
		"zunion 2 a u":      "zunion 2 a user:",
		"get a":             `get "a b:`,
		`get "a b:2`:        `get "a b:2" `,
		`del 'a b:1' x*`:    `del 'a b:1' x*y `,
		`get "\x1b`:         `get "\x1b[2J" `,
		`get "\xc3\xa9`:     `get é1 `,
		"get nothing":       "get nothing",
		`get "a"b`:          `get "a"b`,
	} {
		got, _ := s.complete(t.Context(), typed)
		assert.Equal(t, want, got)
	}
	_, choices := s.complete(t.Context(), "get many:")
	assert.Contains(t, listChoices(choices, 80), "(and more)")

	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	got, _ := s.complete(ctx, "get x*")
	assert.Equal(t, "get x*", got)
}

func TestManualCoversTheCommandsOnKeys(t *testing.T) {
	names, known := commandNames(), []string{"multi", "exec", "discard", "layout", "help", "quit", "exit"}
	for spec := range commands().All() {
		known = append(known, spec.Name)
		if spec.Keys.First > 0 || spec.FindKeys != nil {
			assert.True(t, slices.Contains(names, spec.Name), "add %s to manual.txt", spec.Name)
		}
	}
	assert.Subset(t, known, names)
	assert.Equal(t, "LLEN key\n    Count the elements.\n", succeed(t, "help llen", "shell"))
	assert.Contains(t, succeed(t, "HELP @ttl", "shell"), "PERSIST key\n")
	assert.Contains(t, succeed(t, "help", "shell"), "@hash\n    HSET HMSET")
}

func TestHistoryIsPrivateAndBounded(t *testing.T) {
	var old []string
	for i := range 3 * maxHistory {
		old = append(old, "get "+strconv.Itoa(i))
	}
	path := writeFile(t, "history", strings.Join(old, "\r\n")+"\n"+hostile+"\n")
	require.NoError(t, os.Chmod(path, 0o644))
	h, err := openHistory(path)
	require.NoError(t, err)
	for _, line := range []string{"ping", "ping", " set password secret", ""} {
		h.Add(line)
	}
	require.NoError(t, h.close())
	assert.Equal(t, []string{"ping", old[len(old)-1]}, []string{h.At(0), h.At(1)})
	assert.Equal(t, maxHistory, h.Len())
	assert.Equal(t, strings.Join(slices.Concat(old[2*maxHistory:], []string{"ping", ""}), "\n"), readFile(t, path))
	if runtime.GOOS != "windows" {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	}

	h, err = openHistory(t.TempDir())
	require.ErrorContains(t, err, "not a regular file")
	h.Add("ping")
	assert.Equal(t, 1, h.Len())
}

func TestShellTakesLinesAsPeopleSaveThem(t *testing.T) {
	assert.Equal(t, "1\n2\n3\n", succeed(t, "# old Mac\rRPUSH l a\rRPUSH l b\r\n\ufeffRPUSH l c\r", "shell", "--raw"))
	assert.Equal(t, "3\n“c”\nl’eau\n0\n", succeed(t, "RPUSH l \"a\u00a0b\" '“c”' l’eau\nLRANGE l 1 -1\nLPOS l 'a\u00a0b'", "shell", "--raw"))
	for line, cause := range map[string]string{
		"RPUSH l a\u00a0b": "ERR there is a no-break or other special space (U+00A0)",
		"RPUSH l “a b”":    "ERR there is a curly quote (U+201C)",
		"INCRBY n 1,000":   "ERR value is not an integer",
	} {
		got := invoke(t, "PING\r\n"+line+"\rEXISTS l n", "shell", "--raw")
		got.assertFailure(t, exitFailure, "the first on line 2: "+cause)
		assert.True(t, strings.HasSuffix(got.out, "\n0\n"), got.out)
	}
}
