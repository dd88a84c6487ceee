package goroutine

import (
	"runtime"
	"sync"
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

func TestCountersLoseNothing(t *testing.T) {
	var c Counters
	var wg sync.WaitGroup
	for range 500 {
		wg.Go(func() {
			for i := range 3000 {
				c.Raise(min(i%3, 1))
			}
		})
	}
	wg.Wait()
	require.Equal(t, int64(500_000), c.Sum(0))
	require.Equal(t, int64(1_000_000), c.Sum(1))
}
