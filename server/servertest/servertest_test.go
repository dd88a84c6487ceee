package servertest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/server"
	"github.com/redkit/redkit/server/servertest"
)

func TestClockStartsWhereTheTestSays(t *testing.T) {
	start := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	srv := servertest.NewWith(t, redkit.Options{Clock: func() time.Time { return start }}, server.Options{})
	require.NoError(t, srv.DB.SetEx("k", "v", time.Minute))

	srv.Advance(time.Minute)
	deadline, ok, err := srv.DB.ExpireTime("k")
	require.NoError(t, err)
	assert.True(t, ok, "a key lives through its last millisecond")
	assert.Equal(t, start.Add(time.Minute), deadline.UTC())

	srv.Advance(time.Millisecond)
	found, err := srv.DB.Exists("k")
	require.NoError(t, err)
	assert.Zero(t, found)
}
