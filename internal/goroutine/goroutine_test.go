package goroutine

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestIDIsStableAndDistinct(t *testing.T) {
	mine, other := ID(), make(chan uintptr)
	go func() { other <- ID() }()
	require.NotEqual(t, mine, <-other)
	runtime.GC()
	require.Equal(t, mine, ID())
	require.NotZero(t, mine)
}
