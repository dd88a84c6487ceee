package queuetest

import (
	"errors"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/queue"
)

// Overfill adds jobs until the store is full, and returns how many. It fails
// each once with a long error, which takes several times the room that they had.
func (h Handle) Overfill() (jobs int) {
	h.T.Helper()
	ctx := h.T.Context()
	for ; ; jobs++ {
		if _, err := h.Add(ctx, strings.Repeat("v", 500)); err != nil {
			require.ErrorIs(h.T, err, redkit.ErrOutOfMemory)
			break
		}
		require.Less(h.T, jobs, 10_000, "the cap refuses nothing")
	}
	for range jobs {
		job, err := h.Claim(ctx)
		require.NoError(h.T, err)
		require.NoError(h.T, h.Fail(ctx, job.Lease, queue.RetryAfter(0, errors.New(strings.Repeat("e", 4096)))))
	}
	return jobs
}

// Drain finishes the jobs of a full store, which takes a new one only afterwards. The queue must remember none.
func (h Handle) Drain(jobs int) {
	h.T.Helper()
	ctx := h.T.Context()
	_, err := h.Add(ctx, strings.Repeat("v", 500))
	require.ErrorIs(h.T, err, redkit.ErrOutOfMemory)
	h.Has(queue.Counts{Ready: jobs})
	for range jobs {
		job, err := h.Claim(ctx)
		require.NoError(h.T, err)
		require.NoError(h.T, h.Finish(ctx, job.Lease))
	}
	h.Put("room again")
	h.Has(queue.Counts{Ready: 1})
}
