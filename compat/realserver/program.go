package realserver

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// Program stands in for a test, so that a program can start servers. A failure cleans up and exits.
// It has only the methods that this package and package require call. The zero value is ready.
type Program struct {
	testing.TB
	cleanups []func()
}

// Helper does nothing.
func (p *Program) Helper() {}

// Name returns the program's name.
func (p *Program) Name() string { return os.Args[0] }

// Context never ends.
func (p *Program) Context() context.Context { return context.Background() }

// Cleanup leaves f for [Program.Close].
func (p *Program) Cleanup(f func()) { p.cleanups = append(p.cleanups, f) }

// Errorf prints to standard error.
func (p *Program) Errorf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// Fatalf is Errorf and then FailNow.
func (p *Program) Fatalf(format string, args ...any) {
	p.Errorf(format, args...)
	p.FailNow()
}

// FailNow cleans up and exits.
func (p *Program) FailNow() {
	p.Close()
	os.Exit(1)
}

// TempDir makes a folder that [Program.Close] removes.
func (p *Program) TempDir() string {
	dir, err := os.MkdirTemp("", "redkit-")
	require.NoError(p, err)
	p.Cleanup(func() { require.NoError(p, os.RemoveAll(dir)) })
	return dir
}

// Close ends the servers and removes the folders. The value can be used again.
func (p *Program) Close() {
	cleanups := p.cleanups
	p.cleanups = nil
	for _, f := range slices.Backward(cleanups) {
		f()
	}
}
