package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redkit/redkit/examples/internal/lessontest"
	"github.com/redkit/redkit/zset"
)

func TestOutput(t *testing.T) { lessontest.Golden(t, main) }

func TestMemoryJumpsAtTheLimit(t *testing.T) {
	limits := zset.DefaultLimits()
	assert.Greater(t, build(limits.MaxEntries+1, limits).HeapSize(), 2*build(limits.MaxEntries, limits).HeapSize())
}
