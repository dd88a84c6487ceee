package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/redkit/redkit/internal/durable"
)

func init() {
	register(&subcommand{
		name:     "repair",
		operands: "PATH",
		summary:  "Cut a log back to its last sound write, and keep the original",
		details: `PATH is a data directory, a manifest, or an append-only file.

An unfinished write at the end is cut off. For damage, everything from there on
must go, so repair lists those writes and stops, unless --accept-loss is given.
Each file that changes is first copied. A snapshot cannot be repaired.

It takes redkit's lock on the directory. Redis takes none: stop it yourself.`,
		examples: []string{"redkit repair ./data --dry-run", "redkit repair ./data --accept-loss", "redkit repair appendonly.aof --dry-run --show 1000"},
		define: func(flags *pflag.FlagSet) action {
			r := new(repair)
			flags.BoolVarP(&r.dryRun, "dry-run", "n", false, "only say what would be lost")
			flags.BoolVar(&r.acceptLoss, "accept-loss", false, "cut the log even if that loses finished writes")
			flags.UintVar(&r.show, "show", 10, "list this `number` of the lost commands")
			files := newSourceFlags(flags)
			return func(ctx context.Context, c *console, operands []string) error {
				return withSource(ctx, c, operands[0], files, func(s *source) error { return r.run(ctx, s) })
			}
		},
	})
}

type repair struct {
	dryRun, acceptLoss bool
	show               uint
}

func (r *repair) run(ctx context.Context, s *source) error {
	if s.isFragment() { // its commands may fail only because the base is missing
		return fmt.Errorf("%s is only a part of a log: repair its directory", s.path)
	}
	report, fault := s.Check(ctx, s.pass("Checking"))
	var (
		finding, file string
		offset        int64
	)
	switch damage := durable.Repairable(fault); {
	case damage != nil:
		finding, file, offset = "Damaged: "+fault.Error(), damage.File, damage.Offset
	case fault != nil:
		return fmt.Errorf("%w; repair cannot mend this, and has changed nothing", fault)
	case report.Tail != nil:
		finding, file, offset = "Torn: "+describeTail(report.Tail), report.Tail.File, report.Tail.Offset
	default:
		s.warn(nil)
		return s.console.print("Nothing to repair.\n")
	}
	if fault != nil && len(s.Files) == 1 && offset == 0 {
		return fmt.Errorf("%w; nothing would be left, so it is not changed: is it a log?", fault)
	}
	lost, err := measureLoss(ctx, s, file, offset, r.show)
	if err != nil {
		return err
	}
	finding = printable(finding) + "\n"

	if refused := fault != nil && !r.acceptLoss; r.dryRun || refused {
		s.bar.stop()
		if err := s.console.print(finding + "A repair would drop:\n" + lost.String()); err != nil || r.dryRun {
			return err
		}
		return errors.New("nothing has changed: restore a backup, or repeat with --accept-loss")
	}

	done, err := s.Repair(ctx, s.pass("Repairing"))
	s.bar.stop()
	if err != nil && len(done.Originals) > 0 {
		return fmt.Errorf("%w; the repair is unfinished, and the originals are %s", err, strings.Join(done.Originals, ", "))
	}
	if err != nil {
		return err
	}
	text := finding + "Repaired by dropping:\n" + lost.String()
	for _, original := range slices.Backward(done.Originals) {
		text += "Original kept as " + printable(original) + "\n"
	}
	return s.console.print(text)
}
