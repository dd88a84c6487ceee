package main

import (
	"bytes"
	"context"
	"io"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHelpHasExamplesThatParse(t *testing.T) {
	overview := succeed(t, "", "--help")
	for name, s := range subcommands {
		assert.Contains(t, overview, s.summary)
		help := succeed(t, "", name, "-h")
		assert.Equal(t, help, succeed(t, "", "help", name))
		for _, example := range s.examples {
			assert.Contains(t, help, example)
			_, rest, found := strings.Cut(example, "redkit "+name)
			require.True(t, found, example)
			args, err := splitLine(rest[:strings.IndexAny(rest+"|", "|>")])
			require.NoError(t, err)
			flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
			s.define(flags)
			assert.NoError(t, flags.Parse(args), example)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for line, cause := range map[string]string{
		``:                        "name a command",
		`frob`:                    `unknown command "frob"`,
		`help frob`:               `unknown command "frob"`,
		`inspect`:                 "PATH is missing (see 'redkit inspect --help')",
		`inspect a b`:             `unexpected argument "b"`,
		`inspect a "--\x1b"`:      `unknown flag: --\x1b`,
		`inspect a --top -1`:      "cannot be negative",
		`inspect --at tomorrow a`: `--at is "tomorrow"`,
		`export a --type tree`:    "the types are [string list set hash zset stream]",
		`export a --db -1`:        "--db",
		`shell ""`:                "DIR is empty",
		`shell d --load f`:        "cannot be used with DIR",
	} {
		args, err := splitLine(line)
		require.NoError(t, err)
		got := invoke(t, "", args...)
		got.assertFailure(t, exitUsage, cause)
		assert.Empty(t, got.out)
	}
	invoke(t, "", "inspect", "missing"+hostile).assertFailure(t, exitFailure, `missing\x1b]0;x\a`)
}

func TestClosedPipeIsQuiet(t *testing.T) {
	path := writeFile(t, "dump.rdb", sample(t))
	for _, args := range [][]string{{"export", path}, {"inspect", path}, {"inspect", "--json", path}, {"shell"}, {"help"}} {
		r, w, err := os.Pipe()
		require.NoError(t, err)
		require.NoError(t, r.Close())
		var stderr bytes.Buffer
		assert.Equal(t, exitClosedPipe, run(t.Context(), &console{strings.NewReader("PING"), w, &stderr}, args), args)
		assert.Empty(t, stderr.String())
		require.NoError(t, w.Close())
	}
}

func TestInterruptStopsTheWork(t *testing.T) {
	path := writeFile(t, "dump.rdb", sample(t))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, name := range []string{"inspect", "export", "check", "repair"} {
		var stderr bytes.Buffer
		assert.Equal(t, exitInterrupted, run(ctx, &console{nil, io.Discard, &stderr}, []string{name, path}), name)
		assert.Equal(t, "redkit: interrupted\n", stderr.String())
	}
}

func TestProgressIsLateAndLeavesNoTrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		draw := func(work time.Duration, width int) string {
			var screen strings.Builder
			bar := drawProgress(&screen, "Opening", func() int { return width })
			bar.restart("Reading", 4096)
			bar.done.Store(1024)
			time.Sleep(work)
			bar.stop()
			bar.stop()
			return screen.String()
		}
		assert.Empty(t, draw(progressDelay-1, 80))
		const line = "Reading  25% [======                  ] 1.0 KiB of 4.0 KiB"
		assert.Equal(t, "\r"+line+"\r"+strings.Repeat(" ", len(line)+2)+"\r", draw(progressDelay+1, 80))
		assert.Equal(t, "\rReading\r         \r", draw(progressDelay+1, 10))
	})
}
