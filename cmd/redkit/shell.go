package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/spf13/pflag"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/layout"
	"github.com/redkit/redkit/lua"
	"github.com/redkit/redkit/resp"
)

func init() {
	register(&subcommand{
		name:     "shell",
		operands: "[DIR]",
		summary:  "Run Redis commands, in memory or on a data directory",
		details: `With DIR, the data is durable there, and the directory is locked meanwhile. It is
created if need be. Without it, the data is gone at the end.

Quoting and replies are redis-cli's. At the prompt, Tab completes commands and
keys, Ctrl-C stops a command, Ctrl-D leaves, and HELP lists the commands.
Piped input runs line by line, and the exit code is 1 if any command fails.`,
		examples: []string{
			"redkit shell",
			"redkit shell ./data",
			"redkit shell --load backup.rdb",
			"echo 'GET logo' | redkit shell ./data --raw",
		},
		define: func(flags *pflag.FlagSet) action {
			s := new(shell)
			flags.StringVar(&s.load, "load", "", "start in memory with a copy of the file or directory at this `path`")
			flags.IntVar(&s.options.Databases, "databases", 16, "the `number` of databases")
			flags.BoolVar(&s.options.Persistence.SnapshotsOnly, "snapshots-only", false, "keep DIR as an RDB file, saved on leaving, with no log")
			flags.StringVar(&s.fsync, "appendfsync", "always", "the log's `policy`: always, everysec or no")
			flags.BoolVar(&s.raw, "raw", false, "write replies with no quotes or escapes; not to a terminal")
			flags.StringVar(&s.historyPath, "history", defaultHistoryPath(), "keep the prompt's history in this `file`; \"\" keeps none")
			s.files = newSourceFlags(flags)
			return s.run
		},
	})
}

type shell struct {
	load        string
	options     redkit.Options
	files       *sourceFlags
	fsync       string
	raw         bool
	historyPath string

	db      *redkit.DB
	session *redkit.Session
	out     *bufio.Writer
}

func (s *shell) run(ctx context.Context, c *console, operands []string) (err error) {
	dir := strings.Join(operands, "")
	keyboard, typed := terminalOf(c.in)
	screen, shown := terminalOf(c.out)
	switch {
	case s.raw && shown:
		return usageError("--raw would let a value control the terminal: redirect the output")
	case s.load != "" && dir != "":
		return usageError("--load works in memory, and cannot be used with DIR")
	case s.options.Persistence.SnapshotsOnly && dir == "":
		return usageError("--snapshots-only needs DIR")
	}
	if err = s.open(c, dir); err != nil {
		return err
	}
	defer func() { err = cmp.Or(s.db.Close(), err) }()
	if err = lua.Enable(s.db, lua.Options{Logger: slog.New(slog.NewTextHandler(c.err, nil))}); err != nil {
		return err
	}
	if s.load != "" {
		if err = withSource(ctx, c, s.load, s.files, func(from *source) error { return s.copy(ctx, from) }); err != nil {
			return err
		}
	}
	s.session = s.db.NewSession()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if typed && shown {
		return s.converse(ctx, c, keyboard, screen, dir)
	}
	return s.runScript(ctx, c)
}

func (s *shell) open(c *console, dir string) (err error) {
	policies := map[string]redkit.Fsync{"always": redkit.FsyncAlways, "everysec": redkit.FsyncEverySecond, "no": redkit.FsyncNever}
	o := s.options
	policy, known := policies[strings.ToLower(s.fsync)]
	if !known {
		return usagef("--appendfsync is %q, and must be always, everysec or no", s.fsync)
	}
	if o.Databases < 1 || o.Databases > keyspace.MaxDatabases {
		return usagef("--databases is %d, and must be from 1 to %d", o.Databases, keyspace.MaxDatabases)
	}
	o.Dir, o.Fsync = dir, policy
	o.Logger = slog.New(slog.NewTextHandler(c.err, &slog.HandlerOptions{Level: slog.LevelWarn}))
	o.Persistence.SnapshotFile, o.Persistence.LogDir, o.Persistence.LogFile = s.files.Snapshot, s.files.LogDir, s.files.Log
	if s.files.skip {
		o.Persistence.SkipUnsupported = func(what *redkit.UnsupportedError) { o.Logger.Warn("skipped " + describeSkipped(what)) }
	}
	defer c.startProgress("Opening").stop()
	s.db, err = redkit.Open(o)
	return err
}

// copy fills the shell's store. A log goes through a second one, as a store that is open would expire keys too early.
func (s *shell) copy(ctx context.Context, from *source) error {
	if !from.isRDB() {
		return from.replayed(ctx, func(rdb io.Reader, _ int) error { return s.db.LoadSnapshot(ctx, rdb) })
	}
	from.bar.restart("Loading", 0)
	defer from.warn(nil)
	return s.db.LoadFileWith(ctx, from.Files[0].Path, redkit.LoadOptions{SkipUnsupported: from.Skip})
}

var errQuit = errors.New("quit")

// execute runs one line and writes its reply, and returns the first error in that. Err is errQuit, or one that ends the shell.
func (s *shell) execute(ctx context.Context, line string) (failure string, err error) {
	if line = strings.TrimLeft(line, " \t"); strings.HasPrefix(line, "#") {
		return "", nil
	}
	args, err := readWords(line)
	if err != nil {
		return s.refuse(ctx, err.Error())
	}
	if len(args) == 0 {
		return "", nil
	}
	switch strings.ToLower(args[0]) {
	case "quit", "exit":
		return "", errQuit
	case "help", "?":
		text, ok := explain(args[1:])
		if !ok {
			return s.refuse(ctx, "there is no help on that: try HELP alone")
		}
		_, err = s.out.WriteString(text)
		return "", err
	case "layout":
		return s.drawLayout(ctx, args[1:])
	}
	if mayBlock(args) {
		if err = s.out.Flush(); err != nil {
			return "", err
		}
	}
	reply, err := s.session.Do(ctx, args...)
	if errors.Is(err, context.Canceled) {
		return "", nil
	}
	return firstError(reply), s.reply(ctx, reply)
}

// drawLayout shows how a key is stored and, given a member, the search for it.
func (s *shell) drawLayout(ctx context.Context, args []string) (failure string, err error) {
	switch {
	case len(args) < 1 || len(args) > 2:
		return s.refuse(ctx, "wrong number of arguments for 'layout' command")
	case s.session.InMulti():
		return s.refuse(ctx, "LAYOUT cannot be queued in MULTI")
	}
	db, err := s.db.Select(s.session.Database())
	if err != nil {
		return "", err
	}
	key, ok, err := db.LayoutWith(args[0], layout.Options{Search: len(args) == 2, Member: args[len(args)-1]})
	if err != nil {
		return "", err
	}
	if !ok {
		return "", s.reply(ctx, resp.Value{Kind: resp.Null})
	}
	_, err = fmt.Fprint(s.out, key)
	return "", err
}

// refuse replies with an error of the shell's own.
func (s *shell) refuse(ctx context.Context, why string) (failure string, err error) {
	failure = "ERR " + why
	return failure, s.reply(ctx, resp.Value{Kind: resp.Error, Text: failure})
}

func (s *shell) reply(ctx context.Context, v resp.Value) error {
	if s.raw {
		writeRawReply(s.out, v)
	} else {
		writeReply(ctx, s.out, v, "")
	}
	_, err := s.out.Write(nil) // any earlier error
	return err
}
