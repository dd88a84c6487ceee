package main

import (
	"testing"

	"github.com/redkit/redkit/examples/internal/lessontest"
)

func TestOutput(t *testing.T) { lessontest.Golden(t, main) }
