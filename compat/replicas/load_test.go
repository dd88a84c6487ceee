package replicas

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/queuetest"
	"github.com/redkit/redkit/queue"
	"github.com/redkit/redkit/remote"
)

const (
	queueName           = "drill"
	processes, adders   = 2, 3 // in each process
	workersInOneProcess = 4
)

// load is processes that add and run jobs without a pause, and a record of what they were told.
type load struct {
	t      *testing.T
	queue  *queue.Queue[string]
	adding sync.WaitGroup
	enough context.CancelFunc

	answers [processes * adders]atomic.Int64 // of any kind, for each adder
	failed  atomic.Int64

	mu           sync.Mutex
	acknowledged []string
	runs         map[string]int
}

func openRemote(t *testing.T, where remote.Options) *remote.Client {
	where.Patience = patience
	client, err := remote.Open(where)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	return client
}

// waitingForOne has a short lease, as a claim that a failover loses must not hold the test up.
var waitingForOne = queuetest.Options{Replicas: 1, ReplicaTimeout: 200 * time.Millisecond, Lease: 2 * time.Second}

func startLoad(t *testing.T, where remote.Options, options queuetest.Options) *load {
	adding, enough := context.WithCancel(t.Context())
	l := &load{t: t, enough: enough, runs: map[string]int{}}
	options.Logger = quiet
	var working sync.WaitGroup
	t.Cleanup(working.Wait) // after the queues have closed
	t.Cleanup(l.adding.Wait)
	for p := range processes {
		q := queuetest.Open(t, openRemote(t, where), queueName, options)
		l.queue = q
		working.Go(func() {
			if err := q.Work(t.Context(), queue.WorkOptions{Workers: workersInOneProcess}, l.run); t.Context().Err() == nil {
				t.Errorf("the workers have stopped: %v", err)
			}
		})
		for a := range adders {
			l.adding.Go(func() { l.add(adding, q, p*adders+a) })
		}
	}
	return l
}

// add never repeats a call that has failed, which would hide a loss.
func (l *load) add(ctx context.Context, q *queue.Queue[string], adder int) {
	for ctx.Err() == nil {
		id := fmt.Sprint(adder, "-", l.answers[adder].Load())
		if _, err := q.AddWith(l.t.Context(), "value of "+id, queue.AddOptions{ID: id}); err != nil {
			l.failed.Add(1)
		} else {
			l.mu.Lock()
			l.acknowledged = append(l.acknowledged, id)
			l.mu.Unlock()
		}
		l.answers[adder].Add(1)
		time.Sleep(2 * time.Millisecond) // so that the workers keep up
	}
}

func (l *load) run(_ context.Context, job queue.Job[string]) error {
	assert.Equal(l.t, "value of "+job.ID, job.Value)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.runs[job.ID]++
	return nil
}

func (l *load) progress() (acknowledged, ran int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.acknowledged), len(l.runs)
}

// keepsRunning waits until more jobs have been acknowledged, and more have run, than can have been under way.
func (l *load) keepsRunning() {
	l.t.Helper()
	acknowledged, ran := l.progress()
	await(l.t, "the queue to move", func() bool {
		a, r := l.progress()
		return a > acknowledged+50 && r > ran+50
	})
}

// awaitAnswers waits until each adder has made a whole call, whatever came of it.
func (l *load) awaitAnswers() {
	var before [len(l.answers)]int64
	for i := range before {
		before[i] = l.answers[i].Load()
	}
	for i := range before {
		await(l.t, "an answer", func() bool { return l.answers[i].Load() >= before[i]+2 })
	}
}

// finish drains the queue, checks that each acknowledged job has run, and returns how many runs were repeats.
func (l *load) finish() (repeats int) {
	l.t.Helper()
	l.enough()
	l.adding.Wait()
	await(l.t, "the queue to drain", func() bool {
		counts, err := l.queue.Counts(l.t.Context())
		require.NoError(l.t, err)
		require.Zero(l.t, counts.Dead)
		return counts.Ready+counts.Active+counts.Delayed == 0
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	lost := 0
	for _, id := range l.acknowledged {
		if l.runs[id] == 0 {
			lost++
		}
	}
	for _, runs := range l.runs {
		repeats += runs - 1
	}
	l.t.Logf("%d jobs acknowledged, %d adds failed, %d runs repeated", len(l.acknowledged), l.failed.Load(), repeats)
	require.Zero(l.t, lost, "acknowledged jobs that never ran")
	return repeats
}
