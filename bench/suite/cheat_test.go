package suite_test

import (
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/bench/harness"
	"github.com/redkit/redkit/bench/suite"
)

// rigged is a map whose writes go through a trick.
type rigged struct {
	mu     sync.Mutex
	values map[string]string
	writes int
	trick  func(c *rigged, key, value string)
}

func (c *rigged) Get(key string, _ []byte) (string, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, ok := c.values[key]
	return value, ok
}

func (c *rigged) Set(key, value string, _ time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writes++
	c.trick(c, key, value)
}

func library(name string, trick func(c *rigged, key, value string)) suite.Library[suite.Cache] {
	return suite.Plain(name, func() suite.Cache { return &rigged{values: map[string]string{}, trick: trick} })
}

var (
	honest = library("honest", func(c *rigged, key, value string) { c.values[key] = value })
	caches = suite.Caches(
		honest,
		library("keeps-nothing", func(*rigged, string, string) {}),
		library("drops-a-quarter", func(c *rigged, key, value string) {
			if c.values[key] == "" || c.writes%4 != 0 {
				c.values[key] = value
			}
		}),
		library("garbles", func(c *rigged, key, value string) { c.values[key] = "x" + value[1:] }),
		library("crashes", func(*rigged, string, string) { os.Exit(3) }),
	)
	hitRatios = suite.HitRatios(honest)
)

func TestMain(m *testing.M) {
	harness.ServeIfChild([]harness.Suite{caches, hitRatios})
	os.Exit(m.Run())
}

func measure(t *testing.T, s harness.Suite, libraries ...string) (*harness.Result, error) {
	t.Helper()
	r, err := s.Prepare(s.Quick.With(harness.Plan{
		Sizes: []int{2000}, Keys: []string{"uniform"}, Writes: []int{50}, Goroutines: []int{1, 2}, Rounds: 3, Length: 2 * time.Millisecond,
	}), libraries)
	require.NoError(t, err)
	return r, harness.Run(t.Context(), r, func() {})
}

func TestCheatsAreCaught(t *testing.T) {
	r, err := measure(t, caches, "honest", "keeps-nothing", "drops-a-quarter", "garbles")
	require.NoError(t, err)
	for _, row := range r.Rows {
		fair := row.Total("honest").Answers
		assert.Positive(t, fair.Checked)
		assert.Equal(t, harness.Answers{Checked: fair.Checked}, fair)

		empty := row.Total("keeps-nothing")
		assert.Equal(t, empty.Checked, empty.Lost)
		assert.Positive(t, row.Total("drops-a-quarter").Stale)
		assert.Positive(t, row.Total("garbles").Wrong)
	}
	for _, cheat := range r.Libraries[1:] {
		r.Targets = []harness.Target{{Metric: harness.Throughput, Subject: cheat, Against: []string{"honest"}, Lead: 0}}
		assert.False(t, r.Verdicts()[0].Met(), cheat)
	}
}

func TestIgnoringTheCapIsCaught(t *testing.T) {
	r, err := measure(t, hitRatios)
	require.NoError(t, err)
	assert.True(t, r.Rows[0].Total("honest").Unsound())
}

func TestCrashNamesTheLibrary(t *testing.T) {
	_, err := measure(t, caches, "honest", "crashes")
	assert.ErrorContains(t, err, "cache, crashes, size=2k")
	assert.ErrorContains(t, err, "exit status 3")
}
