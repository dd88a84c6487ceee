package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/redkit/redkit/internal/durable"
	"github.com/redkit/redkit/internal/keyspace"
)

func init() {
	register(&subcommand{
		name:     "check",
		operands: "PATH",
		summary:  "Verify the structure and checksums of a snapshot or a log",
		details: pathHelp + `
A snapshot is streamed. A log that has commands is also replayed in memory, as a
command that fails is damage too. Nothing is altered or locked.

The exit code is 0 if all is sound, 3 if only the end of a log is unfinished, which
opening the store mends, and 1 for damage or for data that redkit cannot read.`,
		examples: []string{"redkit check ./data", "redkit check --deep backup.rdb"},
		define: func(flags *pflag.FlagSet) action {
			deep := flags.Bool("deep", false, "also load a snapshot into memory, to find repeated keys and members")
			files := newSourceFlags(flags)
			return func(ctx context.Context, c *console, operands []string) error {
				return withSource(ctx, c, operands[0], files, func(s *source) error { return check(ctx, s, *deep) })
			}
		},
	})
}

// errTorn ends a check that has said all there is to say.
const errTorn = exitStatus(3)

func check(ctx context.Context, s *source, deep bool) error {
	report, err := s.Check(ctx, s.pass("Checking"))
	if err == nil && deep && report.Commands == 0 {
		err = s.InMemory(ctx, s.pass("Loading"), func(*keyspace.Store, *durable.Tail) error { return nil })
	}
	s.warn(nil)
	if durable.Repairable(err) != nil && !s.isFragment() {
		return fmt.Errorf("%w; 'redkit repair --dry-run' shows what a repair would lose", err)
	}
	if err != nil {
		return err
	}
	text := fmt.Sprintf("%vSound: %s and %s.\n", s.provenance(), plural(report.Keys, "snapshot key"), plural(report.Commands, "logged command"))
	if report.Tail == nil {
		return s.console.print(text)
	}
	text += printable("Torn: "+describeTail(report.Tail)+".") + "\nOpening the store, or 'redkit repair', cuts them off and keeps a copy.\n"
	return cmp.Or[error](s.console.print(text), errTorn)
}
