// Redkit inspects, exports, checks and repairs the data files of Redis, Valkey and
// redkit, and runs Redis commands at a prompt with no server. Run "redkit --help".
//
// Each subcommand is a file that passes a [subcommand] to [register].
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/term"
)

// The last two are what a Unix shell reports for SIGINT and SIGPIPE.
const (
	exitOK          = 0
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
	exitClosedPipe  = 141
)

func main() {
	// A closed pipe becomes an error of Write, so that a store is still closed properly.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	os.Exit(run(ctx, &console{os.Stdin, os.Stdout, os.Stderr}, os.Args[1:]))
}

// console is a subcommand's standard streams.
type console struct {
	in       io.Reader
	out, err io.Writer
}

// note tells the user something that is no part of the output.
func (c *console) note(format string, args ...any) {
	_, _ = fmt.Fprintln(c.err, "redkit:", printable(strings.TrimPrefix(fmt.Sprintf(format, args...), "redkit: "))) // there is nowhere else to complain
}

// print writes text that is safe for a terminal already.
func (c *console) print(text string) error {
	_, err := io.WriteString(c.out, text)
	return err
}

// terminalOf returns the descriptor of a stream, if that is a terminal.
func terminalOf(stream any) (fd int, ok bool) {
	if f, isFile := stream.(*os.File); isFile {
		return int(f.Fd()), term.IsTerminal(int(f.Fd()))
	}
	return 0, false
}

// usageError is a mistake on the command line.
type usageError string

func (e usageError) Error() string { return string(e) }

func usagef(format string, args ...any) error { return usageError(fmt.Sprintf(format, args...)) }

// exitStatus ends the program with this code, and no message.
type exitStatus int //nolint:errname // It is no failure.

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// run returns the exit code of a command line.
func run(ctx context.Context, c *console, args []string) int {
	name, err := route(ctx, c, args)
	_, misused := errors.AsType[usageError](err)
	status, silent := errors.AsType[exitStatus](err)
	switch {
	case err == nil:
		return exitOK
	case silent:
		return int(status)
	case isClosedPipe(err):
		return exitClosedPipe
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		c.note("interrupted")
		return exitInterrupted
	case misused:
		c.note("%v (see '%s --help')", err, name)
		return exitUsage
	}
	c.note("%v", err)
	return exitFailure
}

func isClosedPipe(err error) bool {
	const windowsNoData = syscall.Errno(232)
	return errors.Is(err, syscall.EPIPE) || runtime.GOOS == "windows" && errors.Is(err, windowsNoData)
}
