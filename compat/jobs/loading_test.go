package jobs

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/queuetest"
	"github.com/redkit/redkit/queue"
	"github.com/redkit/redkit/remote"
)

func TestRidesOutLoading(t *testing.T) {
	t.Parallel()
	ctx, server := t.Context(), realserver.Redis88.Start(t, append(logged, "--enable-debug-command", "local")...)
	patient, hasty := at(server), at(server)
	patient.Patience, hasty.Patience = time.Minute, time.Millisecond
	admin, loader, q := server.Dial(t), server.Dial(t), open(t, patient, options{})
	says := func(section, text string) func() bool {
		return func() bool { return strings.Contains(admin.Must("INFO", section).Text, text) }
	}
	q.Put("before")
	admin.Must("EVAL", "for i = 1, 200000 do redis.call('SET', 'k', i) end", "0")
	admin.Must("CONFIG", "SET", "key-load-delay", "50") // microseconds a command; it answers once in 1,024
	var meanwhile sync.WaitGroup
	meanwhile.Go(func() { assert.Equal(t, "OK", loader.Do("DEBUG", "LOADAOF").Text) })
	queuetest.Await(t, says("persistence", "\nloading:1"))

	require.True(t, says("persistence", "aof_enabled:0")(), "which must not be taken at its word")
	_, err := queue.New(ctx, connect(t, hasty), "q", options{})
	require.ErrorIs(t, err, remote.ErrUnavailable)
	meanwhile.Go(func() {
		_, err := q.AddWith(ctx, "during", queue.AddOptions{ID: "during"})
		assert.NoError(t, err)
	})
	queuetest.Await(t, says("errorstats", "LOADING"))
	admin.Must("CONFIG", "SET", "key-load-delay", "0")
	meanwhile.Wait()
	q.Take("before")
	q.Take("during")
}
