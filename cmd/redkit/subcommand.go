package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// subcommand describes one job of the program.
type subcommand struct {
	name     string
	operands string // such as "PATH [DIR]"; those in brackets may be left out
	summary  string // one line
	details  string
	examples []string

	// parsesItself gives the action every argument as an operand. Its flags are only for the help.
	parsesItself bool

	// define declares the flags, and returns what runs once they are parsed.
	define func(flags *pflag.FlagSet) action
}

// action does a subcommand's work. Ctrl-C cancels ctx.
type action func(ctx context.Context, c *console, operands []string) error

// subcommands is filled by init functions only.
var subcommands = map[string]*subcommand{}

func register(s *subcommand) { subcommands[s.name] = s }

// route runs a command line. It also returns the command whose help explains a mistake.
func route(ctx context.Context, c *console, args []string) (name string, err error) {
	const program = "redkit"
	if len(args) == 0 {
		_, _ = io.WriteString(c.err, overview()+"\n")
		return program, usageError("name a command")
	}
	switch args[0] {
	case "help", "--help", "-h":
		if len(args) == 1 {
			return program, c.print(overview())
		}
		args = []string{args[1], "--help"}
	case "version", "--version":
		return program, c.print(program + " " + version() + "\n")
	}
	s := subcommands[args[0]]
	if s == nil {
		return program, usagef("unknown command %q", withoutPassword(args[0]))
	}
	return program + " " + s.name, s.run(ctx, c, args[1:])
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
}

func overview() string {
	var b strings.Builder
	b.WriteString("redkit works on the data files of Redis, Valkey and redkit, and serves Redis clients.\n\n")
	b.WriteString("Usage:\n  redkit COMMAND [flags] [arguments]\n\nCommands:\n")
	names := slices.Sorted(maps.Keys(subcommands))
	for _, name := range names {
		fmt.Fprintf(&b, "  %-9s %s\n", name, subcommands[name].summary)
	}
	b.WriteString("\nExamples:\n")
	for _, name := range names {
		fmt.Fprintf(&b, "  %s\n", subcommands[name].examples[0])
	}
	b.WriteString("\n'redkit COMMAND --help' explains a command, and 'redkit --version' gives the version.\n")
	return b.String()
}

func (s *subcommand) run(ctx context.Context, c *console, args []string) error {
	flags := pflag.NewFlagSet(s.name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	act := s.define(flags)
	help := flags.BoolP("help", "h", false, "show this help")
	if s.parsesItself {
		if *help = slices.Contains(args, "--help") || slices.Index(args, "-h") == 0; !*help {
			return act(ctx, c, args)
		}
	} else if err := flags.Parse(args); err != nil {
		return usageError(err.Error())
	}
	wanted, given := strings.Fields(s.operands), flags.Args()
	switch {
	case *help:
		const noise = "[=true|false]"
		usages := strings.ReplaceAll(flags.FlagUsages(), noise, strings.Repeat(" ", len(noise)))
		syntax := "[flags] " + s.operands
		if s.parsesItself {
			syntax = s.operands + " [flags]"
		}
		return c.print(fmt.Sprintf("%s.\n\nUsage:\n  redkit %s %s\n\n%s\n\nFlags:\n%s\nExamples:\n  %s\n",
			s.summary, s.name, syntax, s.details, usages, strings.Join(s.examples, "\n  ")))
	case len(given) > len(wanted):
		return usagef("unexpected argument %q", withoutPassword(given[len(wanted)]))
	case len(given) < len(wanted) && !strings.HasPrefix(wanted[len(given)], "["):
		return usagef("%s is missing", wanted[len(given)])
	case slices.Contains(given, ""): // most likely an unset variable
		return usagef("%s is empty", strings.Trim(wanted[slices.Index(given, "")], "[]"))
	}
	return act(ctx, c, given)
}
