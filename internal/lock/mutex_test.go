package lock

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestExcludesWhileWaitersCancel(t *testing.T) {
	var m Mutex
	m.Init()
	var wg sync.WaitGroup
	var entered atomic.Int64
	counted := int64(0)
	for g := range 16 {
		wg.Go(func() {
			for range 2000 {
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(g*g)*10*time.Microsecond)
				if m.LockContext(ctx) == nil {
					n := counted
					runtime.Gosched()
					counted = n + 1
					entered.Add(1)
					m.Unlock()
				}
				cancel()
			}
		})
	}
	wg.Wait()
	require.Positive(t, counted)
	require.Equal(t, entered.Load(), counted)
	require.True(t, m.TryLock())
}

func TestAHolderThatLocksAgainAtOnceStarvesNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Mutex
		m.Init()
		m.Lock()
		served := false
		go func() {
			m.Lock()
			served = true
			m.Unlock()
		}()
		for range 3 {
			time.Sleep(10 * time.Millisecond)
			m.Unlock()
			m.Lock()
		}
		require.True(t, served)
	})
}
