package keyspace

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/expire"
)

func plainStore(t *testing.T) (*Store, Handle) {
	s, err := New(Config{Databases: 1}, Settings{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	h, err := s.Handle(0)
	require.NoError(t, err)
	return s, h
}

func toggle(t *testing.T, h Handle, key string) {
	var op Op
	err := h.Write(&op, "TOGGLE", key)
	if assert.NoError(t, err) {
		if !op.Delete(key) {
			err = op.SetText(key, "v", expire.None)
		}
		op.Close(&err)
		assert.NoError(t, err)
	}
}

// Each writer makes a key before it removes its last one, so at any instant it has one or two.
func TestAHaltSeesOneInstant(t *testing.T) {
	const writers = 4
	s, h := plainStore(t)
	var running sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	for w := range writers {
		toggle(t, h, strconv.Itoa(w))
		running.Go(func() {
			for n := w; ctx.Err() == nil; n += writers {
				toggle(t, h, strconv.Itoa(n+writers))
				toggle(t, h, strconv.Itoa(n))
			}
		})
	}
	defer running.Wait()
	defer stop()
	for range 3000 {
		require.NoError(t, s.Exclusively(ctx, "COUNT", func(op *Op) error {
			require.NoError(t, op.Use(0))
			keys, walked := op.Len(), 0
			for range op.All() {
				walked++
			}
			require.Equal(t, keys, walked)
			require.True(t, writers <= keys && keys <= 2*writers, "%d keys", keys)
			return nil
		}))
	}
}

func TestNobodyGetsAStripeDuringAHalt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, h := plainStore(t)
		mu, wrote := &s.stripes[0].mu, false
		require.NoError(t, s.Exclusively(t.Context(), "HALT", func(*Op) error {
			ctx, cancel := context.WithCancel(t.Context())
			failure := make(chan error)
			go func() { failure <- s.lockStripeContext(ctx, mu) }()
			go func() { toggle(t, h, "k"); wrote = true }()
			synctest.Wait()
			assert.False(t, wrote)
			assert.False(t, s.tryStripe(mu))
			cancel()
			assert.ErrorIs(t, <-failure, context.Canceled)
			assert.False(t, mu.Busy())
			return nil
		}))
		synctest.Wait()
		require.True(t, wrote)
	})
}
