package redkit_test

import (
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
)

var errAbort = errors.New("abort")

// open returns a store that is checked and closed when the test ends.
func open(t *testing.T, options redkit.Options) *redkit.DB {
	t.Helper()
	db, err := redkit.Open(options)
	require.NoError(t, err)
	t.Cleanup(func() {
		if err := db.Check(); !errors.Is(err, redkit.ErrClosed) {
			assert.NoError(t, err)
		}
		assert.NoError(t, db.Close())
	})
	return db
}

// inBubble runs a test on a fake clock. It fails if the test hangs or leaves a goroutine behind.
func inBubble(t *testing.T, test func(t *testing.T, db *redkit.DB)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, open(t, redkit.Options{})) })
}

// inBothWorlds runs a test on the real clock, and in a bubble.
func inBothWorlds(t *testing.T, test func(t *testing.T, db *redkit.DB)) {
	t.Helper()
	t.Run("real", func(t *testing.T) { test(t, open(t, redkit.Options{})) })
	t.Run("bubble", func(t *testing.T) { inBubble(t, test) })
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// orNil returns a string result, or "(nil)" for a miss.
func orNil(v string, ok bool, err error) string {
	if check(err); !ok {
		return "(nil)"
	}
	return v
}

// holdTransaction starts an Update that runs fn and then stays open. The function that it returns commits it.
func holdTransaction(t *testing.T, db *redkit.DB, fn func(*redkit.Tx) error) (commit func()) {
	started, release, done := make(chan struct{}), make(chan struct{}), make(chan error)
	go func() {
		done <- db.Update(t.Context(), func(tx *redkit.Tx) error {
			err := fn(tx)
			close(started)
			<-release
			return err
		})
	}()
	<-started
	return func() {
		close(release)
		assert.NoError(t, <-done)
	}
}
