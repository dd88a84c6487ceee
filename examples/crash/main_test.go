package main

import (
	"os"
	"testing"

	"github.com/redkit/redkit/examples/internal/lessontest"
)

// TestMain lets the test binary be the child that the lesson kills.
func TestMain(m *testing.M) {
	if os.Getenv(bankVariable) != "" {
		main()
		return
	}
	m.Run()
}

func TestOutput(t *testing.T) { lessontest.Golden(t, main) }
