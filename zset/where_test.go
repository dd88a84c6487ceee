package zset_test

import (
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/zset"
)

func TestWhereFiltersAscend(t *testing.T) {
	for _, limits := range []zset.Limits{zset.DefaultLimits(), {}} {
		var s zset.Set
		for i := range 100 {
			_, err := s.Add(strings.Repeat("m", i%50)+strconv.Itoa(i), float64(i), limits)
			require.NoError(t, err)
		}
		odd := func(score float64) bool { return int(score)%2 == 1 }
		want := maps.Collect(s.Ascend(10, 200))
		maps.DeleteFunc(want, func(_ string, score float64) bool { return !odd(score) })
		assert.Len(t, want, 45)
		assert.Equal(t, want, maps.Collect(s.Where(10, 200, odd)))
		assert.Empty(t, maps.Collect(s.Where(100, 200, odd)))
	}
}
