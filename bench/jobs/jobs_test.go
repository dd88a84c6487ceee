package jobs

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/queue"
	"github.com/redkit/redkit/remote"
)

func embedded(b *testing.B) redkit.Backend {
	db, err := redkit.Open(redkit.Options{Dir: b.TempDir(), Fsync: redkit.FsyncAlways})
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, db.Close()) })
	return db
}

func redis(b *testing.B) redkit.Backend {
	server := realserver.Redis88.Start(b, "--appendonly", "yes", "--appendfsync", "always")
	client, err := remote.Open(remote.Options{Addrs: []string{server.Addr}})
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, client.Close()) })
	return client
}

// BenchmarkQueue times whole jobs of 100 bytes: added, claimed and finished, with as many producers as workers.
func BenchmarkQueue(b *testing.B) {
	for _, crowd := range []int{1, 16, 500} {
		b.Run(fmt.Sprintf("workers=%d/on=redkit", crowd), func(b *testing.B) { move(b, embedded(b), crowd) })
		b.Run(fmt.Sprintf("workers=%d/on=redis", crowd), func(b *testing.B) { move(b, redis(b), crowd) })
	}
}

func move(b *testing.B, backend redkit.Backend, crowd int) {
	q, err := queue.New(b.Context(), backend, "race", queue.Options[string]{})
	require.NoError(b, err)
	defer q.Close()
	value := strings.Repeat("v", 100)
	working, stop := context.WithCancel(b.Context())
	defer stop()
	var added, ran atomic.Int64
	var producers sync.WaitGroup

	b.ResetTimer()
	for range crowd {
		producers.Go(func() {
			for added.Add(1) <= int64(b.N) {
				if _, err := q.Add(b.Context(), value); !assert.NoError(b, err) {
					stop()
					return
				}
			}
		})
	}
	require.NoError(b, q.Work(working, queue.WorkOptions{Workers: crowd}, func(context.Context, queue.Job[string]) error {
		if ran.Add(1) == int64(b.N) {
			stop()
		}
		return nil
	}))
	b.StopTimer()

	producers.Wait()
	counts, err := q.Counts(b.Context())
	require.NoError(b, err)
	require.Equal(b, queue.Counts{Finished: b.N}, counts)
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "jobs/s")
}
