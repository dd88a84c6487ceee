package skiplist_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/skiplist"
)

func TestCandidates(t *testing.T) {
	l := skiplist.New[int]()
	scores := []float64{math.Inf(-1), math.Inf(1), math.NaN(), 0.5}
	assert.Empty(t, l.Candidates(nil, scores))
	var want []int
	for i := range 5000 {
		require.NoError(t, l.Insert(float64(i), i))
		if i%7 == 0 {
			scores, want = append(scores, float64(i)), append(want, i)
		}
	}
	assert.Equal(t, want, l.Candidates(nil, scores))
}
