package cache_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/cache"
)

func TestSetThatCannotEncodeRemovesTheOldValue(t *testing.T) {
	db, err := redkit.Open(redkit.Options{})
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	c, err := cache.New(db, cache.Options[float64]{Name: "c", TTL: time.Hour, Load: func(context.Context, string) (float64, bool, error) {
		return 2, true, nil
	}})
	require.NoError(t, err)
	defer c.Close()
	require.NoError(t, c.Set(t.Context(), "k", 1))
	require.ErrorContains(t, c.Set(t.Context(), "k", math.NaN()), "encode")
	value, _, err := c.Get(t.Context(), "k")
	require.NoError(t, err)
	require.Equal(t, 2, int(value))
}
