// This lesson is long under the race detector, and starts no goroutine of its own.
//go:build !race

package main

import (
	"testing"

	"github.com/redkit/redkit/examples/internal/lessontest"
)

func TestOutput(t *testing.T) { lessontest.Golden(t, main) }
